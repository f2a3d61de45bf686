/* The walk over a parse tree that sql/select.h is built on. */
#pragma once

#include "sql/select.h"

/* Refuses what `use` does not allow, and fills in the tables that the tree reads and what it computes. */
bool gate_pass(json_t *tree, SqlUse use, const char *root, Select *select, GError **error);

/* The code for a statement that is not a SELECT. */
ProblemCode gate_refusal(SqlUse use);
