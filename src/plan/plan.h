/* Which assets a run takes in, and what it does with each. Pure, like the verdicts it rests on. */
#pragma once

#include "plan/selectors.h"
#include "plan/verdict.h"

/* Why an unattended run skips an asset. */
#define TAKEN_REASON "another run has taken it on"

/* What the command line asks for. */
typedef struct {
    Selectors selectors;
    bool upstream, only;
    bool rebuild, redo, where, from, allow_shrink, reconcile;
    bool preview;      /* the named assets and those between them are built, whatever their state */
    Strings remaining; /* when a confirmed run goes on: the only assets left to do. Otherwise NULL */
} Selection;

typedef struct {
    const Node *node;
    bool named;
    const char *fetch; /* why an asset with sources is run even if nothing says that it is stale; else NULL */

    /* For `run --due`. */
    struct {
        bool retry;
        int64_t last_started_us; /* these two are of its last attempt, as the plan found it */
        int last_tries;
    } due;
} PlanItem;

typedef struct {
    Selection selection;
    GPtrArray *items;  /* in graph order */
    GStrv passed_over; /* by a preview: paid assets that lie between the named ones */
} Plan;

/* Fails with USAGE_ERROR on a selector that matches nothing, or a flag that fits no selected asset. */
Plan *plan_new(const Facts *facts, const Selection *selection, GError **error);
Plan *plan_new_empty(void);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

bool plan_includes(const Plan *plan, const char *name);

/* The asset's own verdict, with what the command line adds. A run asks just before the item's step starts. */
Verdict *plan_verdict(const Plan *plan, const PlanItem *item, const Facts *facts);

/* A Verdict for each item ahead of time, taking it that each step before it changes its table. */
GPtrArray *plan_forecast(const Plan *plan, const Facts *facts);
