#include "api/query.h"

#include "api/copies.h"
#include "api/query/explain.h"
#include "api/query/output_file.h"
#include "api/query/parameters.h"
#include "base/file.h"
#include "base/words.h"
#include "project/assets.h"
#include "project/engine_asset.h"
#include "project/engines.h"
#include "project/placement.h"
#include "sql/paths.h"
#include "sql/place.h"
#include "sql/select.h"
#include "store/session.h"

#include <stdlib.h>

enum {
    SHOWN_ROWS = 50,
    COUNTED_ENGINE_ROWS = 10 * 1000, /* of an engine's answer, so many are read for the sake of the total */
    COUNT_PATIENCE_US = 2 * G_USEC_PER_SEC, /* on top of the time that the shown rows took */
};

typedef struct {
    Operation *op;
    const QueryRequest *request;
    QueryResult *result;
    GPtrArray *assets;
    Warehouse *warehouse;
    RowWriter *writer; /* NULL for Parquet */
    RowWriter file_writer;
    const char *output; /* absolute */
    const char *made;   /* in the scratch folder */
} QueryJob;

static bool choose_file_format(QueryJob *job, GError **error)
{
    const char *name = job->request->output;
    const char *format = job->request->format;
    const char *dot = strrchr(name, '.');
    g_autofree char *ending = g_ascii_strdown(dot ? dot + 1 : "", -1);
    const char *kind = g_str_equal(ending, "jsonl") ? "ndjson" : ending;
    if (!strings_contain(WORDS("csv", "ndjson", "parquet"), kind)) {
        fail(error, PROBLEM_USAGE_ERROR, "the ending of %s names no format that croft writes", name);
        return problem_hint(*error, "End the name in .csv, .ndjson or .parquet.");
    }
    if (format && !g_str_equal(format, kind)) {
        fail(error, PROBLEM_USAGE_ERROR, "--format %s does not agree with --output %s", format, name);
        return problem_hint(*error, "Leave out --format: the file's ending chooses it.");
    }
    job->file_writer = g_str_equal(kind, "csv") ? CSV_WRITER : NDJSON_WRITER;
    job->file_writer.raw = job->request->writer->raw;
    job->writer = g_str_equal(kind, "parquet") ? NULL : &job->file_writer;
    return true;
}

static bool prepare(QueryJob *job, GError **error)
{
    Operation *op = job->op;
    const QueryRequest *request = job->request;
    Project *project = operation_project(op, PROJECT_TO_READ, error);
    job->assets = project ? OPERATION_OWN(op, assets_load(project, error), g_ptr_array_unref) : NULL;
    if (!job->assets)
        return false;

    job->warehouse = request->preview ? project->preview : project->warehouse;
    if (request->preview && !file_exists(warehouse_settings(job->warehouse)->path)) {
        fail(error, PROBLEM_USAGE_ERROR, "there is no preview to query");
        return problem_hint(*error, "Make one with `croft preview ASSET`, or leave out --preview.");
    }
    job->made = OPERATION_OWN(op, g_build_filename(project->scratch, "result", NULL), g_free);
    job->result->rows = OPERATION_OWN(
        op, output_buffer_new(job->made, request->output ? -1 : request->reader_fd), output_buffer_free);
    if (request->output)
        job->output = OPERATION_OWN(
            op, output_file_resolve(request->output, op->folder, project, job->assets, error), g_free);
    return !*error;
}

static bool write_rows(QueryJob *job, const Query *query, const Columns *columns, GError **error)
{
    QueryResult *result = job->result;
    if (!job->writer) {
        bool written = query_write_parquet(query, columns, job->made, &result->written, error);
        result->more = query->limit && result->written == query->limit;
        return written;
    }
    bool written = rows_write(query, columns, job->writer, result->rows, &result->more, error);
    result->written = job->writer->written;
    return written && (!job->output || output_buffer_save(result->rows, error));
}

/* The rows that were asked for are at hand, so a count that fails or drags on only leaves the total open. */
static bool count_rows(QueryJob *job, const Query *query, int64_t spent_us, GError **error)
{
    QueryResult *result = job->result;
    int64_t count = 0;
    g_autoptr(GError) ignored = NULL;
    result->total_known =
        !result->more ||
        (job->request->counted && query_count(query, COUNT_PATIENCE_US + spent_us, &count, &ignored));
    result->total = MAX(count, result->written + (result->more && job->writer));
    return cancel_check(job->op->cancel, error);
}

static void note_live_tables(Problems *problems, Session *session, Strings tables)
{
    FOR_EACH_STRING (table, tables) {
        g_autoptr(TableState) previewed = session_own_state(session, table);
        g_autoptr(TableState) seen = session_state(session, table);
        if (previewed->built || !seen->built)
            continue;
        Problem *note = problems_add(problems, SEVERITY_INFO, PROBLEM_NOT_PREVIEWED,
                                     "the last preview made no table `%s`, so the live one was read", table);
        problem_hint(note, "To see its edits, `croft preview %s` must succeed first.", table);
    }
}

/* Its name would lead to the live table's copy. */
static bool require_previews_here(Session *session, Strings tables, GError **error)
{
    FOR_EACH_STRING (table, tables) {
        g_autoptr(TableState) previewed = session_own_state(session, table);
        if (!previewed->remote)
            continue;
        Placement placement = placement_of(previewed);
        fail(error, PROBLEM_UNKNOWN_TABLE, "the preview of `%s` was not copied from the engine `%s`", table,
             placement.engine);
        if (placement.copy_problem) {
            problem_reword(*error, "%s: %s", (*error)->message,
                           json_get_text(placement.copy_problem, "message"));
            return problem_hint(*error, "%s", json_get_text(placement.copy_problem, "hint"));
        }
        return problem_hint(*error, "To copy all of it, `croft preview %s --rows %" G_GINT64_FORMAT "`.",
                            table, placement.rows);
    }
    return true;
}

/* DuckDB's sandbox judges a relative path from the working directory. */
static char *text_to_run(const QueryJob *job, Db *db, const Select *select)
{
    const char *root = job->op->project->root;
    g_autofree char *here = realpath(".", NULL);
    g_autofree char *text =
        g_strcmp0(here, root) == 0 ? g_strdup(select->text) : paths_anchor(select->text, select->paths, root);
    return parameters_cast_numbers(db, text, job->request->params);
}

static int64_t row_limit(const QueryRequest *request)
{
    return request->limit >= 0 ? request->limit : request->shown ? SHOWN_ROWS : 0;
}

static bool deliver(QueryJob *job, const Query *query, const Columns *columns, int64_t started_us,
                    GError **error)
{
    secrets_spare_columns(job->op->project->secrets, columns);
    if (!write_rows(job, query, columns, error) ||
        !count_rows(job, query, g_get_monotonic_time() - started_us, error))
        return false;
    operation_set(job->op, "columns", columns_to_json(columns));
    return true;
}

static bool refuse_large_answer(const EngineConfig *config, GError **error)
{
    g_autofree char *most = count_of(config->max_copy_rows, "row");
    fail(error, PROBLEM_LIMIT_EXCEEDED, "the answer has more than %s, the maxCopyRows of the engine `%s`",
         most, config->name);
    return problem_hint(*error, "Narrow the query, give --limit, or raise `maxCopyRows` in croft.json.");
}

static bool ask_engine(QueryJob *job, GError **error)
{
    const QueryRequest *request = job->request;
    Project *project = job->op->project;
    if (request->preview)
        return fail(error, PROBLEM_USAGE_ERROR,
                    "--preview and --engine exclude each other: a preview leaves nothing there");
    const EngineConfig *config =
        engines_require(project->config->engines, request->engine, PROBLEM_USAGE_ERROR, error);
    g_autoptr(Engine) engine =
        config ? project_engine(project, (EngineSettings){.config = config}, error) : NULL;
    int64_t limit = row_limit(request);
    g_auto(EngineRows) rows = {0};
    if (!engine ||
        !engine_query(engine, request->sql, request->params,
                      limit ? MAX(limit + 1, COUNTED_ENGINE_ROWS) : config->max_copy_rows, &rows, error))
        return false;
    if (rows.more && !limit)
        return refuse_large_answer(config, error);
    g_autoptr(Db) db = db_connect(project->duck, error);
    g_autofree char *select = sql_format("SELECT * FROM %s", rows.relation);
    Query query = {db, select, .limit = limit, .secrets = request->shown ? project->secrets : NULL};
    g_autoptr(Columns) columns = db ? query_columns(&query, error) : NULL;
    if (!columns || !deliver(job, &query, columns, g_get_monotonic_time(), error))
        return engine_blame_value(*error) || problem_offset(*error, -1);
    job->result->total_known &= !rows.more;
    return true;
}

static bool execute(QueryJob *job, GError **error)
{
    Operation *op = job->op;
    const QueryRequest *request = job->request;
    Project *project = op->project;
    g_autoptr(Db) parser = db_connect(project->duck, error);
    g_autoptr(Select) select =
        parser ? select_parse(parser, request->sql,
                              &(SqlContext){SQL_IN_QUERY, project->library, project->root}, error)
               : NULL;
    g_autoptr(Session) session = select ? session_open(job->warehouse, ACCESS_READ, error) : NULL;
    if (!session || (request->preview && !require_previews_here(session, STRINGS(select->tables), error)))
        return false;
    g_autoptr(States) states = warehouse_states(job->warehouse, error);
    project_spare_names(project, states);
    note_live_tables(op->problems, session, STRINGS(select->tables));
    copies_warn_of_outdated(op->problems, states, STRINGS(select->tables));

    if (!prelude_run(&select->prelude, session->db, error))
        return false;
    const char *text = OPERATION_OWN(op, text_to_run(job, session->db, select), g_free);
    if (!g_str_equal(text, select->text))
        job->result->sql = text;
    Query query = {session->db, text, request->params, row_limit(request),
                   .secrets = request->shown ? project->secrets : NULL};
    int64_t started_us = g_get_monotonic_time();
    g_autoptr(Columns) columns = query_columns(&query, error);
    if (!columns) {
        prelude_locate(&select->prelude, session->db, text, *error);
        return false;
    }
    return deliver(job, &query, columns, started_us, error);
}

bool api_query(Operation *op, const QueryRequest *request, QueryResult *result, GError **error)
{
    *result = (QueryResult){.sql = request->sql};
    QueryJob job = {.op = op, .request = request, .result = result, .writer = request->writer};
    if (!parameters_check(request->params, error) || (request->output && !choose_file_format(&job, error)) ||
        !prepare(&job, error))
        return false;
    if (request->engine && !ask_engine(&job, error))
        return false;
    if (!request->engine && !execute(&job, error)) {
        query_explain(&(QueryContext){result->sql, json_array_size(request->params) > 0, job.assets,
                                      .warehouse = job.warehouse},
                      *error);
        return false;
    }
    operation_set(op, "rowCount", json_integer(result->total));
    operation_set(op, "truncatedRows", json_integer(result->total - result->written));
    operation_set(op, "countsExact", json_boolean(result->total_known));
    if (!job.output)
        return true;
    result->rows = NULL;
    result->replaced = file_exists(job.output);
    g_autofree char *thread = g_strdup_printf("%d", (int)gettid());
    if (!file_replace(job.made, job.output, thread, error))
        return false;
    operation_set(op, "rows", json_array());
    operation_set(op, "output", json_text(job.output));
    return true;
}
