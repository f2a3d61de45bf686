/* What `croft doctor` has found so far: a line for each thing that it looked at, and the problems. */
#pragma once

#include "cli/invocation.h"

typedef struct {
    Invocation *call;
    json_t *checks; /* [{name, status: "ok" | "warning" | "error", detail}] */
} Checkup;

void checkup_pass(Checkup *checkup, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Takes `*error`, and gives it this severity. */
void checkup_flag(Checkup *checkup, const char *name, Severity severity, GError **error);

/* croft's own files, each put to use. */
void checkup_install(Checkup *checkup);

/* The project around the working directory, if there is one. Waits for no run. */
void checkup_project(Checkup *checkup);
