/* What the ledger remembers of each asset for the sake of schedules: which code a person has run, when it was
 * last tried, and what came of that. Times are by base/clock.h.
 *
 * Invariants:
 * - An unattended step is written down as killed before it starts, and put right when it ends. So one that
 *   takes croft down with it counts as a failure, and is not started again every minute.
 * - Without a record, the table's state speaks: a person's run built it, unless it is marked `unapproved`. */
#pragma once

#include "project/project.h"
#include "run/step_result.h"

typedef struct {
    /* Of a person's last run or preview. */
    char *definition;
    char *fingerprint;
    bool scheduled;  /* a schedule led to it then, which a file that is half written no longer shows */
    int64_t held_us; /* when `run --due` first passed over it for an edit since; else 0 */

    /* Of the last step. */
    int64_t started_us, ended_us;
    bool unattended;
    Problem *problem; /* NULL if it went well */
    int tries;        /* since the last firing */
    int failures;     /* in a row */
    int64_t retry_us; /* when it is due again; 0 if it waits for a firing */
    bool failing;     /* unattended steps have used up their retries, and none has gone well since */

    int64_t changed_us; /* when a row last changed */

    /* The table's `success_us` and `stamp_us` then, by which other writes are noticed. */
    int64_t built_us, stamp_us;
} Attempt;

/* `json` is the asset's note, and `table` its built table. Either may be NULL. */
Attempt *attempt_from_json(const json_t *json, const TableState *table);
Attempt *attempt_load(Ledger *ledger, const char *asset, const TableState *table);
bool attempt_save(const Attempt *attempt, const Project *project, const char *asset);
void attempt_free(Attempt *attempt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Attempt, attempt_free)

/* Whether a person has run the asset as it is now. */
bool attempt_approves(const Attempt *attempt, const Asset *asset, const TableState *table);

/* Whether the table's state, and not the record, tells which code a person ran last. */
bool attempt_defers_to_table(const Attempt *attempt, const TableState *table);
void attempt_approve(Attempt *attempt, const Asset *asset, bool scheduled);

/* Project.loadable, from all the notes: only code that a person has run, since even loading a file runs some
 * of it. */
json_t *attempts_loadable(json_t *notes, States *states);

void attempt_begin_unattended(Attempt *attempt, const Asset *asset, bool is_retry);

/* For a step that has been tried. `table` is what it left, or NULL. */
void attempt_end_unattended(Attempt *attempt, const StepResult *step, const TableState *table);
void attempt_end_manual(Attempt *attempt, const StepResult *step, const TableState *table,
                        int64_t started_us);

bool attempt_needs_person(const Attempt *attempt);

/* Whether the network, a busy server or a busy database is to blame. */
bool problem_may_pass(const Problem *problem);
