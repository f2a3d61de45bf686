/* How each asset stands: its state, its verdict and its last failure put together. `status`, `graph` and
 * `describe` all show this, and none of it waits for a run. */
#pragma once

#include "cli/terminal/page.h"
#include "run/survey.h"

typedef enum {
    STANDING_OK,
    STANDING_FAILED,
    STANDING_RUNNING,
    STANDING_NEVER_RUN,
    STANDING_NO_ASSET_FILE,
} StandingStatus;

/* It borrows from the survey. */
typedef struct {
    char *name;
    const char *kind;
    const Node *node;        /* NULL for a table whose asset is gone */
    const TableState *state; /* NULL unless it is built */
    StandingStatus status;
    GStrv stale_reasons; /* its own: an input that is stale does not make it so */
    Problem *failure;    /* what is wrong with its file, or ended its last step; else NULL */
    bool step_failed;    /* the failure is that of a step, and so has a log */
    Problems *problems;  /* none is an error, for they do not fail a command that only looks */
} Standing;

/* Of Standing: the assets in graph order, so that a node's index finds its own, and then the orphans. */
GPtrArray *standings_new(Project *project, Survey *survey);

bool standing_is_stale(const Standing *standing);
bool standing_is_healthy(const Standing *standing);
int64_t standing_failed_rows(const Standing *standing);

/* One word for a person, in which "stale" takes the place of "ok". */
const char *standing_word(const Standing *standing);
Style standing_style(const Standing *standing);

/* Why it is not simply up to date; empty when it is. A failure that is among its problems is only named. */
char *standing_explain(const Standing *standing);

/* As `croft status --json` lists it. */
json_t *standing_to_json(const Standing *standing, const char *timezone);

/* Adds `reads` and `readBy` to that. */
void standing_add_edges(const Standing *standing, json_t *json);

/* Its inputs, and the tables that its rules read. */
GStrv standing_reads(const Standing *standing);
