#include "run/ingest/query.h"

#include "base/limits.h"
#include "run/host/code_query.h"

struct OwnTable {
    const Ingest *ingest;
    CodeQueries *queries;
    Columns *columns; /* of the stand-in for a table that has no rows */
    guint known;      /* those that follow are there because a statement named them */
};

/* An untyped NULL suits most expressions, and one of the others nearly all the rest. */
static const char *const GUESSES[] = {"", "TIMESTAMPTZ", "VARCHAR", "JSON", "DOUBLE", NULL};

OwnTable *own_table_new(const Ingest *ingest)
{
    const TableState *state = ingest->step->state;
    OwnTable *table = g_new0(OwnTable, 1);
    table->ingest = ingest;
    table->queries = code_queries_new(ingest->step->project->library,
                                      (const char *[]){ingest->asset->name, NULL}, ingest->step->scratch);
    table->columns = state->columns ? columns_copy(state->columns) : columns_new();
    columns_add(table->columns, STAMP_COLUMN, "TIMESTAMPTZ");
    table->known = table->columns->len;
    return table;
}

void own_table_free(OwnTable *table)
{
    code_queries_free(table->queries);
    g_ptr_array_unref(table->columns);
    g_free(table);
}

static json_t *ask_stored(OwnTable *table, const json_t *question, GError **error)
{
    g_autoptr(Session) session = session_open(table->ingest->step->project->warehouse, ACCESS_READ, error);
    return session ? code_query_answer(table->queries, session->db, question, error) : NULL;
}

static json_t *try_stand_in(const OwnTable *table, Db *db, const json_t *question, GError **error)
{
    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH (const Column, column, table->columns)
        sql_item(values, ", ", "NULL%s%s AS %I", *column->type ? "::" : "", column->type, column->name);
    bool made = db_run(db, error, "CREATE OR REPLACE TEMP VIEW %I AS SELECT %s WHERE false",
                       table->ingest->asset->name, values->str);
    return made ? code_query_answer(table->queries, db, question, error) : NULL;
}

/* The column that the statement names and the stand-in lacks, or NULL. In `user.login`, DuckDB takes it for a
 * table, and in `max(id) AS id` for the alias. */
static char *missing_column(const OwnTable *table, const Problem *problem)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("(?:[Cc]olumn|column named|Referenced table) \"(.+?)\"", problem->message, 0, 0);
    bool is_new = g_strv_length(parts) > 1 && !columns_find(table->columns, parts[1]);
    return is_new && table->columns->len < LIMIT_COLUMNS ? g_strdup(parts[1]) : NULL;
}

/* Gives one guessed column a type with which the statement binds, or gets as far as a further column. */
static bool guess_again(OwnTable *table, Db *db, const json_t *question)
{
    for (guint i = table->columns->len; i > table->known; i--) {
        Column *column = table->columns->pdata[i - 1];
        g_autofree char *before = g_strdup(column->type);
        FOR_EACH_STRING (type, GUESSES) {
            string_set(&column->type, type);
            g_autoptr(GError) error = NULL;
            g_autoptr(json_t) answer = try_stand_in(table, db, question, &error);
            g_autofree char *missing = answer ? NULL : missing_column(table, error);
            if (answer || missing)
                return true;
        }
        string_set(&column->type, before);
    }
    return false;
}

/* Nothing tells yet which columns the table will have, so it has whichever the statement names. */
static json_t *ask_stand_in(OwnTable *table, const json_t *question, GError **error)
{
    g_autoptr(Db) db = db_connect(table->ingest->step->project->duck, error);
    if (!db)
        return NULL;
    for (;;) {
        json_t *answer = try_stand_in(table, db, question, error);
        g_autofree char *missing = answer ? NULL : missing_column(table, *error);
        bool badly_guessed = problem_is(*error, PROBLEM_SQL_INVALID) && table->columns->len > table->known;
        if (!missing && !badly_guessed)
            return answer;
        g_clear_error(error);
        if (missing)
            columns_add(table->columns, missing, GUESSES[0]);
        else if (!guess_again(table, db, question))
            break;
    }
    /* The statement binds only with the columns' real types. */
    g_autoptr(json_t) nothing = json_pack("{s:s}", "sql", "SELECT 1 WHERE false");
    return code_query_answer(table->queries, db, nothing, error);
}

void own_table_answer(OwnTable *table, Host *host, const json_t *question)
{
    g_autoptr(GError) error = NULL;
    json_t *answer = table->ingest->stored_rows && !table->ingest->step->restart
                         ? ask_stored(table, question, &error)
                         : ask_stand_in(table, question, &error);
    if (answer)
        host_answer(host, question, answer);
    else
        host_refuse(host, question, error);
}
