/* A run of many small steps does without DuckDB's own threads. They cannot share out a small table, and
 * waking them, and spinning until they answer, takes a tenth of each statement. */
#pragma once

#include "duck/db.h"
#include "project/asset.h"
#include "store/state.h"

typedef struct {
    Duck *duck;
    int streak; /* small steps that have started since any other was seen */
} SmallSteps;

/* Whether an asset reads tables, and only small ones. Its step counts as small until it has taken so long. */
bool small_steps_include(const Asset *asset, States *states);
enum {
    SMALL_STEP_US = 100 * 1000
};

/* Whether the next small step is to wait for the running ones, so that the threads can be stopped. */
bool small_steps_must_drain(const SmallSteps *steps);

/* Before a small step starts. */
void small_steps_add(SmallSteps *steps);

/* For any other work, which the threads join even if it has begun. */
void small_steps_end(SmallSteps *steps);
