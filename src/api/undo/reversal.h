/* Which tables an undo takes back, and where each one's earlier version is. */
#pragma once

#include "api/snapshot.h"
#include "store/trash.h"

typedef struct {
    TableState *state;
    GPtrArray *records;      /* of WriteRecord, newest first */
    guint count;             /* of those that go: the last of them is the run's own */
    const TrashEntry *entry; /* that has the version before it; NULL if the log has, or there was none */
} Reversal;

typedef struct {
    int64_t run;
    int64_t started_us;
    GPtrArray *reversals; /* of Reversal, in the order of the tables' names */
    GStrv following;      /* the tables that it wrote, and that the next run computes from the others */
    GPtrArray *trash;
} UndoPlan;

/* Fails with CHANGES_EXPIRED unless all that the run wrote can be taken back. */
UndoPlan *undo_plan_new(Project *project, const Graph *graph, Session *session, int64_t run, GError **error);
void undo_plan_free(UndoPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UndoPlan, undo_plan_free)

const Reversal *undo_plan_find(const UndoPlan *plan, const char *table);

/* The run's own record. */
const WriteRecord *reversal_record(const Reversal *reversal);

/* Attaches the versions in the trash, and returns one for each reversal. undo_plan_close is needed in any
 * case. */
GPtrArray *undo_plan_open(const UndoPlan *plan, Session *session, GError **error);
void undo_plan_close(const UndoPlan *plan, Session *session, Problem *failure);
