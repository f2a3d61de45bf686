/* The URLs among an ingest's files. The worker downloads them, since only it knows the secrets in them. */
#pragma once

#include "run/ingest/commit.h"
#include "run/ingest/plan.h"

/* Gives each URL its version, and its path unless the server says that it has not changed. With `again` the
 * server is not asked that. */
bool downloads_fetch(Ingest *ingest, DataFiles *files, bool again, GError **error);

/* ingest_settle_staged for what was downloaded. */
void downloads_settle(Ingest *ingest, const DataFiles *files, Problem *failure);
