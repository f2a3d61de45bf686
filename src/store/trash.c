#include "store/trash.h"

#include "base/fault.h"
#include "base/file.h"
#include "store/side_table.h"
#include "store/writer.h"

#define KEPT_US (30 * G_TIME_SPAN_DAY)
#define UNFINISHED ".part"
enum {
    KEPT_VERSIONS = 5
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

void trash_clear_out(const char *folder)
{
    g_auto(GStrv) tables = folder_list(folder);
    FOR_EACH_STRING (table, tables) {
        g_autoptr(GPtrArray) entries = trash_list(folder, table);
        for (guint i = KEPT_VERSIONS; i < entries->len; i++) {
            const TrashEntry *entry = entries->pdata[i];
            if (g_get_real_time() - entry->trashed_us > KEPT_US)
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

static bool copy_out(Session *session, const char *table, const char *catalog, GError **error)
{
    g_autofree char *live = sql_format("%I.main.%I", session->catalog, table);
    g_auto(GStrv) parts = side_table_parts(session, table, error);
    if (!parts || !db_run(session->db, error, "CREATE TABLE %I.main.rows AS FROM %s; CREATE SCHEMA %I.parts",
                          catalog, live, catalog))
        return false;
    FOR_EACH_STRING (part, parts) {
        g_autofree char *side_table = side_table_sql(session, table, part);
        if (!db_run(session->db, error, "CREATE TABLE %I.parts.%I AS FROM %s", catalog, part, side_table))
            return false;
    }
    return true;
}

/* The state of an altered or foreign table does not tell its contents. */
static bool is_same_version(const TableState *a, const TableState *b)
{
    g_autoptr(json_t) a_json = state_to_json(a);
    g_autoptr(json_t) b_json = state_to_json(b);
    return a->tamper <= TAMPER_ROWS && json_equal(a_json, b_json);
}

bool trash_put(const char *folder, Session *session, const char *table, const char *reason, GError **error)
{
    g_autoptr(TableState) state = session_own_state(session, table);
    g_autoptr(GPtrArray) entries = trash_list(folder, table);
    const TrashEntry *newest = entries->len ? entries->pdata[0] : NULL;
    if (!state_has_table(state) || (newest && is_same_version(state, newest->state)))
        return true;

    /* Versions are told apart by the millisecond. */
    int64_t now_us = MAX(g_get_real_time(), newest ? newest->trashed_us + 1000 : 0);
    g_autofree char *version = g_strdup_printf("%s/%s/%" G_GINT64_FORMAT, folder, table, now_us);
    g_autofree char *temp = trash_temp_path(folder, table);
    g_autofree char *file = g_build_filename(temp, "table.duckdb", NULL);
    g_autofree char *catalog = catalog_for(table);
    path_remove(temp);
    bool copied =
        folder_make(temp, error) &&
        db_run(session->db, error, "ATTACH %L AS %I (TYPE duckdb, " STORAGE_OPTION ")", file, catalog) &&
        fault_point("trash.copy", error) && copy_out(session, table, catalog, error);
    if (!database_detach(session->db, catalog, copied, error) || !entry_save(temp, reason, state, error) ||
        !file_move(temp, version, error)) {
        path_remove(temp);
        return problem_effect(*error, "The table is as it was.");
    }
    return true;
}

static bool copy_parts_in(Transaction *tx, const char *catalog, GError **error)
{
    g_autoptr(Rows) parts = db_query(
        tx->db, error,
        "SELECT table_name FROM duckdb_tables() WHERE database_name = %L AND schema_name = 'parts'", catalog);
    while (parts && rows_next(parts)) {
        g_autofree char *part = rows_text(parts, 0);
        g_autofree char *side_table = side_table_sql(tx->session, tx->state->name, part);
        if (!db_run(tx->db, error, "CREATE TABLE %s AS FROM %I.parts.%I", side_table, catalog, part))
            return false;
    }
    return parts != NULL;
}

/* Versions start anew in a database that took another's place, so one number can stand for two contents. An
 * input that was written after the entry was made is not the one that was read. */
static void invalidate_later_inputs(Transaction *tx, const TrashEntry *entry)
{
    const char *name = NULL;
    json_t *version = NULL;
    json_object_foreach (tx->state->inputs, name, version) {
        g_autoptr(TableState) input = session_state(tx->session, name);
        if (input->stamp_us > entry->trashed_us)
            json_integer_set(version, 0);
    }
}

static bool copy_in(const TrashEntry *entry, Session *session, const char *catalog, WriteCounts *counts,
                    GError **error)
{
    g_autofree char *rows = sql_format("%I.main.rows", catalog);
    g_autofree char *select = sql_format("SELECT COLUMNS(c -> c <> '" STAMP_COLUMN "') FROM %s", rows);
    /* A table that another program altered or made has other columns than its state says. */
    g_autoptr(Columns) columns = entry->state->built && !entry->state->columns->len
                                     ? columns_new()
                                     : db_describe(session->db, select, error);
    g_autoptr(Transaction) tx = columns ? transaction_begin(session, entry->state->name, error) : NULL;
    if (!tx)
        return false;
    bool as_recorded = columns_equal(columns, entry->state->columns);
    TableWrite write = {.source = rows,
                        .columns = columns,
                        .key = as_recorded ? STRINGS(entry->state->key) : NULL,
                        .scope = SCOPE_ALL};
    if (!transaction_restart(tx, error) || !table_write(tx, &write, error) ||
        !copy_parts_in(tx, catalog, error))
        return false;
    state_take_origin(tx->state, entry->state);
    invalidate_later_inputs(tx, entry);
    if (as_recorded)
        string_set(&tx->state->checks, entry->state->checks);
    json_object_clear(tx->state->checked); /* which leaves it to the times of the writes */
    *counts = tx->counts;
    return transaction_commit(tx, error);
}

bool trash_restore(const TrashEntry *entry, Session *session, WriteCounts *counts, GError **error)
{
    g_autofree char *file = g_build_filename(entry->path, "table.duckdb", NULL);
    g_autofree char *catalog = catalog_for(entry->state->name);
    bool attached = db_run(session->db, error, "ATTACH %L AS %I (TYPE duckdb, READ_ONLY)", file, catalog);
    bool restored = attached && copy_in(entry, session, catalog, counts, error);
    if (!attached || problem_is(*error, PROBLEM_DB_UNREADABLE))
        problem_hint(
            *error,
            "If the copy in the trash is damaged, take another: `croft restore` lists the versions, and --at chooses one.");
    return database_detach(session->db, catalog, restored, error);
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
