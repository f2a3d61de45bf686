/* An ingest's schedule. */
#include "project/schedule.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Schedule) schedule = text ? schedule_parse(text, &error) : NULL;
    if (!schedule)
        return 0;
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    int64_t after_us = INT64_C(1772445900) * G_USEC_PER_SEC;
    g_assert(cron_next_us(&schedule->cron, zone, after_us) > after_us);
    return 0;
}
