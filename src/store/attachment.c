#include "store/attachment.h"

#include "base/fault.h"
#include "store/audit.h"
#include "store/format.h"
#include "store/replica/block_map.h"

enum {
    BRIEF_WAIT_US = 2 * G_USEC_PER_SEC, /* for another croft's commit, even under no_wait */
    ATTACH_ATTEMPTS = 20,
    REPLICA_LAG_US = 250 * 1000, /* a run of many small commits would have every query attach anew */

    /* Until a checkpoint, each table that was written holds a block of memory that cannot be spilled, and its
     * old block in the file cannot be used again. A checkpoint's cost grows with the number of tables. */
    COMMITS_PER_CHECKPOINT = 250,
    COMMITS_PER_CHECKPOINT_UNDER_LIMIT = 50,
};

Attachment attachment_new(const WarehouseSettings *settings)
{
    return (Attachment){
        .settings = settings,
        .primary = {settings->path, settings->lock_path, settings->replica_folder},
        .problems = problems_new(),
        .cache = {.path = settings->path, .ledger = settings->ledger},
    };
}

void attachment_clear(Attachment *attachment)
{
    g_autoptr(GError) nothing_to_lose = NULL;
    if (attachment->attached && attachment->settings->in_memory)
        database_detach(attachment->db, attachment->settings->catalog, true, &nothing_to_lose);
    else
        g_assert(!attachment->attached);
    g_clear_pointer(&attachment->db, db_close);
    state_cache_replace(&attachment->cache, NULL);
    g_ptr_array_unref(attachment->problems);
}

static Lock *take_lock(Attachment *attachment, Access access, const WaitPolicy *policy, GError **error)
{
    int64_t patience_us = !policy->no_wait ? -1 : attachment->found_busy ? 0 : BRIEF_WAIT_US;
    Lock *lock = lock_queue(attachment->settings->lock_path, access == ACCESS_WRITE, policy, patience_us,
                            "another croft command to finish with the database", error);
    if (!lock && !*error) {
        attachment->found_busy = true;
        fail(error, PROBLEM_DB_BUSY, "another croft command is using the database");
    }
    return lock;
}

static bool leave_reader_behind(Attachment *attachment, Wait *wait, GError **error)
{
    const char *path = attachment->settings->path;
    bool left = holder_leave_behind(path, error);
    if (attachment->holder.is_query && problem_is(*error, PROBLEM_DISK_FULL) && !wait->policy->no_wait) {
        g_clear_error(error);
        return holder_outwait_queries(path, wait, error);
    }
    if (!left || attachment->holder.is_query)
        return left;
    g_autofree char *who = holder_describe(attachment->holder);
    if (!attachment->warned_of_reader)
        problem_effect(
            problems_add(attachment->problems, SEVERITY_WARNING, PROBLEM_READER_LEFT_BEHIND,
                         "%s has the database open, and sees new data once it opens the file again", who),
            "croft went on in a copy, which took the file's place.");
    attachment->warned_of_reader = true;
    return true;
}

/* Attaches a file read-only, and checks its format. */
static States *attach_for_states(Attachment *attachment, const char *path, bool *has_schema, GError **error)
{
    Db *db = attachment->db;
    const char *catalog = attachment->settings->catalog;
    g_autofree char *name = g_path_get_basename(attachment->settings->path);
    if (!database_attach(db, catalog, path, ACCESS_READ, error) ||
        !format_check(db, catalog, name, has_schema, error))
        return NULL;
    return *has_schema ? format_read_states(db, catalog, error) : states_new();
}

/* A file that croft has not seen in this state is opened read-only, since it may have to be refused
 * untouched.
 */
static bool read_states(Attachment *attachment, bool *has_schema, GError **error)
{
    Db *db = attachment->db;
    const char *catalog = attachment->settings->catalog;
    g_autoptr(States) states = attach_for_states(attachment, attachment->settings->path, has_schema, error);
    if (!states || !audit_tables(db, catalog, states, error))
        return false;
    state_cache_replace(&attachment->cache, g_steal_pointer(&states));
    return database_detach(db, catalog, true, error);
}

static bool try_attach(Attachment *attachment, Access access, Wait *wait, GError **error)
{
    Db *db = attachment->db;
    const char *catalog = attachment->settings->catalog;
    const char *path = attachment->settings->path;
    bool writes = access == ACCESS_WRITE;
    if (!holder_wait(path, writes, wait, &attachment->holder, error))
        return false;

    bool exists = state_cache_has_database(&attachment->cache);
    bool known = state_cache_validate(&attachment->cache);
    bool has_schema = true;
    attachment->uncacheable = !exists && !writes;
    if (attachment->uncacheable)
        return db_run(db, error, "ATTACH ':memory:' AS %I", catalog);

    if ((attachment->holder.pid && !leave_reader_behind(attachment, wait, error)) ||
        (!exists && !database_create(db, catalog, path, attachment->problems, error)) ||
        (!known && !read_states(attachment, &has_schema, error)))
        return false;
    attachment->tracking = writes ? block_map_begin_write(&attachment->primary) : NULL;
    if (!database_attach(db, catalog, path, access, error) ||
        (writes && !format_create(db, catalog, has_schema, error)))
        return false;

    /* The cache also vouches for the schema. It is saved now for `status` to go by during the write. */
    attachment->uncacheable = !has_schema && !writes;
    if (!attachment->uncacheable)
        state_cache_save(&attachment->cache, false);
    return true;
}

/* Takes `held`, the warehouse's lock, if the caller has it already. */
static bool attach_file(Attachment *attachment, Access access, const WaitPolicy *policy, Lock *held,
                        GError **error)
{
    g_autoptr(Lock) lock = held ? held : take_lock(attachment, access, policy, error);
    if (!lock)
        return false;
    /* Another program can open the file between the look for holders and the attach. */
    Wait wait = wait_begin(policy);
    for (int attempt = 1; !try_attach(attachment, access, &wait, error); attempt++) {
        database_detach(attachment->db, attachment->settings->catalog, false, error);
        g_clear_pointer(&attachment->tracking, lock_release);
        if (attempt == ATTACH_ATTEMPTS || attachment->holder.writes ||
            !problem_is(*error, PROBLEM_DB_HELD_BY_OTHER_PROGRAM))
            return false;
        g_clear_error(error);
    }
    attachment->written_us = database_written_us(attachment->settings->path);
    if (access == ACCESS_WRITE || attachment->settings->read_mode == READ_LOCKED)
        attachment->lock = g_steal_pointer(&lock);
    return true;
}

/* What keeps this from working is left for attach_file to meet, or to do without. */
static bool attach_replica(Attachment *attachment, const WaitPolicy *policy, bool only_while_written)
{
    g_autoptr(GError) error = NULL;
    int64_t lag_us = attachment->settings->read_mode == READ_REPLICATED ? REPLICA_LAG_US : 0;
    g_autoptr(ReplicaPin) pin =
        replica_pool_pin(&attachment->primary, policy, lag_us, only_while_written, &error);
    bool has_schema = false;
    States *states = pin ? attach_for_states(attachment, pin->path, &has_schema, &error) : NULL;
    if (!states)
        return database_detach(attachment->db, attachment->settings->catalog, false, &error);
    state_cache_replace(&attachment->cache, states);
    attachment->uncacheable = false;
    attachment->written_us = replica_written_us(pin->note);
    attachment->replica = g_steal_pointer(&pin);
    return true;
}

/* For reading; NULL while someone writes. A writer that is waiting goes first, and so counts too. */
static Lock *take_lock_unless_written(Attachment *attachment, const WaitPolicy *policy)
{
    g_autoptr(GError) met_again = NULL;
    return primary_is_being_written(&attachment->primary)
               ? NULL
               : lock_queue(attachment->settings->lock_path, false, policy, 0, "a write", &met_again);
}

/* Where the file itself is free to be read, it gives the lock for that instead. Copying is a way to spend the
 * wait: it is given up when the write ends first, but only once. */
static bool read_replica(Attachment *attachment, const WaitPolicy *policy, Lock **lock)
{
    ReadMode mode = policy->no_wait ? READ_LOCKED : attachment->settings->read_mode;
    if (mode == READ_REPLICATED)
        return attach_replica(attachment, policy, false);
    for (int attempt = 0; mode == READ_UNLOCKED && attempt < 2 && !*lock; attempt++) {
        *lock = take_lock_unless_written(attachment, policy);
        if (!*lock && attach_replica(attachment, policy, attempt == 0))
            return true;
    }
    return false;
}

static bool attach_memory(Attachment *attachment, GError **error)
{
    attachment->attached =
        db_run(attachment->db, error, "ATTACH ':memory:' AS %I", attachment->settings->catalog);
    attachment->access = ACCESS_WRITE;
    state_cache_replace(&attachment->cache, states_new());
    return attachment->attached && format_create(attachment->db, attachment->settings->catalog, false, error);
}

bool attachment_open(Attachment *attachment, Access access, const WaitPolicy *policy, GError **error)
{
    if (!attachment->db && !(attachment->db = db_connect(attachment->settings->duck, error)))
        return false;
    if (attachment->settings->in_memory)
        return attach_memory(attachment, error);
    Lock *lock = NULL;
    attachment->attached = (access == ACCESS_READ && read_replica(attachment, policy, &lock)) ||
                           attach_file(attachment, access, policy, lock, error);
    attachment->access = access;
    attachment->commits = 0;
    return attachment->attached;
}

void attachment_warn_of_checkpoint(Attachment *attachment, GError **error)
{
    g_autoptr(GError) warning = g_steal_pointer(error);
    problem_fields(warning)->severity = SEVERITY_WARNING;
    problem_effect(warning, "What was committed is safe, in the database or the .wal file beside it.");
    if (problem_is(warning, PROBLEM_DISK_FULL))
        problem_reword(warning, "the disk has no room to fold the database's log into the file");
    if (!attachment->warned_of_checkpoint)
        problems_take(attachment->problems, &warning);
    attachment->warned_of_checkpoint = true;
}

void attachment_close(Attachment *attachment)
{
    g_autoptr(Lock) lock = g_steal_pointer(&attachment->lock);
    g_autoptr(GError) error = NULL;
    bool wrote = attachment->access == ACCESS_WRITE;
    bool detached = (!wrote || fault_point("detach", &error)) &&
                    database_detach(attachment->db, attachment->settings->catalog, true, &error);
    if (!detached) {
        database_detach(attachment->db, attachment->settings->catalog, false, &error);
        attachment_warn_of_checkpoint(attachment, &error);
    }
    attachment->attached = false;
    block_map_end_write(&attachment->primary, g_steal_pointer(&attachment->tracking));
    g_clear_pointer(&attachment->replica, replica_unpin);
    if (!lock)
        replica_pool_tidy(&attachment->primary);
    if (lock && detached && !attachment->uncacheable)
        state_cache_save(&attachment->cache, wrote);
    else
        state_cache_replace(&attachment->cache, g_hash_table_ref(attachment->cache.states));
}

bool attachment_must_close(const Attachment *attachment)
{
    if (attachment->settings->in_memory)
        return false;
    bool limited = duck_has_memory_limit(attachment->settings->duck);
    return attachment->uncacheable ||
           attachment->commits >= (limited ? COMMITS_PER_CHECKPOINT_UNDER_LIMIT : COMMITS_PER_CHECKPOINT) ||
           (attachment->lock && lock_has_queue(attachment->settings->lock_path));
}

bool attachment_replica_is_current(const Attachment *attachment)
{
    g_autoptr(GError) gone = NULL;
    g_autoptr(PrimaryView) view = attachment->replica ? primary_view(&attachment->primary, &gone) : NULL;
    return view && replica_is_current(&attachment->primary, attachment->replica->note, view, REPLICA_LAG_US);
}
