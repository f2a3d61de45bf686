#include "run/ingest_query.h"

#include "base/limits.h"
#include "run/code_query.h"

struct OwnTable {
    const Ingest *ingest;
    CodeQueries *queries;
    Columns *columns; /* of the stand-in for a table that is not there */
    bool guessed;     /* some of them have no type */
};

OwnTable *own_table_new(const Ingest *ingest)
{
    const TableState *state = ingest->step->state;
    OwnTable *table = g_new0(OwnTable, 1);
    table->ingest = ingest;
    table->queries = code_queries_new((const char *[]){ingest->asset->name, NULL}, ingest->step->scratch);
    table->columns = state->columns ? columns_copy(state->columns) : columns_new();
    columns_add(table->columns, STAMP_COLUMN, "TIMESTAMPTZ");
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

static bool make_stand_in(const OwnTable *table, Db *db, GError **error)
{
    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH (const Column, column, table->columns)
        sql_item(values, ", ", "NULL%s%s AS %I", *column->type ? "::" : "", column->type, column->name);
    return db_run(db, error, "CREATE OR REPLACE TEMP VIEW %I AS SELECT %s WHERE false",
                  table->ingest->asset->name, values->str);
}

/* Nothing tells yet which columns the table will have, so it has whichever the statement names. */
static bool add_missing_column(OwnTable *table, const Problem *problem)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("(?:Referenced column|a column named) \"(.+?)\"", problem->message, 0, 0);
    if (g_strv_length(parts) < 2 || columns_find(table->columns, parts[1]) ||
        table->columns->len >= LIMIT_COLUMNS)
        return false;
    columns_add(table->columns, parts[1], "");
    table->guessed = true;
    return true;
}

static json_t *ask_stand_in(OwnTable *table, const json_t *question, GError **error)
{
    g_autoptr(Db) db = db_connect(table->ingest->step->project->duck, error);
    json_t *answer = NULL;
    while (db && make_stand_in(table, db, error) &&
           !(answer = code_query_answer(table->queries, db, question, error)) &&
           add_missing_column(table, *error))
        g_clear_error(error);
    if (!table->guessed || !problem_is(*error, PROBLEM_SQL_INVALID))
        return answer;

    /* The statement binds only with the columns' real types. */
    g_clear_error(error);
    g_autoptr(json_t) nothing = json_pack("{s:s}", "sql", "SELECT 1 WHERE false");
    return code_query_answer(table->queries, db, nothing, error);
}

void own_table_answer(OwnTable *table, Host *host, const json_t *question)
{
    g_autoptr(GError) error = NULL;
    json_t *answer = table->ingest->memory->known ? ask_stored(table, question, &error)
                                                  : ask_stand_in(table, question, &error);
    if (answer)
        host_answer(host, question, answer);
    else
        host_refuse(host, question, error);
}
