/* What a worker prints, on its way to the step's log. It goes in whole lines, so that a secret which arrives
 * in two reads is still redacted. */
#pragma once

#include "run/step.h"

typedef struct {
    Step *step;
    GString *pending; /* the worker's output is appended here */
    int64_t logged_bytes;
} HostLog;

/* Logs the complete lines of `pending`; with `last`, the rest as well. */
void host_log_flush(HostLog *log, bool last);
