#include "run/engine/preview.h"

#include "project/placement.h"
#include "project/sql_asset.h"
#include "run/engine/tables.h"

static Engine *open_engine(const Step *step, GError **error)
{
    const Asset *asset = step->asset;
    return project_engine(step->project,
                          (EngineSettings){asset->engine, .timeout_ms = asset->sql->timeout_ms}, error);
}

/* Rows are matched by the key only if the live ones are known to meet it, in the same types. */
static Strings shared_key(const Asset *asset, const TableState *live, const Columns *columns,
                          const Columns *stored)
{
    g_autoptr(json_t) key = json_from_strings(STRINGS(asset->key));
    bool shared = json_equal(key, placement_of(live).key);
    FOR_EACH_STRING (name, asset->key) {
        const Column *twin = columns_find(stored, name);
        shared &= twin && g_str_equal(twin->type, columns_find(columns, name)->type);
    }
    return shared ? STRINGS(asset->key) : NULL;
}

bool engine_preview_compare(const Step *step, const TableState *live, int sample_rows, Comparison *comparison,
                            GError **error)
{
    const Asset *asset = step->asset;
    g_autofree char *name = preview_table_name(asset->name, asset->name);
    g_autoptr(Engine) engine = open_engine(step, error);
    g_autoptr(json_t) listed = engine ? engine_list(engine, error) : NULL;
    g_autoptr(Columns) columns = listed ? engine_columns(engine, name, error) : NULL;
    bool has_live = columns && state_is_in(live, asset->engine) && json_get_bool(listed, asset->name);
    g_autoptr(Columns) stored = has_live ? engine_columns(engine, asset->name, error) : NULL;
    if (!columns || *error)
        return false;
    g_ptr_array_set_size(columns, (int)columns->len - 1);
    EngineTable table = {name, columns,
                         has_live ? shared_key(asset, live, columns, stored) : STRINGS(asset->key)};
    if (!engine_compare(engine, &table, has_live ? &(EngineTable){asset->name, .columns = stored} : NULL,
                        asset->sql->aggregates, sample_rows, comparison, error))
        return false;
    comparison->unchanged = placement_of(step->state).rows - comparison->added - comparison->changed;
    return true;
}

void engine_preview_discard(const Step *step)
{
    const Asset *asset = step->asset;
    g_autoptr(GError) left_for_the_next_run = NULL;
    bool began = step->result.started_us &&
                 !problem_is(problems_first_error(step->result.problems), PROBLEM_ENGINE_UNAVAILABLE);
    g_autoptr(Engine) engine = began ? open_engine(step, &left_for_the_next_run) : NULL;
    g_auto(GStrv) tables = asset_tables_read(asset);
    strings_add(&tables, asset->name);
    FOR_EACH_STRING (table, engine ? tables : NULL) {
        g_autofree char *name = preview_table_name(asset->name, table);
        engine_discard(engine, name);
    }
}
