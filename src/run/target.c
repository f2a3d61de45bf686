#include "run/target.h"

#include "duck/quote.h"
#include "project/code_asset.h"
#include "store/exact.h"
#include "store/left_join.h"
#include "store/shape.h"

Target target_live(Project *project)
{
    return (Target){.warehouse = project->warehouse,
                    .durable = true,
                    .row_limit = -1,
                    .log = ASSET_PATH_LOG,
                    .logs_flag = ""};
}

Target target_preview(Project *project, int64_t row_limit, Strings partial_tables)
{
    return (Target){
        .warehouse = project->preview,
        .baseline = project->warehouse,
        .row_limit = row_limit,
        .partial_tables = partial_tables,
        .log = ASSET_PATH_PREVIEW_LOG,
        .logs_flag = " --preview",
    };
}

TableState *target_start_state(const Target *target, const TableState *stored, bool restart)
{
    TableState *state = restart ? state_restarted(stored) : state_copy(stored);
    if (target->baseline) {
        state->built = false;
        state->rows = 0;
        state->tamper = TAMPER_NONE;
    }
    return state;
}

int64_t target_input_limit(const Target *target, const Asset *asset)
{
    return asset->requests ? MIN(target->row_limit, asset->code->confirm_above) : target->row_limit;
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

char *target_input(const Target *target, Session *session, const TableState *input, GError **error)
{
    g_autofree char *table = session_table(session, input->name);
    g_autoptr(TableState) own = session_own_state(session, input->name);
    if (!target->baseline || !own->built)
        return g_steal_pointer(&table);
    g_autoptr(States) live_states = warehouse_states(target->baseline, error);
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
