#include "api/delete_rows.h"

#include "api/edit.h"
#include "base/words.h"
#include "sql/condition.h"
#include "sql/select.h"
#include "store/history.h"
#include "store/writer.h"

static bool require_own_rows(const TableState *state, const Asset *asset, GError **error)
{
    if (state_is_history(state)) {
        fail(error, PROBLEM_USAGE_ERROR, "`%s` is a history, which keeps every version for good",
             state->name);
        return problem_hint(
            *error,
            "Leave rows out when you query it, or move all of it to the trash with `croft delete %s`.",
            state->name);
    }
    bool computed = asset && !asset_is_broken(asset)
                        ? asset->kind != ASSET_INGEST && !asset->incremental
                        : g_strcmp0(state->kind, asset_kind_name(ASSET_SQL)) == 0;
    if (computed) {
        fail(error, PROBLEM_USAGE_ERROR, "`%s` is computed from its inputs, so the rows would come back",
             state->name);
        return problem_hint(*error, "Delete them where they come from, or leave them out in its code.");
    }
    if (state->tamper > TAMPER_ROWS) {
        fail(error, PROBLEM_OUT_OF_BAND_CHANGE, "another program has altered or dropped `%s`", state->name);
        return problem_hint(*error, "`croft status` says what the next run will do about it.");
    }
    return true;
}

static bool bind_condition(Session *session, const char *table, const Select *condition, GError **error)
{
    g_autofree char *relation = session_table(session, table);
    const char *call = condition->volatile_call;
    if (!condition_bind(session->db, condition->text, relation, table, "--where", error))
        return false;
    if (!call || !g_regex_match_simple("random|uuid|sample", call, G_REGEX_CASELESS, 0))
        return true;
    fail(error, PROBLEM_USAGE_ERROR, "with %s it would match other rows each time", call);
    return problem_hint(*error, "Compare a column of `%s` with something, as in --where \"id = 17\".", table);
}

/* Returns the condition. */
static Select *count_matches(Project *project, const char *table, const char *typed, int64_t *rows,
                             GError **error)
{
    g_autoptr(Session) session = session_open(project->warehouse, ACCESS_READ, error);
    if (!session)
        return NULL;
    g_autoptr(Select) condition = select_parse_condition(session->db, project->library, typed, error);
    if (condition && prelude_run(&condition->prelude, session->db, error) &&
        bind_condition(session, table, condition, error) &&
        db_count(session->db, rows, error, "SELECT count(*) FROM %I WHERE (%s)", table, condition->text))
        return g_steal_pointer(&condition);
    condition_blame(*error, "--where");
    return NULL;
}

static bool ask(Operation *op, const TableState *state, const char *typed, int64_t rows, GError **error)
{
    g_autofree char *count = count_text(rows);
    g_autofree char *total = count_of(state->rows, "row");
    g_autofree char *summary =
        g_strdup_printf("deleting %s of the %s of `%s`, where %s", count, total, state->name, typed);
    g_autoptr(json_t) details = json_pack("{s:o}", "where", json_text(typed));
    Impact impact = {
        .asset = state->name, .action = "delete", .rows = rows, .summary = summary, .details = details};
    if (consent_obtain(&op->consent, &impact, PROBLEM_CONFIRMATION_REQUIRED, error))
        return true;
    problem_attribute(*error, state->name, NULL);
    return false;
}

/* The rows go whatever the checks say. Those that fewer rows could break are applied again by the next run.
 */
static bool checks_still_hold(const Asset *asset)
{
    if (asset) {
        FOR_EACH (const Check, check, asset->checks)
            if (check->kind == CHECK_MIN_ROWS || check_spans_rows(check))
                return false;
    }
    return true;
}

static bool remove_matches(Transaction *tx, const Asset *asset, const Select *select, int64_t rows,
                           GError **error)
{
    g_autofree char *condition = sql_format("(%s)", select->text);
    g_autofree char *nothing = sql_format("(FROM %s LIMIT 0)", tx->table);
    TableWrite write = {
        .source = nothing, .key = STRINGS(tx->stored->key), .scope = condition, .confined = true};
    if (!prelude_run(&select->prelude, tx->db, error) || !table_write(tx, &write, error))
        return false;
    if (checks_still_hold(asset))
        string_set(&tx->state->checks, tx->stored->checks);
    return tx->counts.deleted == rows ||
           fail(error, PROBLEM_CONFIRMATION_STALE, "the condition has come to match another number of rows");
}

bool delete_rows(Operation *op, const char *table, const Asset *asset, const char *condition, int64_t *rows,
                 GError **error)
{
    Project *project = op->project;
    g_autoptr(Lock) lock = project_wait_for_asset(project, table, error);
    g_autoptr(States) states = lock ? warehouse_states(project->warehouse, error) : NULL;
    const TableState *state = states ? edit_require_table(op, states, table, error) : NULL;
    g_autoptr(Select) sql = state && require_own_rows(state, asset, error)
                                ? count_matches(project, table, condition, rows, error)
                                : NULL;
    if (!sql || *rows == 0)
        return sql && (!op->consent.grant || impact_gone(table, error));

    g_autoptr(Session) session = ask(op, state, condition, *rows, error)
                                     ? session_open(project->warehouse, ACCESS_WRITE, error)
                                     : NULL;
    g_autoptr(Transaction) tx = session ? transaction_begin(session, table, error) : NULL;
    if (!tx)
        return false;
    Recording recording = edit_begin(op, "delete %s --where %s", table, condition);
    record_begin(tx, &recording);
    return edit_end(op, &recording,
                    remove_matches(tx, asset, sql, *rows, error) && record_commit(tx, &recording, error));
}
