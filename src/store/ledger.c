/* Writes are not flushed: the journal makes them whole across a kill, and after a power cut the worst case is
 * a damaged ledger, which is replaced. Each note carries a hash, so that a torn one is never believed. */
#include "store/ledger.h"

#include "base/fault.h"
#include "base/file.h"
#include "base/hash.h"

#include <sqlite3.h>

#define IN_MEMORY ":memory:"
enum {
    BUSY_TIMEOUT_MS = 3000,
    KEPT_DAYS = 90,
    SCHEMA_VERSION = 1
};

static const char *const NOTE_KINDS[] = {"mirror",     "definitions", "tokens",      "scheduler",
                                         "files",      "usage",       "failed_rows", "previewed",
                                         "validators", "attempts",    "warnings",    "built"};

static const char SCHEMA[] =
    "BEGIN IMMEDIATE;"
    "CREATE TABLE IF NOT EXISTS notes (shelf TEXT, name TEXT, value TEXT, hash TEXT, PRIMARY KEY (shelf, name));"
    "CREATE TABLE IF NOT EXISTS runs (id INTEGER PRIMARY KEY, command TEXT, started_us INT, duration_ms INT,"
    "                                 exit INT);"
    "CREATE TABLE IF NOT EXISTS steps (id INTEGER PRIMARY KEY, run INT, asset TEXT, step TEXT);"
    "CREATE INDEX IF NOT EXISTS steps_by_run ON steps (run);"
    "CREATE TABLE IF NOT EXISTS failures (asset TEXT PRIMARY KEY, step TEXT);"
    "PRAGMA user_version = 1;"
    "COMMIT";

struct Ledger {
    GRecMutex mutex;
    char *path;
    sqlite3 *db;
    bool in_memory; /* the file cannot be used */
    bool was_reset;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

static int open_file(Ledger *ledger, const char *path)
{
    sqlite3_close_v2(ledger->db);
    ledger->in_memory = g_str_equal(path, IN_MEMORY);
    int status = sqlite3_open(path, &ledger->db);
    sqlite3_busy_timeout(ledger->db, BUSY_TIMEOUT_MS);
    if (status == SQLITE_OK)
        status = sqlite3_exec(ledger->db, "PRAGMA synchronous = OFF; PRAGMA journal_mode = PERSIST", NULL,
                              NULL, NULL);

    g_autoptr(sqlite3_stmt) version = NULL;
    if (status == SQLITE_OK)
        status = sqlite3_prepare_v2(ledger->db, "PRAGMA user_version", -1, &version, NULL);
    if (status == SQLITE_OK)
        status = sqlite3_step(version);
    if (status != SQLITE_ROW)
        return status;
    bool ready = sqlite3_column_int(version, 0) >= SCHEMA_VERSION;
    sqlite3_reset(version);
    return ready ? SQLITE_OK : sqlite3_exec(ledger->db, SCHEMA, NULL, NULL, NULL);
}

static bool is_damage(int status)
{
    return status == SQLITE_CORRUPT || status == SQLITE_NOTADB;
}

static void replace(Ledger *ledger)
{
    g_autofree char *journal = g_strconcat(ledger->path, "-journal", NULL);
    path_remove(ledger->path);
    path_remove(journal);
    ledger->was_reset = true;
    if (open_file(ledger, ledger->path) != SQLITE_OK)
        open_file(ledger, IN_MEMORY);
}

Ledger *ledger_open(const char *path)
{
    Ledger *ledger = g_new0(Ledger, 1);
    g_rec_mutex_init(&ledger->mutex);
    ledger->path = g_strdup(path);
    int status = open_file(ledger, path ? path : IN_MEMORY);
    if (is_damage(status))
        replace(ledger);
    else if (status != SQLITE_OK)
        open_file(ledger, IN_MEMORY);
    return ledger;
}

void ledger_close(Ledger *ledger)
{
    sqlite3_close_v2(ledger->db);
    g_rec_mutex_clear(&ledger->mutex);
    g_free(ledger->path);
    g_free(ledger);
}

bool ledger_was_reset(const Ledger *ledger)
{
    return ledger->was_reset;
}

static void bind_all(sqlite3_stmt *statement, const char *types, va_list args)
{
    for (int i = 0; types[i]; i++) {
        if (types[i] == 's')
            sqlite3_bind_text(statement, i + 1, va_arg(args, const char *), -1, SQLITE_STATIC);
        else
            sqlite3_bind_int64(statement, i + 1, va_arg(args, int64_t));
    }
}

/* Runs one statement. `types` has a letter for each parameter: s for text, i for int64_t. Each value of the
 * result is added to `texts`, if given. Returns whether it changed a row. */
static bool execute(Ledger *ledger, GPtrArray *texts, const char *sql, const char *types, ...)
{
    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&ledger->mutex);
    g_autoptr(sqlite3_stmt) statement = NULL;
    int status = sqlite3_prepare_v2(ledger->db, sql, -1, &statement, NULL);
    if (status == SQLITE_OK) {
        va_list args;
        va_start(args, types);
        bind_all(statement, types, args);
        va_end(args);
        while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
            for (int i = 0; texts && i < sqlite3_column_count(statement); i++) {
                const char *text = (const char *)sqlite3_column_text(statement, i);
                g_ptr_array_add(texts, g_strdup(text ? text : ""));
            }
        }
    }
    if (is_damage(status)) {
        g_clear_pointer(&statement, sqlite3_finalize);
        replace(ledger);
    }
    return status == SQLITE_DONE && sqlite3_changes(ledger->db) > 0;
}

static json_t *parse_each(GPtrArray *texts)
{
    json_t *array = json_array();
    FOR_EACH (const char, text, texts)
        json_array_append_new(array, json_loads(text, 0, NULL));
    return array;
}

static json_t *parse_note(const char *text, const char *stored_hash)
{
    g_autofree char *hash = hash_text(text);
    return g_str_equal(hash, stored_hash) ? json_parse(text, strlen(text), NUMBERS_EXACT) : NULL;
}

json_t *ledger_get(Ledger *ledger, NoteKind kind, const char *name)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    execute(ledger, texts, "SELECT value, hash FROM notes WHERE shelf = ? AND name = ?", "ss",
            NOTE_KINDS[kind], name);
    return texts->len ? parse_note(texts->pdata[0], texts->pdata[1]) : NULL;
}

json_t *ledger_get_all(Ledger *ledger, NoteKind kind)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    execute(ledger, texts, "SELECT name, value, hash FROM notes WHERE shelf = ? ORDER BY name", "s",
            NOTE_KINDS[kind]);
    json_t *notes = json_object();
    for (guint i = 0; i + 2 < texts->len; i += 3)
        json_object_set_new(notes, texts->pdata[i], parse_note(texts->pdata[i + 1], texts->pdata[i + 2]));
    return notes;
}

bool ledger_put(Ledger *ledger, NoteKind kind, const char *name, const json_t *value)
{
    g_autoptr(GError) dropped = NULL;
    if (!fault_point("ledger.put", &dropped))
        return false;
    if (!value)
        return execute(ledger, NULL, "DELETE FROM notes WHERE shelf = ? AND name = ?", "ss", NOTE_KINDS[kind],
                       name);
    g_autofree char *text = json_print(value);
    g_autofree char *hash = hash_text(text);
    return execute(ledger, NULL, "REPLACE INTO notes VALUES (?, ?, ?, ?)", "ssss", NOTE_KINDS[kind], name,
                   text, hash) &&
           !ledger->in_memory;
}

int64_t ledger_run_begin(Ledger *ledger, const char *command)
{
    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&ledger->mutex);
    execute(ledger, NULL, "INSERT INTO runs (command, started_us) VALUES (?, ?)", "si", command,
            g_get_real_time());
    return sqlite3_last_insert_rowid(ledger->db);
}

void ledger_run_step(Ledger *ledger, int64_t run_id, const json_t *step, bool live)
{
    const char *asset = json_get_text(step, "asset");
    const char *status = json_get_text(step, "status");
    g_autofree char *text = json_print(step);
    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&ledger->mutex);
    execute(ledger, NULL, "BEGIN IMMEDIATE", "");
    execute(ledger, NULL, "INSERT INTO steps (run, asset, step) VALUES (?, ?, ?)", "iss", run_id, asset,
            text);
    if (live && g_str_equal(status, "failed"))
        execute(ledger, NULL, "REPLACE INTO failures VALUES (?, ?)", "ss", asset, text);
    else if (live && g_str_equal(status, "ok"))
        ledger_forget_failure(ledger, asset);
    execute(ledger, NULL, "COMMIT", "");
    if (!sqlite3_get_autocommit(ledger->db))
        execute(ledger, NULL, "ROLLBACK", "");
}

void ledger_forget_failure(Ledger *ledger, const char *asset)
{
    execute(ledger, NULL, "DELETE FROM failures WHERE asset = ?", "s", asset);
}

void ledger_run_end(Ledger *ledger, int64_t run_id, int64_t duration_ms, int exit)
{
    execute(ledger, NULL, "UPDATE runs SET duration_ms = ?, exit = ? WHERE id = ?", "iii", duration_ms,
            (int64_t)exit, run_id);
    /* Ids rise with time, so only the runs that are to go are looked at. */
#define OLDEST_KEPT "(SELECT id FROM runs WHERE started_us >= ? ORDER BY id LIMIT 1)"
    int64_t oldest_us = g_get_real_time() - KEPT_DAYS * G_TIME_SPAN_DAY;
    execute(ledger, NULL, "DELETE FROM steps WHERE run < " OLDEST_KEPT, "i", oldest_us);
    execute(ledger, NULL, "DELETE FROM runs WHERE id < " OLDEST_KEPT, "i", oldest_us);
    /* It is no part of SCHEMA, so that a ledger without it can still be opened by one who may only read it.
     */
    execute(ledger, NULL, "CREATE INDEX IF NOT EXISTS steps_by_asset ON steps (asset, run)", "");
}

void ledger_run_forget(Ledger *ledger, int64_t run_id)
{
    execute(ledger, NULL, "DELETE FROM steps WHERE run = ?", "i", run_id);
    execute(ledger, NULL, "DELETE FROM runs WHERE id = ?", "i", run_id);
}

static json_t *find_runs(Ledger *ledger, const char *asset, bool failed, int64_t newest_id, int limit)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    /* Patching an empty object leaves out the fields that are null. */
    execute(
        ledger, texts,
        "SELECT json_patch('{}', json_object("
        "    'runId', CAST(id AS TEXT), 'command', command, 'startedUs', started_us, 'durationMs', duration_ms,"
        "    'exit', exit, 'steps', json((SELECT json_group_array(json(step)) FROM steps WHERE run = runs.id))))"
        " FROM runs WHERE id <= ?4 AND (?1 IS NULL AND NOT ?3 OR EXISTS (SELECT 1 FROM steps WHERE run = runs.id"
        "    AND (?1 IS NULL OR asset = ?1) AND (NOT ?3 OR step ->> 'status' = 'failed')))"
        " ORDER BY id DESC LIMIT ?2",
        "siii", asset, (int64_t)limit, (int64_t)failed, newest_id);
    return parse_each(texts);
}

json_t *ledger_runs(Ledger *ledger, const char *asset, int limit)
{
    return find_runs(ledger, asset, false, G_MAXINT64, limit);
}

json_t *ledger_runs_from(Ledger *ledger, int64_t newest_id, int limit)
{
    return find_runs(ledger, NULL, false, newest_id, limit);
}

json_t *ledger_failed_runs(Ledger *ledger, const char *asset, int limit)
{
    return find_runs(ledger, asset, true, G_MAXINT64, limit);
}

json_t *ledger_steps(Ledger *ledger, const char *asset, int limit)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    execute(
        ledger, texts,
        "SELECT step FROM steps JOIN runs ON runs.id = run WHERE asset = ?1 AND command NOT LIKE 'preview %'"
        " AND step ->> 'preview' IS NULL AND step ->> 'status' <> 'skipped' ORDER BY run DESC LIMIT ?2",
        "si", asset, (int64_t)limit);
    return parse_each(texts);
}

GStrv ledger_run_writes(Ledger *ledger, int64_t run_id)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    execute(
        ledger, texts,
        "SELECT (SELECT json_group_array(asset) FROM steps WHERE run = runs.id AND step ->> 'preview' IS NULL"
        "        AND (step ->> '$.rows.added') + (step ->> '$.rows.updated') + (step ->> '$.rows.deleted') > 0"
        "        AND command NOT LIKE 'preview %') FROM runs WHERE id = ?",
        "i", run_id);
    g_autoptr(json_t) run =
        texts->len ? json_pack("{s:o}", "assets", json_loads(texts->pdata[0], 0, NULL)) : NULL;
    return run ? json_get_strings(run, "assets") : NULL;
}

json_t *ledger_failures(Ledger *ledger)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    execute(ledger, texts, "SELECT asset, step FROM failures", "");
    json_t *failures = json_object();
    for (guint i = 0; i + 1 < texts->len; i += 2)
        json_object_set_new(failures, texts->pdata[i], json_loads(texts->pdata[i + 1], 0, NULL));
    return failures;
}

/* The name is followed where a problem quotes it, puts it in a command, or names its file. Elsewhere the same
 * word may be the user's data. */
static void rename_in_steps(Ledger *ledger, const char *table, const char *old_name, const char *new_name)
{
    g_autofree char *select = g_strdup_printf("SELECT rowid, step FROM %s WHERE asset = ?", table);
    g_autofree char *update =
        g_strdup_printf("UPDATE OR REPLACE %s SET asset = ?, step = ? WHERE rowid = CAST(? AS INT)", table);
    g_autofree char *escaped = g_regex_escape_string(old_name, -1);
    g_autofree char *pattern = g_strdup_printf(
        "\"asset\":\"\\K%1$s(?=\")|`\\K%1$s(?=`)|`croft \\w+ \\K%1$s\\b|assets/(?:[^\"/]+/)*\\K%1$s(?=\\.(?:ts|sql)\\b)",
        escaped);
    g_autoptr(GRegex) mention = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    execute(ledger, texts, select, "s", old_name);
    for (guint i = 0; i + 1 < texts->len; i += 2) {
        g_autofree char *step =
            g_regex_replace_literal(mention, texts->pdata[i + 1], -1, 0, new_name, 0, NULL);
        execute(ledger, NULL, update, "sss", new_name, step, texts->pdata[i]);
    }
}

void ledger_rename(Ledger *ledger, const char *old_name, const char *new_name)
{
    rename_in_steps(ledger, "steps", old_name, new_name);
    rename_in_steps(ledger, "failures", old_name, new_name);
    for (size_t kind = NOTE_FILES; kind < G_N_ELEMENTS(NOTE_KINDS); kind++)
        execute(ledger, NULL, "UPDATE OR REPLACE notes SET name = ?2 WHERE name = ?1 AND shelf = ?3", "sss",
                old_name, new_name, NOTE_KINDS[kind]);
}
