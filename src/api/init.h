/* `init`: makes a project. It only adds what is missing, so it can be run in a folder that is in use, and run
 * again. */
#pragma once

#include "api/run.h"

typedef struct {
    const char *folder; /* relative to the operation's; "." for that one */
} InitRequest;

typedef struct {
    char *root;
    char *timezone;
    GStrv created, kept; /* relative to the root */
    bool has_example;    /* which this call has added */
    bool ignores_secrets;
} InitResult;

/* Writes the files. The operation then stands for the new project, and api_init_finish completes it. */
const InitResult *api_init(Operation *op, const InitRequest *request, GError **error);

typedef struct {
    const RunResult *run; /* NULL without an example */
    const json_t *sample; /* as sample_take gives it; NULL unless the example was built */
} InitExample;

/* Runs the example, if one was added, and suggests what to do next. */
const InitExample *api_init_finish(Operation *op, const InitRequest *request, const InitResult *made,
                                   GError **error);
