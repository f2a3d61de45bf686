/* croft query. The rows are held while the session is open, so a slow reader keeps no run waiting. */
#include "base/cancel.h"
#include "base/file.h"
#include "base/words.h"
#include "cli/input.h"
#include "cli/query/output_file.h"
#include "cli/query/row_format.h"
#include "project/assets.h"
#include "run/query/parameters.h"
#include "sql/explain.h"
#include "sql/place.h"
#include "sql/select.h"

enum {
    SHOWN_ROWS = 50,
    COUNT_PATIENCE_US = 2 * G_USEC_PER_SEC, /* on top of the time that the shown rows took */
};

typedef struct {
    Invocation *call;
    Project *project;
    GPtrArray *assets;
    RowStyle style;
    bool parquet;
    char *output; /* absolute; NULL for standard output */
    char *made;   /* in the scratch folder */

    HeldOutput *held;
    Columns *columns;
    RowTally tally;
    int64_t total;
    bool total_known; /* otherwise the total is the least that it can be */
} Inquiry;

static void inquiry_clear(Inquiry *inquiry)
{
    g_clear_pointer(&inquiry->assets, g_ptr_array_unref);
    g_clear_pointer(&inquiry->held, held_free);
    g_clear_pointer(&inquiry->columns, g_ptr_array_unref);
    g_free(inquiry->output);
    g_free(inquiry->made);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inquiry, inquiry_clear)

static const char *const FORMAT_NAMES[] = {
    [ROWS_TABLE] = "table", [ROWS_CSV] = "csv", [ROWS_NDJSON] = "ndjson", NULL};

static bool choose_file_format(Inquiry *inquiry, const char *name, const char *format, GError **error)
{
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
    inquiry->parquet = g_str_equal(kind, "parquet");
    inquiry->style.format = g_str_equal(kind, "csv") ? ROWS_CSV : ROWS_NDJSON;
    return true;
}

/* Whether the rows are there to be looked at. The other forms are exports. */
static bool is_shown(const RowStyle *style)
{
    return style->format == ROWS_TABLE || style->format == ROWS_JSON;
}

static bool choose_style(Inquiry *inquiry, GError **error)
{
    Invocation *call = inquiry->call;
    RowStyle *style = &inquiry->style;
    const char *output = invocation_text(call, "output");
    const char *format = invocation_text(call, "format");
    if (output && !choose_file_format(inquiry, output, format, error))
        return false;
    if (!output)
        style->format = call->json ? ROWS_JSON
                        : format   ? (RowFormat)strings_index(FORMAT_NAMES, format)
                                   : ROWS_TABLE;
    style->limit = invocation_count(call, "limit", is_shown(style) ? SHOWN_ROWS : 0);
    style->raw = invocation_flag(call, "raw");
    style->terminal = !output && call->out->terminal;
    return true;
}

static bool read_sql(Invocation *call, GError **error)
{
    const char *argument = call->arguments[0];
    call->source =
        g_str_equal(argument, "-") ? input_read_all("the SQL", call->cancel, error) : g_strdup(argument);
    return call->source != NULL;
}

static bool prepare(Inquiry *inquiry, GError **error)
{
    Project *project = inquiry->project = invocation_project(inquiry->call, PROJECT_TO_READ, error);
    inquiry->assets = project ? assets_load(project, error) : NULL;
    if (!inquiry->assets)
        return false;
    g_autofree char *preview = project_state_path(project, "preview.duckdb");
    if (invocation_flag(inquiry->call, "preview") && !file_exists(preview)) {
        fail(error, PROBLEM_USAGE_ERROR, "there is no preview to query");
        return problem_hint(*error, "Make one with `croft preview ASSET`, or leave out --preview.");
    }
    const char *output = invocation_text(inquiry->call, "output");
    if (output && !(inquiry->output = output_file_resolve(output, project, inquiry->assets, error)))
        return false;
    inquiry->made = g_build_filename(project->scratch, "result", NULL);
    inquiry->held = held_new(inquiry->made, output || inquiry->call->json ? NULL : inquiry->call);

    /* DuckDB's sandbox judges a relative path from the working directory. */
    return chdir(project->root) == 0 || fail_errno(error, "enter", project->root);
}

static bool write_rows(Inquiry *inquiry, const Query *query, GError **error)
{
    RowTally *tally = &inquiry->tally;
    if (!inquiry->parquet)
        return rows_format(query, inquiry->columns, &inquiry->style, inquiry->held, tally, error) &&
               (!inquiry->output || held_save(inquiry->held, error));
    bool written = query_write_parquet(query, inquiry->columns, inquiry->made, &tally->written, error);
    tally->more = query->limit && tally->written == query->limit;
    return written;
}

/* The rows that were asked for are at hand, so a count that fails or drags on only leaves the total open. */
static bool count_rows(Inquiry *inquiry, const Query *query, int64_t spent_us, GError **error)
{
    const RowTally *tally = &inquiry->tally;
    bool reported = inquiry->call->json || inquiry->output || inquiry->style.format == ROWS_TABLE;
    int64_t count = 0;
    g_autoptr(GError) ignored = NULL;
    inquiry->total_known =
        !tally->more || (reported && query_count(query, COUNT_PATIENCE_US + spent_us, &count, &ignored));
    inquiry->total = MAX(count, tally->written + (tally->more && !inquiry->parquet));
    return cancel_check(inquiry->call->cancel, error);
}

static void explain_unknown_table(const Inquiry *inquiry, Warehouse *warehouse, Problem *problem)
{
    const char *given = json_get_text(problem_fields(problem)->details, "name");
    if (!given)
        return;
    g_autofree char *name = g_ascii_strdown(given, -1);
    g_autoptr(GError) ignored = NULL;
    g_autoptr(States) states = warehouse_peek(warehouse, &ignored);
    g_auto(GStrv) remembered = states ? sorted_keys(states) : NULL;
    g_auto(GStrv) known = strings_copy(NULL);
    FOR_EACH_STRING (table, remembered)
        if (states_built(states, table))
            strings_add(&known, table);
    bool built = strings_contain(STRINGS(known), name);
    FOR_EACH (const Asset, asset, inquiry->assets)
        strings_add(&known, asset->name);
    if (built)
        return;

    /* DuckDB would offer its own catalog's views. */
    json_object_del(problem_fields(problem)->details, "duckdb");
    json_object_del(problem_fields(problem)->details, "candidates");
    if (strings_contain(STRINGS(known), name)) {
        problem_reword(problem, "the asset `%s` has not been built", name);
        problem_hint(problem,
                     "Build it with `croft run %s`, or try it with `croft preview %s` and --preview.", name,
                     name);
    } else {
        problem_reword(problem, "there is no table `%s`", given);
        problem_hint(problem, "`croft status` lists the project's tables.");
        problem_suggest(problem, name, STRINGS(known));
    }
}

/* A lone word is a name that was given in place of SQL. */
static void explain_lone_word(const Inquiry *inquiry, Problem *problem)
{
    const char *word = inquiry->call->source;
    if (g_regex_match_simple("^[\\w./-]+\\.sql\\z", word, 0, 0))
        problem_hint(problem, "To run the SQL in a file, write `croft query - < %s`.", word);
    FOR_EACH (const Asset, asset, inquiry->assets)
        if (g_str_equal(asset->name, word))
            problem_hint(problem, "To see the table, write `croft query \"FROM %s\"`.", word);
}

static void explain_parameters(const Inquiry *inquiry, Problem *problem)
{
    bool gap = g_str_has_prefix(problem->message, "Parameter argument/count mismatch");
    if (gap)
        problem_reword(problem, "the SQL's parameters are not numbered from $1 without a gap");
    if (gap || g_str_has_prefix(problem->message, "the SQL takes "))
        problem_hint(problem, "Give --param once for each of $1, $2 and so on. In a shell, put single quotes "
                              "around such SQL.");
    if (invocation_flag(inquiry->call, "param") && strstr(problem->message, "STRING_LITERAL"))
        problem_hint(problem, "A parameter is text. Cast it, as in `$1::DATE` or `$1::INTEGER`.");
}

static void explain(const Inquiry *inquiry, Warehouse *warehouse, Problem *problem)
{
    explain_binding(problem, inquiry->call->source);
    explain_lone_word(inquiry, problem);
    if (problem_is(problem, PROBLEM_UNKNOWN_TABLE))
        explain_unknown_table(inquiry, warehouse, problem);
    if (problem_is(problem, PROBLEM_INTERRUPTED))
        problem_hint(problem, "A query changes nothing, so nothing needs undoing.");
    explain_parameters(inquiry, problem);
    if (problem_is(problem, PROBLEM_IO_ERROR) && g_str_has_prefix(problem->message, "No files found"))
        problem_recode(problem, PROBLEM_FILE_NOT_FOUND);
    if (problem_is(problem, PROBLEM_QUERY_FAILED) || problem_is(problem, PROBLEM_FILE_NOT_FOUND))
        problem_fields(problem)->exit = EXIT_INVALID;
    problem_locate(problem, NULL, inquiry->call->source);
}

static void note_live_tables(const Inquiry *inquiry, Session *session, Strings tables)
{
    FOR_EACH_STRING (table, tables) {
        g_autoptr(TableState) previewed = session_own_state(session, table);
        g_autoptr(TableState) seen = session_state(session, table);
        if (previewed->built || !seen->built)
            continue;
        Problem *note = problems_add(inquiry->call->problems, SEVERITY_INFO, PROBLEM_NOT_PREVIEWED,
                                     "the last preview made no table `%s`, so the live one was read", table);
        problem_hint(note, "To see its edits, `croft preview %s` must succeed first.", table);
    }
}

static bool ask(Inquiry *inquiry, Warehouse *warehouse, GError **error)
{
    g_autoptr(Db) parser = db_connect(inquiry->project->duck, error);
    g_autoptr(Select) select =
        parser ? select_parse(parser, inquiry->call->source, SQL_IN_QUERY, inquiry->project->root, error)
               : NULL;
    g_autoptr(Session) session = select ? session_open(warehouse, ACCESS_READ, error) : NULL;
    if (!session)
        return false;
    note_live_tables(inquiry, session, STRINGS(select->tables));
    Strings values = invocation_texts(inquiry->call, "param");
    g_autofree char *text = parameters_cast_numbers(session->db, select->text, values);
    if (!g_str_equal(text, select->text)) {
        /* A problem's place must be in the text that ran. */
        g_free(inquiry->call->source);
        inquiry->call->source = g_strdup(text);
    }
    g_autoptr(json_t) params = json_from_strings(values);
    Secrets *secrets = inquiry->project->secrets;
    Query query = {session->db, text, params, inquiry->style.limit,
                   is_shown(&inquiry->style) ? secrets : NULL};
    int64_t started_us = g_get_monotonic_time();
    inquiry->columns = query_columns(&query, error);
    if (!inquiry->columns)
        return false;
    secrets_spare_columns(secrets, inquiry->columns);
    return write_rows(inquiry, &query, error) &&
           count_rows(inquiry, &query, g_get_monotonic_time() - started_us, error);
}

/* "120 rows", "50 of 120 rows". */
static char *tally_text(const Inquiry *inquiry)
{
    g_autofree char *written = count_text(inquiry->tally.written);
    g_autofree char *total = count_of(inquiry->total, "row");
    if (!inquiry->total_known)
        return g_strdup_printf("the first %s rows", written);
    return inquiry->total > inquiry->tally.written ? g_strdup_printf("%s of %s", written, total)
                                                   : g_steal_pointer(&total);
}

static bool report_file(Inquiry *inquiry, GError **error)
{
    bool replaced = file_exists(inquiry->output);
    if (!output_file_place(inquiry->made, inquiry->output, error))
        return false;
    g_autofree char *tally = tally_text(inquiry);
    page_line(inquiry->call->out, STYLE_PLAIN, "Wrote %s to %s%s", tally,
              invocation_text(inquiry->call, "output"), replaced ? ", in place of what it held" : "");
    invocation_set(inquiry->call, "rows", json_array());
    invocation_set(inquiry->call, "output", json_text(inquiry->output));
    return true;
}

static bool print_rows(Invocation *call, void *held, GError **error)
{
    return held_print(held, call, error);
}

static bool report(Inquiry *inquiry, GError **error)
{
    Invocation *call = inquiry->call;
    invocation_set(call, "columns", columns_to_json(inquiry->columns));
    invocation_set(call, "rowCount", json_integer(inquiry->total));
    invocation_set(call, "truncatedRows", json_integer(inquiry->total - inquiry->tally.written));
    invocation_set(call, "countsExact", json_boolean(inquiry->total_known));
    if (inquiry->output)
        return report_file(inquiry, error);
    if (call->json) {
        call->stream =
            (DataStream){"rows", print_rows, g_steal_pointer(&inquiry->held), (GDestroyNotify)held_free};
        return true;
    }
    if (inquiry->style.format == ROWS_TABLE) {
        g_autofree char *tally = tally_text(inquiry);
        page_line(call->out, STYLE_FAINT, "%s%s%s", tally, inquiry->tally.more ? "; --limit 0 shows all" : "",
                  inquiry->tally.cut ? "; --format csv cuts nothing" : "");
    }
    return held_print(inquiry->held, call, error);
}

static bool query(Invocation *call, GError **error)
{
    g_auto(Inquiry) inquiry = {.call = call};
    if (!choose_style(&inquiry, error) || !read_sql(call, error) || !prepare(&inquiry, error))
        return false;
    Project *project = inquiry.project;
    Warehouse *warehouse = invocation_flag(call, "preview") ? project->preview : project->warehouse;
    if (ask(&inquiry, warehouse, error))
        return report(&inquiry, error);
    explain(&inquiry, warehouse, *error);
    return false;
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
    .options = OPTIONS({"param", "VALUE", .help = "the value of $1; give it again for $2, and so on"},
                       {"preview", .help = "read the last preview's tables in place of the live ones"},
                       {"limit", "N", "give at most N rows; 0 for all", .kind = WORD_COUNT},
                       {"format", "FORMAT", "how to print the rows", WORD_CHOICE, FORMAT_NAMES},
                       {"output", "FILE", "write a .csv, .ndjson or .parquet file", .kind = WORD_FILE},
                       {"raw", .help = "put no ' before CSV text that a spreadsheet would run as a formula"}),
    .examples = WORDS("croft query 'FROM example_sales LIMIT 5'",
                      "croft query 'FROM example_sales WHERE region = $1' --param north",
                      "croft query \"SUMMARIZE FROM 'files/export.csv'\"",
                      "croft query 'FROM example_sales' --output sales.parquet"),
    .run = query,
};
