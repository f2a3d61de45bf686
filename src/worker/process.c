#include "worker/process.h"

#include "base/file.h"
#include "worker/offline.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

enum {
    WORKER_READS = 3,
    WORKER_WRITES = 4,
    FIRST_FREE_FD = 5,
};

/* Keeps one end of a new pipe, and returns the other under a number that no dup2 in the child overwrites. */
static int open_channel(int *own, int own_end)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    *own = ends[own_end];
    g_auto(Fd) other = ends[1 - own_end];
    return fcntl(*own, F_SETFL, O_NONBLOCK) == 0 ? fcntl(other, F_DUPFD_CLOEXEC, FIRST_FREE_FD) : -1;
}

static GStrv worker_environment(void)
{
    GStrv environment = g_get_environ();
    environment = g_environ_unsetenv(environment, "FORCE_COLOR");
    environment = g_environ_setenv(environment, "NO_COLOR", "1", TRUE);
    /* Bun would upload a report of a crash, and queue the requests beyond 256. */
    environment = g_environ_setenv(environment, "BUN_ENABLE_CRASH_REPORTING", "0", TRUE);
    return g_environ_setenv(environment, "BUN_CONFIG_MAX_HTTP_REQUESTS", "4096", FALSE);
}

typedef struct {
    char *const *argv;
    const char *root;
    int reads, writes, output;
} Launch;

/* Returns an errno. Unlike fork, posix_spawn costs the same however much memory DuckDB holds. */
static int spawn(pid_t *pid, const void *data)
{
    const Launch *launch = data;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, launch->root);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, launch->output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, launch->output, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, launch->reads, WORKER_READS);
    posix_spawn_file_actions_adddup2(&actions, launch->writes, WORKER_WRITES);
    posix_spawn_file_actions_addclosefrom_np(&actions, FIRST_FREE_FD);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

    g_auto(GStrv) environment = worker_environment();
    int failure = posix_spawn(pid, launch->argv[0], &actions, &attributes, launch->argv, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

/* Croft alone holds both ends of this pipe. When croft dies the kernel closes one, and signals the owner of
 * the other: so the whole group is killed, where Bun's --no-orphans reaches only Bun and its own children. */
static bool set_tripwire(Process *process)
{
    bool set = pipe2(process->tripwire, O_CLOEXEC) == 0;
    for (int i = 0; set && i < 2; i++) {
        int end = process->tripwire[i];
        set = fcntl(end, F_SETOWN, -process->pid) == 0 && fcntl(end, F_SETSIG, SIGKILL) == 0 &&
              fcntl(end, F_SETFL, O_ASYNC) == 0;
    }
    return set;
}

bool process_start(Process *process, const char *root, Strings test_words, ProcessMode mode, GError **error)
{
    *process = (Process){.to_worker = -1, .from_worker = -1, .output = -1, .tripwire = {-1, -1}};
    g_autofree char *bun = installed_path("bun");
    g_autofree char *entry = installed_path(test_words ? "runtime/preload.js" : "runtime/main.js");
    if (!file_exists(bun) || !file_exists(entry))
        return fail(error, PROBLEM_INSTALL_INCOMPLETE, "%s is missing", file_exists(bun) ? entry : bun);

    g_auto(Fd) reads = open_channel(&process->to_worker, 1);
    g_auto(Fd) writes = open_channel(&process->from_worker, 0);
    g_auto(Fd) output = open_channel(&process->output, 0);
    if (reads < 0 || writes < 0 || output < 0)
        return fail_errno(error, "start", bun);

    /* Nothing is installed behind the user's back, and neither .env nor bunfig.toml is read. */
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, bun);
    if (test_words)
        g_strv_builder_add(words, "test");
    if (mode != PROCESS_TRUSTED)
        g_strv_builder_add(words, "--no-orphans");
    g_strv_builder_add_many(words, "--no-install", "--no-env-file", "--config=/dev/null",
                            test_words ? "--preload" : NULL, NULL);
    g_strv_builder_add(words, entry);
    FOR_EACH_STRING (word, test_words)
        g_strv_builder_add(words, word);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    Launch launch = {argv, root, reads, writes, output};
    errno = mode == PROCESS_OFFLINE ? offline_spawn(spawn, &process->pid, &launch)
                                    : spawn(&process->pid, &launch);
    return (errno == 0 && (mode == PROCESS_TRUSTED || set_tripwire(process))) ||
           fail_errno(error, "start", bun);
}

void process_kill(const Process *process)
{
    if (process->pid > 0)
        kill(-process->pid, SIGKILL);
}

char *process_ending(const Process *process)
{
    siginfo_t info = {0};
    if (waitid(P_PID, (id_t)process->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0)
        return g_strdup("ended"); /* croft was started with SIGCHLD ignored */
    if (info.si_pid == 0)
        return NULL;
    if (info.si_code == CLD_EXITED)
        return g_strdup_printf("exited with status %d", info.si_status);
    const char *name = sigabbrev_np(info.si_status);
    return name ? g_strdup_printf("was killed by SIG%s", name)
                : g_strdup_printf("was killed by signal %d", info.si_status);
}

void process_clear(Process *process)
{
    process_kill(process);
    if (process->pid > 0)
        waitpid(process->pid, NULL, 0);
    int descriptors[] = {process->to_worker, process->from_worker, process->output, process->tripwire[0],
                         process->tripwire[1]};
    for (size_t i = 0; i < G_N_ELEMENTS(descriptors); i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
}
