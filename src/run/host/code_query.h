/* ctx.query(): one SELECT from asset code. runtime/input/query.ts asks, and reads the answer. */
#pragma once

#include "duck/db.h"
#include "sql/library.h"

/* Answers one step's queries, remembering what it has learnt of each statement. */
typedef struct CodeQueries CodeQueries;

/* The statements may read `tables`. Results are spooled in `folder`, which DuckDB can reach. */
CodeQueries *code_queries_new(const Library *library, Strings tables, const char *folder);
void code_queries_free(CodeQueries *queries);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CodeQueries, code_queries_free)

/* From now on the code gets at most `rows` of a result, and `*cut` is set when that leaves some out. */
void code_queries_limit(CodeQueries *queries, int64_t rows, bool *cut);

/* The tables that a request reads, for a caller that has to fetch them first. Fails with what the gate says,
 * or with UNDECLARED_INPUT. */
GStrv code_query_tables(CodeQueries *queries, Db *db, const json_t *request, GError **error);

/* Runs the request {type: "query", sql, params} on a connection where plain names find the tables, and
 * returns the reply. An error is the code's to catch: send it back as the answer, and the worker throws it at
 * the user's line.
 */
json_t *code_query_answer(CodeQueries *queries, Db *db, const json_t *request, GError **error);
