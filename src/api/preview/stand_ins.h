/* Tables of earlier previews that stand in for inputs which were never built, so that those are not fetched
 * or paid for again. */
#pragma once

#include "api/snapshot.h"
#include "plan/plan.h"

/* The tables of earlier previews. A file that cannot be read held nothing that matters. */
States *stand_ins_find(Project *project);

/* Lets those that can stand in count as built. Returns the names of the partial ones. */
GStrv stand_ins_admit(Project *project, ProjectSnapshot *snapshot, States *earlier);

/* Drops all the others, and those that the plan builds anew. */
bool stand_ins_drop_others(Project *project, const ProjectSnapshot *snapshot, const Plan *plan,
                           States *earlier, GError **error);
