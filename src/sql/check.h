/* One check or warning, parsed. */
#pragma once

#include "duck/columns.h"
#include "sql/library.h"

typedef enum {
    CHECK_UNIQUE,
    CHECK_NOT_NULL,
    CHECK_MIN_ROWS,
    CHECK_EXPRESSION,
} CheckKind;

typedef struct {
    CheckKind kind;
    char *text;    /* as the user wrote it */
    int line;      /* in the asset's file; 0 when unknown */
    bool blocking; /* false for a warning */

    GStrv columns;    /* CHECK_UNIQUE and CHECK_NOT_NULL */
    int64_t min_rows; /* CHECK_MIN_ROWS */

    char *expression;  /* the text, made safe between parentheses; it is SQL only for CHECK_EXPRESSION */
    char *fingerprint; /* the same for checks that differ only in comments, spacing and keyword case */
    GStrv tables;      /* that its subqueries read, its own included */
    bool is_volatile;  /* it reads the clock, or draws lots */
    Prelude prelude;
} Check;

/* Fails with CHECK_INVALID, or with what the gate says of a subquery. */
Check *check_parse(Db *db, const Library *library, const char *text, bool blocking, int line, GError **error);

/* The same for SQL that is not DuckDB's. An expression gets no `tables` and no `fingerprint`: the caller
 * gives it those. */
Check *check_parse_form(const char *text, bool blocking, int line, GError **error);

/* Whether the check makes sense for a table with these columns, without reading a row. `relation` can stand
 * after FROM. Fails with UNKNOWN_COLUMN or CHECK_INVALID, on the check's line. */
bool check_bind(const Check *check, Db *db, const char *relation, const Columns *columns, GError **error);

/* Whether it can turn false for a row because of other rows, of its own table or another. */
bool check_spans_rows(const Check *check);

/* As the ledger keeps it. */
json_t *check_to_json(const Check *check);
Check *check_from_json(const Library *library, const json_t *json);
void check_free(Check *check);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Check, check_free)
