/* Joins in the model: their kind, their conditions, and the columns that they offer. */
#pragma once

#include "sql/delta/model.h"

/* For the node of a join, whose sides have been built. */
Subtree join_build(Model *model, const json_t *join, Subtree left, Subtree right);

/* Appends the parts of a condition that are joined by AND. It may be NULL. */
void conjuncts_of(const json_t *condition, GPtrArray *list);

/* Sets both terms if the node is `a = b`, or IS NOT DISTINCT FROM. */
bool equality_of(const Names *names, const json_t *node, Equality *equality);

/* Gives a part of a WHERE clause to the inner join whose sides it compares, if there is one. */
void join_take_filter(Model *model, Operator *from, const Names *names, const json_t *conjunct);
