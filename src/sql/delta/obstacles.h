/* The inputs that a SELECT reads in a way which its model does not cover. */
#pragma once

#include "sql/delta/model.h"

/* Returns each such input's name, in lower case, with the clause that says why. */
GHashTable *obstacles_find(Model *model, const json_t *query, const Operator *root);
