/* Other programs that have the database open. DuckDB locks its file with fcntl, and a process loses such a
 * lock when it closes any descriptor on the file. So call nothing here while the file is attached. */
#pragma once

#include "base/wait.h"

typedef struct {
    int pid; /* 0 when nobody stands in the way */
    bool writes;
    bool is_query; /* one of croft's own, which reads the file without the warehouse lock */
} Holder;

/* Who would keep this process from opening the file for writing, or for reading. */
Holder holder_find(const char *path, bool for_writing);

/* "python3 (process 4711)". */
char *holder_describe(Holder holder);

/* Waits a bounded time for the holders to go. A reader that stays is given in `left`. So is a writer, with
 * DB_HELD_BY_OTHER_PROGRAM; if `left` names that writer already, it is not waited for again. */
bool holder_wait(const char *path, bool for_writing, Wait *wait, Holder *left, GError **error);

/* Waits, however long, until no query holds the file. */
bool holder_outwait_queries(const char *path, Wait *wait, GError **error);

/* Puts a copy in the file's place. Those who read it go on reading the old one, whole. */
bool holder_leave_behind(const char *path, GError **error);
