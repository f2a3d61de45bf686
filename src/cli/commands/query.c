#include "api/query.h"
#include "base/file.h"
#include "cli/input.h"
#include "cli/invocation.h"
#include "cli/terminal/row_table.h"
#include "cli/terminal/sample_table.h"

/* A field of CSV on a terminal. */
static char *spell(const char *text, size_t length)
{
    g_autofree char *spelt = value_spelt(text, length);
    return page_clean(&(Page){0}, spelt);
}

/* "120 rows", "50 of 120 rows". */
static char *row_count_text(const QueryResult *result)
{
    g_autofree char *written = count_text(result->written);
    g_autofree char *total = count_of(result->total, "row");
    if (!result->total_known)
        return g_strdup_printf("the first %s rows", written);
    return result->total > result->written ? g_strdup_printf("%s of %s", written, total)
                                           : g_steal_pointer(&total);
}

/* From there, DuckDB shows the paths in the SQL as they were typed. */
static bool enter_project(const Invocation *call, GError **error)
{
    g_autofree char *root = operation_root(call->op);
    return !root || chdir(root) == 0 || fail_errno(error, "enter", root);
}

static json_t *read_params(const Invocation *call, GError **error)
{
    const char *json = invocation_text(call, "params");
    if (!json)
        return json_from_strings(invocation_texts(call, "param"));
    if (invocation_flag(call, "param")) {
        fail(error, PROBLEM_USAGE_ERROR, "--param and --params cannot be given together");
        return NULL;
    }
    json_error_t cause;
    json_t *params = json_loads(json, JSON_DECODE_ANY | JSON_ALLOW_NUL, &cause);
    if (!params)
        fail(error, PROBLEM_USAGE_ERROR, "--params is not valid JSON: %s", cause.text);
    return params;
}

static bool query(Invocation *call, GError **error)
{
    const char *argument = call->arguments[0];
    call->source =
        g_str_equal(argument, "-") ? input_read_all("the SQL", call->op->cancel, error) : g_strdup(argument);
    g_autoptr(json_t) params = call->source ? read_params(call, error) : NULL;
    if (!params || !enter_project(call, error))
        return false;

    const char *output = invocation_text(call, "output");
    const char *format = invocation_text(call, "format");
    bool as_table = !output && !call->json && (!format || g_str_equal(format, "table"));
    RowTable table = row_table_new(call->out);
    RowWriter text = call->json ? JSON_WRITER : g_strcmp0(format, "csv") == 0 ? CSV_WRITER : NDJSON_WRITER;
    text.raw = invocation_flag(call, "raw");
    text.spell = call->out->terminal ? spell : NULL;
    QueryRequest request = {
        .sql = call->source,
        .params = params,
        .engine = invocation_text(call, "engine"),
        .preview = invocation_flag(call, "preview"),
        .limit = invocation_count(call, "limit", -1),
        .output = output,
        .format = format,
        .writer = as_table ? &table.writer : &text,
        .shown = as_table || (call->json && !output),
        .counted = as_table || call->json || output,
        .reader_fd = call->json ? -1 : call->out->fd,
    };
    QueryResult result;
    bool done = api_query(call->op, &request, &result, error);
    string_set(&call->source, result.sql);
    if (!done)
        return false;

    g_autofree char *count = row_count_text(&result);
    if (output)
        page_line(call->out, STYLE_PLAIN, "Wrote %s to %s%s", count, output,
                  result.replaced ? ", in place of what it held" : "");
    else if (as_table)
        page_line(call->out, STYLE_FAINT, "%s%s%s", count, result.more ? "; --limit 0 shows all" : "",
                  table.cut ? "; --format csv cuts nothing" : "");
    if (call->json)
        call->rows = result.rows;
    return call->json || output || output_buffer_send(result.rows, call->out->fd, call->op->cancel, error);
}

const Command command_query = {
    .name = "query",
    .summary = "read tables and data files with SQL",
    .about =
        "Runs one SELECT, DESCRIBE, SUMMARIZE or SHOW over the project's tables and the data files under "
        "files/. Give - to read the SQL from standard input. A table and --json show 50 rows; csv, ndjson "
        "and --output give them all.",
    .arguments = ARGUMENTS({"SQL", .kind = WORD_TEXT}),
    .surplus_hint = "Put quotes around the SQL: `croft query \"SELECT * FROM example_sales\"`.",
    .options = OPTIONS(
        {"param", "VALUE", .help = "the value of $1; give it again for $2, and so on", .repeated = true},
        {"params", "JSON", .help = "all the values with their types, as a JSON array"},
        {"preview", .help = "read the last preview's tables in place of the live ones"},
        {"engine", "NAME", .help = "ask that engine's cluster, in its SQL; values go to its question marks"},
        {"limit", "N", "give at most N rows; 0 for all", .kind = WORD_COUNT},
        {"format", "FORMAT", "how to print the rows", WORD_CHOICE,
         .choices = WORDS("table", "csv", "ndjson")},
        {"output", "FILE", "write a .csv, .ndjson or .parquet file", .kind = WORD_FILE},
        {"raw", .help = "put no ' before CSV text that a spreadsheet would run as a formula"}),
    .examples = WORDS("croft query 'FROM example_sales LIMIT 5'",
                      "croft query 'FROM example_sales WHERE region = $1' --param north",
                      "croft query \"SUMMARIZE FROM 'files/export.csv'\"",
                      "croft query 'FROM example_sales' --output sales.parquet"),
    .run = query,
};
