/* Loaded rows as a relation for a step's table. */
#pragma once

#include "load/loader.h"

/* loader_relation for the transaction's table. With `continues`, the rows meet the columns that its state
 * tells of even if the table itself is not there, as when it is a baseline's. */
Relation *step_type_rows(Transaction *tx, Loader *loader, bool continues, const LoadSpec *spec,
                         GError **error);
