#include "run/host/code_query.h"

#include "duck/statement.h"
#include "run/host/code_rows.h"
#include "sql/select.h"

enum {
    REMEMBERED_STATEMENTS = 256
};

struct CodeQueries {
    const Library *library;
    GStrv tables;
    char *folder;
    GHashTable *passed; /* the statements that have passed the gate: a Select for each text */
    int64_t answered;
    int64_t limit;
    bool *cut;
};

CodeQueries *code_queries_new(const Library *library, Strings tables, const char *folder)
{
    CodeQueries *queries = g_new(CodeQueries, 1);
    *queries = (CodeQueries){
        .library = library,
        .tables = strings_copy(tables),
        .folder = g_strdup(folder),
        .passed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)select_free),
        .limit = -1,
    };
    return queries;
}

void code_queries_free(CodeQueries *queries)
{
    g_strfreev(queries->tables);
    g_free(queries->folder);
    g_hash_table_unref(queries->passed);
    g_free(queries);
}

void code_queries_limit(CodeQueries *queries, int64_t rows, bool *cut)
{
    queries->limit = rows;
    queries->cut = cut;
}

static bool check_tables(const CodeQueries *queries, const Select *select, GError **error)
{
    FOR_EACH_STRING (table, select->tables) {
        if (strings_contain(STRINGS(queries->tables), table))
            continue;
        g_autofree char *allowed = strings_join(STRINGS(queries->tables), ", ");
        fail(error, PROBLEM_UNDECLARED_INPUT, "query() reads `%s`, but this asset can read only: %s", table,
             *allowed ? allowed : "(no table)");
        problem_hint(*error, "A transform reads the assets in its `inputs`, never its own table; an ingest "
                             "reads its own table alone.");
        return problem_suggest(*error, table, STRINGS(queries->tables));
    }
    return true;
}

static const Select *pass_gate(CodeQueries *queries, Db *db, const json_t *request, GError **error)
{
    const char *sql = json_get_text(request, "sql");
    if (!sql || strlen(sql) != json_string_length(json_object_get(request, "sql"))) {
        fail(error, PROBLEM_SQL_SYNTAX, "the SQL of query() holds a NUL character");
        return NULL;
    }
    const Select *known = g_hash_table_lookup(queries->passed, sql);
    if (known)
        return known;
    g_autoptr(Select) select =
        select_parse(db, sql, &(SqlContext){SQL_IN_CODE, queries->library, NULL}, error);
    if (!select || !check_tables(queries, select, error))
        return NULL;
    if (g_hash_table_size(queries->passed) == REMEMBERED_STATEMENTS)
        g_hash_table_remove_all(queries->passed);
    g_hash_table_insert(queries->passed, g_strdup(sql), select);
    return g_steal_pointer(&select);
}

GStrv code_query_tables(CodeQueries *queries, Db *db, const json_t *request, GError **error)
{
    const Select *select = pass_gate(queries, db, request, error);
    return select ? strings_copy(STRINGS(select->tables)) : NULL;
}

/* Text and integers go in as plain literals, so that they adapt to what they are compared with. */
static void append_scalar(GString *sql, const char *kind, const char *text)
{
    if (g_strcmp0(kind, "integer") == 0 && g_regex_match_simple("^-?[0-9]+$", text, 0, 0)) {
        sql_append(sql, "%s", text);
    } else if (g_strcmp0(kind, "float") == 0) {
        sql_append(sql, "%L::DOUBLE", text);
    } else if (g_strcmp0(kind, "instant") == 0) {
        sql_append(sql, "%L::TIMESTAMPTZ", text);
    } else if (g_strcmp0(kind, "bytes") == 0) {
        sql_append(sql, "from_base64(%L)", text);
    } else {
        gsize length = 0;
        g_autofree guchar *bytes = g_base64_decode(text, &length);
        g_autofree char *plain = g_strndup((const char *)bytes, length);
        bool has_nul = strlen(plain) < length;
        sql_append(sql, has_nul ? "decode(from_base64(%L))" : "%L", has_nul ? text : plain);
    }
}

static void append_parameters(GString *sql, const json_t *values, const char *brackets)
{
    g_string_append_c(sql, brackets[0]);
    FOR_EACH_JSON (value, values) {
        g_string_append(sql, value_index ? ", " : "");
        if (json_is_array(value))
            append_parameters(sql, value, "[]");
        else if (json_get_text(value, "text"))
            append_scalar(sql, json_get_text(value, "kind"), json_get_text(value, "text"));
        else
            g_string_append(sql, json_is_null(value) ? "NULL" : json_is_true(value) ? "true" : "false");
    }
    g_string_append_c(sql, brackets[1]);
}

/* The types of a result can depend on the parameters, so it is described with them. */
static Columns *describe(Db *db, const char *select, const char *arguments, GError **error)
{
    g_autoptr(Rows) rows = db_run(db, error, "PREPARE _describe AS DESCRIBE FROM (%s)", select)
                               ? db_query(db, error, "EXECUTE _describe%s", arguments)
                               : NULL;
    return rows ? columns_from_description(rows) : NULL;
}

static json_t *run_select(CodeQueries *queries, Db *db, const Select *select, const json_t *params,
                          GError **error)
{
    g_autoptr(GString) arguments = g_string_new(NULL);
    if (json_array_size(params) > 0)
        append_parameters(arguments, params, "()");
    g_autoptr(Columns) columns = describe(db, select->text, arguments->str, error);
    if (!columns)
        return NULL;
    g_autofree char *path =
        g_strdup_printf("%s/query%" G_GINT64_FORMAT, queries->folder, ++queries->answered);
    CodeRows source = {select->text, columns, arguments->str, queries->limit, path, false};
    return code_rows_write(db, &source, queries->cut, error);
}

json_t *code_query_answer(CodeQueries *queries, Db *db, const json_t *request, GError **error)
{
    const Select *select = pass_gate(queries, db, request, error);
    json_t *reply = select && prelude_run(&select->prelude, db, error)
                        ? run_select(queries, db, select, json_object_get(request, "params"), error)
                        : NULL;
    if (!reply && problem_fields(*error)->exit == EXIT_INVALID)
        problem_fields(*error)->exit = EXIT_FAILED; /* the code had started: it is the step that failed */
    return reply;
}
