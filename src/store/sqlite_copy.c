#include "store/sqlite_copy.h"

#include "base/file.h"
#include "store/database_file.h"

#include <sqlite3.h>

enum {
    BUSY_MS = 10 * 1000
};

static bool execute(const char *path, sqlite3_str *script, GError **error)
{
    char *sql = sqlite3_str_finish(script);
    sqlite3 *db = NULL;
    bool done = sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK &&
                sqlite3_busy_timeout(db, BUSY_MS) == SQLITE_OK &&
                sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK;
    if (!done)
        fail(error, PROBLEM_IO_ERROR, "cannot copy %s: %s", path, sqlite3_errmsg(db));
    sqlite3_close(db);
    sqlite3_free(sql);
    return done;
}

bool sqlite_copy(const char *from, const char *to, Strings merged, GError **error)
{
    if (file_exists(to)) {
        sqlite3_str *script = sqlite3_str_new(NULL);
        sqlite3_str_appendf(script, "ATTACH %Q AS copy; BEGIN;", to);
        FOR_EACH_STRING (table, merged)
            sqlite3_str_appendf(script, "INSERT OR IGNORE INTO copy.\"%w\" SELECT * FROM main.\"%w\";", table,
                                table);
        sqlite3_str_appendall(script, "COMMIT");
        return execute(from, script, error);
    }
    g_autofree char *folder = g_path_get_dirname(to);
    g_autofree char *draft = g_strconcat(to, TEMP_SUFFIX, NULL);
    /* SQLite fills an empty file, which can so be private from the start. */
    if (!folder_make(folder, error) || !file_write(draft, "", 0, 0600, error))
        return false;
    sqlite3_str *script = sqlite3_str_new(NULL);
    sqlite3_str_appendf(script, "VACUUM INTO %Q", draft);
    return execute(from, script, error) && file_move(draft, to, error);
}
