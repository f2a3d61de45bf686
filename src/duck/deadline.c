#include "duck/deadline.h"

#include "duck/api.h"

/* DuckDB forgets an interrupt when a statement starts, so it is repeated. */
enum {
    REPEAT_US = 50 * 1000
};

struct Deadline {
    Db *db;
    int64_t after_us;
    GAsyncQueue *lifted;
    GThread *thread;
};

static gpointer enforce(gpointer data)
{
    Deadline *deadline = data;
    for (int64_t wait_us = deadline->after_us; !g_async_queue_timeout_pop(deadline->lifted, (guint64)wait_us);
         wait_us = REPEAT_US)
        duckdb.interrupt(deadline->db->connection);
    return NULL;
}

Deadline *deadline_new(Db *db, int64_t after_us)
{
    Deadline *deadline = g_new(Deadline, 1);
    *deadline = (Deadline){.db = db, .after_us = after_us, .lifted = g_async_queue_new()};
    deadline->thread = g_thread_new("deadline", enforce, deadline);
    return deadline;
}

void deadline_free(Deadline *deadline)
{
    g_async_queue_push(deadline->lifted, deadline);
    g_thread_join(deadline->thread);
    g_async_queue_unref(deadline->lifted);
    g_free(deadline);
}
