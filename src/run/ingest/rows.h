/* Runs an ingest whose rows come from its own code, the `rows` function. */
#pragma once

#include "run/ingest/commit.h"

/* Runs rows(), and commits what it gives together with the cursor. */
bool ingest_rows(Ingest *ingest, GError **error);
