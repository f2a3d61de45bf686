/* Which assets a run takes in, and what it does with each. Pure, like the verdicts it rests on. */
#pragma once

#include "plan/verdict.h"

#define GLOB_SIGNS "*?["

/* What the command line asks for. */
typedef struct {
    Strings selectors; /* names and globs; none means every asset */
    bool upstream, only;
    bool rebuild, redo, from, allow_shrink;
    bool preview;      /* the named assets and those between them are built, whatever their state */
    Strings remaining; /* when a confirmed run goes on: the only assets left to do. Otherwise NULL */
} Selection;

typedef struct {
    const Node *node;
    bool named;
    bool fetch; /* an ingest that is fetched even if nothing says that it is stale */
} PlanItem;

typedef struct {
    Selection selection;
    GPtrArray *items;  /* in graph order */
    GStrv passed_over; /* by a preview: paid assets that lie between the named ones */
} Plan;

/* Fails with USAGE_ERROR on a selector that matches nothing, or a flag that fits no selected asset. */
Plan *plan_new(const Facts *facts, const Selection *selection, GError **error);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

bool plan_includes(const Plan *plan, const char *name);

/* The asset's own verdict, with what the command line adds. A run asks just before the item's step starts. */
Verdict *plan_verdict(const Plan *plan, const PlanItem *item, const Facts *facts);

/* A Verdict for each item ahead of time, taking it that each step before it changes its table. */
GPtrArray *plan_forecast(const Plan *plan, const Facts *facts);
