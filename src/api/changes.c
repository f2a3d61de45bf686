#include "api/changes.h"

#include "api/copies.h"
#include "api/edit.h"
#include "api/query/sample.h"
#include "base/units.h"
#include "store/exact.h"
#include "store/history.h"
#include "store/trash.h"
#include "store/write_rows.h"

/* The rows of one write, being looked at. */
typedef struct {
    Operation *op;
    Db *db;
    const WriteRows *rows;
    Strings key; /* NULL unless the rows before and after can be paired */
    int limit;
} Inspection;

bool run_id_parse(const char *text, int64_t *id, GError **error)
{
    if (g_ascii_string_to_signed(text + (*text == '#'), 10, 1, G_MAXINT64, id, NULL))
        return true;
    fail(error, PROBLEM_USAGE_ERROR, "a run goes by its number, and `%s` is none", text);
    return problem_hint(
        *error, "`croft changes ASSET` gives that of a table's last write, and `croft logs` lists the runs.");
}

static bool changed_rows(const WriteRecord *record)
{
    return record->first || record->counts.added + record->counts.updated + record->counts.deleted > 0;
}

static bool is_expired(const Project *project, int64_t time_us)
{
    return time_us < g_get_real_time() - project->config->keep_changes_us;
}

static bool find_record(Project *project, const char *table, const GPtrArray *records, int64_t run,
                        guint *index, GError **error)
{
    FOR_EACH (const WriteRecord, record, records) {
        *index = record_index;
        if (run ? record->run.id == run : changed_rows(record))
            return true;
    }
    g_auto(GStrv) written = ledger_run_writes(project->ledger, run);
    if (!run)
        return fail(error, PROBLEM_CHANGES_EXPIRED, "no write to `%s` is on record", table);
    if (strings_contain(STRINGS(written), table))
        return fail(error, PROBLEM_CHANGES_EXPIRED,
                    "what run %" G_GINT64_FORMAT " did to `%s` is no longer kept", run, table);
    fail(error, PROBLEM_USAGE_ERROR, "run %" G_GINT64_FORMAT " changed nothing in `%s`", run, table);
    return problem_hint(*error, "`croft describe %s` lists its recent writes.", table);
}

static char *same_row(const Inspection *look)
{
    GString *sql = g_string_new(NULL);
    FOR_EACH_STRING (name, look->key) {
        bool same_type = g_str_equal(columns_find(look->rows->before_columns, name)->type,
                                     columns_find(look->rows->after_columns, name)->type);
        sql_item(sql, " AND ",
                 same_type ? "_before.%I = _after.%I" : "_before.%I::VARCHAR = _after.%I::VARCHAR", name,
                 name);
    }
    return g_string_free(sql, FALSE);
}

/* The rows of one side that have a partner on the other, or have none. Both sides come in one order. */
static const json_t *take(const Inspection *look, bool after, bool paired, GError **error)
{
    const WriteRows *rows = look->rows;
    g_autofree char *same = same_row(look);
    g_autoptr(GString) select = g_string_new(NULL);
    sql_append(select, "SELECT * EXCLUDE (" STAMP_COLUMN ") FROM %s AS %s",
               after ? rows->after : rows->before, after ? "_after" : "_before");
    if (look->key)
        sql_append(select, " %s JOIN %s AS %s ON %s ORDER BY ", paired ? "SEMI" : "ANTI",
                   after ? rows->before : rows->after, after ? "_before" : "_after", same);
    FOR_EACH_STRING (name, look->key)
        sql_append(select, "TRY_CAST(%I AS %s)%s", name, columns_find(rows->after_columns, name)->type,
                   name_at[1] ? ", " : "");
    sql_append(select, " LIMIT %d", look->limit);
    return OPERATION_OWN(look->op,
                         sample_take(look->db, select->str, look->limit, look->op->project->secrets, error),
                         json_decref);
}

static char *differs(const Column *before, const Column *after)
{
    g_autofree char *old = before ? sql_format("_before.%I", before->name) : g_strdup("NULL");
    g_autofree char *new = sql_format("_after.%I", after->name);
    if (!before || !g_str_equal(before->type, after->type))
        return sql_format("TRY_CAST(%s AS %s) IS DISTINCT FROM %s", old, after->type, new);
    g_autofree char *same = exact_same(after, new, old, (Tolerance){.json_unordered = true});
    return sql_format("NOT (%s)", same);
}

/* Adds {name, changed} for each column that differs in some updated row. */
static bool count_columns(const Inspection *look, json_t *columns, GError **error)
{
    const WriteRows *rows = look->rows;
    g_autoptr(GString) counts = g_string_new(NULL);
    FOR_EACH (const Column, column, rows->after_columns) {
        g_autofree char *test = differs(columns_find(rows->before_columns, column->name), column);
        sql_item(counts, ", ", "count_if(%s)::BIGINT", test);
    }
    g_autofree char *same = same_row(look);
    g_autoptr(Rows) row = db_query(look->db, error, "SELECT %s FROM %s AS _before JOIN %s AS _after ON %s",
                                   counts->str, rows->before, rows->after, same);
    if (!row || !rows_next(row))
        return false;
    FOR_EACH (const Column, column, rows->after_columns)
        if (rows_int(row, (int)column_index) > 0 && !g_str_equal(column->name, FILE_COLUMN))
            json_array_append_new(columns, json_pack("{s:o, s:I}", "name", json_text(column->name), "changed",
                                                     (json_int_t)rows_int(row, (int)column_index)));
    return true;
}

static void list_rows(json_t *list, const char *change, const json_t *before, const json_t *after)
{
    const json_t *old = json_object_get(before, "rows"), *new = json_object_get(after, "rows");
    for (size_t i = 0; i < MAX(json_array_size(old), json_array_size(new)); i++)
        json_array_append_new(list, json_pack("{s:s, s:O?, s:O?}", "change", change, "before",
                                              json_array_get(old, i), "after", json_array_get(new, i)));
}

static bool can_pair(const TableState *state, const WriteRecord *record, const WriteRows *rows)
{
    bool pairs = record->counts.updated > 0 && state->key[0];
    FOR_EACH_STRING (name, state->key)
        pairs &= columns_find(rows->before_columns, name) != NULL;
    return pairs;
}

static bool inspect(Inspection look, const TableState *state, const WriteRecord *record,
                    ChangesResult *result, GError **error)
{
    const WriteCounts *counts = &record->counts;
    look.key = can_pair(state, record, look.rows) ? STRINGS(state->key) : NULL;
    if ((counts->added && !(result->added = take(&look, true, false, error))) ||
        (counts->deleted && !(result->deleted = take(&look, false, false, error))) ||
        (look.key && (!(result->updated_from = take(&look, false, true, error)) ||
                      !(result->updated_to = take(&look, true, true, error)) ||
                      !count_columns(&look, json_object_get(look.op->data, "columns"), error))))
        return false;
    json_t *list = json_object_get(look.op->data, "rows");
    list_rows(list, "updated", result->updated_from, result->updated_to);
    list_rows(list, "added", NULL, result->added);
    list_rows(list, "deleted", result->deleted, NULL);
    return true;
}

static void warn_of_missing_rows(Operation *op, const TableState *state)
{
    Problem *warning =
        problems_add(op->problems, SEVERITY_WARNING, PROBLEM_CHANGES_EXPIRED,
                     "the rows of this write to `%s` are not kept, only their number", state->name);
    problem_hint(warning, "A change to over half of a table, or to its columns, starts its change log anew.");
}

static bool add_rows(Operation *op, Session *session, const TableState *state, const GPtrArray *records,
                     guint index, int limit, ChangesResult *result, GError **error)
{
    const WriteRecord *record = records->pdata[index];
    g_autoptr(GPtrArray) trash = trash_list(op->project->trash, state->name);
    const TrashEntry *entry = trash_find(trash, state->name, record->trashed_us);
    g_autoptr(TableVersion) trashed = entry ? trash_open(entry, session->db, error) : NULL;
    g_auto(WriteRows) rows = write_rows_of(session, state, records, index, trashed);
    bool kept = rows.before && rows.after;
    bool done = !*error && (!kept || inspect((Inspection){op, session->db, &rows, NULL, limit}, state, record,
                                             result, error));
    if (entry)
        trash_close(entry, session->db, *error);
    if (done && !kept)
        warn_of_missing_rows(op, state);
    return done;
}

static void add_summary(Operation *op, const TableState *state, const WriteRecord *record)
{
    bool derived = state_is_history(state) || g_strcmp0(state->kind, asset_kind_name(ASSET_SQL)) == 0;
    json_object_update_new(
        op->data,
        json_pack("{s:o, s:o, s:o, s:I, s:I, s:I, s:[], s:[], s:o?}",                  //
                  "asset", json_text(state->name),                                     //
                  "runId", json_from_id(record->run.id),                               //
                  "at", time_to_json(record->began_us, op->project->config->timezone), //
                  "added", (json_int_t)record->counts.added,                           //
                  "updated", (json_int_t)record->counts.updated,                       //
                  "deleted", (json_int_t)record->counts.deleted, "columns", "rows",    //
                  "undo", derived ? NULL : json_sprintf("croft undo %" G_GINT64_FORMAT, record->run.id)));
    FOR_EACH_MEMBER (input, version, state->inputs)
        if (derived)
            operation_next(op, "see what changed in its input", "croft changes %s", input);
}

const ChangesResult *api_changes(Operation *op, const ChangesRequest *request, GError **error)
{
    int64_t run = 0;
    Project *project = operation_project(op, PROJECT_TO_COMPARE, error);
    ProjectSnapshot *snapshot = project ? snapshot_to_read(op, error) : NULL;
    if (!snapshot || !edit_require_rows(op, snapshot->facts.states, request->asset, error) ||
        (request->run && !run_id_parse(request->run, &run, error)))
        return NULL;
    copies_warn_of_outdated(op->problems, snapshot->facts.states, WORDS(request->asset));
    g_autoptr(Session) session = session_open(project->warehouse, ACCESS_READ, error);
    TableState *state =
        session ? OPERATION_OWN(op, session_state(session, request->asset), state_unref) : NULL;
    g_autoptr(GPtrArray) records = state ? writes_read(session, state, error) : NULL;
    guint index = 0;
    if (!records || !find_record(project, state->name, records, run, &index, error))
        return NULL;

    const WriteRecord *record = records->pdata[index];
    if (is_expired(project, record->began_us)) {
        fail(error, PROBLEM_CHANGES_EXPIRED, "what run %" G_GINT64_FORMAT " did to `%s` is no longer kept",
             record->run.id, state->name);
        return NULL;
    }
    ChangesResult *result = OPERATION_RESULT(op, ChangesResult);
    *result = (ChangesResult){op->data, record->began_us, .key = STRINGS(state->key)};
    add_summary(op, state, record);
    return add_rows(op, session, state, records, index, request->limit, result, error) ? result : NULL;
}
