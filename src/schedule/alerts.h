/* Alerts: what has become wrong with an asset since the last one, and what has been mended.
 *
 * Invariants:
 * - What has been told, and the alerts that have yet to be delivered, are saved in one note, before anything
 * is sent. So none is lost, and one comes twice only if croft dies between sending it and noting that.
 * - Each channel gets its alerts in order. */
#pragma once

#include "schedule/agenda.h"

typedef struct {
    const Agenda *agenda;   /* as the run left things; NULL if it could not start */
    const Problem *failure; /* why it could not */
    const json_t *data;     /* the run's {runId, steps} */
    int64_t now_us;
} AlertFacts;

/* Queues the alerts that are called for, and delivers the queue. Nothing here fails a run: a warning is added
 * instead. Returns whether nothing is left to do. */
bool alerts_update(Project *project, const AlertFacts *given, Problems *warnings);

/* Adds ALERT_UNDELIVERED if some are waiting. */
void alerts_warn_undelivered(Project *project, Problems *warnings);
