/* DuckDB's errors as problems. Connections ask for them as JSON; errors raised outside a statement are text.
 */
#include "duck/api.h"

#define PROBLEM_MARK "\001problem"
#define CUT_SHORT "Could not read enough bytes from file \""

char *duck_problem_text(const Problem *problem)
{
    g_autoptr(json_t) json = problem_to_json(problem);
    g_autofree char *printed = json_print(json);
    return g_strconcat(PROBLEM_MARK, printed, NULL);
}

static ProblemCode code_of_io(const char *message)
{
    if (strstr(message, "Could not set lock on file"))
        return PROBLEM_DB_HELD_BY_OTHER_PROGRAM;
    if (strstr(message, "orrupt") || strstr(message, "not a valid DuckDB") || strstr(message, CUT_SHORT))
        return PROBLEM_DB_UNREADABLE;
    return PROBLEM_IO_ERROR;
}

static ProblemCode code_of(const json_t *cause, const char *message)
{
    static const struct {
        const char *type;
        ProblemCode code;
    } types[] = {
        {"Parser", PROBLEM_SQL_SYNTAX},           {"Binder", PROBLEM_SQL_INVALID},
        {"Catalog", PROBLEM_SQL_INVALID},         {"Permission", PROBLEM_QUERY_PATH_DENIED},
        {"INTERRUPT", PROBLEM_INTERRUPTED},       {"Out of Memory", PROBLEM_OUT_OF_MEMORY},
        {"Serialization", PROBLEM_DB_UNREADABLE}, {"Data Corruption", PROBLEM_DB_UNREADABLE},
    };
    const char *type = json_get_text(cause, "exception_type");
    const char *subtype = json_get_text(cause, "error_subtype");
    bool from_storage =
        !type || strings_contain((const char *[]){"IO", "FATAL", "TransactionContext", NULL}, type);

    if (g_strcmp0(subtype, "COLUMN_NOT_FOUND") == 0)
        return PROBLEM_UNKNOWN_COLUMN;
    if (g_strcmp0(subtype, "MISSING_ENTRY") == 0 && g_strcmp0(json_get_text(cause, "type"), "Table") == 0)
        return PROBLEM_UNKNOWN_TABLE;
    if (from_storage && (strstr(message, "No space left") || strstr(message, "File too large") ||
                         strstr(message, "quota exceeded")))
        return PROBLEM_DISK_FULL;
    if (type && from_storage)
        return code_of_io(message);
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_strcmp0(type, types[i].type) == 0)
            return types[i].code;
    return PROBLEM_QUERY_FAILED;
}

/* DuckDB words a file that ends early as a failed read, be it a database or a data file. */
static void explain_cut_short(Problem *problem)
{
    const char *start = strstr(problem->message, CUT_SHORT);
    const char *end = start ? g_strrstr(start, "\": attempted") : NULL;
    if (!end)
        return;
    start += strlen(CUT_SHORT);
    problem_reword(problem, "%.*s is cut short, as by a copy or a download that did not finish",
                   (int)(end - start), start);
}

bool duck_fail(GError **error, const char *text)
{
    text = text ? text : "DuckDB gave no reason";
    const char *json = strstr(text, "{\"exception_type\""); /* a failed prepare puts words before it */
    g_autoptr(json_t) cause = json ? json_loads(json, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    const char *whole = json_get_text(cause, "exception_message");
    whole = whole ? whole : text;

    const char *mark = strstr(whole, PROBLEM_MARK);
    g_autoptr(json_t) own =
        mark ? json_loads(mark + strlen(PROBLEM_MARK), JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    if (own) {
        *error = problem_from_json(own);
        return false;
    }

    ProblemCode code = code_of(cause, whole);
    if (code == PROBLEM_INTERRUPTED)
        whole = "interrupted";

    /* The first line is the cause; DuckDB's advice follows it. */
    int length = (int)strcspn(whole, "\n");
    fail(error, code, "%.*s", length, whole);
    explain_cut_short(*error);
    g_autofree char *advice = g_strstrip(g_strdup(whole + length));
    if (*advice)
        problem_detail(*error, "duckdb", json_text(advice));

    const char *position = json_get_text(cause, "position");
    if (position)
        problem_fields(*error)->offset = (int)g_ascii_strtoll(position, NULL, 10);
    const char *name = json_get_text(cause, "name");
    if (name)
        problem_detail(*error, "name", json_text(name));
    const char *candidates = json_get_text(cause, "candidates");
    if (name && candidates) {
        g_auto(GStrv) near = g_strsplit(candidates, ",", -1);
        problem_detail(*error, "candidates", json_from_strings(STRINGS(near)));
        problem_suggest(*error, name, STRINGS(near));
    }
    return false;
}
