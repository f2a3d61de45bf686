#include "run/transform/backlog.h"

#include "base/cancel.h"
#include "run/transform/commit.h"
#include "run/transform/staged_chunk.h"

enum {
    /* Chunks of 500 rows that just fill two row groups. DuckDB would rewrite partly filled ones to merge
     * them. */
    GROUP_CHUNKS = 2 * ROW_GROUP_ROWS / 500,
    GROUP_BYTES = 64 << 20,
    SHORTEST_GATHER_US = 200 * 1000,
    LONGEST_GATHER_US = 2 * G_USEC_PER_SEC,
};

Backlog *backlog_new(InputSnapshot *snapshot)
{
    Backlog *backlog = g_new(Backlog, 1);
    *backlog = (Backlog){
        .snapshot = snapshot,
        .chunks = g_ptr_array_new_with_free_func((GDestroyNotify)chunk_free),
        .started_us = g_get_monotonic_time(),
        .group_size = GROUP_CHUNKS,
    };
    return backlog;
}

void backlog_free(Backlog *backlog)
{
    g_ptr_array_unref(backlog->chunks);
    g_free(backlog);
}

void backlog_add(Backlog *backlog, Chunk *chunk)
{
    if (backlog->chunks->len == 0)
        backlog->since_us = g_get_monotonic_time();
    g_ptr_array_add(backlog->chunks, chunk);
}

/* Gathering lasts as long as the code has run, so the first rows show soon and the later commits are large.
 * For a moment after that, what has already come is still taken, since the code may have asked for rows. */
bool backlog_gather(const Backlog *backlog, Host *host)
{
    guint waiting = backlog->chunks->len;
    int64_t run_us = backlog->since_us - backlog->started_us;
    int64_t due_us = backlog->since_us + CLAMP(run_us, SHORTEST_GATHER_US, LONGEST_GATHER_US);
    bool overdue = g_get_monotonic_time() > due_us + SHORTEST_GATHER_US;
    return waiting == 0 || (waiting < GROUP_CHUNKS && !overdue && host_await(host, due_us));
}

static guint next_group(const Backlog *backlog)
{
    const Step *step = backlog->snapshot->step;
    if (step->restart || !step->state->built)
        return 1; /* it makes the columns */
    Chunk *const *chunks = (Chunk *const *)backlog->chunks->pdata;
    guint most = MIN(backlog->chunks->len, backlog->group_size);
    guint count = 1;
    while (count < most && chunks[count]->end - chunks[0]->start <= GROUP_BYTES)
        count++;
    return count;
}

/* Whether fewer rows would meet the same. After Ctrl-C they may not, since short statements are let through.
 */
static bool is_about_the_machine(const Problem *problem)
{
    ExitStatus exit = problem_fields(problem)->exit;
    return exit == EXIT_BUSY || problem_is(problem, PROBLEM_DISK_FULL) ||
           problem_is(problem, PROBLEM_IO_ERROR) || problem_is(problem, PROBLEM_DB_UNREADABLE);
}

static void stage_oldest(Backlog *backlog)
{
    Step *step = backlog->snapshot->step;
    g_autoptr(GError) error = NULL;
    backlog->staged = transform_stage(backlog->snapshot, backlog->chunks->pdata[0], &error);
    if (error)
        step_log(step, "the chunk that did not commit could not be kept: %s", error->message);
}

bool backlog_commit(Backlog *backlog, GError **error)
{
    while (backlog->chunks->len > 0) {
        guint count = next_group(backlog);
        g_autoptr(Chunk) group = chunk_join((Chunk *const *)backlog->chunks->pdata, count);
        if (transform_commit_chunk(backlog->snapshot, group, backlog->saved, error)) {
            backlog->saved += group->rows;
            if (!cancel_requested(backlog->snapshot->step->project->cancel))
                backlog->group_size = MIN(backlog->group_size * 2, GROUP_CHUNKS);
            g_ptr_array_remove_range(backlog->chunks, 0, count);
        } else if (count > 1 && !is_about_the_machine(*error)) {
            backlog->group_size = count / 2;
            g_clear_error(error);
        } else {
            stage_oldest(backlog);
            return false;
        }
    }
    return true;
}
