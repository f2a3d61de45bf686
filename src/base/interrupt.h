/* Ctrl-C, SIGTERM and SIGHUP. The first sets a flag that every wait looks at; the second ends the process. */
#pragma once

#include "base/problem.h"

/* Also ignores SIGPIPE and SIGXFSZ, so that they arrive as errors of the write that caused them. */
void interrupt_install(void);
bool interrupted(void);

/* Fails with INTERRUPTED once the flag is set. */
bool interrupt_check(GError **error);
