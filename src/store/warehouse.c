#include "store/warehouse.h"

#include "base/fault.h"
#include "base/file.h"
#include "duck/scan.h"
#include "duck/tally.h"
#include "store/format.h"
#include "store/holder.h"

struct Warehouse {
    Warehouse *base;

    GMutex mutex;
    GCond session_ended;
    Attachment attachment; /* its states are replaced whole by each commit, never changed */
    int sessions, holds;
    GThread *recaller;
    GStrv extensions; /* as warehouse_extend was told */

    /* Makes a commit and its new states one event for those who freeze. Taken before `mutex`. */
    GMutex commit_mutex;
};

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
        (warehouse->holds == 0 || attachment->doubted || attachment_is_wanted(attachment)))
        attachment_close(attachment);
}

static bool enter(Warehouse *warehouse, Access access, GError **error)
{
    Attachment *attachment = &warehouse->attachment;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warehouse->mutex);
    while (attachment->lock &&
           (attachment->access < access || attachment->doubted || attachment_is_wanted(attachment))) {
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

static void leave(Warehouse *warehouse)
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

/* This file's own states, if they can be had without opening it. */
static States *recall(Warehouse *warehouse)
{
    Attachment *attachment = &warehouse->attachment;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warehouse->mutex);
    return attachment->lock || attachment_recall(attachment) ? g_hash_table_ref(attachment->mirror.states)
                                                             : NULL;
}

static gpointer recall_early(gpointer warehouse)
{
    g_autoptr(States) states = recall(warehouse);
    return NULL;
}

void warehouse_warm_up(Warehouse *warehouse)
{
    if (!warehouse->recaller)
        warehouse->recaller = g_thread_new("mirror", recall_early, warehouse);
}

States *warehouse_own_states(Warehouse *warehouse, GError **error)
{
    States *states = recall(warehouse);
    if (!states && enter(warehouse, ACCESS_READ, error)) {
        states = recall(warehouse);
        leave(warehouse);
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
    States *states = recall(warehouse);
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
    g_autofree char *draft = g_strconcat(attachment->path, DRAFT_SUFFIX, NULL);
    if (!file_exists(log) && !file_exists(draft))
        return;
    {
        g_autoptr(Lock) lock = lock_try(attachment->lock_path, true);
        if (!lock || holder_find(attachment->path, true).pid)
            return;
        database_remove(draft);
    }
    g_autoptr(GError) met_again_later = NULL;
    if (file_exists(log) && file_exists(attachment->path) && enter(warehouse, ACCESS_WRITE, &met_again_later))
        leave(warehouse);
}

void warehouse_extend(Warehouse *warehouse, const char *table)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warehouse->mutex);
    strings_add(&warehouse->extensions, table);
}

static bool see_extensions(Session *session, GError **error)
{
    Warehouse *warehouse = session->warehouse;
    g_mutex_lock(&warehouse->mutex);
    g_auto(GStrv) tables = strings_copy(STRINGS(warehouse->extensions));
    g_mutex_unlock(&warehouse->mutex);
    FOR_EACH_STRING (table, tables) {
        g_autoptr(TableState) own = session_own_state(session, table);
        if (!session_extend(session, own, error))
            return false;
    }
    return true;
}

Session *session_open(Warehouse *warehouse, Access access, GError **error)
{
    Warehouse *base = warehouse->base;
    if (!enter(warehouse, access, error))
        return NULL;
    g_autoptr(Session) session = g_new0(Session, 1);
    session->warehouse = warehouse;
    session->catalog = warehouse->attachment.catalog;
    if (base && !(session->entered_base = enter(base, ACCESS_READ, error)))
        return NULL;
    session->db = db_connect(warehouse->attachment.duck, error);
    if (!session->db || !db_run(session->db, error, "SET search_path = '%s.main%s'", session->catalog,
                                base ? ",warehouse.main" : ""))
        return NULL;
    tally_define(session->db);
    scan_define(session->db);
    return see_extensions(session, error) ? g_steal_pointer(&session) : NULL;
}

void session_close(Session *session)
{
    g_clear_pointer(&session->db, db_close);
    g_clear_pointer(&session->frozen, g_hash_table_unref);
    g_strfreev(session->extended);
    if (session->entered_base)
        leave(session->warehouse->base);
    leave(session->warehouse);
    g_free(session);
}

static States *session_states(Session *session)
{
    Warehouse *warehouse = session->warehouse;
    if (session->frozen)
        return g_hash_table_ref(session->frozen);
    return warehouse->base ? overlay(recall(warehouse->base), recall(warehouse)) : recall(warehouse);
}

bool session_freeze(Session *session, GError **error)
{
    g_assert(!session->frozen);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->warehouse->commit_mutex);
    session->frozen = session_states(session);
    /* DuckDB takes its snapshot of a database at the first use of it, and looking for a name is one. */
    return db_run(session->db, error, "BEGIN; SELECT count(*) FROM duckdb_schemas() WHERE database_name = %L",
                  session->catalog);
}

bool session_thaw(Session *session, GError **error)
{
    g_clear_pointer(&session->frozen, g_hash_table_unref);
    return db_run(session->db, error, "COMMIT");
}

/* A commit may set off a checkpoint. If only that fails, DuckDB reports an error all the same, and refuses
 * all further work on the database until it is attached again. */
static bool only_checkpoint_failed(const Problem *problem)
{
    return strstr(problem->message, "COMMIT succeeded") != NULL;
}

bool session_commit(Session *session, const GPtrArray *changed, GError **error)
{
    Warehouse *warehouse = session->warehouse;
    g_autoptr(States) known = recall(warehouse);
    FOR_EACH (const TableState, state, changed)
        if (!format_write_state(session->db, session->catalog, state,
                                g_hash_table_contains(known, state->name), error))
            return false;
    if (!fault_point("commit", error))
        return false;

    g_autoptr(GMutexLocker) committing = g_mutex_locker_new(&warehouse->commit_mutex);
    bool committed = db_run(session->db, error, "COMMIT") && fault_point("committed", error);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warehouse->mutex);
    if (!committed) {
        warehouse->attachment.doubted = true;
        if (!only_checkpoint_failed(*error))
            return false;
        attachment_warn_of_checkpoint(&warehouse->attachment, error);
    }
    g_autoptr(States) before = warehouse->attachment.mirror.states;
    warehouse->attachment.mirror.states = states_copy(before);
    FOR_EACH (const TableState, state, changed)
        states_put(warehouse->attachment.mirror.states, state);
    return true;
}

static TableState *state_in(States *taken, const char *table)
{
    g_autoptr(States) states = taken;
    const TableState *state = g_hash_table_lookup(states, table);
    return state ? state_ref(state) : state_new(table);
}

TableState *session_state(Session *session, const char *table)
{
    g_autoptr(TableState) state = state_in(session_states(session), table);
    if (!strings_contain(STRINGS(session->extended), table))
        return g_steal_pointer(&state);
    g_autoptr(TableState) beneath = session_base_state(session, table);
    TableState *whole = state_copy(state);
    whole->rows += beneath->rows;
    return whole;
}

TableState *session_base_state(Session *session, const char *table)
{
    return state_in(recall(session->warehouse->base), table);
}

TableState *session_own_state(Session *session, const char *table)
{
    return state_in(recall(session->warehouse), table);
}

char *session_base_table(Session *session, const char *table)
{
    return sql_format("%I.main.%I", session->warehouse->base->attachment.catalog, table);
}

char *session_table(Session *session, const char *table)
{
    if (strings_contain(STRINGS(session->extended), table))
        return sql_format("temp.main.%I", table);
    g_autoptr(TableState) own = session_own_state(session, table);
    return session->warehouse->base && !own->built ? session_base_table(session, table)
                                                   : sql_format("%I.main.%I", session->catalog, table);
}
