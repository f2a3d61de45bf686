#include "serve/due_runs.h"

#include "api/schedule.h"

#include "base/file.h"
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PERIOD_S = 15, /* by the clock, so that one starts with each minute */
    MOST_RUNS = 4, /* a run passes over what another is building, so a long one need not hold up the rest */
    GRACE_US = 5 * G_USEC_PER_SEC,
};

typedef struct {
    pid_t pid;
    int output_fd; /* a file in memory */
} DueRun;

struct DueRuns {
    const ProjectAddress *project;
    char *program;   /* its path, so that after an upgrade the new one runs */
    GArray *running; /* of DueRun */
    char *printed;   /* by the last one to end */
    int64_t looked_s, started_s;
    int64_t interrupt_us; /* 0 until they wind down */
};

DueRuns *due_runs_new(const ProjectAddress *project)
{
    DueRuns *runs = g_new(DueRuns, 1);
    *runs = (DueRuns){project, g_file_read_link("/proc/self/exe", NULL),
                      .running = g_array_new(FALSE, FALSE, sizeof(DueRun))};
    return runs;
}

void due_runs_free(DueRuns *runs)
{
    g_array_unref(runs->running);
    g_free(runs->printed);
    g_free(runs->program);
    g_free(runs);
}

/* A Ctrl-C is the server's to pass on. */
static void part_from_server(gpointer output_fd)
{
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(*(int *)output_fd, STDOUT_FILENO);
    dup2(*(int *)output_fd, STDERR_FILENO);
}

static void start(DueRuns *runs)
{
    char *environment = (char *)runs->project->environment;
    char *argv[] = {runs->program, "run", "--due", "--quiet", environment ? "--env" : NULL,
                    environment,   NULL};
    g_autoptr(GError) error = NULL;
    g_auto(Fd) fd = memfd_create("run", MFD_CLOEXEC);
    GPid pid = 0;
    if (g_spawn_async(runs->project->folder, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, part_from_server, &fd,
                      &pid, &error))
        g_array_append_vals(runs->running, &(DueRun){pid, g_steal_fd(&fd)}, 1);
    else
        g_printerr("croft cannot run what is due: %s\n", error->message);
}

/* A held asset, say, gives each run the same warning for as long as it is held. */
static void print_if_new(DueRuns *runs, int fd)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autofree char *output = NULL;
    g_autoptr(GError) nobody_to_tell = NULL;
    if (g_file_get_contents(path, &output, NULL, NULL) && g_strcmp0(output, runs->printed) != 0)
        stream_write(STDERR_FILENO, output, strlen(output), &nobody_to_tell);
    string_set(&runs->printed, output);
}

static void reap(DueRuns *runs)
{
    for (guint i = runs->running->len; i-- > 0;) {
        DueRun run = g_array_index(runs->running, DueRun, i);
        if (waitpid(run.pid, NULL, WNOHANG) == 0)
            continue;
        g_auto(Fd) fd = run.output_fd;
        print_if_new(runs, fd);
        g_array_remove_index_fast(runs->running, i);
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
    int64_t now_us = g_get_monotonic_time();
    runs->interrupt_us = runs->interrupt_us ? runs->interrupt_us : now_us + GRACE_US;
    if (now_us > runs->interrupt_us) {
        runs->interrupt_us = G_MAXINT64;
        for (guint i = 0; i < runs->running->len; i++)
            kill(g_array_index(runs->running, DueRun, i).pid, SIGTERM);
    }
    return runs->running->len == 0;
}
