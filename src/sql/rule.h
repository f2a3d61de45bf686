/* One check or warning, parsed. */
#pragma once

#include "duck/db.h"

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

    /* Exactly one expression, without comments and with spacing and keyword case folded, so that it is safe
     * between parentheses and serves as the rule's fingerprint. Set for every kind. */
    char *expression;
    GStrv tables; /* that its subqueries read, its own included */
} Rule;

/* Fails with CHECK_INVALID, or with what the gate says of a subquery. */
Rule *rule_parse(Db *db, const char *text, bool blocking, int line, GError **error);

json_t *rule_to_json(const Rule *rule);
Rule *rule_from_json(const json_t *json);
void rule_free(Rule *rule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rule, rule_free)
