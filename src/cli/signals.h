/* Ctrl-C, SIGTERM and SIGHUP. The first cancels the command, and the second ends the process. */
#pragma once

#include "base/cancel.h"

/* Returns the token that they cancel. Also ignores SIGPIPE and SIGXFSZ, so that those arrive as errors of the
 * write that caused them. */
const Cancel *signals_install(void);
