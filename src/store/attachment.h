/* Attaching and detaching the warehouse's file, for one thread at a time: the lock between croft processes,
 * other programs that hold the file, making it, and learning its states. */
#pragma once

#include "duck/db.h"
#include "store/lock.h"
#include "store/state_cache.h"

typedef enum {
    ACCESS_READ,
    ACCESS_WRITE,
} Access;

typedef struct {
    Duck *duck;
    Ledger *ledger; /* NULL where no mirror is kept */
    const char *catalog;
    char *path;
    char *lock_path;
    char *waiting_path; /* shared by all who wait for the lock */
    bool no_wait;
    WaitNotice *notice; /* may be NULL */

    Db *db;
    Lock *lock; /* held exactly while the file is attached */
    Access access;
    int commits;   /* since it was attached */
    Mirror mirror; /* while attached, its states are the truth */
    bool doubted;  /* a commit or a checkpoint failed: attach anew, and read the states again */
    bool left_reader, warned_of_checkpoint; /* each is told once */

    /* What one step has waited for in vain, the next does not wait for: another croft, or a writer's id. */
    bool found_busy;
    int outwaited_by;

    Problems *problems;
} Attachment;

void attachment_init(Attachment *attachment, const char *path, const char *lock_path);
void attachment_clear(Attachment *attachment);

bool attachment_open(Attachment *attachment, Access access, GError **error);
void attachment_close(Attachment *attachment);

/* Takes the error of a checkpoint, which loses nothing, as a warning. */
void attachment_warn_of_checkpoint(Attachment *attachment, GError **error);

/* Whether the file is to be let go before the next session: its states are in doubt, another process waits
 * for it, or it is time for a checkpoint. */
bool attachment_is_due(const Attachment *attachment);

/* While detached: whether the states are known without opening the file. */
bool attachment_recall(Attachment *attachment);
