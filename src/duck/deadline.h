/* A bound on the time that statements may take. */
#pragma once

#include "duck/db.h"

typedef struct Deadline Deadline;

/* Until it is freed, a statement on `db` that is still running `after_us` from now fails with INTERRUPTED. */
Deadline *deadline_new(Db *db, int64_t after_us);
void deadline_free(Deadline *deadline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Deadline, deadline_free)
