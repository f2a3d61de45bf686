#include "run/engine/copy_down.h"

#include "base/fault.h"
#include "base/words.h"
#include "run/engine/copy_up.h"

/* Makes the temp table _wanted, and returns the scope that it stands for. Without a key, the scope is
 * whatever hashes as a changed row does. */
static char *stage_changes(Transaction *tx, const EngineTable *table, const EngineRows *changes,
                           GError **error)
{
    g_auto(GStrv) names = columns_names(table->columns);
    if (!db_run(tx->db, error, "CREATE TEMP TABLE _crossed AS FROM %s", changes->relation))
        return NULL;
    g_autofree char *arrived = sql_format("SELECT %N FROM _crossed WHERE NOT " GONE_COLUMN, names);
    if (table->key[0])
        return db_run(tx->db, error, "CREATE TEMP TABLE _wanted AS %s", arrived)
                   ? sql_format("(%N) IN (SELECT %N FROM _crossed)", table->key, table->key)
                   : NULL;
    g_autofree char *scope = sql_format("hash(%N) IN (SELECT hash(%N) FROM _crossed)", names, names);
    return db_run(tx->db, error,
                  "CREATE TEMP TABLE _wanted AS (SELECT %N FROM %s WHERE %s"
                  " EXCEPT ALL SELECT %N FROM _crossed WHERE " GONE_COLUMN ") UNION ALL %s",
                  names, tx->table, scope, names, arrived)
               ? g_steal_pointer(&scope)
               : NULL;
}

/* Leaves `*done` false, and commits nothing, if changes do not lead to as many rows as the engine has. */
static bool write_copy(Step *step, const EngineOutcome *outcome, const EngineRows *rows, bool changes,
                       bool *done, GError **error)
{
    g_autoptr(Session) session =
        fault_point("engine.read", error) ? session_open(step->target->warehouse, ACCESS_WRITE, error) : NULL;
    g_autoptr(Columns) columns =
        session ? columns_as_described(session->db, outcome->table.columns, error) : NULL;
    g_autoptr(Transaction) tx = columns ? step_begin(step, session, error) : NULL;
    g_autofree char *scope = !tx       ? NULL
                             : changes ? stage_changes(tx, &outcome->table, rows, error)
                                       : g_strdup(SCOPE_ALL);
    TableWrite write = {changes ? "_wanted" : rows->relation, columns, .key = outcome->table.key,
                        .scope = scope};
    if (!scope || !table_write(tx, &write, error))
        return engine_blame_value(*error);
    if (changes && tx->state->rows != outcome->placement.rows)
        return true;
    secrets_spare_columns(step->project->secrets, columns);
    EngineOutcome copied = *outcome;
    copied.placement.copied_us = outcome->placement.changed_us;
    copied.placement.copied_version = outcome->placement.version;
    copied.placement.copy_problem = NULL;
    return *done = engine_commit(step, tx, &copied, error);
}

static bool can_go_on(const Step *step, const EngineOutcome *outcome)
{
    const TableState *state = step->state;
    g_autoptr(GError) met_again = NULL;
    g_autoptr(Db) db = state->remote || !outcome->placement.copied_version
                           ? NULL
                           : db_connect(step->project->duck, &met_again);
    g_autoptr(Columns) columns = db ? columns_as_described(db, outcome->table.columns, &met_again) : NULL;
    return columns && columns_equal(columns, state->columns) &&
           strings_equal(outcome->table.key, STRINGS(state->key));
}

static bool copy_changes(Step *step, Engine *engine, const EngineOutcome *outcome, bool *done, GError **error)
{
    const EngineConfig *config = step->asset->engine;
    g_auto(EngineRows) rows = {0};
    if (!engine_read_changes(engine, &outcome->table, outcome->placement.copied_version,
                             config->max_copy_rows, &rows, error)) {
        if (!problem_is(*error, PROBLEM_QUERY_FAILED))
            return false;
        step_log(step, "the version of the local copy is gone: %s", (*error)->message);
        g_clear_error(error);
        return true;
    }
    if (rows.more)
        return require_copyable(config, step->asset->name, MIN(rows.count, outcome->placement.rows), error);
    g_autofree char *count = count_of(rows.count, "changed row");
    step_log(step, "copying %s down", count);
    return write_copy(step, outcome, &rows, true, done, error);
}

bool engine_copy_down(Step *step, Engine *engine, const EngineOutcome *outcome, GError **error)
{
    bool done = false;
    if ((can_go_on(step, outcome) && !copy_changes(step, engine, outcome, &done, error)) || done)
        return done;
    const EngineConfig *config = step->asset->engine;
    g_auto(EngineRows) rows = {0};
    if (!require_copyable(config, step->asset->name, outcome->placement.rows, error) ||
        !engine_read(engine, &outcome->table, config->max_copy_rows, &rows, error) ||
        !require_copyable(config, step->asset->name, rows.count + rows.more, error))
        return false;
    g_autofree char *count = count_of(rows.count, "row");
    step_log(step, "copying %s down", count);
    return write_copy(step, outcome, &rows, false, &done, error);
}

bool step_require_copies(const Step *step, GError **error)
{
    const Asset *asset = step->asset;
    g_autoptr(States) states = warehouse_states(step->target->warehouse, error);
    g_auto(GStrv) tables = states ? asset_tables_read(asset) : NULL;
    FOR_EACH_STRING (name, tables) {
        const TableState *state = states_built(states, name);
        if (!state || state_is_readable(state, asset->engine))
            continue;
        g_autoptr(json_t) cause = json_deep_copy(placement_of(state).copy_problem);
        if (cause) {
            *error = problem_from_json(cause);
        } else {
            fail(error, PROBLEM_INPUT_NOT_BUILT, "`%s` has yet to be copied from the engine `%s`", name,
                 state_engine(state));
            problem_hint(*error, "`croft run %s` copies it.", name);
        }
        const Place *place = g_hash_table_lookup(asset->read_at, name);
        return place && problem_at(*error, asset->file, place->line, place->column);
    }
    return states != NULL;
}
