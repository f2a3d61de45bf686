#include "serve/child.h"

#include "base/file.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum {
    GRACE_US = 5 * G_USEC_PER_SEC
};

struct Child {
    pid_t pid;
    int output_fd; /* a file in memory */
    char *output;  /* NULL until it has ended */
    bool interrupted;
    int64_t interrupt_us; /* 0 until it winds down */
};

char *child_program(void)
{
    return g_file_read_link("/proc/self/exe", NULL);
}

/* A Ctrl-C is the server's to pass on. */
static void part_from_server(gpointer unused)
{
    (void)unused;
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

Child *child_start(const char *program, const ProjectAddress *project, Strings words, bool with_errors,
                   GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, program);
    g_strv_builder_addv(builder, (const char **)words);
    if (project->environment)
        g_strv_builder_add_many(builder, "--env", project->environment, NULL);
    g_auto(GStrv) argv = g_strv_builder_end(builder);

    g_auto(Fd) fd = memfd_create("output", MFD_CLOEXEC);
    GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | (with_errors ? 0 : G_SPAWN_STDERR_TO_DEV_NULL);
    GPid pid = 0;
    if (fd < 0) {
        fail_errno(error, "start", program);
        return NULL;
    }
    if (!g_spawn_async_with_fds(project->folder, argv, NULL, flags, part_from_server, NULL, &pid, -1, fd,
                                with_errors ? fd : -1, error)) {
        fail_as(error, PROBLEM_IO_ERROR);
        return NULL;
    }
    return g_memdup2(&(Child){.pid = pid, .output_fd = g_steal_fd(&fd)}, sizeof(Child));
}

void child_free(Child *child)
{
    if (!child->output)
        close(child->output_fd);
    g_free(child->output);
    g_free(child);
}

pid_t child_pid(const Child *child)
{
    return child->pid;
}

bool child_has_ended(Child *child)
{
    if (!child->output && waitpid(child->pid, NULL, WNOHANG) != 0) {
        g_auto(Fd) fd = child->output_fd;
        g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
        if (!g_file_get_contents(path, &child->output, NULL, NULL))
            child->output = g_strdup("");
    }
    return child->output != NULL;
}

const char *child_output(const Child *child)
{
    return child->output;
}

void child_interrupt(Child *child)
{
    if (!child->interrupted && !child_has_ended(child))
        kill(child->pid, SIGTERM);
    child->interrupted = true;
}

void child_wind_down(Child *child)
{
    int64_t now_us = g_get_monotonic_time();
    child->interrupt_us = child->interrupt_us ? child->interrupt_us : now_us + GRACE_US;
    if (now_us > child->interrupt_us)
        child_interrupt(child);
}
