#include "run/ingest/rows.h"

#include "run/host/host.h"
#include "run/ingest/fetch.h"
#include "run/ingest/query.h"

static bool run_code(Fetch *fetch, GError **error)
{
    g_autoptr(json_t) job = fetch_job(fetch, "rows");
    g_autoptr(OwnTable) table = own_table_new(fetch->ingest);
    g_autoptr(Host) host = host_start(fetch->ingest->step, job, NULL, error);
    for (const json_t *message; host && host_next(host, &message, error);) {
        if (!message)
            return true;
        const char *type = json_get_text(message, "type");
        if (g_str_equal(type, "query")) {
            own_table_answer(table, host, message);
            continue;
        }
        if (!fetch_take(fetch, message, error))
            return false;
        if (!g_str_equal(type, "checkpoint"))
            continue;
        if (!fetch_checkpoint(fetch, json_get_text(message, "resume"), error))
            return false;
        host_answer(host, message, NULL);
    }
    return false;
}

bool ingest_rows(Ingest *ingest, GError **error)
{
    g_auto(Fetch) fetch = {0};
    return fetch_begin(&fetch, ingest, FORMAT_SPOOL, error) &&
           (fetch.staged || run_code(&fetch, error) || fetch_stopped(&fetch, *error)) &&
           fetch_end(&fetch, error);
}
