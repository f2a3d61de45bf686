#include "store/trash.h"

#include "base/fault.h"
#include "base/file.h"
#include "store/change_log.h"

#define KEPT_US (30 * G_TIME_SPAN_DAY)
#define DAMAGED_HINT \
    "If the copy in the trash is damaged, take another: `croft restore` lists the versions, and --at chooses one."
#define UNFINISHED ".part"
enum {
    KEPT_VERSIONS = 5,
    KEPT_CHANGES = 3,
};

static void entry_free(gpointer data)
{
    TrashEntry *entry = data;
    g_free(entry->path);
    g_free(entry->reason);
    state_unref(entry->state);
    g_free(entry);
}

static bool entry_save(const char *folder, const char *reason, const TableState *state, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "entry.json", NULL);
    g_autoptr(json_t) json =
        json_pack("{s:i, s:s, s:o}", "format", STORE_FORMAT, "reason", reason, "state", state_to_json(state));
    g_autofree char *text = json_print(json);
    return file_write(path, text, -1, 0666, error);
}

static void add_versions(GPtrArray *entries, const char *folder, const char *table)
{
    g_autofree char *versions = g_build_filename(folder, table, NULL);
    g_auto(GStrv) names = folder_list(versions);
    FOR_EACH_STRING (name, names) {
        g_autofree char *path = g_build_filename(versions, name, "entry.json", NULL);
        g_autoptr(json_t) json = json_load_file(path, JSON_ALLOW_NUL, NULL);
        if (g_str_has_suffix(name, UNFINISHED) || !json_get_text(json, "reason") ||
            json_get_int(json, "format") > STORE_FORMAT)
            continue;
        TrashEntry entry = {g_path_get_dirname(path), g_ascii_strtoll(name, NULL, 10),
                            g_strdup(json_get_text(json, "reason")),
                            state_from_json(table, json_object_get(json, "state"))};
        g_ptr_array_add(entries, g_memdup2(&entry, sizeof entry));
    }
}

static int newest_first(gconstpointer a, gconstpointer b)
{
    int64_t a_us = (*(const TrashEntry *const *)a)->trashed_us;
    int64_t b_us = (*(const TrashEntry *const *)b)->trashed_us;
    return (a_us < b_us) - (a_us > b_us);
}

GPtrArray *trash_list(const char *folder, const char *table)
{
    GPtrArray *entries = g_ptr_array_new_with_free_func(entry_free);
    g_auto(GStrv) tables = folder_list(folder);
    FOR_EACH_STRING (name, tables)
        if (!table || g_str_equal(table, name))
            add_versions(entries, folder, name);
    g_ptr_array_sort(entries, newest_first);
    return entries;
}

const TrashEntry *trash_find(const GPtrArray *entries, const char *table, int64_t trashed_us)
{
    FOR_EACH (const TrashEntry, entry, entries)
        if (entry->trashed_us == trashed_us && g_str_equal(entry->state->name, table))
            return entry;
    return NULL;
}

static bool is_for_change(const char *reason)
{
    return g_str_equal(reason, TRASH_FOR_CHANGE);
}

void trash_clear_out(const char *folder, int64_t keep_changes_us)
{
    g_auto(GStrv) tables = folder_list(folder);
    FOR_EACH_STRING (table, tables) {
        g_autoptr(GPtrArray) entries = trash_list(folder, table);
        int changes = 0, others = 0;
        FOR_EACH (const TrashEntry, entry, entries) {
            int64_t age_us = g_get_real_time() - entry->trashed_us;
            if (is_for_change(entry->reason) ? ++changes > KEPT_CHANGES || age_us > keep_changes_us
                                             : ++others > KEPT_VERSIONS && age_us > KEPT_US)
                path_remove(entry->path);
        }
    }
}

char *trash_temp_path(const char *folder, const char *table)
{
    return g_build_filename(folder, table, UNFINISHED, NULL);
}

/* Steps on other threads may have versions of their own tables attached. */
static char *catalog_for(const char *table)
{
    return g_strconcat("_trash_", table, NULL);
}

static bool copy_out(Db *db, const TableVersion *version, const char *catalog, GError **error)
{
    if (!db_run(db, error, "CREATE TABLE %I.main.rows AS FROM %s; CREATE SCHEMA %I.parts", catalog,
                version->rows, catalog))
        return false;
    g_auto(GStrv) parts = sorted_keys(version->parts);
    FOR_EACH_STRING (part, parts)
        if (!db_run(db, error, "CREATE TABLE %I.parts.%I AS %s", catalog, part,
                    g_hash_table_lookup(version->parts, part)))
            return false;
    return true;
}

static bool is_same_state(const TableState *a, const TableState *b)
{
    g_autoptr(json_t) a_json = state_to_json(a);
    g_autoptr(json_t) b_json = state_to_json(b);
    return json_equal(a_json, b_json);
}

bool trash_put_version(const char *folder, Db *db, const TableVersion *version, const char *reason,
                       int64_t *trashed_us, GError **error)
{
    const char *table = version->state->name;
    g_autoptr(GPtrArray) entries = trash_list(folder, table);
    const TrashEntry *newest = entries->len ? entries->pdata[0] : NULL;
    /* The state of an altered or foreign table does not tell its contents, but a write to one has just put
     * it here. */
    bool serves = newest && (is_for_change(reason) ||
                             (!is_for_change(newest->reason) && version->state->tamper <= TAMPER_ROWS));
    if (serves && is_same_state(version->state, newest->state)) {
        *trashed_us = newest->trashed_us;
        return true;
    }

    /* Versions are told apart by the millisecond. */
    *trashed_us = MAX(g_get_real_time(), newest ? newest->trashed_us + 1000 : 0);
    g_autofree char *path = g_strdup_printf("%s/%s/%" G_GINT64_FORMAT, folder, table, *trashed_us);
    g_autofree char *temp = trash_temp_path(folder, table);
    g_autofree char *file = g_build_filename(temp, "table.duckdb", NULL);
    g_autofree char *catalog = catalog_for(table);
    path_remove(temp);
    bool copied = folder_make(temp, error) &&
                  db_run(db, error, "ATTACH %L AS %I (TYPE duckdb, " STORAGE_OPTION ")", file, catalog) &&
                  fault_point("trash.copy", error) && copy_out(db, version, catalog, error);
    if (!database_detach(db, catalog, copied, error) || !entry_save(temp, reason, version->state, error) ||
        !file_move(temp, path, error)) {
        path_remove(temp);
        return problem_effect(*error, "The table is as it was.");
    }
    return true;
}

bool trash_put(const char *folder, Session *session, const char *table, const char *reason, GError **error)
{
    g_autoptr(TableState) state = session_own_state(session, table);
    if (!state_has_table(state))
        return true;
    g_autoptr(TableVersion) version = version_current(session, state, error);
    int64_t trashed_us = 0;
    return version && trash_put_version(folder, session->db, version, reason, &trashed_us, error);
}

static char *catalog_of(const TrashEntry *entry)
{
    return g_strdup_printf("_trashed_%" G_GINT64_FORMAT "_%s", entry->trashed_us, entry->state->name);
}

TableVersion *trash_open(const TrashEntry *entry, Db *db, GError **error)
{
    g_autofree char *file = g_build_filename(entry->path, "table.duckdb", NULL);
    g_autofree char *catalog = catalog_of(entry);
    if (!db_run(db, error, "ATTACH %L AS %I (TYPE duckdb, READ_ONLY)", file, catalog)) {
        problem_hint(*error, DAMAGED_HINT);
        return NULL;
    }
    g_autoptr(TableVersion) version = version_new(entry->state, sql_format("%I.main.rows", catalog));
    g_autoptr(Rows) parts = db_query(
        db, error,
        "SELECT table_name FROM duckdb_tables() WHERE database_name = %L AND schema_name = 'parts'", catalog);
    while (parts && rows_next(parts)) {
        g_autofree char *part = rows_text(parts, 0);
        if (!part_is_log(part))
            g_hash_table_insert(version->parts, g_strdup(part),
                                sql_format("FROM %I.parts.%I", catalog, part));
    }
    return parts ? g_steal_pointer(&version) : NULL;
}

void trash_close(const TrashEntry *entry, Db *db, Problem *failure)
{
    if (problem_is(failure, PROBLEM_DB_UNREADABLE))
        problem_hint(failure, DAMAGED_HINT);
    g_autofree char *catalog = catalog_of(entry);
    g_autoptr(GError) nothing_to_lose = NULL;
    database_detach(db, catalog, false, &nothing_to_lose);
}

bool trash_rename(const char *folder, const char *old_name, const char *new_name, GError **error)
{
    g_autofree char *old_folder = g_build_filename(folder, old_name, NULL);
    g_autofree char *new_folder = g_build_filename(folder, new_name, NULL);
    g_autoptr(GPtrArray) entries = trash_list(folder, NULL);
    FOR_EACH (TrashEntry, entry, entries) {
        bool reads_it = json_object_get(entry->state->inputs, old_name) ||
                        json_object_get(entry->state->positions, old_name);
        if (reads_it && state_rename_input(entry->state, old_name, new_name) &&
            !entry_save(entry->path, entry->reason, entry->state, error))
            return false;
        g_autofree char *version = g_path_get_basename(entry->path);
        g_autofree char *moved = g_build_filename(new_folder, version, NULL);
        if (g_str_equal(entry->state->name, old_name) &&
            !(folder_make(new_folder, error) && file_move(entry->path, moved, error)))
            return false;
    }
    rmdir(old_folder);
    return true;
}
