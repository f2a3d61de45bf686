/* The ledger: .croft/ledger.sqlite. It holds history, and notes that save work. No table, cursor or position
 * depends on it, so nothing here fails: a damaged ledger is replaced, and a write that cannot be made is
 * dropped. Any thread may call. Callers redact what they store. */
#pragma once

#include "base/problem.h"

typedef struct Ledger Ledger;

/* With `path` NULL it is in memory. */
Ledger *ledger_open(const char *path);
void ledger_close(Ledger *ledger);

/* Whether the file was found damaged, and replaced. */
bool ledger_was_reset(const Ledger *ledger);

/* Notes are JSON values, each with a kind and a name. Those from NOTE_FILES on are named by asset, and
 * follow a rename. */
typedef enum {
    NOTE_STATE_CACHE, /* the warehouse's states */
    NOTE_DEFINITIONS, /* parsed assets */
    NOTE_TOKENS,      /* confirmations that were asked for */
    NOTE_SCHEDULER,   /* the last `run --due`, and alerts */
    NOTE_FILES,       /* by asset: hashes of data files, by their identity */
    NOTE_USAGE,       /* by asset: requests and tokens per row in its last preview or run */
    NOTE_FAILED_ROWS, /* by asset: [{key, code, message}] */
    NOTE_PREVIEWED,   /* by asset: {fingerprint, columns} of its last preview */
    NOTE_VALIDATORS,  /* by asset: {label: {hash, etag, modified}} of its last downloads */
    NOTE_ATTEMPTS,    /* by asset: run/attempt.h */
    NOTE_WARNINGS,    /* by asset: the `warn` checks that its table met, from checks_warn */
    NOTE_BUILT_SQL,   /* by asset: {fingerprint, source} of the SELECT that built its table */
} NoteKind;

/* A new reference, or NULL. */
json_t *ledger_get(Ledger *ledger, NoteKind kind, const char *name);

/* {name: note}, sorted by name. */
json_t *ledger_get_all(Ledger *ledger, NoteKind kind);

/* A NULL value removes the note. Returns whether the file took the change. */
bool ledger_put(Ledger *ledger, NoteKind kind, const char *name, const json_t *value);

/* History, of the last 90 days. A run is {runId, command, startedUs, durationMs, exit, steps}; the last two
 * of its numbers are missing while it goes on, and if it was killed. A step is as `croft run --json` prints
 * it, plus runId, finishedUs and problems. */
int64_t ledger_run_begin(Ledger *ledger, const char *command);
void ledger_run_step(Ledger *ledger, int64_t run_id, const json_t *step, bool live); /* not a preview's */
void ledger_run_end(Ledger *ledger, int64_t run_id, int64_t duration_ms, int exit);
void ledger_run_forget(Ledger *ledger, int64_t run_id);

/* Arrays, newest first. With an asset, only the runs that have a step of it. */
json_t *ledger_runs(Ledger *ledger, const char *asset, int limit);
json_t *ledger_runs_from(Ledger *ledger, int64_t newest_id, int limit);
json_t *ledger_failed_runs(Ledger *ledger, const char *asset, int limit); /* in which such a step failed */
json_t *ledger_steps(Ledger *ledger, const char *asset, int limit); /* neither skipped nor a preview's */

/* The assets whose rows a run changed; NULL if there is no such run. */
GStrv ledger_run_writes(Ledger *ledger, int64_t run_id);

/* {asset: its last step}, for each asset whose last step failed. */
json_t *ledger_failures(Ledger *ledger);
void ledger_forget_failure(Ledger *ledger, const char *asset);

void ledger_rename(Ledger *ledger, const char *old_name, const char *new_name);
