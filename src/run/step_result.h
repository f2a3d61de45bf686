/* What a step shows of itself, to an observer while it runs and in the result of its run. */
#pragma once

#include "project/asset.h"
#include "store/transaction.h"

#include <stdatomic.h>

typedef enum {
    STEP_WAITING,
    STEP_RUNNING,
    STEP_OK,
    STEP_FAILED,
    STEP_SKIPPED,
} StepStatus;

typedef struct {
    _Atomic int64_t rows_in;  /* input rows processed, or rows fetched */
    _Atomic int64_t expected; /* what rows_in will come to; 0 when unknown */
    _Atomic int64_t requests, replayed, tokens_in, tokens_out;

    /* Of the query that an engine is working on. */
    _Atomic bool queued;
    _Atomic int64_t splits_done, splits;
} Metrics;

typedef struct {
    /* These may be read while the step runs. */
    const Asset *asset;
    _Atomic StepStatus status;
    Metrics metrics;
    int64_t started_us; /* monotonic */

    char *reason;
    bool idle;            /* it found nothing to do, and counts as skipped */
    bool asked;           /* for a person's consent */
    bool committed;       /* at least once */
    const char *computed; /* how a SQL asset was: "changes" or "whole"; otherwise NULL */
    WriteCounts counts;
    int64_t rows;         /* in its table, at the end */
    int64_t waiting_rows; /* input rows that later() has left for another run */
    int64_t duration_ms;
    Problems *problems;
} StepResult;

/* Whether the step left its table up to date. */
bool step_succeeded(const StepResult *result);

/* As `croft run --json` prints it. */
json_t *step_to_json(const StepResult *result);

/* What its requests have cost so far; negative if the asset has no price. */
double step_dollars(const StepResult *result);
