/* The database that replicas are made of, and what it is like at one moment.
 *
 * These open its file, so call nothing here while the file is attached (store/holder.h). */
#pragma once

#include "base/file.h"
#include "store/replica/checkpoint.h"

typedef struct {
    const char *path;
    const char *lock_path; /* the warehouse lock */
    const char *folder;    /* for the replicas and their notes. While it does not exist, nothing is tracked */
} Primary;

char *primary_file(const Primary *primary, const char *name);

/* The path of a lock that stands beside the warehouse lock. */
char *primary_lock_path(const Primary *primary, const char *purpose);

bool primary_is_being_written(const Primary *primary);

/* A note in the folder; NULL when there is none. Notes only save work, so they are not flushed. */
json_t *primary_load_note(const Primary *primary, const char *name);
bool primary_save_note(const Primary *primary, const char *name, const json_t *note, GError **error);

typedef struct {
    Fd fd, log_fd; /* the second is -1 when there is no log */
    Checkpoint checkpoint;

    /* Names, each of which changes when what it names does. */
    char *checkpoint_name;
    char *file_name; /* also by a write that has not committed */
    char *log_name;  /* "" when there is no log */
} PrimaryView;

/* Fails with DB_UNREADABLE if the file has no header that can be read. */
PrimaryView *primary_view(const Primary *primary, GError **error);
void primary_view_free(PrimaryView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PrimaryView, primary_view_free)
