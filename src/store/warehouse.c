#include "store/warehouse.h"

#include "base/file.h"
#include "store/holder.h"

static Warehouse *warehouse_make(Duck *duck, const char *catalog, const char *path, const char *lock_path)
{
    Warehouse *warehouse = g_new0(Warehouse, 1);
    g_mutex_init(&warehouse->mutex);
    g_mutex_init(&warehouse->commit_mutex);
    g_cond_init(&warehouse->session_ended);
    warehouse->attachment = (Attachment){.duck = duck, .catalog = catalog};
    attachment_init(&warehouse->attachment, path, lock_path);
    return warehouse;
}

Warehouse *warehouse_new(Duck *duck, Ledger *ledger, const char *path, const char *lock_path)
{
    Warehouse *warehouse = warehouse_make(duck, "warehouse", path, lock_path);
    warehouse->attachment.ledger = ledger;
    return warehouse;
}

Warehouse *warehouse_new_overlay(Warehouse *base, const char *path, const char *lock_path)
{
    Warehouse *warehouse = warehouse_make(base->attachment.duck, "preview", path, lock_path);
    warehouse->base = base;
    return warehouse;
}

void warehouse_free(Warehouse *warehouse)
{
    g_clear_pointer(&warehouse->recaller, g_thread_join);
    attachment_clear(&warehouse->attachment);
    g_mutex_clear(&warehouse->mutex);
    g_mutex_clear(&warehouse->commit_mutex);
    g_cond_clear(&warehouse->session_ended);
    g_strfreev(warehouse->extensions);
    g_free(warehouse);
}

void warehouse_set_no_wait(Warehouse *warehouse)
{
    warehouse->attachment.no_wait = true;
}

void warehouse_set_notice(Warehouse *warehouse, WaitNotice *notice)
{
    warehouse->attachment.notice = notice;
}

void warehouse_take_problems(Warehouse *warehouse, Problems *problems)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warehouse->mutex);
    problems_copy(problems, warehouse->attachment.problems);
    g_ptr_array_set_size(warehouse->attachment.problems, 0);
}

static void detach_if_idle(Warehouse *warehouse)
{
    Attachment *attachment = &warehouse->attachment;
    if (attachment->lock && warehouse->sessions == 0 &&
        (warehouse->holds == 0 || attachment_is_due(attachment)))
        attachment_close(attachment);
}

bool warehouse_enter(Warehouse *warehouse, Access access, GError **error)
{
    Attachment *attachment = &warehouse->attachment;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warehouse->mutex);
    while (attachment->lock && (attachment->access < access || attachment_is_due(attachment))) {
        if (warehouse->sessions > 0)
            g_cond_wait(&warehouse->session_ended, &warehouse->mutex);
        else
            attachment_close(attachment);
    }
    if (!attachment->lock && !attachment_open(attachment, access, error))
        return false;
    warehouse->sessions++;
    return true;
}

void warehouse_leave(Warehouse *warehouse)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warehouse->mutex);
    warehouse->sessions--;
    detach_if_idle(warehouse);
    g_cond_broadcast(&warehouse->session_ended);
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

States *warehouse_recall(Warehouse *warehouse)
{
    Attachment *attachment = &warehouse->attachment;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warehouse->mutex);
    return attachment->lock || attachment_recall(attachment) ? g_hash_table_ref(attachment->mirror.states)
                                                             : NULL;
}

static gpointer recall_early(gpointer warehouse)
{
    g_autoptr(States) states = warehouse_recall(warehouse);
    return NULL;
}

void warehouse_warm_up(Warehouse *warehouse)
{
    if (!warehouse->recaller)
        warehouse->recaller = g_thread_new("mirror", recall_early, warehouse);
}

States *warehouse_own_states(Warehouse *warehouse, GError **error)
{
    States *states = warehouse_recall(warehouse);
    if (!states && warehouse_enter(warehouse, ACCESS_READ, error)) {
        states = warehouse_recall(warehouse);
        warehouse_leave(warehouse);
    }
    return states;
}

/* Takes both. */
static States *overlay(States *base_states, States *top_states)
{
    g_autoptr(States) base = base_states;
    g_autoptr(States) top = top_states;
    if (!base || !top)
        return NULL;
    States *states = states_copy(base);
    g_auto(GStrv) names = sorted_keys(top);
    FOR_EACH_STRING (name, names)
        if (states_built(top, name))
            states_put(states, states_built(top, name));
    return states;
}

States *warehouse_states(Warehouse *warehouse, GError **error)
{
    States *own = warehouse_own_states(warehouse, error);
    return own && warehouse->base ? overlay(warehouse_own_states(warehouse->base, error), own) : own;
}

static States *glance(Warehouse *warehouse, GError **error)
{
    Attachment *attachment = &warehouse->attachment;
    States *states = warehouse_recall(warehouse);
    if (states)
        return states;
    {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warehouse->mutex);
        bool croft_writes = lock_is_held(attachment->lock_path, false);
        if (attachment->mirror.states && (croft_writes || holder_find(attachment->path, false).pid))
            return g_hash_table_ref(attachment->mirror.states);
    }
    bool no_wait = attachment->no_wait;
    attachment->no_wait = true;
    states = warehouse_own_states(warehouse, error);
    attachment->no_wait = no_wait;
    if (!no_wait && problem_is(*error, PROBLEM_DB_BUSY))
        problem_hint(*error, "Try again when its write is done.");
    return states;
}

States *warehouse_glance(Warehouse *warehouse, GError **error)
{
    States *own = glance(warehouse, error);
    return own && warehouse->base ? overlay(glance(warehouse->base, error), own) : own;
}

void warehouse_tidy(Warehouse *warehouse)
{
    const Attachment *attachment = &warehouse->attachment;
    g_autofree char *log = database_log(attachment->path);
    g_autofree char *temp = g_strconcat(attachment->path, TEMP_SUFFIX, NULL);
    if (!file_exists(log) && !file_exists(temp))
        return;
    g_autoptr(GError) met_again_later = NULL;
    {
        g_autoptr(Lock) lock = lock_try(attachment->lock_path, true, &met_again_later);
        if (!lock || holder_find(attachment->path, true).pid)
            return;
        database_remove(temp);
    }
    if (file_exists(log) && file_exists(attachment->path) &&
        warehouse_enter(warehouse, ACCESS_WRITE, &met_again_later))
        warehouse_leave(warehouse);
}

void warehouse_extend(Warehouse *warehouse, const char *table)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warehouse->mutex);
    strings_add(&warehouse->extensions, table);
}
