#include "duck/db.h"

#include "duck/api.h"
#include "duck/quote.h"

#include <stdatomic.h>

enum {
    WATCH_US = 50 * 1000,
    GRACE_US = 300 * 1000
};

struct Duck {
    char *memory_limit;
    int threads;
    const Cancel *cancel;
    char *setup; /* the statements that configure and then seal the instance */

    GMutex mutex;
    duckdb_database database;
    GPtrArray *connections;
    GHashTable *functions;
    GThread *starter, *watcher;
    GCond closing;
    bool closed;
    atomic_bool has_lent;
};

static char *setup_sql(const DuckSettings *settings)
{
    static const char *const endings[] = {"", ".wal", ".wal.checkpoint", ".wal.recovery"};
    g_autoptr(GString) paths = g_string_new(NULL);
    FOR_EACH_STRING (database, settings->databases)
        for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
            sql_append(paths, "%L || %L, ", database, endings[i]);
    g_autoptr(GString) folders = g_string_new(NULL);
    FOR_EACH_STRING (folder, settings->folders)
        sql_append(folders, "%L, ", folder);

    /* DuckDB 2.0 can mix up the columns of two equal joins when it computes them once. */
    return sql_format(
        "SET GLOBAL disabled_optimizers = 'common_subplan';"
        "SET GLOBAL errors_as_json = true;"
        "SET GLOBAL TimeZone = %L;"
        "SET GLOBAL Calendar = 'gregorian';"
        "SET GLOBAL file_search_path = %L;"
        "SET GLOBAL temp_directory = %L;"
        "SET GLOBAL lambda_syntax = 'ENABLE_SINGLE_ARROW';"
        "SET GLOBAL allowed_directories = [%s];"
        "SET GLOBAL allowed_paths = [%s];"
        "SET GLOBAL allowed_configs = ['enable_optimizer', 'external_threads', 'search_path', 'schema', 'threads'];"
        "SET GLOBAL enable_external_access = false;"
        "SET GLOBAL lock_configuration = true",
        settings->timezone, settings->root, settings->spill_folder, folders->str, paths->str);
}

Duck *duck_new(const DuckSettings *settings)
{
    Duck *duck = g_new0(Duck, 1);
    duck->memory_limit = g_strdup(settings->memory_limit);
    duck->threads = settings->threads;
    duck->cancel = settings->cancel;
    duck->setup = setup_sql(settings);
    duck->connections = g_ptr_array_new();
    duck->functions = g_hash_table_new(g_str_hash, g_str_equal);
    g_mutex_init(&duck->mutex);
    g_cond_init(&duck->closing);
    return duck;
}

static void release(Duck *duck, bool close)
{
    if (duck->starter)
        g_thread_join(duck->starter);
    g_assert(duck->connections->len == 0);
    if (duck->watcher) {
        g_mutex_lock(&duck->mutex);
        duck->closed = true;
        g_cond_signal(&duck->closing);
        g_mutex_unlock(&duck->mutex);
        g_thread_join(duck->watcher);
    }
    if (duck->database && close)
        duckdb.close(&duck->database);
    g_ptr_array_unref(duck->connections);
    g_hash_table_unref(duck->functions);
    g_mutex_clear(&duck->mutex);
    g_cond_clear(&duck->closing);
    g_free(duck->memory_limit);
    g_free(duck->setup);
    g_free(duck);
}

void duck_free(Duck *duck)
{
    release(duck, true);
}

void duck_abandon(Duck *duck)
{
    release(duck, false);
}

const Cancel *duck_cancel(const Duck *duck)
{
    return duck->cancel;
}

const Cancel *db_cancel(const Db *db)
{
    return db->duck->cancel;
}

/* A signal handler may not call DuckDB, so a thread passes a cancellation on. */
static gpointer watch_for_interrupt(gpointer data)
{
    Duck *duck = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&duck->mutex);
    while (!duck->closed) {
        int64_t now_us = g_get_monotonic_time();
        FOR_EACH (Db, db, duck->connections) {
            int64_t since_us = atomic_load(&db->busy_since_us);
            int64_t deadline_us = atomic_load(&db->deadline_us);
            bool late = deadline_us && now_us > deadline_us;
            if (since_us && (late || (cancel_requested(duck->cancel) && now_us - since_us > GRACE_US)))
                duckdb.interrupt(db->connection);
        }
        g_cond_wait_until(&duck->closing, &duck->mutex, now_us + WATCH_US);
    }
    return NULL;
}

static bool execute(duckdb_connection connection, const char *sql, GError **error)
{
    duckdb_result result;
    bool done = duckdb.query(connection, sql, &result) == DuckDBSuccess ||
                duck_fail(error, duckdb.result_error(&result));
    duckdb.destroy_result(&result);
    return done;
}

static bool open_instance(Duck *duck, GError **error)
{
    duckdb_config config = NULL;
    duckdb.create_config(&config);
    duckdb.set_config(config, "autoload_known_extensions", "false");
    duckdb.set_config(config, "autoinstall_known_extensions", "false");
    g_autofree char *threads = g_strdup_printf("%d", duck->threads);
    bool accepted = (!duck->threads || duckdb.set_config(config, "threads", threads) == DuckDBSuccess) &&
                    (!duck->memory_limit ||
                     duckdb.set_config(config, "memory_limit", duck->memory_limit) == DuckDBSuccess);

    char *reason = NULL;
    bool opened = accepted && duckdb.open_ext(NULL, &duck->database, config, &reason) == DuckDBSuccess;
    duckdb.destroy_config(&config);
    if (!opened)
        fail(error, PROBLEM_CONFIG_INVALID, "DuckDB cannot start: %s",
             reason ? reason : "it refuses `memoryLimit` or `threads`");
    duckdb.free(reason);
    return opened;
}

static bool start(Duck *duck, GError **error)
{
    if (!duck_api_load(error) || !open_instance(duck, error))
        return false;
    duckdb_connection connection = NULL;
    duckdb.connect(duck->database, &connection);
    bool sealed = execute(connection, duck->setup, error);
    duckdb.disconnect(&connection);
    if (!sealed) {
        duckdb.close(&duck->database);
        return problem_recode(*error, PROBLEM_CONFIG_INVALID);
    }
    duck->watcher = g_thread_new("interrupt", watch_for_interrupt, duck);
    return true;
}

static gpointer start_early(gpointer data)
{
    Duck *duck = data;
    g_autoptr(GError) met_again_by_db_connect = NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&duck->mutex);
    if (!duck->database)
        start(duck, &met_again_by_db_connect);
    return NULL;
}

int duck_threads(const Duck *duck)
{
    return duck->threads ? duck->threads : (int)g_get_num_processors();
}

bool duck_has_memory_limit(const Duck *duck)
{
    return duck->memory_limit != NULL;
}

void duck_warm_up(Duck *duck)
{
    if (!g_mutex_trylock(&duck->mutex)) /* then it is starting, or in use */
        return;
    if (!duck->database && !duck->starter)
        duck->starter = g_thread_new("start", start_early, duck);
    g_mutex_unlock(&duck->mutex);
}

Db *db_connect(Duck *duck, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&duck->mutex);
    if (!duck->database && !start(duck, error))
        return NULL;
    Db *db = g_new0(Db, 1);
    db->duck = duck;
    duckdb.connect(duck->database, &db->connection);
    g_ptr_array_add(duck->connections, db);
    return db;
}

void db_close(Db *db)
{
    g_mutex_lock(&db->duck->mutex);
    g_ptr_array_remove_fast(db->duck->connections, db);
    g_mutex_unlock(&db->duck->mutex);
    duckdb.disconnect(&db->connection);
    g_free(db);
}

void *duck_define(Db *db, const char *name, void *(*define)(Db *db))
{
    Duck *duck = db->duck;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&duck->mutex);
    if (!g_hash_table_contains(duck->functions, name)) {
        /* A definition made inside the caller's transaction would be rolled back with it. */
        Db outside = {.duck = duck};
        duckdb.connect(duck->database, &outside.connection);
        g_hash_table_insert(duck->functions, (gpointer)name, define(&outside));
        duckdb.disconnect(&outside.connection);
    }
    return g_hash_table_lookup(duck->functions, name);
}

/* DuckDB drops a thread by waiting for all of them, so that is not asked of it in the middle of other work.
 */
static bool may_lend(Duck *duck)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&duck->mutex);
    FOR_EACH (Db, db, duck->connections)
        if (atomic_load(&db->busy_since_us))
            return false;
    return !duck->threads && !atomic_exchange(&duck->has_lent, true);
}

bool db_lend_core(Db *db)
{
    g_autoptr(GError) only_slower = NULL;
    return may_lend(db->duck) &&
           execute(db->connection, "SET GLOBAL threads = greatest(current_setting('threads') - 1, 1)",
                   &only_slower);
}

void db_reclaim_core(Db *db)
{
    g_autoptr(GError) only_slower = NULL;
    execute(db->connection, "RESET GLOBAL threads", &only_slower);
    db->duck->has_lent = false;
}

static void configure(Duck *duck, const char *sql)
{
    g_autoptr(GError) only_slower = NULL;
    g_autoptr(Db) db = db_connect(duck, &only_slower);
    if (db)
        execute(db->connection, sql, &only_slower);
}

/* Unlike a lower `threads`, this leaves statements split into as many tasks as before. */
void duck_stop_threads(Duck *duck)
{
    configure(duck, "SET GLOBAL external_threads = current_setting('threads')");
}

void duck_resume_threads(Duck *duck)
{
    configure(duck, "RESET GLOBAL external_threads");
}

bool db_has_table(Db *db, const char *catalog, const char *schema, const char *table)
{
    duckdb_table_description description = NULL;
    duckdb_state state =
        duckdb.table_description_create_ext(db->connection, catalog, schema, table, &description);
    duckdb.table_description_destroy(&description);
    return state == DuckDBSuccess;
}

const char *db_engine_version(const Db *db)
{
    (void)db; /* it shows that the library is loaded */
    return duckdb.library_version();
}

void db_set_deadline(Db *db, int64_t monotonic_us)
{
    atomic_store(&db->deadline_us, monotonic_us);
}
