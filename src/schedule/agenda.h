/* What is due, held and overdue at one moment. Pure, like the verdicts that it rests on: `run --due`,
 * `status`, `schedule status` and the alerts all read it, so that they cannot disagree. */
#pragma once

#include "plan/plan.h"
#include "run/attempt.h"
#include "schedule/switch.h"

typedef struct {
    const Facts *facts;
    const json_t *attempts; /* the ledger's notes, by asset */
    const bool *running;    /* by node index: a run is building it */
    const ScheduleSwitch *setting;
    GTimeZone *zone;
    int64_t now_us;
} AgendaFacts;

typedef enum {
    DUE_NOT,
    DUE_TO_RUN,
    DUE_BUT_HELD,    /* these three are passed over */
    DUE_BUT_BLOCKED, /* by something that it needs */
    DUE_BUT_TAKEN,   /* by another run */
} DueState;

typedef struct {
    const Node *node;
    const TableState *table; /* NULL unless it is built */
    Attempt *attempt;
    bool scheduled; /* it has a schedule, or follows one */
    bool held;      /* it is scheduled, and no person has run it as it is */
    bool running;
    const Problem *problem; /* that of its last step, while it still tells of the table */
    Problem *overdue;       /* the warning; NULL if it is not */
    int64_t next_us;        /* its next firing; 0 without a schedule */

    DueState due;
    bool fired, retry;   /* why it is due, if not for its inputs */
    const Node *blocker; /* what it needs and cannot have; else NULL */
    bool pending;        /* it, or something upstream, is about to run or has just started */
    int64_t fed_us;      /* when an unattended step upstream last ended */
} AgendaEntry;

typedef struct {
    GPtrArray *entries;    /* by node index */
    int64_t next_event_us; /* time alone changes nothing before this */
} Agenda;

/* It borrows from the graph and the states. */
Agenda *agenda_new(const AgendaFacts *given);
void agenda_free(Agenda *agenda);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Agenda, agenda_free)

/* The entries that are DUE_TO_RUN. */
Plan *agenda_plan(const Agenda *agenda);

/* Whether unattended steps have failed until there was no retry left. */
bool agenda_entry_is_failing(const AgendaEntry *entry);

/* The problem that waits for a person, or NULL. */
const Problem *agenda_entry_question(const AgendaEntry *entry);

/* Adds SCHEDULE_HELD. */
void agenda_entry_warn_held(const AgendaEntry *entry, Problems *problems);

/* For one that is due and passed over: "needs orders, which is held". */
char *agenda_skip_reason(const Agenda *agenda, const AgendaEntry *entry);
