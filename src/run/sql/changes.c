#include "run/sql/changes.h"

#include "run/sql/totals.h"
#include "sql/delta/delta.h"
#include "sql/inline.h"
#include "sql/select.h"
#include "store/change_log.h"

/* For "auto". Per row, computing from changes costs several times what computing whole does. */
enum {
    FEW_INPUT_ROWS = 50 * 1000, /* computed whole in the time that the further statements take */
    INPUT_SHARE = 20,           /* more than one changed row in so many is too many, */
    RESULT_SHARE = 5,           /* and so is a scope with more than one in so many of the result's */
    FEW_RESULT_ROWS = 10 * 1000,
};

/* An asset's SELECT, analysed. */
typedef struct {
    json_t *tree;
    GPtrArray *inputs; /* of DeltaInput */
    Delta *delta;
    int64_t reached_rows; /* of its table, by the scope; negative until they are counted */
} Analysis;

static void input_free(gpointer data)
{
    DeltaInput *input = data;
    g_ptr_array_unref((Columns *)input->columns);
    g_strfreev((GStrv)input->key);
    g_free((char *)input->table);
    g_free((char *)input->removed);
    g_free((char *)input->arrived);
    g_free(input);
}

static void analysis_clear(Analysis *analysis)
{
    g_clear_pointer(&analysis->delta, delta_free);
    g_clear_pointer(&analysis->inputs, g_ptr_array_unref);
    json_decref(analysis->tree);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Analysis, analysis_clear)

/* Every input is built. The result has no relations yet. */
static bool analyse(Analysis *analysis, Db *db, const Asset *asset, const Columns *columns, States *states,
                    GError **error)
{
    g_autofree char *text = select_text(asset->sql->source);
    if (!(analysis->tree = tree_parse_inlined(db, &asset->sql->prelude, text, error)))
        return false;
    analysis->reached_rows = -1;
    analysis->inputs = g_ptr_array_new_with_free_func(input_free);
    FOR_EACH_STRING (name, asset->inputs) {
        const TableState *state = states_built(states, name);
        Columns *stamped = columns_stamped(state->columns);
        DeltaInput input = {name, stamped, STRINGS(strings_copy(STRINGS(state->key))), .rows = state->rows};
        g_ptr_array_add(analysis->inputs, g_memdup2(&input, sizeof input));
    }
    analysis->delta =
        delta_new(&(DeltaQuery){analysis->tree, analysis->inputs, asset->name, columns, STRINGS(asset->key)});
    return true;
}

static bool has_changed(const TableState *reader, const TableState *input)
{
    return input->version != json_get_int(reader->inputs, input->name);
}

/* Why the table is not known to be this SELECT of inputs that the log can give back; NULL if it is. */
static const char *why_unrelated(const Step *step, const Columns *columns, States *states)
{
    const TableState *state = step->state;
    const Asset *asset = step->asset;
    if (!state->built || !step->target->durable)
        return "there is no table yet";
    if (step->restart || state->tamper != TAMPER_NONE || state->unfinished ||
        (step->run->options.rebuild && step->named))
        return "it is being rebuilt";
    if (g_strcmp0(state->fingerprint, asset->fingerprint) != 0 || !columns_equal(state->columns, columns) ||
        !strings_equal(STRINGS(state->key), STRINGS(asset->key)) ||
        g_strcmp0(state->timezone, step->project->config->timezone) != 0)
        return "its SQL, key, columns or time zone changed";
    bool any = false;
    FOR_EACH_STRING (name, asset->inputs) {
        const TableState *input = states_built(states, name);
        bool changed = input && has_changed(state, input);
        if (!input || input->tamper != TAMPER_NONE || !json_object_get(state->input_stamps, name) ||
            (changed && !change_log_reaches(input, json_get_int(state->inputs, name))))
            return "the change log of an input does not reach back to its last run";
        any |= changed;
    }
    return any ? NULL : "no input changed";
}

static const char *why_not(const Step *step, const Columns *columns, States *states)
{
    IncrementalSql mode = step->project->config->incremental_sql;
    const char *unrelated = why_unrelated(step, columns, states);
    if (unrelated || mode != INCREMENTAL_AUTO)
        return mode == INCREMENTAL_NEVER ? "incrementalSql is \"never\"" : unrelated;
    int64_t rows = 0;
    FOR_EACH_STRING (name, step->asset->inputs)
        rows += states_built(states, name)->rows;
    return rows < FEW_INPUT_ROWS ? "its inputs are small" : NULL;
}

static void add_relations(DeltaInput *input, Session *session, const TableState *reader,
                          const TableState *state)
{
    input->table = session_table(session, input->name);
    if (!has_changed(reader, state))
        return;
    int64_t since_us = json_get_int(reader->input_stamps, input->name);
    g_autofree char *since = sql_format(LOG_AT " > %D", since_us);
    g_autofree char *removed = change_log_select(session, state, state->columns, since);
    input->removed = sql_format("(%s)", removed);
    input->arrived =
        sql_format("(FROM %s WHERE " STAMP_COLUMN " > make_timestamptz(%D::BIGINT))", input->table, since_us);
}

/* The last write's counts will do when it is the only one that the reader has not seen. */
static bool count_changed(Db *db, const DeltaInput *input, const TableState *reader, const TableState *state,
                          int64_t *count, GError **error)
{
    g_autoptr(WriteRecord) write = writes_only_since(state, json_get_int(reader->inputs, input->name));
    if (!write)
        return db_count(db, count, error, "SELECT (SELECT count(*) FROM %s) + (SELECT count(*) FROM %s)",
                        input->removed, input->arrived);
    *count = write->counts.added + write->counts.updated + write->log_rows;
    return true;
}

/* Sets `reason` if the change to an input rules it out. */
static bool judge_inputs(const Step *step, Session *session, const Analysis *analysis, States *states,
                         const char **reason, GError **error)
{
    bool thrifty = step->project->config->incremental_sql == INCREMENTAL_AUTO;
    FOR_EACH (DeltaInput, input, analysis->inputs) {
        const TableState *state = states_built(states, input->name);
        add_relations(input, session, step->state, state);
        int64_t changed = 0;
        if (*reason || !input->removed || (*reason = delta_obstacle(analysis->delta, input->name)))
            continue;
        if (thrifty && !count_changed(session->db, input, step->state, state, &changed, error))
            return false;
        if (changed > MAX(input->rows, FEW_INPUT_ROWS) / INPUT_SHARE)
            *reason = "too much of an input changed";
    }
    return true;
}

static bool has_all(Strings list, Strings names, const Columns *columns)
{
    FOR_EACH_STRING (name, names) {
        bool found = false;
        FOR_EACH_STRING (other, list)
            found |= columns_find(columns, other) == columns_find(columns, name);
        if (!found)
            return false;
    }
    return strings_count(names) > 0;
}

static bool count_reached(const Step *step, Session *session, Analysis *analysis, const char *scope,
                          GError **error)
{
    g_autofree char *table = session_table(session, step->state->name);
    return analysis->reached_rows >= 0 || db_count(session->db, &analysis->reached_rows, error,
                                                   "SELECT count(*) FROM %s WHERE %s", table, scope);
}

/* Fills DELTA_SCOPE, and sets `reason` if it covers too much of the table. */
static bool find_scope(const Step *step, Session *session, Analysis *analysis, PartialSelect *partial,
                       const char **reason, GError **error)
{
    const Delta *delta = analysis->delta;
    const TableState *state = step->state;
    bool thrifty = step->project->config->incremental_sql == INCREMENTAL_AUTO;
    int64_t most = MAX(state->rows / RESULT_SHARE, FEW_RESULT_ROWS);
    g_autofree char *values = delta_scope_sql(delta);
    g_autofree char *limit = thrifty ? sql_format("LIMIT %D", most + 1) : g_strdup("");
    int64_t count = 0;
    if (!db_count(session->db, &count, error, "CREATE TEMP TABLE " DELTA_SCOPE " AS FROM (%s) %s", values,
                  limit))
        return false;
    if (count == 0)
        return true;

    partial->scope = delta_condition(delta);
    partial->scope_by_key = has_all(STRINGS(state->key), delta_columns(delta), state->columns);
    bool one_row_each = has_all(delta_columns(delta), STRINGS(state->key), state->columns);
    if (thrifty && count <= most && !one_row_each && state->rows > most &&
        !count_reached(step, session, analysis, partial->scope, error))
        return false;
    if (thrifty && MAX(count, analysis->reached_rows) > most)
        *reason = "the change reaches too much of its table";
    return true;
}

/* However few the groups are, most of them hold most of the input, and picking those rows saves nothing. */
static bool judge_groups(const Step *step, Session *session, Analysis *analysis, const char *scope,
                         const char **reason, GError **error)
{
    const TableState *state = step->state;
    if (!delta_is_grouped(analysis->delta) || state->rows > 2 * FEW_RESULT_ROWS)
        return true;
    if (!count_reached(step, session, analysis, scope, error))
        return false;
    if (2 * analysis->reached_rows > state->rows)
        *reason = "the change reaches most of its groups";
    return true;
}

static bool find_source(Step *step, Session *session, Analysis *analysis, const BoundSelect *select,
                        PartialSelect *partial, const char **reason, GError **error)
{
    if (!totals_adjust(step, session, analysis->delta, analysis->inputs, select->source, &partial->source,
                       error))
        return false;
    if (partial->source)
        return true;
    bool thrifty = step->project->config->incremental_sql == INCREMENTAL_AUTO;
    if (thrifty && !judge_groups(step, session, analysis, partial->scope, reason, error))
        return false;
    if (*reason)
        return true;
    g_autoptr(GString) preparation = g_string_new(NULL);
    partial->source =
        delta_source(analysis->delta, select->source, thrifty ? ROW_GROUP_ROWS : 0, preparation);
    return !preparation->len || db_run(session->db, error, "%s", preparation->str);
}

/* The scope is computed on rows that the SELECT's own conditions might have kept from a failing cast. */
PartialSelect *partial_select_new(Step *step, Session *session, const BoundSelect *select, GError **error)
{
    g_autoptr(States) states = warehouse_states(session->warehouse, error);
    const char *reason = why_not(step, select->columns, states);
    g_auto(Analysis) analysis = {0};
    g_autoptr(PartialSelect) partial = g_new0(PartialSelect, 1);
    bool found =
        !reason && analyse(&analysis, session->db, step->asset, select->columns, states, error) &&
        judge_inputs(step, session, &analysis, states, &reason, error) && !reason &&
        find_scope(step, session, &analysis, partial, &reason, error) && !reason &&
        (!partial->scope || find_source(step, session, &analysis, select, partial, &reason, error)) &&
        !reason;
    if (found)
        return g_steal_pointer(&partial);
    if (problem_is(*error, PROBLEM_INTERRUPTED))
        return NULL;
    if (step->state->built)
        step_log(step, "computed whole: %s%s",
                 reason ? reason : "finding what changed failed: ", reason ? "" : (*error)->message);
    g_clear_error(error);
    return NULL;
}

void partial_select_free(PartialSelect *partial)
{
    g_free(partial->source);
    g_free(partial->scope);
    g_free(partial);
}

static json_t *updates(bool possible, const char *reason)
{
    return json_pack("{s:b, s:o}", "possible", possible, "reason", json_text(reason));
}

static json_t *describe_delta(const Asset *asset, const Delta *delta)
{
    g_autofree char *columns = strings_join(delta_columns(delta), ", ");
    g_autoptr(GString) reason = g_string_new(NULL);
    g_string_printf(reason, "only the rows that a change can reach are computed again, found by %s", columns);
    const char *obstacle = "it reads no table";
    bool possible = false;
    FOR_EACH_STRING (input, asset->inputs) {
        const char *own = delta_obstacle(delta, input);
        possible |= !own;
        obstacle = own ? own : obstacle;
        if (own)
            g_string_append_printf(reason, "; all are when %s changes, because %s", input, own);
    }
    if (!possible)
        g_string_printf(reason, "it is always computed whole, because %s", obstacle);
    return updates(possible, reason->str);
}

json_t *sql_describe_updates(Project *project, const Asset *asset, States *states, GError **error)
{
    const TableState *state = states_built(states, asset->name);
    bool known = state && !asset_is_broken(asset) && g_strcmp0(state->fingerprint, asset->fingerprint) == 0;
    FOR_EACH_STRING (name, asset->inputs)
        known &= states_built(states, name) != NULL;
    if (project->config->incremental_sql == INCREMENTAL_NEVER)
        return updates(false, "it is always computed whole, because incrementalSql is \"never\"");
    if (!known)
        return updates(false, "it is computed whole the first time that this SQL runs");
    g_autoptr(Db) db = db_connect(project->duck, error);
    g_auto(Analysis) analysis = {0};
    return db && analyse(&analysis, db, asset, state->columns, states, error)
               ? describe_delta(asset, analysis.delta)
               : NULL;
}
