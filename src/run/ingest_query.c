#include "run/ingest_query.h"

#include "base/limits.h"
#include "run/code_query.h"

struct OwnTable {
    const Ingest *ingest;
    CodeQueries *queries;
    Columns *columns; /* of the stand-in for a table that is not there */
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
    const char *name = json_get_text(problem_fields(problem)->details, "name");
    if (!problem_is(problem, PROBLEM_UNKNOWN_COLUMN) || !name || columns_find(table->columns, name) ||
        table->columns->len >= LIMIT_COLUMNS)
        return false;
    columns_add(table->columns, name, "");
    return true;
}

static json_t *ask_stand_in(OwnTable *table, const json_t *question, GError **error)
{
    g_autoptr(Db) db = db_connect(table->ingest->step->project->duck, error);
    while (db && make_stand_in(table, db, error)) {
        json_t *answer = code_query_answer(table->queries, db, question, error);
        if (answer || !add_missing_column(table, *error))
            return answer;
        g_clear_error(error);
    }
    return NULL;
}

void own_table_answer(OwnTable *table, Host *host, const json_t *question)
{
    g_autoptr(GError) error = NULL;
    json_t *answer = table->ingest->memory->known ? ask_stored(table, question, &error)
                                                  : ask_stand_in(table, question, &error);
    if (problem_is(error, PROBLEM_UNDECLARED_INPUT))
        problem_hint(error, "An ingest's query() reads only its own table, %s. A transform can read others.",
                     table->ingest->asset->name);
    if (answer)
        host_answer(host, question, answer);
    else
        host_refuse(host, question, error);
}
