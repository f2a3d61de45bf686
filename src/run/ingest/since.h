/* `since`: where an ingest's fetch starts, spelt the way its source spells the cursor. */
#pragma once

#include "run/ingest/commit.h"

enum {
    DAY_S = 24 * 60 * 60
};

/* The place that --from names, or else cursor_start less the lookback. No value when there is neither. */
bool cursor_since(const Ingest *ingest, CursorValue *since, GError **error);

/* A cursor less the lookback. Fails with CURSOR_INVALID when a lookback cannot apply to it. */
bool cursor_look_back(const Ingest *ingest, const CursorValue *cursor, CursorValue *since, GError **error);

/* The pin that gives the cursor's column a format, or NULL. */
const Pin *cursor_format_pin(const Ingest *ingest);

bool pin_has_zone(const Pin *pin);

/* cursor_order_moment of the saved cursor, for which only a pin needs DuckDB. `moment_s` stays as it is if
 * the cursor is no time. */
bool cursor_moment(const Ingest *ingest, double *moment_s, GError **error);

/* Seconds from 1970, spelt as the saved cursor is, which is an ISO time or has a pin. Unless they are an
 * `instant`, they count the reading of a clock in no zone. NULL, with no error, if there is no such spelling.
 */
char *cursor_spell(const Ingest *ingest, int64_t seconds, bool instant, GError **error);

/* Places a problem at the option `incremental`. Returns false. */
bool cursor_blame_option(const Ingest *ingest, Problem *problem);
