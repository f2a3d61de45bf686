/* An asset's status: its table's state, its verdict and its last failure put together. `status`, `graph` and
 * `describe` all show this, and none of it waits for a run. */
#pragma once

#include "api/agenda.h"
#include "plan/selectors.h"

typedef enum {
    ASSET_STATE_OK,
    ASSET_STATE_FAILED,
    ASSET_STATE_RUNNING,
    ASSET_STATE_NEVER_RUN,
    ASSET_STATE_NO_ASSET_FILE,
} AssetState;

/* It borrows from the snapshot. */
typedef struct {
    char *name;
    const char *kind;
    const Node *node;        /* NULL for a table whose asset is gone */
    const TableState *table; /* NULL unless it is built */
    AssetState state;
    GStrv stale_reasons;      /* its own: an input that is stale does not make it so */
    Problem *failure;         /* what is wrong with its file, or ended its last step; else NULL */
    bool step_failed;         /* the failure is that of a step, and so has a log */
    const AgendaEntry *entry; /* NULL for a table whose asset is gone */
    GStrv blocked_by;   /* the assets upstream that are failed or held, or wait for a person; NULL for none */
    Problems *problems; /* none is an error, for they do not fail a command that only looks */
} AssetStatus;

/* Of AssetStatus: the assets in graph order, so that a node's index finds its own, and then the orphans. The
 * operation owns them. */
GPtrArray *asset_statuses_new(Operation *op, ProjectSnapshot *snapshot);

/* Opens the project, and gives those of them that are selected. Orphans are named by nothing. */
GPtrArray *asset_statuses_select(Operation *op, const Selectors *selectors, GError **error);

bool asset_status_is_stale(const AssetStatus *status);
bool asset_status_is_healthy(const AssetStatus *status);
int64_t asset_status_failed_rows(const AssetStatus *status);

/* Its next firing; 0 without a schedule. */
int64_t asset_status_next_us(const AssetStatus *status);

/* The problem that waits for a person, or NULL. */
const Problem *asset_status_question(const AssetStatus *status);

/* One word for a person, in which "stale" or "overdue" takes the place of "ok". */
const char *asset_status_word(const AssetStatus *status);

/* Why it is not simply up to date; empty when it is. A failure that is among its problems is only named. */
char *asset_status_explain(const AssetStatus *status);

/* As `croft status --json` lists it. */
json_t *asset_status_to_json(const AssetStatus *status, const char *timezone);

/* Adds `reads` and `readBy` to that. */
void asset_status_add_edges(const AssetStatus *status, json_t *json);

/* Its inputs, and the tables that its checks read. */
GStrv asset_status_reads(const AssetStatus *status);
