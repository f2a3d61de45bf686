#include "store/warehouse.h"

#include "base/fault.h"
#include "base/file.h"
#include "store/attachment.h"
#include "store/format.h"

struct Warehouse {
    WarehouseSettings settings;
    GMutex commit_mutex; /* makes a commit and its new states one event. Taken before `mutex` */
    GMutex mutex;        /* guards all that follows */
    GCond session_ended;
    int sessions, holds;
    GStrv extended;
    Attachment file;
};

Warehouse *warehouse_new(const WarehouseSettings *settings)
{
    Warehouse *warehouse = g_new0(Warehouse, 1);
    warehouse->settings = *settings;
    warehouse->settings.path = g_strdup(settings->path);
    warehouse->settings.lock_path = g_strdup(settings->lock_path);
    warehouse->settings.replica_folder = g_strdup(settings->replica_folder);
    warehouse->file = attachment_new(&warehouse->settings);
    g_mutex_init(&warehouse->mutex);
    g_mutex_init(&warehouse->commit_mutex);
    g_cond_init(&warehouse->session_ended);
    return warehouse;
}

void warehouse_free(Warehouse *warehouse)
{
    attachment_clear(&warehouse->file);
    g_strfreev(warehouse->extended);
    g_mutex_clear(&warehouse->mutex);
    g_mutex_clear(&warehouse->commit_mutex);
    g_cond_clear(&warehouse->session_ended);
    g_free((char *)warehouse->settings.path);
    g_free((char *)warehouse->settings.lock_path);
    g_free((char *)warehouse->settings.replica_folder);
    g_free(warehouse);
}

const WarehouseSettings *warehouse_settings(const Warehouse *warehouse)
{
    return &warehouse->settings;
}

const Primary *warehouse_primary(const Warehouse *warehouse)
{
    return &warehouse->file.primary;
}

static void detach_if_idle(Warehouse *warehouse)
{
    Attachment *file = &warehouse->file;
    bool held = warehouse->holds > 0 || warehouse->settings.in_memory;
    if (file->attached && warehouse->sessions == 0 && (!held || attachment_must_close(file)))
        attachment_close(file);
}

static bool enter(Warehouse *warehouse, Access access, const WaitPolicy *policy, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warehouse->mutex);
    while (warehouse->file.attached &&
           (warehouse->file.access < access || attachment_must_close(&warehouse->file))) {
        if (warehouse->sessions > 0)
            g_cond_wait(&warehouse->session_ended, &warehouse->mutex);
        else
            attachment_close(&warehouse->file);
    }
    if (!warehouse->file.attached && !attachment_open(&warehouse->file, access, policy, error))
        return false;
    warehouse->sessions++;
    return true;
}

bool warehouse_enter(Warehouse *warehouse, Access access, GError **error)
{
    return enter(warehouse, access, warehouse->settings.policy, error);
}

void warehouse_leave(Warehouse *warehouse)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warehouse->mutex);
    warehouse->sessions--;
    detach_if_idle(warehouse);
    g_cond_broadcast(&warehouse->session_ended);
}

bool warehouse_reads_replica(const Warehouse *warehouse)
{
    return warehouse->file.replica != NULL;
}

bool warehouse_replica_is_current(const Warehouse *warehouse)
{
    return attachment_replica_is_current(&warehouse->file);
}

int64_t warehouse_written_us(const Warehouse *warehouse)
{
    return warehouse->file.written_us;
}

void warehouse_hold(Warehouse *warehouse)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warehouse->mutex);
    warehouse->holds++;
}

void warehouse_release(Warehouse *warehouse)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warehouse->mutex);
    warehouse->holds--;
    detach_if_idle(warehouse);
}

/* NULL if the file would have to be opened. With `outdated`, the last known ones will do. */
static States *cached_states(Warehouse *warehouse, bool outdated)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warehouse->mutex);
    StateCache *cache = &warehouse->file.cache;
    bool usable =
        warehouse->file.attached || state_cache_validate(cache) ||
        (outdated && cache->states &&
         (lock_is_held(warehouse->settings.lock_path, false) || holder_find(cache->path, false).pid));
    return usable ? g_hash_table_ref(cache->states) : NULL;
}

static States *own_states(Warehouse *warehouse, bool peek, GError **error)
{
    WaitPolicy policy = *warehouse->settings.policy;
    policy.no_wait |= peek;
    States *states = cached_states(warehouse, peek);
    if (!states && enter(warehouse, ACCESS_READ, &policy, error)) {
        states = cached_states(warehouse, false);
        warehouse_leave(warehouse);
    }
    if (peek && problem_is(*error, PROBLEM_DB_BUSY))
        problem_hint(*error, "Try again when its write is done.");
    return states;
}

static States *all_states(Warehouse *warehouse, bool peek, GError **error)
{
    g_autoptr(States) own = own_states(warehouse, peek, error);
    if (!own || !warehouse->settings.base)
        return g_steal_pointer(&own);
    g_autoptr(States) base = own_states(warehouse->settings.base, peek, error);
    States *states = base ? states_copy(base) : NULL;
    g_auto(GStrv) names = base ? sorted_keys(own) : NULL;
    FOR_EACH_STRING (name, names)
        if (states_built(own, name))
            states_put(states, states_built(own, name));
    return states;
}

States *warehouse_own_states(Warehouse *warehouse, GError **error)
{
    return own_states(warehouse, false, error);
}

States *warehouse_states(Warehouse *warehouse, GError **error)
{
    return all_states(warehouse, false, error);
}

States *warehouse_peek(Warehouse *warehouse, GError **error)
{
    return all_states(warehouse, true, error);
}

States *warehouse_begin_snapshot(Warehouse *warehouse, Db *db, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warehouse->commit_mutex);
    /* DuckDB takes its snapshot of a database at the first use of it, and looking for a name is one. */
    return db_run(db, error, "BEGIN; SELECT count(*) FROM duckdb_schemas() WHERE database_name = %L",
                  warehouse->settings.catalog)
               ? warehouse_states(warehouse, error)
               : NULL;
}

bool warehouse_commit(Warehouse *warehouse, Db *db, const GPtrArray *changed, GError **error)
{
    g_autoptr(States) known = cached_states(warehouse, false);
    FOR_EACH (const TableState, state, changed)
        if (!format_write_state(db, warehouse->settings.catalog, state,
                                g_hash_table_contains(known, state->name), error))
            return false;
    if (!fault_point("commit", error))
        return false;

    g_autoptr(GMutexLocker) committing = g_mutex_locker_new(&warehouse->commit_mutex);
    bool committed = db_run(db, error, "COMMIT") && fault_point("committed", error);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warehouse->mutex);
    if (!committed) {
        /* A commit may set off a checkpoint. If only that fails, DuckDB reports an error all the same, and
         * refuses all further work on the database until it is attached again. */
        warehouse->file.uncacheable = true;
        if (!strstr((*error)->message, "COMMIT succeeded"))
            return false;
        attachment_warn_of_checkpoint(&warehouse->file, error);
    }
    warehouse->file.commits++;
    States *states = states_copy(warehouse->file.cache.states);
    FOR_EACH (const TableState, state, changed)
        states_put(states, state);
    state_cache_replace(&warehouse->file.cache, states);
    return true;
}

void warehouse_tidy(Warehouse *warehouse)
{
    const char *path = warehouse->settings.path;
    g_autofree char *temp = g_strconcat(path, TEMP_SUFFIX, NULL);
    if (!database_has_log(path) && !file_exists(temp))
        return;
    g_autoptr(GError) met_again_later = NULL;
    {
        g_autoptr(Lock) lock = lock_try(warehouse->settings.lock_path, true, &met_again_later);
        if (!lock || holder_find(path, true).pid)
            return;
        database_remove(temp);
    }
    if (database_has_log(path) && file_exists(path) &&
        warehouse_enter(warehouse, ACCESS_WRITE, &met_again_later))
        warehouse_leave(warehouse);
}

void warehouse_extend(Warehouse *warehouse, const char *table)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warehouse->mutex);
    strings_add(&warehouse->extended, table);
}

GStrv warehouse_extended(Warehouse *warehouse)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warehouse->mutex);
    return strings_copy(STRINGS(warehouse->extended));
}

void warehouse_take_problems(Warehouse *warehouse, Problems *problems)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warehouse->mutex);
    problems_copy(problems, warehouse->file.problems);
    g_ptr_array_set_size(warehouse->file.problems, 0);
}
