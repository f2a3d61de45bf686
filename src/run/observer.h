/* How a run shows itself while it goes on. Every call is made on the thread that started the run. */
#pragma once

#include "run/step.h"

typedef struct RunObserver {
    /* About ten times a second, with the Steps that are running, and those that are STEP_WAITING for another
     * run. Read only their asset, status, metrics and started_us. */
    void (*tick)(struct RunObserver *observer, const GPtrArray *running);

    /* A step has ended, or was skipped for a reason other than being up to date. */
    void (*finished)(struct RunObserver *observer, const Step *step);

    /* Shows the impact and returns the person's answer. NULL when nobody can be asked. */
    bool (*ask)(struct RunObserver *observer, const Impact *impact);
} RunObserver;
