/* A step: one asset's part in a run, carried out on a thread of its own while the asset's lock is held. This
 * is what all kinds share: the log, asking, and the commit. run/kinds.h lists the kinds, and each keeps what
 * is its own to itself. */
#pragma once

#include "plan/plan.h"
#include "run/observer.h"
#include "run/target.h"
#include "store/record.h"
#include "store/spend.h"
#include "store/writer.h"

typedef struct {
    bool given;
    double most;
} Cap;

/* What a run was asked to do differently. */
typedef struct {
    bool rebuild;
    bool allow_shrink;
    bool reconcile;
    bool fresh;
    bool unattended;      /* `--due`: it passes over what another run is building */
    const char *from;     /* as typed; NULL when not given */
    const char *redo;     /* as typed; NULL when not given */
    int64_t max_requests; /* negative for no cap */
    Cap max_tokens, max_dollars;
    const char *where; /* a preview's choice of input rows, as typed; NULL when not given */
} RunOptions;

/* What all steps of a run share. */
typedef struct RunContext {
    Project *project;
    const Graph *graph;
    const Plan *plan;
    Strings lost_copies; /* as in Facts, when the run began */
    const Target *target;
    RunId id;
    RunOptions options;
    const char *confirming; /* the asset whose token the run carries out, or NULL */
    bool by_agent;          /* as in Consent */

    /* What its transforms have spent, for the caps among the options. */
    GMutex spending;
    Spend spent;

    /* What each engine has said of its tables: see run/engine/versions.h. */
    GMutex asking_engines;
    json_t *engine_answers;

    /* Whether a person agrees: at the terminal, or through the token that this run carries out. */
    bool (*ask)(struct RunContext *run, const Impact *impact, ProblemCode code, GError **error);
} RunContext;

typedef struct {
    RunContext *run;
    Project *project;
    const Target *target;
    const Asset *asset;
    bool named; /* a selector matched it: only then do --rebuild, --allow-shrink, --from and --redo apply */

    Action action; /* its verdict's */

    /* The table's last committed state; never NULL. While `restart` is set, it is what state_restarted makes
     * of that: `built`, `rows` and `columns` still tell of the table that is to go. */
    TableState *state;

    TableState *history; /* that of NAME_history, once a commit has written it; otherwise NULL */

    /* The next commit starts the table over, having sent it to the trash. Cleared by that commit. */
    bool restart;
    bool restart_needs_consent; /* rows would go that cannot be had for free: call step_ask before any work */

    bool unapproved; /* as in TableState */
    json_t *checked; /* as in TableState, if its checks run outside its transaction; else NULL */

    Coverage coverage;
    StepResult result;
    char *scratch;
    int log_fd;
} Step;

Step *step_new(RunContext *run, const Asset *asset, bool named);
void step_free(Step *step);

/* Closes the log and removes the scratch folder. */
void step_tidy(Step *step);

/* Replaces the log of the asset's last step; once it is open, several threads may add to it. */
void step_open_log(Step *step);

/* Adds a line to the step's log, redacted, and opens it if need be. */
void step_log(Step *step, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Ends the step with an error, which it takes. */
void step_fail(Step *step, GError **error);

/* A folder for this step's files, which DuckDB can reach; made on first use. */
const char *step_scratch(Step *step, GError **error);

/* Goes on only if a person agrees. `code` is LARGE_REPROCESS or CONFIRMATION_REQUIRED. Call it with no
 * session open, and before the step has changed anything. */
bool step_ask(Step *step, const Impact *impact, ProblemCode code, GError **error);

/* step_ask for a table that can always be made again: only another program's is asked about. */
bool step_ask_to_displace(Step *step, GError **error);

/* Fails if the run carries out a token for this step, and the step has found nothing to ask. */
bool step_check_token(const Step *step, GError **error);

/* Raises EDITED_SINCE_LAST_RUN, for a source file that is not as the run found it. Returns false. */
bool step_fail_edited(const char *file, GError **error);

/* Returns {input: the version that the (frozen) session sees}, for step_commit. Warns of an input that
 * another program has changed. */
json_t *step_read_inputs(Step *step, Session *session);

/* Holds the stored rows to the asset's key and checks, and runs no code. */
bool step_check_stored_rows(Step *step, GError **error);

/* Sends the table as it stands to the trash. Call it outside a transaction. */
bool step_trash(Step *step, Session *session, const char *reason, GError **error);

/* transaction_begin for the step's table, after the trash and transaction_restart when `restart` is set.
 * Fails with OUT_OF_BAND_CHANGE unless the table is still the one that `state` tells of; edited rows only
 * warn. */
Transaction *step_begin(Step *step, Session *session, GError **error);

/* table_write with the asset's checks, and its key unless the write has one. When `restart` is set, it
 * replaces all that is stored. */
bool step_write(Step *step, Transaction *tx, TableWrite write, GError **error);

/* Records what made the table, commits, and brings the step's state and result up to date. `inputs` may be
 * NULL.
 */
bool step_commit(Step *step, Transaction *tx, json_t *inputs, GError **error);
