#include "run/transform/preview.h"

#include "project/code_asset.h"
#include "store/exact.h"
#include "store/left_join.h"
#include "store/shape.h"

int64_t transform_row_limit(const Step *step)
{
    const RunFlags *flags = &step->run->flags;
    if (!flags->preview)
        return -1;
    return step->asset->requests ? MIN(flags->preview_rows, step->asset->code->confirm_above)
                                 : flags->preview_rows;
}

static bool is_comparable(const TableState *trial, const TableState *live)
{
    return live && live->tamper == TAMPER_NONE && shapes_match(trial->columns, live->columns) &&
           strings_equal(STRINGS(trial->key), STRINGS(live->key));
}

static char *same_row(const TableState *input)
{
    bool from_sql = g_strcmp0(input->kind, asset_kind_name(ASSET_SQL)) == 0;
    Tolerance tolerance = {.float_tolerance = from_sql, .json_unordered = !from_sql};
    GString *sql = g_string_new(NULL);
    FOR_EACH (const Column, column, input->columns) {
        g_autofree char *trial = sql_format("_trial.%I", column->name);
        g_autofree char *live = sql_format("_live.%I::%s", column->name, column->type);
        g_autofree char *same = exact_same(column, trial, live, tolerance);
        sql_item(sql, " AND ", "(%s)", same);
    }
    return g_string_free(sql, FALSE);
}

static char *live_side(Session *session, const TableState *input)
{
    g_autofree char *table = session_base_table(session, input->name);
    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH (const Column, column, input->columns) {
        g_autofree char *type = left_join_type(column);
        sql_append(values, "%I::%s AS %I, ", column->name, type, column->name);
    }
    return sql_format("(SELECT %s" STAMP_COLUMN " FROM %s)", values->str, table);
}

char *transform_stamped_input(const Step *step, Session *session, const TableState *input, GError **error)
{
    g_autofree char *table = session_table(session, input->name);
    g_autoptr(TableState) own = session_own_state(session, input->name);
    if (!step->run->flags.preview || !own->built)
        return g_steal_pointer(&table);
    g_autoptr(States) live_states = warehouse_states(step->project->warehouse, error);
    if (!live_states)
        return NULL;
    if (!is_comparable(input, states_built(live_states, input->name)))
        return g_steal_pointer(&table);

    g_autofree char *live = live_side(session, input);
    g_autofree char *same = same_row(input);
    g_autofree char *key = same_key(STRINGS(input->key), "_trial", "_live");
    return sql_format("(SELECT _trial.* REPLACE (coalesce(if(%s, _live." STAMP_COLUMN
                      ", NULL), _trial." STAMP_COLUMN ") AS " STAMP_COLUMN
                      ") FROM %s AS _trial LEFT JOIN %s AS _live ON %s)",
                      same, table, live, key);
}
