/* Running SQL. Formats are those of duck/quote.h.
 *
 * A DuckDB error arrives as a problem: SQL_SYNTAX, UNKNOWN_TABLE, UNKNOWN_COLUMN, SQL_INVALID, QUERY_FAILED
 * and so on, with its `offset` in the statement, and the details `name`, `candidates` and `duckdb` (its
 * advice). */
#pragma once

#include "duck/db.h"
#include "duck/quote.h"

/* Runs one statement or several. */
bool db_run(Db *db, GError **error, const char *format, ...);

/* Ends the open transaction, if there is one, and undoes it. */
void db_rollback(Db *db);

/* Runs a statement whose first value is an integer: a count, or the rows that a write touched. With no row,
 * or NULL, the value is 0. */
bool db_count(Db *db, int64_t *count, GError **error, const char *format, ...);

/* A cursor over a result. The values that are read must be VARCHAR (or JSON), BIGINT, INTEGER, DOUBLE,
 * BOOLEAN or a hash: SQL casts the rest. */
typedef struct Rows Rows;

/* Computes the whole result. */
Rows *db_query(Db *db, GError **error, const char *format, ...);

/* Streams the result of one statement, with `params` (a JSON array of scalars, or NULL) bound to $1, $2 and
 * so on. The connection can do nothing else until the rows are freed. Ask rows_finish whether they ended
 * well. */
Rows *db_stream(Db *db, const char *sql, const json_t *params, GError **error);

/* Moves to the next row; false at the end. */
bool rows_next(Rows *rows);
bool rows_finish(Rows *rows, GError **error);

int rows_width(Rows *rows);
bool rows_is_null(const Rows *rows, int column);

/* 0 for NULL; 1 for true. */
int64_t rows_int(const Rows *rows, int column);

/* The UBIGINT that hash() gives. */
uint64_t rows_hash(const Rows *rows, int column);

double rows_real(const Rows *rows, int column);

/* The bytes of a text, valid until the next row and not terminated; NULL for NULL. */
const char *rows_bytes(const Rows *rows, int column, size_t *length);

/* A copy of a text; NULL for NULL. */
char *rows_text(const Rows *rows, int column);

void rows_free(Rows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rows, rows_free)
