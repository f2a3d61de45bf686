/* One asset's turn in a run. Each kind of asset has a function that carries its step out, on a thread of its
 * own, while the asset's lock is held. What all kinds share is here: the log, asking, and the commit.
 *
 * A preview is the same step with another warehouse, in which the table does not exist yet. */
#pragma once

#include "plan/verdict.h"
#include "project/project.h"
#include "store/writer.h"
#include "worker/worker.h"

#include <stdatomic.h>

/* What a person is asked to agree to. */
typedef struct {
    const char *asset;
    const char *action; /* "reprocess", "rebuild", "shrink", "delete" or "restore" */
    int64_t rows;
    int64_t estimated_requests; /* 0 when there is no estimate */
    int64_t estimated_tokens;
    const char *summary;     /* all of it as a message: "rebuilding labels moves its 4 rows to the trash" */
    const char *fingerprint; /* of the code that would run; step_ask fills it in */
} Impact;

/* Raises CONFIRMATION_STALE, for a token whose question did not come up again. Returns false. */
bool impact_gone(const char *asset, GError **error);

/* The flags of `run` and `preview` that steps look at. */
typedef struct {
    bool rebuild;
    bool allow_shrink;
    bool no_wait;
    bool fresh;
    const char *confirming; /* the asset whose token the run carries out, or NULL */
    const char *from;       /* as typed; NULL when not given */
    const char *redo;       /* as typed; NULL when not given */
    int64_t max_requests;   /* negative for no cap */
    bool preview;
    int64_t preview_rows;      /* input rows that a transform gets, or rows taken from an ingest */
    Strings partial_stand_ins; /* unbuilt tables of which an earlier preview left a part */
} RunFlags;

/* What all steps of a run share. */
typedef struct RunShared {
    Project *project;
    const Graph *graph;
    Warehouse *warehouse; /* the project's, or its preview */
    RunFlags flags;
    _Atomic int64_t requests_granted; /* against flags.max_requests */

    /* Whether a person agrees: at the terminal, or through the token that this run carries out. */
    bool (*agreed)(struct RunShared *run, const Impact *impact, ProblemCode code, GError **error);
} RunShared;

typedef enum {
    STEP_WAITING,
    STEP_RUNNING,
    STEP_OK,
    STEP_FAILED,
    STEP_SKIPPED,
} StepStatus;

/* The progress line reads these while the step runs. */
typedef struct {
    _Atomic int64_t rows_in;  /* input rows processed, or rows fetched */
    _Atomic int64_t expected; /* what rows_in will come to; 0 when unknown */
    _Atomic int64_t requests, replayed, tokens_in, tokens_out;
} Metrics;

typedef struct {
    RunShared *run;
    Project *project;
    const Asset *asset;
    bool named; /* a selector matched it: only then do --rebuild, --allow-shrink, --from and --redo apply */

    /* The table's last committed state; never NULL. While `restart` is set, it is what state_restarted makes
     * of that: `built`, `rows` and `columns` still tell of the table that is to go. In a preview it starts as
     * the live state, and a table is `built` only once the preview has written it. */
    TableState *state;

    /* The next commit starts the table over, having sent it to the trash. Cleared by that commit. */
    bool restart;
    bool restart_needs_consent; /* it is --rebuild of a table with rows: call step_ask before any work */

    _Atomic StepStatus status;
    char *reason;
    bool idle; /* set by a step that finds nothing to do after all: it then counts as skipped */

    /* Of a preview. */
    bool extends; /* its table holds only what it adds to the live one; checks and readers see both */
    bool partial; /* what they see may not be what a run leaves, since rows were left out here or upstream */
    GStrv partial_needs; /* the tables that it reads, and of which that is so */

    WriteCounts counts;
    Metrics metrics;
    Problems *problems; /* warnings and notes; the runner adds the error, and attributes them all */
    int64_t started_us; /* monotonic */
    int64_t duration_ms;

    bool asked;
    bool committed; /* at least once */
    json_t *inputs_read;
    char *scratch;
    int log_fd;
    Worker *worker; /* started early, and waiting for its job */
} Step;

/* The kinds. Each returns false with the error that ends the step. */
bool step_run_sql(Step *step, GError **error);
bool step_run_ingest(Step *step, GError **error);
bool step_run_transform(Step *step, GError **error);

/* Holds the stored rows to the asset's key and checks, and runs no code. */
bool step_run_check(Step *step, GError **error);

Step *step_new(RunShared *run, const Asset *asset, bool named);
void step_free(Step *step);

/* Closes the log and removes the scratch folder. */
void step_tidy(Step *step);

/* As `croft run --json` prints it. */
json_t *step_to_json(const Step *step);

/* Replaces the log of the asset's last step; once it is open, several threads may add to it. */
void step_open_log(Step *step);

/* Adds a line to the step's log, redacted, and opens it if need be. */
void step_log(Step *step, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A folder for this step's files, which DuckDB can reach; made on first use. */
const char *step_scratch(Step *step, GError **error);

/* Goes on only if a person agrees. `code` is LARGE_REPROCESS or CONFIRMATION_REQUIRED. Call it with no
 * session open, and before the step has changed anything. */
bool step_ask(Step *step, const Impact *impact, ProblemCode code, GError **error);

/* Fails if the run carries out a token for this step, and the step has found nothing to ask. */
bool step_check_token(const Step *step, GError **error);

/* Raises EDITED_SINCE_LAST_RUN, for a source file that is not as the run found it. Returns false. */
bool step_fail_edited(const char *file, GError **error);

/* Notes the version of each input that the (frozen) session sees: the commit records them as read. Warns of
 * one that another program has changed. */
void step_read_inputs(Step *step, Session *session);

/* Sends the table as it stands to the trash. Call it outside a transaction. */
bool step_trash(Step *step, Session *session, const char *reason, GError **error);

/* transaction_begin for the step's table, after the trash and transaction_restart when `restart` is set.
 * Fails with OUT_OF_BAND_CHANGE unless the table is still the one that `state` tells of; edited rows only
 * warn. */
Transaction *step_begin(Step *step, Session *session, GError **error);

/* table_write with the asset's key and checks. When `restart` is set, it replaces all that is stored. */
bool step_write(Step *step, Transaction *tx, TableWrite write, GError **error);

/* Records what made the table, commits, and brings step->state, counts and problems up to date. */
bool step_commit(Step *step, Transaction *tx, GError **error);
