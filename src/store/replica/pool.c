#include "store/replica/pool.h"

#include "store/replica/block_map.h"

#define ENDING ".duckdb"
#define CHANGING "replicas" /* the lock under which replicas are pinned, written and removed */
#define KEEPING "serve"

enum {
    SURPLUS_US = 60 * G_USEC_PER_SEC /* a replica that a newer one has stood in for so long is removed */
};

typedef struct {
    Replica replica;
    json_t *note; /* NULL if it has none */
} PoolEntry;

static PoolEntry *entry_new(const Primary *primary, int number)
{
    PoolEntry *entry = g_new(PoolEntry, 1);
    entry->replica = (Replica){g_strdup_printf("%s/%d" ENDING, primary->folder, number),
                               g_strdup_printf("%d.json", number), .with_log = true};
    entry->note = replica_note(primary, &entry->replica);
    return entry;
}

static void entry_free(gpointer data)
{
    PoolEntry *entry = data;
    g_free((char *)entry->replica.path);
    g_free((char *)entry->replica.note);
    json_decref(entry->note);
    g_free(entry);
}

static int newer_first(gconstpointer a, gconstpointer b)
{
    int64_t left = replica_made_us((*(PoolEntry *const *)a)->note);
    int64_t right = replica_made_us((*(PoolEntry *const *)b)->note);
    return (left < right) - (left > right);
}

/* The newest first, and last of all one that does not exist yet. */
static GPtrArray *list_entries(const Primary *primary)
{
    GPtrArray *entries = g_ptr_array_new_with_free_func(entry_free);
    g_auto(GStrv) names = folder_list(primary->folder);
    int highest = 0;
    FOR_EACH_STRING (name, names) {
        char *end = NULL;
        int number = (int)g_ascii_strtoll(name, &end, 10);
        if (end > name && g_str_equal(end, ENDING))
            g_ptr_array_add(entries, entry_new(primary, number));
        highest = MAX(highest, number);
    }
    g_ptr_array_sort(entries, newer_first);
    g_ptr_array_add(entries, entry_new(primary, highest + 1));
    return entries;
}

static bool is_pinned(const PoolEntry *entry)
{
    return lock_is_held(entry->replica.path, true);
}

static PoolEntry *sync_one(const Primary *primary, const GPtrArray *entries, const Cancel *cancel,
                           bool only_while_written, GError **error)
{
    PoolEntry *chosen = NULL;
    FOR_EACH (PoolEntry, entry, entries) {
        if (is_pinned(entry))
            continue;
        if (!chosen)
            chosen = entry;
        else if (replica_made_us(chosen->note) - replica_made_us(entry->note) > SURPLUS_US)
            replica_remove(primary, &entry->replica);
    }
    g_assert(chosen);
    chosen->replica.only_while_written = only_while_written;
    if (!replica_sync(primary, &chosen->replica, cancel, error)) {
        replica_remove(primary, &chosen->replica);
        return NULL;
    }
    json_decref(chosen->note);
    chosen->note = replica_note(primary, &chosen->replica);
    return chosen;
}

ReplicaPin *replica_pool_pin(const Primary *primary, const WaitPolicy *policy, int64_t lag_us,
                             bool only_while_written, GError **error)
{
    g_autofree char *lock_path = primary_lock_path(primary, CHANGING);
    g_autoptr(Lock) changing =
        lock_queue(lock_path, true, policy, -1, "another croft command to copy the database", error);
    g_autoptr(PrimaryView) view =
        changing && folder_make(primary->folder, error) ? primary_view(primary, error) : NULL;
    if (!view)
        return NULL;
    g_autoptr(GPtrArray) entries = list_entries(primary);
    const PoolEntry *entry = entries->pdata[0];
    if (!replica_is_current(primary, entry->note, view, lag_us))
        entry = sync_one(primary, entries, policy->cancel, only_while_written, error);
    Lock *lock = entry ? lock_try(entry->replica.path, false, error) : NULL;
    if (!lock) {
        if (!*error)
            fail(error, PROBLEM_DB_HELD_BY_OTHER_PROGRAM, "another program has a replica open for writing");
        return NULL;
    }
    ReplicaPin pin = {g_strdup(entry->replica.path), json_incref(entry->note), lock};
    return g_memdup2(&pin, sizeof pin);
}

void replica_unpin(ReplicaPin *pin)
{
    lock_release(pin->lock);
    json_decref(pin->note);
    g_free(pin->path);
    g_free(pin);
}

Lock *replica_pool_keep(const Primary *primary, GError **error)
{
    g_autofree char *lock_path = primary_lock_path(primary, KEEPING);
    return lock_try(lock_path, true, error);
}

void replica_pool_tidy(const Primary *primary)
{
    g_autofree char *keeping = primary_lock_path(primary, KEEPING);
    if (!file_exists(primary->folder) || lock_is_held(keeping, false) || primary_is_being_written(primary))
        return;
    g_autofree char *lock_path = primary_lock_path(primary, CHANGING);
    g_autoptr(GError) left_for_later = NULL;
    g_autoptr(Lock) changing = lock_try(lock_path, true, &left_for_later);
    if (!changing)
        return;
    g_autoptr(GPtrArray) entries = list_entries(primary);
    FOR_EACH (const PoolEntry, entry, entries)
        if (!is_pinned(entry))
            replica_remove(primary, &entry->replica);
    block_map_tidy(primary);
}
