#include "base/fault.h"

#ifdef CROFT_FAULTS

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

static void log_point(const char *name)
{
    const char *path = g_getenv("CROFT_FAULT_LOG");
    FILE *log = path ? fopen(path, "ae") : NULL;
    if (log) {
        fprintf(log, "%s\n", name);
        fclose(log);
    }
}

bool fault_point(const char *name, GError **error)
{
    static atomic_int passed;
    int number = atomic_fetch_add(&passed, 1) + 1;
    log_point(name);

    const char *fault = g_getenv("CROFT_FAULT");
    const char *colon = fault ? strchr(fault, ':') : NULL;
    if (!colon || g_ascii_strtoll(colon + 1, NULL, 10) != number)
        return true;
    if (g_str_has_prefix(fault, "kill:"))
        raise(SIGKILL);
    errno = ENOSPC;
    return fail_errno(error, "pass fault point", name);
}

#endif
