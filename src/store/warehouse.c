#include "store/warehouse.h"

#include "base/fault.h"
#include "base/file.h"
#include "store/audit.h"
#include "store/format.h"
#include "store/holder.h"
#include "store/lock.h"
#include "store/replica/block_map.h"
#include "store/replica/pool.h"
#include "store/state_cache.h"

enum {
    BRIEF_WAIT_US = 2 * G_USEC_PER_SEC, /* for another croft's commit, even under no_wait */
    ATTACH_ATTEMPTS = 20,
    REPLICA_LAG_US = 250 * 1000, /* a run of many small commits would have every query attach anew */

    /* Until a checkpoint, each table that was written holds a block of memory that cannot be spilled, and its
     * old block in the file cannot be used again. A checkpoint's cost grows with the number of tables. */
    COMMITS_PER_CHECKPOINT = 250,
    COMMITS_PER_CHECKPOINT_UNDER_LIMIT = 50,
};

struct Warehouse {
    WarehouseSettings settings;
    Primary primary;
    GMutex commit_mutex; /* makes a commit and its new states one event. Taken before `mutex` */
    GMutex mutex;        /* guards all that follows */
    GCond session_ended;
    int sessions, holds;
    GStrv extended;
    Problems *problems;

    Db *db;
    bool attached;
    Lock *lock;          /* NULL for a read that has given it up */
    Lock *tracking;      /* of a write, for the block map */
    ReplicaPin *replica; /* if that is what is attached */
    int64_t written_us;  /* as of the attach */
    Access access;
    int commits;      /* since it was attached */
    StateCache cache; /* while attached, its states are the truth. A commit replaces them whole */
    bool uncacheable; /* they may not be the file's: attach anew for the next session, and read them again */

    /* What one step has waited for in vain, the next does not wait for. */
    bool found_busy;
    Holder holder;
    bool warned_of_reader, warned_of_checkpoint;
};

Warehouse *warehouse_new(const WarehouseSettings *settings)
{
    Warehouse *warehouse = g_new0(Warehouse, 1);
    warehouse->settings = *settings;
    warehouse->settings.path = g_strdup(settings->path);
    warehouse->settings.lock_path = g_strdup(settings->lock_path);
    warehouse->settings.replica_folder = g_strdup(settings->replica_folder);
    warehouse->primary = (Primary){warehouse->settings.path, warehouse->settings.lock_path,
                                   warehouse->settings.replica_folder};
    warehouse->cache = (StateCache){.path = warehouse->settings.path, .ledger = settings->ledger};
    warehouse->problems = problems_new();
    g_mutex_init(&warehouse->mutex);
    g_mutex_init(&warehouse->commit_mutex);
    g_cond_init(&warehouse->session_ended);
    return warehouse;
}

void warehouse_free(Warehouse *warehouse)
{
    g_autoptr(GError) nothing_to_lose = NULL;
    if (warehouse->attached && warehouse->settings.in_memory)
        database_detach(warehouse->db, warehouse->settings.catalog, true, &nothing_to_lose);
    else
        g_assert(!warehouse->attached);
    g_clear_pointer(&warehouse->db, db_close);
    state_cache_replace(&warehouse->cache, NULL);
    g_ptr_array_unref(warehouse->problems);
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
    return &warehouse->primary;
}

static Lock *take_lock(Warehouse *warehouse, Access access, const WaitPolicy *policy, GError **error)
{
    int64_t patience_us = !policy->no_wait ? -1 : warehouse->found_busy ? 0 : BRIEF_WAIT_US;
    Lock *lock = lock_queue(warehouse->settings.lock_path, access == ACCESS_WRITE, policy, patience_us,
                            "another croft command to finish with the database", error);
    if (!lock && !*error) {
        warehouse->found_busy = true;
        fail(error, PROBLEM_DB_BUSY, "another croft command is using the database");
    }
    return lock;
}

static bool leave_reader_behind(Warehouse *warehouse, Wait *wait, GError **error)
{
    const char *path = warehouse->settings.path;
    bool left = holder_leave_behind(path, error);
    if (warehouse->holder.is_query && problem_is(*error, PROBLEM_DISK_FULL) && !wait->policy->no_wait) {
        g_clear_error(error);
        return holder_outwait_queries(path, wait, error);
    }
    if (!left || warehouse->holder.is_query)
        return left;
    g_autofree char *who = holder_describe(warehouse->holder);
    if (!warehouse->warned_of_reader)
        problem_effect(
            problems_add(warehouse->problems, SEVERITY_WARNING, PROBLEM_READER_LEFT_BEHIND,
                         "%s has the database open, and sees new data once it opens the file again", who),
            "croft went on in a copy, which took the file's place.");
    warehouse->warned_of_reader = true;
    return true;
}

/* Attaches a file read-only, and checks its format. */
static States *attach_for_states(Warehouse *warehouse, const char *path, bool *has_schema, GError **error)
{
    Db *db = warehouse->db;
    const char *catalog = warehouse->settings.catalog;
    g_autofree char *name = g_path_get_basename(warehouse->settings.path);
    if (!database_attach(db, catalog, path, ACCESS_READ, error) ||
        !format_check(db, catalog, name, has_schema, error))
        return NULL;
    return *has_schema ? format_read_states(db, catalog, error) : states_new();
}

/* A file that croft has not seen in this state is opened read-only, since it may have to be refused
 * untouched.
 */
static bool read_states(Warehouse *warehouse, bool *has_schema, GError **error)
{
    Db *db = warehouse->db;
    const char *catalog = warehouse->settings.catalog;
    g_autoptr(States) states = attach_for_states(warehouse, warehouse->settings.path, has_schema, error);
    if (!states || !audit_tables(db, catalog, states, error))
        return false;
    state_cache_replace(&warehouse->cache, g_steal_pointer(&states));
    return database_detach(db, catalog, true, error);
}

static bool try_attach(Warehouse *warehouse, Access access, Wait *wait, GError **error)
{
    Db *db = warehouse->db;
    const char *catalog = warehouse->settings.catalog;
    const char *path = warehouse->settings.path;
    bool writes = access == ACCESS_WRITE;
    if (!holder_wait(path, writes, wait, &warehouse->holder, error))
        return false;

    bool exists = state_cache_has_database(&warehouse->cache);
    bool known = state_cache_validate(&warehouse->cache);
    bool has_schema = true;
    warehouse->uncacheable = !exists && !writes;
    if (warehouse->uncacheable)
        return db_run(db, error, "ATTACH ':memory:' AS %I", catalog);

    if ((warehouse->holder.pid && !leave_reader_behind(warehouse, wait, error)) ||
        (!exists && !database_create(db, catalog, path, warehouse->problems, error)) ||
        (!known && !read_states(warehouse, &has_schema, error)))
        return false;
    warehouse->tracking = writes ? block_map_begin_write(&warehouse->primary) : NULL;
    if (!database_attach(db, catalog, path, access, error) ||
        (writes && !format_create(db, catalog, has_schema, error)))
        return false;

    /* The cache also vouches for the schema. It is saved now for `status` to go by during the write. */
    warehouse->uncacheable = !has_schema && !writes;
    if (!warehouse->uncacheable)
        state_cache_save(&warehouse->cache, false);
    return true;
}

/* Takes `held`, the warehouse's lock, if the caller has it already. */
static bool attach_file(Warehouse *warehouse, Access access, const WaitPolicy *policy, Lock *held,
                        GError **error)
{
    g_autoptr(Lock) lock = held ? held : take_lock(warehouse, access, policy, error);
    if (!lock)
        return false;
    /* Another program can open the file between the look for holders and the attach. */
    Wait wait = wait_begin(policy);
    for (int attempt = 1; !try_attach(warehouse, access, &wait, error); attempt++) {
        database_detach(warehouse->db, warehouse->settings.catalog, false, error);
        g_clear_pointer(&warehouse->tracking, lock_release);
        if (attempt == ATTACH_ATTEMPTS || warehouse->holder.writes ||
            !problem_is(*error, PROBLEM_DB_HELD_BY_OTHER_PROGRAM))
            return false;
        g_clear_error(error);
    }
    warehouse->written_us = database_written_us(warehouse->settings.path);
    if (access == ACCESS_WRITE || warehouse->settings.read_mode == READ_LOCKED)
        warehouse->lock = g_steal_pointer(&lock);
    return true;
}

/* What keeps this from working is left for attach_file to meet, or to do without. */
static bool attach_replica(Warehouse *warehouse, const WaitPolicy *policy, bool only_while_written)
{
    g_autoptr(GError) error = NULL;
    int64_t lag_us = warehouse->settings.read_mode == READ_REPLICATED ? REPLICA_LAG_US : 0;
    g_autoptr(ReplicaPin) pin =
        replica_pool_pin(&warehouse->primary, policy, lag_us, only_while_written, &error);
    bool has_schema = false;
    States *states = pin ? attach_for_states(warehouse, pin->path, &has_schema, &error) : NULL;
    if (!states)
        return database_detach(warehouse->db, warehouse->settings.catalog, false, &error);
    state_cache_replace(&warehouse->cache, states);
    warehouse->uncacheable = false;
    warehouse->written_us = replica_written_us(pin->note);
    warehouse->replica = g_steal_pointer(&pin);
    return true;
}

/* For reading; NULL while someone writes. A writer that is waiting goes first, and so counts too. */
static Lock *take_lock_unless_written(Warehouse *warehouse, const WaitPolicy *policy)
{
    g_autoptr(GError) met_again = NULL;
    return primary_is_being_written(&warehouse->primary)
               ? NULL
               : lock_queue(warehouse->settings.lock_path, false, policy, 0, "a write", &met_again);
}

/* Where the file itself is free to be read, it gives the lock for that instead. Copying is a way to spend the
 * wait: it is given up when the write ends first, but only once. */
static bool read_replica(Warehouse *warehouse, const WaitPolicy *policy, Lock **lock)
{
    ReadMode mode = policy->no_wait ? READ_LOCKED : warehouse->settings.read_mode;
    if (mode == READ_REPLICATED)
        return attach_replica(warehouse, policy, false);
    for (int attempt = 0; mode == READ_UNLOCKED && attempt < 2 && !*lock; attempt++) {
        *lock = take_lock_unless_written(warehouse, policy);
        if (!*lock && attach_replica(warehouse, policy, attempt == 0))
            return true;
    }
    return false;
}

/* It stays attached until it is freed. */
static bool attach_memory(Warehouse *warehouse, GError **error)
{
    warehouse->attached =
        db_run(warehouse->db, error, "ATTACH ':memory:' AS %I", warehouse->settings.catalog);
    warehouse->access = ACCESS_WRITE;
    warehouse->holds++;
    state_cache_replace(&warehouse->cache, states_new());
    return warehouse->attached && format_create(warehouse->db, warehouse->settings.catalog, false, error);
}

static bool attach(Warehouse *warehouse, Access access, const WaitPolicy *policy, GError **error)
{
    if (!warehouse->db && !(warehouse->db = db_connect(warehouse->settings.duck, error)))
        return false;
    if (warehouse->settings.in_memory)
        return attach_memory(warehouse, error);
    Lock *lock = NULL;
    warehouse->attached = (access == ACCESS_READ && read_replica(warehouse, policy, &lock)) ||
                          attach_file(warehouse, access, policy, lock, error);
    warehouse->access = access;
    warehouse->commits = 0;
    return warehouse->attached;
}

/* Takes the error of a checkpoint, which loses nothing, as a warning. */
static void warn_of_checkpoint(Warehouse *warehouse, GError **error)
{
    g_autoptr(GError) warning = g_steal_pointer(error);
    problem_fields(warning)->severity = SEVERITY_WARNING;
    problem_effect(warning, "What was committed is safe, in the database or the .wal file beside it.");
    if (problem_is(warning, PROBLEM_DISK_FULL))
        problem_reword(warning, "the disk has no room to fold the database's log into the file");
    if (!warehouse->warned_of_checkpoint)
        problems_take(warehouse->problems, &warning);
    warehouse->warned_of_checkpoint = true;
}

static void detach(Warehouse *warehouse)
{
    g_autoptr(Lock) lock = g_steal_pointer(&warehouse->lock);
    g_autoptr(GError) error = NULL;
    bool wrote = warehouse->access == ACCESS_WRITE;
    bool detached = (!wrote || fault_point("detach", &error)) &&
                    database_detach(warehouse->db, warehouse->settings.catalog, true, &error);
    if (!detached) {
        database_detach(warehouse->db, warehouse->settings.catalog, false, &error);
        warn_of_checkpoint(warehouse, &error);
    }
    warehouse->attached = false;
    block_map_end_write(&warehouse->primary, g_steal_pointer(&warehouse->tracking));
    g_clear_pointer(&warehouse->replica, replica_unpin);
    if (!lock)
        replica_pool_tidy(&warehouse->primary);
    if (lock && detached && !warehouse->uncacheable)
        state_cache_save(&warehouse->cache, wrote);
    else
        state_cache_replace(&warehouse->cache, g_hash_table_ref(warehouse->cache.states));
}

/* Whether the file is to be let go before the next session. */
static bool must_detach(const Warehouse *warehouse)
{
    if (warehouse->settings.in_memory)
        return false;
    bool limited = duck_has_memory_limit(warehouse->settings.duck);
    return warehouse->uncacheable ||
           warehouse->commits >= (limited ? COMMITS_PER_CHECKPOINT_UNDER_LIMIT : COMMITS_PER_CHECKPOINT) ||
           (warehouse->lock && lock_has_queue(warehouse->settings.lock_path));
}

static void detach_if_idle(Warehouse *warehouse)
{
    if (warehouse->attached && warehouse->sessions == 0 && (warehouse->holds == 0 || must_detach(warehouse)))
        detach(warehouse);
}

static bool enter(Warehouse *warehouse, Access access, const WaitPolicy *policy, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warehouse->mutex);
    while (warehouse->attached && (warehouse->access < access || must_detach(warehouse))) {
        if (warehouse->sessions > 0)
            g_cond_wait(&warehouse->session_ended, &warehouse->mutex);
        else
            detach(warehouse);
    }
    if (!warehouse->attached && !attach(warehouse, access, policy, error))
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
    return warehouse->replica != NULL;
}

bool warehouse_replica_is_current(const Warehouse *warehouse)
{
    g_autoptr(GError) gone = NULL;
    g_autoptr(PrimaryView) view = warehouse->replica ? primary_view(&warehouse->primary, &gone) : NULL;
    return view && replica_is_current(&warehouse->primary, warehouse->replica->note, view, REPLICA_LAG_US);
}

int64_t warehouse_written_us(const Warehouse *warehouse)
{
    return warehouse->written_us;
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
    StateCache *cache = &warehouse->cache;
    bool usable =
        warehouse->attached || state_cache_validate(cache) ||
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
        warehouse->uncacheable = true;
        if (!strstr((*error)->message, "COMMIT succeeded"))
            return false;
        warn_of_checkpoint(warehouse, error);
    }
    warehouse->commits++;
    States *states = states_copy(warehouse->cache.states);
    FOR_EACH (const TableState, state, changed)
        states_put(states, state);
    state_cache_replace(&warehouse->cache, states);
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
    problems_copy(problems, warehouse->problems);
    g_ptr_array_set_size(warehouse->problems, 0);
}
