/* Whether an asset is stale, and why. Pure: facts in, a verdict out. `run`, `run --dry-run` and `status` all
 * ask here, so that explaining and deciding cannot drift apart. */
#pragma once

#include "plan/graph.h"
#include "store/state.h"

typedef struct {
    const Graph *graph;
    States *states;
    const char *timezone;
    int64_t now_us;            /* by base/clock.h */
    GHashTable *changed_files; /* the file ingests whose files differ from those loaded; may be NULL */
    Strings lost_copies;       /* the publishes whose copy was removed or altered since it was sent */
    GHashTable *refusals; /* by ingest: the Problem that its step would meet before fetching; may be NULL */
} Facts;

#define DISABLED_REASON "this environment publishes nothing"

typedef enum {
    ACTION_SKIP,
    ACTION_CHECK,   /* hold the stored rows to new checks, and run no code */
    ACTION_FETCH,   /* an ingest; or an engine is asked whether anything has changed */
    ACTION_UPDATE,  /* an incremental transform goes on from its position, a publish sends, or an engine's
                       table is checked or copied */
    ACTION_REBUILD, /* the table is computed whole */
} Action;

typedef struct {
    Action action;      /* ACTION_SKIP when it is up to date */
    GStrv reasons;      /* short phrases, such as "input orders changed"; none when it is up to date */
    bool final;         /* it is skipped, whatever else speaks for it */
    bool restart;       /* what is stored cannot be built on: start as --rebuild does, without asking */
    bool pays_again;    /* that restart drops rows that were paid for one by one, so it does ask */
    bool recheck;       /* a table that its checks read has changed */
    Problems *problems; /* such as OUT_OF_BAND_CHANGE; an error among them bars a plain run */
} Verdict;

Verdict *verdict_new(const Facts *facts, const Asset *asset);
void verdict_free(Verdict *verdict);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Verdict, verdict_free)

/* Its reasons as one phrase, or "up to date". */
char *verdict_reason(const Verdict *verdict);

/* Adds a reason, and raises the action to at least `action`. */
void verdict_because(Verdict *verdict, Action action, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same with the action that makes this asset's rows. */
void verdict_demand_work(Verdict *verdict, const Asset *asset, const char *reason);

/* Adds EDITED_SINCE_LAST_RUN if the present code has run, and rows that earlier code made are left. That is
 * no part of a verdict, since a run has nothing to do about it. */
void warn_of_outdated_rows(Problems *problems, const Asset *asset, const TableState *state);

/* When time alone brings input rows to a transform again: ones that wait, that failed for a reason that may
 * pass, or that `refresh` has come for. 0 if it never does. `state` may be NULL. */
int64_t rows_due_us(const Asset *asset, const TableState *state);

/* How many of its input rows later() has left waiting. `state` may be NULL. */
int64_t rows_waiting(const Asset *asset, const TableState *state);

/* Whether another kind of asset made the table, so that this one cannot go on from it. */
bool kind_changed(const Asset *asset, const TableState *state);

/* Whether an asset on an engine has a reader that is not on it, and so needs a copy here. */
bool is_read_locally(const Node *node);

/* Whether the table has yet to be checked against the asset's key and checks. */
bool checks_changed(const Asset *asset, const TableState *state);

/* Whether the table's columns lack the asset's descriptions of them as their comments. */
bool descriptions_changed(const Asset *asset, const TableState *state);

/* "fetch", "rebuild", "update" or "skip"; a check counts as an update. */
const char *action_name(Action action);

/* The names of built tables that have no asset, sorted. */
GStrv facts_orphans(const Facts *facts);
