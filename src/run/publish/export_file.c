#include "run/publish/export_file.h"

#include "export/row_writer.h"
#include "export/workbook.h"
#include "project/s3_url.h"
#include "run/ingest/glob.h"

char *export_file_path(const Publication *publication)
{
    return g_build_filename(publication->step->scratch, "export", NULL);
}

static bool write_text(const Publication *publication, const Query *query, const char *path, GError **error)
{
    RowWriter writer = publication->options->format == EXPORT_CSV ? CSV_WRITER : NDJSON_WRITER;
    writer.raw = publication->options->raw;
    OutputBuffer *output = output_buffer_new(path, -1);
    bool more = false;
    bool written = rows_write(query, publication->columns, &writer, output, &more, error) &&
                   output_buffer_save(output, error);
    output_buffer_free(output);
    return written;
}

/* Parquet keeps an interval to the millisecond, and a time without its offset. */
static bool check_parquet_column(const Publication *publication, Db *db, const Column *column,
                                 const char *path, GError **error)
{
    if (!strstr(column->type, "INTERVAL") && !strstr(column->type, "TIME WITH TIME ZONE"))
        return true;
    g_autoptr(Rows) lost = db_query(
        db, error, "SELECT %I::VARCHAR FROM %s EXCEPT SELECT %I::VARCHAR FROM read_parquet(%L) LIMIT 1",
        column->name, publication->table, column->name, path);
    if (!lost || !rows_next(lost))
        return lost != NULL;
    g_autofree char *value = rows_text(lost, 0);
    fail(error, PROBLEM_PUBLISH_VALUE_UNFIT, "Parquet would alter %s, a value of the column `%s`", value,
         column->name);
    problem_detail(*error, "column", json_text(column->name));
    return problem_hint(*error, "Cast the column to VARCHAR in an SQL asset, and publish that.");
}

/* DuckDB knows the column only by the name that query_write_parquet gives it. */
static bool blame_value(const Publication *publication, Problem *problem)
{
    g_auto(GStrv) parts = g_regex_split_simple("value (\\S+) .* column _c(\\d+)", problem->message, 0, 0);
    guint64 index = g_strv_length(parts) > 2 ? g_ascii_strtoull(parts[2], NULL, 10) : G_MAXUINT64;
    problem_recode(problem, PROBLEM_PUBLISH_VALUE_UNFIT);
    if (index >= publication->columns->len)
        return false;
    const Column *column = publication->columns->pdata[index];
    problem_reword(problem, "Parquet cannot hold %s, a value of the column `%s`", parts[1], column->name);
    problem_detail(problem, "column", json_text(column->name));
    return problem_hint(problem, "Cast the column to VARCHAR in an SQL asset, and publish that.");
}

static bool write_parquet(const Publication *publication, const Query *query, const char *path,
                          GError **error)
{
    int64_t count = 0;
    if (!query_write_parquet(query, publication->columns, path, &count, error))
        return problem_is(*error, PROBLEM_QUERY_FAILED) && blame_value(publication, *error);
    FOR_EACH (const Column, column, publication->columns)
        if (!check_parquet_column(publication, query->db, column, path, error))
            return false;
    return true;
}

static bool write_workbook(const Publication *publication, const Query *query, const char *path,
                           GError **error)
{
    g_auto(GStrv) as_text = NULL;
    if (!workbook_write(query, publication->columns, publication->input->name, path, &as_text, error))
        return false;
    FOR_EACH_STRING (column, as_text)
        step_log(publication->step,
                 "`%s` is written as text, since a spreadsheet would alter some of its values", column);
    return true;
}

static bool would_load(const Step *step, const char *pattern, const char *file)
{
    if (is_s3_url(pattern) || is_s3_url(file))
        return glob_matches(pattern, file);
    g_autofree char *whole_pattern = g_canonicalize_filename(pattern, step->project->root);
    g_autofree char *path = g_canonicalize_filename(file, step->project->root);
    return glob_matches(whole_pattern, path);
}

/* The copy's rows would come back into its input with every run. */
static bool require_no_loop(const Step *step, const char *file, GError **error)
{
    const Graph *graph = step->run->graph;
    g_autofree bool *upstream = g_new0(bool, graph->nodes->len);
    upstream[graph_find(graph, step->asset->name)->index] = true;
    graph_mark_upstream(graph, upstream);
    FOR_EACH (const Node, node, graph->nodes) {
        FOR_EACH_STRING (pattern,
                         upstream[node->index] && node->asset->code ? node->asset->code->files : NULL) {
            if (!would_load(step, pattern, file))
                continue;
            fail(error, PROBLEM_PUBLISH_CONFLICT,
                 "cannot publish to %s: it would be a source file of `%s`, which feeds this publish", file,
                 node->asset->name);
            problem_hint(*error, "Publish to a place that %s does not match.", pattern);
            return problem_at(*error, step->asset->file, code_option_line(step->asset, "file"), 0);
        }
    }
    return true;
}

bool export_file_write(Publication *publication, Session *session, GError **error)
{
    if (!require_no_loop(publication->step, publication->options->file, error))
        return false;
    const TableState *input = publication->input;
    g_auto(GStrv) names = columns_names(publication->columns);
    g_autofree char *select =
        sql_format(input->key[0] ? "SELECT %N FROM %s ORDER BY %N" : "SELECT %N FROM %s", names,
                   publication->table, input->key);
    g_autofree char *path = export_file_path(publication);
    Query query = {.db = session->db, .select = select};
    ExportFormat format = publication->options->format;
    bool written = format == EXPORT_PARQUET ? write_parquet(publication, &query, path, error)
                   : format == EXPORT_XLSX  ? write_workbook(publication, &query, path, error)
                                            : write_text(publication, &query, path, error);
    if (written)
        publication->step->result.metrics.rows_in = publication->counts.added = input->rows;
    return written;
}
