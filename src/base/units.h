/* Durations, sizes and times as people read them. `timezone` is the project's. */
#pragma once

#include "base/json.h"

/* "12 ms", "3.4 s", "2m 05s", "1h 12m". */
char *elapsed_text(int64_t duration_ms);

/* "812 bytes", "1.2 MiB". */
char *size_text(int64_t bytes);

/* "2026-03-01 08:30:00", from microseconds since 1970. */
char *time_text(int64_t time_us, const char *timezone);

/* "Mon 2026-03-02 08:30". */
char *firing_text(int64_t time_us, const char *timezone);

/* "just now", "5 minutes ago", "3 days ago". */
char *ago_text(int64_t time_us);

/* "2026-03-01T08:30:00.123+01:00"; null for 0. */
json_t *time_to_json(int64_t time_us, const char *timezone);

/* Of {requests, tokens, dollars}: "96 requests, 96,000 tokens, $0.96". */
char *spend_text(const json_t *spend);
