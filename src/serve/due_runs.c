#include "serve/due_runs.h"

#include "api/schedule.h"
#include "base/file.h"
#include "serve/child.h"

enum {
    PERIOD_S = 15, /* by the clock, so that one starts with each minute */
    MOST_RUNS = 4, /* a run passes over what another is building, so a long one need not hold up the rest */
};

struct DueRuns {
    const ProjectAddress *project;
    char *program;
    GPtrArray *running; /* of Child */
    char *printed;      /* by the last one to end */
    int64_t looked_s, started_s;
};

DueRuns *due_runs_new(const ProjectAddress *project)
{
    DueRuns *runs = g_new(DueRuns, 1);
    *runs = (DueRuns){project, child_program(),
                      .running = g_ptr_array_new_with_free_func((GDestroyNotify)child_free)};
    return runs;
}

void due_runs_free(DueRuns *runs)
{
    g_ptr_array_unref(runs->running);
    g_free(runs->printed);
    g_free(runs->program);
    g_free(runs);
}

static void start(DueRuns *runs)
{
    g_autoptr(GError) error = NULL;
    Child *child = child_start(runs->program, runs->project, WORDS("run", "--due", "--quiet"), true, &error);
    if (child)
        g_ptr_array_add(runs->running, child);
    else
        g_printerr("croft cannot run what is due: %s\n", error->message);
}

/* A held asset, say, gives each run the same warning for as long as it is held. */
static void print_if_new(DueRuns *runs, const char *output)
{
    g_autoptr(GError) nobody_to_tell = NULL;
    if (g_strcmp0(output, runs->printed) != 0)
        stream_write(STDERR_FILENO, output, strlen(output), &nobody_to_tell);
    string_set(&runs->printed, output);
}

static void reap(DueRuns *runs)
{
    for (guint i = runs->running->len; i-- > 0;) {
        if (!child_has_ended(runs->running->pdata[i]))
            continue;
        print_if_new(runs, child_output(runs->running->pdata[i]));
        g_ptr_array_remove_index_fast(runs->running, i);
    }
}

void due_runs_tick(DueRuns *runs)
{
    int64_t now_s = g_get_real_time() / G_USEC_PER_SEC;
    if (now_s == runs->looked_s)
        return;
    runs->looked_s = now_s;
    reap(runs);
    if (!api_schedules_are_on(runs->project)) {
        runs->started_s = 0;
    } else if (now_s / PERIOD_S != runs->started_s / PERIOD_S && runs->running->len < MOST_RUNS) {
        runs->started_s = now_s;
        start(runs);
    }
}

bool due_runs_wind_down(DueRuns *runs)
{
    reap(runs);
    FOR_EACH (Child, child, runs->running)
        child_wind_down(child);
    return runs->running->len == 0;
}
