#include "store/replica/backup.h"

#include "store/database_file.h"
#include "store/replica/replica.h"

/* In a DuckDB of its own, since a project's can reach none but the project's files. */
static bool fold_log(const char *path, const char *scratch, const Cancel *cancel, GError **error)
{
    g_autoptr(Duck) duck = duck_new(&(DuckSettings){.timezone = "UTC",
                                                    .root = scratch,
                                                    .spill_folder = scratch,
                                                    .cancel = cancel,
                                                    .databases = WORDS(path)});
    g_autoptr(Db) db = db_connect(duck, error);
    return db && database_attach(db, "backup", path, ACCESS_WRITE, error) &&
           database_detach(db, "backup", db_run(db, error, "CHECKPOINT backup"), error);
}

bool backup_write(const Primary *primary, const char *path, const char *scratch, const Cancel *cancel,
                  GError **error)
{
    /* With its notes in a folder apart, it does not have writers keep track of their blocks. */
    Primary untracked = {primary->path, primary->lock_path, scratch};
    database_remove(path);
    if (replica_sync(&untracked, &(Replica){path, "backup.json", .with_log = true}, cancel, error) &&
        (!database_has_log(path) || fold_log(path, scratch, cancel, error)))
        return true;
    database_remove(path);
    return false;
}
