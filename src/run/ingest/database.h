/* An ingest whose rows come from a database. runtime/database/read.ts speaks to that. */
#pragma once

#include "run/ingest/commit.h"

bool ingest_database(Ingest *ingest, GError **error);
