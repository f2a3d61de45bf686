/* Writing the rows of some of an ingest's files beside those of the others. A file that is read stands for
 * its own stored rows alone. With a key, the last file by path that holds it gives its row. */
#pragma once

#include "run/ingest/commit.h"
#include "run/ingest/plan.h"

/* An IngestWriter. */
bool files_write(Ingest *ingest, Transaction *tx, const Relation *relation, const void *plan, GError **error);
