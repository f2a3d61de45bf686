#include "worker/offline.h"

#include <errno.h>
#include <glib.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

typedef struct {
    Spawner spawn;
    pid_t *pid;
    const void *data;
    int failure;
    GAsyncQueue *done;
} OfflineSpawn;

/* For the calling thread alone, and for good. */
static void refuse_ip_sockets(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AF_INET, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AF_INET6, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENETUNREACH),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){G_N_ELEMENTS(filter), filter});
}

/* Bun takes the end of the thread that started it for that of its parent, so the thread stays. */
static gpointer spawn_and_stay(gpointer data)
{
    OfflineSpawn *job = data;
    g_autoptr(GAsyncQueue) done = g_async_queue_ref(job->done);
    refuse_ip_sockets();
    job->failure = job->spawn(job->pid, job->data);
    pid_t pid = job->failure ? 0 : *job->pid;
    g_async_queue_push(done, job);
    siginfo_t ending;
    while (pid && waitid(P_PID, (id_t)pid, &ending, WEXITED | WNOWAIT) != 0 && errno == EINTR)
        continue;
    return NULL;
}

int offline_spawn(Spawner spawn, pid_t *pid, const void *data)
{
    g_autoptr(GAsyncQueue) done = g_async_queue_new();
    OfflineSpawn job = {spawn, pid, data, .done = done};
    g_thread_unref(g_thread_new("offline", spawn_and_stay, &job));
    g_async_queue_pop(done);
    return job.failure;
}
