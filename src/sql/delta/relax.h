/* SQL for the relaxed relation of an operator. */
#pragma once

#include "sql/delta/model.h"

/* A SELECT of the terms, as "#0", "#1" and so on. With a `changed` scan it has only the rows that the change
 * there can reach, before or after it; otherwise all that there are now. */
char *relaxed_select(const Operator *op, const GPtrArray *terms, const Operator *changed);
