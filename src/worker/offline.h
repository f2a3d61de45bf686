/* Starting a process that has no network. */
#pragma once

#include <sys/types.h>

/* Starts a process, and returns an errno. */
typedef int (*Spawner)(pid_t *pid, const void *data);

/* Calls `spawn` so that neither the process nor any that it starts can open an IP socket. A kernel without
 * seccomp starts it as any other. This guards against mistakes, and not against code that means harm. */
int offline_spawn(Spawner spawn, pid_t *pid, const void *data);
