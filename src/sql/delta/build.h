/* From a parse tree to its model. */
#pragma once

#include "sql/delta/model.h"

/* The result's columns keep their names even where an unknown one stands before them: no two can be the same.
 */
Subtree model_build(Model *model, const json_t *query);
