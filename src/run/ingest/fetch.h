/* A fetch: the rows that a worker spools, from code or from a database, on their way to one commit or, with
 * checkpoints, to several.
 *
 * Invariants:
 * - A checkpoint commits the rows so far together with the place to resume at.
 * - The stored cursor moves only with the last commit, so a fetch that is never resumed loses no row.
 * - A write that replaces the table has no checkpoints. */
#pragma once

#include "run/ingest/commit.h"

typedef struct {
    Ingest *ingest;
    FetchState *state;
    Source part;       /* the range of the spool that was added last */
    int64_t committed; /* the bytes of the spool that checkpoints have taken */
    char *spool;
    json_t *staged;     /* the note of an earlier step's spool, which takes the place of fetching; or NULL */
    json_t *note;       /* what to stage beside the spool; its user may add to it */
    CursorValue passed; /* when reconciling: the `since` that it goes without */
    int64_t clock_us;   /* at its start, by base/clock.h */
} Fetch;

/* Decides whether to start, resume or reconcile, and from where. Asks before a rebuild. */
bool fetch_begin(Fetch *fetch, Ingest *ingest, Format format, GError **error);
void fetch_clear(Fetch *fetch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fetch, fetch_clear)

/* What all fetches tell their worker: FetchJob in runtime/fetch_job.ts. */
json_t *fetch_job(const Fetch *fetch, const char *kind);

/* Takes a message that reports the spool's length. Each part is profiled while the worker writes the next. */
bool fetch_take(Fetch *fetch, const json_t *message, GError **error);

/* Commits the rows that have been taken. `resume` is JSON text, or NULL. */
bool fetch_checkpoint(Fetch *fetch, const char *resume, GError **error);

/* Commits the rest, or what was staged, and moves the cursor. */
bool fetch_end(Fetch *fetch, GError **error);

/* Tells, as the effect of the fetch's failure, what its checkpoints have kept. Returns false. */
bool fetch_stopped(const Fetch *fetch, Problem *problem);
