#include "run/transform/inputs.h"

#include "project/code_asset.h"
#include "run/host/code_rows.h"
#include "run/transform/condition.h"
#include "run/transform/key_table.h"
#include "run/transform/take.h"

/* Slices double in size, and so come to end where DuckDB's row groups do, each of which one thread reads. */
enum {
    FIRST_SLICE_ROWS = ROW_GROUP_ROWS / 8,
    LARGEST_SLICE_ROWS = ROW_GROUP_ROWS * 2,
};

static bool note_inputs(InputSnapshot *snapshot, Session *session, GError **error)
{
    FOR_EACH_STRING (name, snapshot->step->asset->inputs) {
        g_autoptr(TableState) input = session_state(session, name);
        if (!input->built) {
            fail(error, PROBLEM_INPUT_NOT_BUILT, "the input `%s` has not been built", name);
            return problem_hint(*error, "Run `croft run %s` first.", name);
        }
        states_put(snapshot->inputs, input);
        FOR_EACH (const Column, column, input->columns)
            columns_add(snapshot->columns, column->name, column->type);
    }
    snapshot->versions = step_read_inputs(snapshot->step, session);
    return true;
}

static bool copy_whole(InputSnapshot *snapshot, Session *session, const char *input, GError **error)
{
    g_autofree char *table = session_table(session, input);
    const char *chosen =
        snapshot->step->asset->incremental ? NULL : row_condition_for(snapshot->where, input);
    if (!snapshot->counts_only &&
        !db_run(session->db, error, "CREATE TABLE %I.main.%I AS FROM %s AS %I WHERE (%s)", snapshot->catalog,
                input, table, input, chosen ? chosen : "true"))
        return false;
    strings_add(&snapshot->copied, input);
    return true;
}

static bool copy_wholes(InputSnapshot *snapshot, Session *session, GError **error)
{
    const Asset *asset = snapshot->step->asset;
    FOR_EACH_STRING (input, asset->inputs) {
        bool wanted = strings_contain(STRINGS(asset->code->whole_inputs), input) ||
                      (!asset->incremental && code_may_follow(asset->code, input));
        if (wanted && !copy_whole(snapshot, session, input, error))
            return false;
    }
    return true;
}

/* The saved position, or the one before the first row in a slot that no other input has. */
static Position *start_of(const InputSnapshot *snapshot, const char *input)
{
    const Step *step = snapshot->step;
    Position *start = position_decode(json_object_get(step->state->positions, input));
    if (step->target->baseline) /* which has the queue */
        start->queued = start->failed = start->waiting = 0;
    if (start->slot > 0)
        return start;
    FOR_EACH_MEMBER (other, entry, step->state->positions)
        start->slot = MAX(start->slot, (int)json_get_int(entry, "slot"));
    FOR_EACH (const NewRows, rows, snapshot->new_rows)
        start->slot = MAX(start->slot, rows->start->slot);
    start->slot++;
    return start;
}

/* Another program may have dropped one of its columns. */
static bool has_key(const TableState *input)
{
    g_autoptr(Columns) key = key_columns(input->columns, STRINGS(input->key));
    return key && key->len > 0;
}

static bool refuse_keyless(const char *input, GError **error)
{
    return fail(error, PROBLEM_INPUT_NEEDS_KEY, "`%s` is read row by row as it changes, but it has no key",
                input);
}

static bool copy_new_rows(InputSnapshot *snapshot, Session *session, const RowCondition *redo, GError **error)
{
    Step *step = snapshot->step;
    int64_t limit = target_input_limit(step->target, step->asset);
    FOR_EACH_STRING (name, step->asset->inputs) {
        const TableState *input = states_built(snapshot->inputs, name);
        bool certain = strings_contain(STRINGS(step->asset->code->new_rows_inputs), name);
        bool keyed = has_key(input);
        if (certain && !keyed)
            return refuse_keyless(name, error);
        if (!keyed || !code_may_follow(step->asset->code, name))
            continue;
        g_autofree char *table =
            sql_format("%I.main.\"#%d\"", snapshot->catalog, (int)snapshot->new_rows->len);
        g_autofree char *source = target_input(step->target, session, input, error);
        const char *chosen = row_condition_for(snapshot->where, name);
        NewRowsQuery query = {
            .asset = step->asset,
            .source = source,
            .table = table,
            .redo = row_condition_for(redo, name),
            .only = snapshot->where && !chosen ? "false" : chosen,
            .retry = step->named,
            .limit = limit,
        };
        NewRows *rows =
            source ? new_rows_take(session, input, start_of(snapshot, name), &query, error) : NULL;
        if (!rows)
            return false;
        rows->certain = certain;
        g_ptr_array_add(snapshot->new_rows, rows);
        if (limit >= 0 && inputs_expected(snapshot, rows))
            limit -= rows->count;
    }
    return true;
}

static bool check_watch(const InputSnapshot *snapshot, GError **error)
{
    const Asset *asset = snapshot->step->asset;
    g_autoptr(Columns) columns = columns_new();
    FOR_EACH_STRING (input, asset->inputs)
        FOR_EACH (const Column, column, states_built(snapshot->inputs, input)->columns)
            if (code_may_follow(asset->code, input))
                columns_add(columns, column->name, column->type);
    return code_check_watch(asset, columns, error);
}

static bool copy_inputs(InputSnapshot *snapshot, GError **error)
{
    Step *step = snapshot->step;
    const Asset *asset = step->asset;
    const RunOptions *options = &step->run->options;
    g_autoptr(Session) session = session_open(step->target->warehouse, ACCESS_READ, error);
    if (!session)
        return false;
    g_autoptr(RowCondition) redo = NULL;
    if (step->named && asset->incremental && options->redo &&
        !(redo = row_condition_new(session, step->project->library, asset, "--redo", options->redo, error)))
        return false;
    if (step->named && options->where &&
        !(snapshot->where =
              row_condition_new(session, step->project->library, asset, "--where", options->where, error)))
        return false;
    step->coverage.chosen = snapshot->where != NULL;
    step->coverage.partial |= step->coverage.chosen;
    return session_freeze(session, error) && note_inputs(snapshot, session, error) &&
           check_watch(snapshot, error) && copy_wholes(snapshot, session, error) &&
           (!asset->incremental || copy_new_rows(snapshot, session, redo, error)) &&
           session_thaw(session, error);
}

static InputSnapshot *snapshot_new(Step *step, bool counts_only, GError **error)
{
    const char *scratch = step_scratch(step, error);
    Db *db = scratch ? db_connect(step->project->duck, error) : NULL;
    if (!db)
        return NULL;
    g_autoptr(InputSnapshot) snapshot = g_new(InputSnapshot, 1);
    *snapshot = (InputSnapshot){
        .step = step,
        .db = db,
        .counts_only = counts_only,
        .catalog = g_strconcat("_inputs_of_", step->asset->name, NULL),
        .inputs = states_new(),
        .columns = columns_new(),
        .copied = strings_copy(NULL),
        .new_rows = g_ptr_array_new_with_free_func((GDestroyNotify)new_rows_free),
        .queries = code_queries_new(step->project->library, STRINGS(step->asset->inputs), scratch),
        .failures = json_array(),
    };
    if (!db_run(db, error, "ATTACH ':memory:' AS %I; USE %I", snapshot->catalog, snapshot->catalog) ||
        !copy_inputs(snapshot, error))
        return NULL;
    snapshot->limit = snapshot->new_rows->len == 0 ? target_input_limit(step->target, step->asset) : -1;
    code_queries_limit(snapshot->queries, snapshot->limit, &step->coverage.partial);
    return g_steal_pointer(&snapshot);
}

InputSnapshot *inputs_take(Step *step, GError **error)
{
    return snapshot_new(step, false, error);
}

InputSnapshot *inputs_count(Step *step, GError **error)
{
    return snapshot_new(step, true, error);
}

void inputs_free(InputSnapshot *snapshot)
{
    g_autoptr(GError) ignored = NULL; /* the copies would only stay until the process ends */
    db_run(snapshot->db, &ignored, "USE memory; DETACH DATABASE IF EXISTS %I", snapshot->catalog);
    db_close(snapshot->db);
    g_free(snapshot->catalog);
    g_clear_pointer(&snapshot->where, row_condition_free);
    g_hash_table_unref(snapshot->inputs);
    g_ptr_array_unref(snapshot->columns);
    g_strfreev(snapshot->copied);
    g_ptr_array_unref(snapshot->new_rows);
    code_queries_free(snapshot->queries);
    json_decref(snapshot->failures);
    json_decref(snapshot->versions);
    g_free(snapshot);
}

bool inputs_expected(const InputSnapshot *snapshot, const NewRows *rows)
{
    return rows->certain || g_strcmp0(rows->start->unread_by, snapshot->step->asset->fingerprint) != 0;
}

int64_t inputs_row_count(const InputSnapshot *snapshot)
{
    int64_t count = 0;
    FOR_EACH (const NewRows, rows, snapshot->new_rows)
        count += inputs_expected(snapshot, rows) ? rows->count : 0;
    if (snapshot->new_rows->len > 0)
        return count;
    FOR_EACH_STRING (input, snapshot->copied) {
        int64_t rows = states_built(snapshot->inputs, input)->rows;
        count += snapshot->limit >= 0 ? MIN(rows, snapshot->limit) : rows;
    }
    return count;
}

int64_t inputs_resumed_count(const InputSnapshot *snapshot)
{
    int64_t count = 0;
    FOR_EACH (const NewRows, rows, snapshot->new_rows)
        count += rows->resumed;
    return count;
}

/* An input that the code reads although its text did not show it is copied late, if it is still the same. */
static bool ensure_whole(InputSnapshot *snapshot, const char *input, GError **error)
{
    if (strings_contain(STRINGS(snapshot->copied), input))
        return true;
    g_autoptr(Session) session = session_open(snapshot->step->target->warehouse, ACCESS_READ, error);
    if (!session || !session_freeze(session, error))
        return false;
    g_autoptr(TableState) now = session_state(session, input);
    if (now->version != states_built(snapshot->inputs, input)->version) {
        fail(error, PROBLEM_DB_BUSY, "another run changed `%s` before this one had read it", input);
        return problem_hint(*error, "Run again.");
    }
    return copy_whole(snapshot, session, input, error) && session_thaw(session, error);
}

static json_t *write_input(InputSnapshot *snapshot, const TableState *input, CodeRows source,
                           const char *kind, GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/%s.%s", snapshot->step->scratch, input->name, kind);
    source.stamped = true;
    source.path = path;
    return code_rows_write(snapshot->db, &source, &snapshot->step->coverage.partial, error);
}

static json_t *answer_rows(InputSnapshot *snapshot, const TableState *input, GError **error)
{
    g_auto(GStrv) names = columns_names(input->columns);
    strings_add(&names, STAMP_COLUMN);
    g_autofree char *select = sql_format("SELECT %N FROM %I", names, input->name);
    return ensure_whole(snapshot, input->name, error)
               ? write_input(snapshot, input, (CodeRows){select, input->columns, .limit = snapshot->limit},
                             "rows", error)
               : NULL;
}

/* The code starts on a small slice, and works on each while the next is written. */
static json_t *answer_slice(InputSnapshot *snapshot, const NewRows *rows, int64_t first, GError **error)
{
    int64_t size = CLAMP(first, FIRST_SLICE_ROWS, LARGEST_SLICE_ROWS);
    int64_t end = MIN(first + size, rows->count);
    g_autofree char *select = new_rows_select(rows, first, end);
    g_autofree char *kind = g_strdup_printf("new%" G_GINT64_FORMAT, first);
    json_t *slice =
        write_input(snapshot, rows->input, (CodeRows){select, rows->visible, .limit = -1}, kind, error);
    if (slice && rows->visible->len < rows->input->columns->len) {
        g_auto(GStrv) names = columns_names(rows->input->columns);
        json_object_set_new(slice, "allColumns", json_from_strings(STRINGS(names)));
    }
    if (slice && end < rows->count)
        json_object_set_new(slice, "next", json_integer(end));
    snapshot->step->coverage.partial |= rows->cut;
    return slice;
}

static json_t *answer_new_rows(InputSnapshot *snapshot, const TableState *input, int64_t first,
                               GError **error)
{
    FOR_EACH (const NewRows, rows, snapshot->new_rows)
        if (g_str_equal(rows->input->name, input->name))
            return answer_slice(snapshot, rows, first, error);
    if (!has_key(input)) {
        refuse_keyless(input->name, error);
    } else {
        fail(error, PROBLEM_ASSET_INVALID, "newRows() reads `%s`, which the asset's own code does not show",
             input->name);
        problem_hint(*error,
                     "Call newRows(\"%s\") in the asset or in lib/, so that its rows can be counted first.",
                     input->name);
    }
    return NULL;
}

static json_t *answer_query(InputSnapshot *snapshot, const json_t *request, GError **error)
{
    g_auto(GStrv) tables = code_query_tables(snapshot->queries, snapshot->db, request, error);
    FOR_EACH_STRING (table, tables)
        if (!ensure_whole(snapshot, table, error))
            return NULL;
    return tables ? code_query_answer(snapshot->queries, snapshot->db, request, error) : NULL;
}

json_t *inputs_answer(InputSnapshot *snapshot, const json_t *request, GError **error)
{
    const char *name = json_get_text(request, "input");
    if (!name)
        return answer_query(snapshot, request, error);
    const TableState *input = states_built(snapshot->inputs, name);
    if (!input) {
        fail(error, PROBLEM_UNDECLARED_INPUT, "`%s` is not among this transform's inputs", name);
        return NULL;
    }
    return g_strcmp0(json_get_text(request, "type"), "rows") == 0
               ? answer_rows(snapshot, input, error)
               : answer_new_rows(snapshot, input, json_get_int(request, "first"), error);
}
