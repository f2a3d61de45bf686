/* An ingest from code. */
#pragma once

#include "run/ingest/commit.h"

/* Runs rows(), and commits what it gives together with the cursor. */
bool ingest_rows(Ingest *ingest, GError **error);
