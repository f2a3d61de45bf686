/* One check or warning, parsed. */
#pragma once

#include "duck/columns.h"

typedef enum {
    RULE_UNIQUE,
    RULE_NOT_NULL,
    RULE_MIN_ROWS,
    RULE_EXPRESSION,
} RuleKind;

typedef struct {
    RuleKind kind;
    char *text;    /* as the user wrote it */
    int line;      /* in the asset's file; 0 when unknown */
    bool blocking; /* false for a warning */

    GStrv columns;    /* RULE_UNIQUE and RULE_NOT_NULL */
    int64_t min_rows; /* RULE_MIN_ROWS */

    char *expression;  /* the text, made safe between parentheses; it is SQL only for RULE_EXPRESSION */
    char *fingerprint; /* the same for rules that differ only in comments, spacing and keyword case */
    GStrv tables;      /* that its subqueries read, its own included */
    bool is_volatile;  /* it reads the clock, or draws lots */
} Rule;

/* Fails with CHECK_INVALID, or with what the gate says of a subquery. */
Rule *rule_parse(Db *db, const char *text, bool blocking, int line, GError **error);

/* Whether the rule makes sense for a table with these columns, without reading a row. `relation` can stand
 * after FROM. Fails with UNKNOWN_COLUMN or CHECK_INVALID, on the rule's line. */
bool rule_bind(const Rule *rule, Db *db, const char *relation, const Columns *columns, GError **error);

/* Whether it can turn false for a row because of other rows, of its own table or another. */
bool rule_spans_rows(const Rule *rule);

/* As the ledger keeps it. */
json_t *rule_to_json(const Rule *rule);
Rule *rule_from_json(const json_t *json);
void rule_free(Rule *rule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rule, rule_free)
