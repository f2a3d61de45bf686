/* `since`: where an ingest's fetch starts, spelt the way its source spells the cursor. */
#pragma once

#include "run/ingest/commit.h"

/* The place that --from names, or else the saved cursor less the lookback. No value when there is neither. */
bool cursor_since(const Ingest *ingest, CursorValue *since, GError **error);

/* A cursor less the lookback. Fails with CURSOR_INVALID when a lookback cannot apply to it. */
bool cursor_look_back(const Ingest *ingest, const CursorValue *cursor, CursorValue *since, GError **error);

/* The pin that gives the cursor's column a format, or NULL. */
const Pin *cursor_format_pin(const Ingest *ingest);
