#include "store/replica/read_copy.h"

#include "base/fault.h"
#include "store/database_file.h"
#include "store/lock.h"
#include "store/replica/replica.h"

#include <fcntl.h>
#include <stdio.h>

#define ENDING ".duckdb"
#define SPARE_SUFFIX ".spare"
#define COPY_NOTE "read.json"
#define SPARE_NOTE "spare.json"

char *read_copy_path(const char *database)
{
    size_t stem = strlen(database) - (g_str_has_suffix(database, ENDING) ? strlen(ENDING) : 0);
    return g_strdup_printf("%.*s.read" ENDING, (int)stem, database);
}

/* The lock bars a program that found the file under its former name, and has yet to lock it. */
static bool sync_spare(const Primary *primary, const Replica *spare, const Cancel *cancel, GError **error)
{
    g_autoptr(Lock) lock = lock_try(spare->path, true, error);
    if (!lock) {
        g_clear_error(error);
        replica_remove(primary, spare);
        lock = lock_try(spare->path, true, error);
    }
    if (lock && replica_sync(primary, spare, cancel, error) && file_flush(spare->path, error))
        return true;
    replica_remove(primary, spare);
    return false;
}

/* On a file system that cannot exchange two files, there is no spare afterwards. */
static bool exchange(const char *spare, const char *path, GError **error)
{
    return fault_point("replica.exchange", error) &&
           (renameat2(AT_FDCWD, spare, AT_FDCWD, path, RENAME_EXCHANGE) == 0 || rename(spare, path) == 0 ||
            fail_errno(error, "create", path));
}

static bool is_current(const Primary *primary, const Replica *copy)
{
    g_autoptr(GError) met_again_by_the_sync = NULL;
    g_autoptr(json_t) note = replica_note(primary, copy);
    g_autoptr(PrimaryView) view = note ? primary_view(primary, &met_again_by_the_sync) : NULL;
    return view && replica_is_current(primary, note, view, 0);
}

static bool replace(const Primary *primary, const Replica *copy, const Replica *spare, const Cancel *cancel,
                    GError **error)
{
    if (!sync_spare(primary, spare, cancel, error))
        return false;
    /* The log of a program that wrote to the copy would be played onto the new one. */
    g_autofree char *log = database_log_path(copy->path);
    path_remove(log);
    g_autofree char *copy_note = primary_file(primary, copy->note);
    g_autofree char *spare_note = primary_file(primary, spare->note);
    return exchange(spare->path, copy->path, error) && exchange(spare_note, copy_note, error);
}

bool read_copy_update(const Primary *primary, const char *path, const WaitPolicy *policy, GError **error)
{
    g_autofree char *spare_path = g_strconcat(path, SPARE_SUFFIX, NULL);
    Replica copy = {path, .note = COPY_NOTE}, spare = {spare_path, .note = SPARE_NOTE};
    if (!file_exists(primary->path) || is_current(primary, &copy))
        return true;
    g_autofree char *lock_path = primary_lock_path(primary, "read-copy");
    g_autoptr(Lock) lock =
        lock_wait(lock_path, policy, "another croft command to update the read copy", error);
    if (!lock || !folder_make(primary->folder, error))
        return false;
    g_autoptr(json_t) known = replica_note(primary, &copy);
    if (!is_current(primary, &copy) && !replace(primary, &copy, &spare, policy->cancel, error))
        return false;
    /* The run that pays for one whole copy pays for both, and leaves every later one quick. */
    g_autoptr(GError) met_again_next_time = NULL;
    if (!known)
        sync_spare(primary, &spare, policy->cancel, &met_again_next_time);
    return true;
}

void read_copy_abandon(const Primary *primary, const char *path)
{
    g_autofree char *note = primary_file(primary, COPY_NOTE);
    if (!file_exists(note))
        return;
    g_autofree char *spare_path = g_strconcat(path, SPARE_SUFFIX, NULL);
    replica_remove(primary, &(Replica){spare_path, .note = SPARE_NOTE});
    path_remove(note);
}
