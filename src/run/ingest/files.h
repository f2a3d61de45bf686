/* An ingest from files and URLs. */
#pragma once

#include "run/ingest/commit.h"

/* Loads the files that are new or changed. Bun is started only for a URL, or for `map`. */
bool ingest_files(Ingest *ingest, GError **error);
