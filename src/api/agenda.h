/* Gathers the facts that an agenda is made from. */
#pragma once

#include "api/snapshot.h"
#include "schedule/agenda.h"

/* The project's zone; UTC, with a warning, on a machine that has no zone files. */
GTimeZone *operation_zone(Operation *op);

/* The operation owns the result. `attempts`, if given, gets the notes that it was made from. */
const Agenda *agenda_read(Operation *op, const Facts *facts, const ScheduleSwitch *setting, int64_t now_us,
                          json_t **attempts);
