/* What `croft doctor` has found so far: a line for each thing that it looked at, and the problems. */
#pragma once

#include "api/operation.h"

typedef struct {
    Operation *op;
    json_t *checks; /* [{name, status: "ok" | "warning" | "error", detail}] */
} Diagnosis;

void diagnosis_pass(Diagnosis *diagnosis, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Takes `*error`, and gives it this severity. */
void diagnosis_flag(Diagnosis *diagnosis, const char *name, Severity severity, GError **error);

/* croft's own files, each put to use. */
void diagnosis_install(Diagnosis *diagnosis);

/* The project around the working directory, if there is one. Waits for no run. */
void diagnosis_project(Diagnosis *diagnosis);
