/* How a front end follows an operation while it goes on. Any of the functions may be NULL. */
#pragma once

#include "project/project.h"
#include "run/step_result.h"

/* What a person is asked to agree to. */
typedef struct {
    const char *asset;
    const char *action; /* "reprocess", "rebuild", "shrink", "delete", "restore" or "undo" */
    int64_t rows;
    int64_t estimated_requests; /* 0 when there is no estimate */
    int64_t estimated_tokens;
    double estimated_dollars;
    const char *summary;     /* all of it as a message: "rebuilding labels moves its 4 rows to the trash" */
    const char *fingerprint; /* of the code that would run; step_ask fills it in */
    json_t *details;         /* further fields for its JSON; may be NULL */
} Impact;

typedef struct Observer Observer;

/* All but `waiting` are called on the thread that started the operation. */
struct Observer {
    /* The project is open. From here on, what is shown must have its secrets hidden. */
    void (*opened)(Observer *observer, const Project *project);

    /* As WaitPolicy.notice, with the observer as its listener. */
    void (*waiting)(void *observer, const char *what);

    /* About ten times a second, with the StepResults of the steps that are running, and of those that are
     * STEP_WAITING for another run. */
    void (*tick)(Observer *observer, const GPtrArray *running);

    /* A step has ended, or was skipped for a reason other than being up to date. */
    void (*finished)(Observer *observer, const StepResult *step);

    /* Shows the impact and returns the person's answer. Without it, a question ends in a token. */
    bool (*ask)(Observer *observer, const Impact *impact);
};
