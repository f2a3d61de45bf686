#include "store/attachment.h"

#include "base/fault.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "duck/statement.h"
#include "store/audit.h"
#include "store/format.h"
#include "store/holder.h"

#include <sys/stat.h>

enum {
    POLL_US = 2 * 1000,
    COURTESY_US = 100 * 1000,            /* how long those who came first get to take the lock */
    BRIEF_WAIT_US = 2 * G_USEC_PER_SEC,  /* for another croft's commit, even under --no-wait */
    READER_WAIT_US = 2 * G_USEC_PER_SEC, /* for a program that reads, before it is left behind */
    WRITER_WAIT_US = 10 * G_USEC_PER_SEC,
    ATTACH_ATTEMPTS = 20,
    /* Until a checkpoint, each table that was written holds a block of memory that cannot be spilled, and its
     * old block in the file cannot be used again. A checkpoint's cost grows with the number of tables. */
    COMMITS_PER_CHECKPOINT = 250,
    COMMITS_PER_CHECKPOINT_UNDER_LIMIT = 50,
};

void attachment_init(Attachment *attachment, const char *path, const char *lock_path)
{
    attachment->path = g_strdup(path);
    attachment->lock_path = g_strdup(lock_path);
    attachment->waiting_path = g_strconcat(lock_path, ".waiting", NULL);
    attachment->problems = problems_new();
}

void attachment_clear(Attachment *attachment)
{
    g_assert(!attachment->lock);
    g_clear_pointer(&attachment->db, db_close);
    mirror_clear(&attachment->mirror);
    g_ptr_array_unref(attachment->problems);
    g_free(attachment->path);
    g_free(attachment->lock_path);
    g_free(attachment->waiting_path);
}

static bool is_wanted(const Attachment *attachment)
{
    return lock_is_held(attachment->waiting_path, true);
}

bool attachment_is_due(const Attachment *attachment)
{
    int most =
        duck_has_memory_limit(attachment->duck) ? COMMITS_PER_CHECKPOINT_UNDER_LIMIT : COMMITS_PER_CHECKPOINT;
    return attachment->doubted || attachment->commits >= most || is_wanted(attachment);
}

/* An empty file is a place to start in, unless there was a database before: then it has been cut short. */
static bool has_file(const Attachment *attachment)
{
    struct stat info;
    if (stat(attachment->path, &info) != 0)
        return false;
    return info.st_size > 0 || (attachment->ledger && mirror_was_saved(attachment->ledger));
}

bool attachment_recall(Attachment *attachment)
{
    Mirror *mirror = &attachment->mirror;
    if (!has_file(attachment)) {
        mirror_clear(mirror);
        mirror->states = states_new();
        return true;
    }
    if (!mirror_is_current(mirror, attachment->path) && attachment->ledger)
        mirror_load(mirror, attachment->ledger);
    return mirror_is_current(mirror, attachment->path);
}

static Lock *take_lock(Attachment *attachment, Access access, GError **error)
{
    Wait wait = wait_begin(attachment->notice);
    while (is_wanted(attachment) && g_get_monotonic_time() - wait.start_us < COURTESY_US)
        g_usleep(POLL_US);

    g_autoptr(Lock) waiting = NULL;
    for (;;) {
        Lock *lock = lock_try(attachment->lock_path, access == ACCESS_WRITE, error);
        if (lock || *error)
            return lock;
        if (attachment->no_wait &&
            (attachment->found_busy || g_get_monotonic_time() - wait.start_us > BRIEF_WAIT_US)) {
            attachment->found_busy = true;
            fail(error, PROBLEM_DB_BUSY, "another croft command is using the database");
            return NULL;
        }
        if (!waiting)
            waiting = lock_try(attachment->waiting_path, false, error);
        if (*error || !wait_nap(&wait, POLL_US, "another croft command to finish with the database", error))
            return NULL;
    }
}

static bool leave_reader_behind(Attachment *attachment, Holder reader, GError **error)
{
    bool known = attachment_recall(attachment);
    if (!holder_leave_behind(attachment->path, error))
        return false;
    if (known) {
        g_free(attachment->mirror.identity);
        attachment->mirror.identity = database_identity(attachment->path);
    }
    if (!attachment->left_reader) {
        g_autofree char *who = holder_describe(reader);
        Problem *warning =
            problems_add(attachment->problems, SEVERITY_WARNING, PROBLEM_READER_LEFT_BEHIND,
                         "%s has the database open, and sees new data once it opens the file again", who);
        problem_effect(warning, "croft went on in a copy, which took the file's place.");
    }
    attachment->left_reader = true;
    return true;
}

static bool clear_the_way(Attachment *attachment, Access access, Wait *wait, GError **error)
{
    for (Holder holder; (holder = holder_find(attachment->path, access == ACCESS_WRITE)).pid;) {
        g_autofree char *who = holder_describe(holder);
        int64_t patience_us = holder.writes ? WRITER_WAIT_US : READER_WAIT_US;
        if (attachment->no_wait || holder.pid == attachment->outwaited_by ||
            g_get_monotonic_time() - wait->start_us > patience_us) {
            if (!holder.writes)
                return leave_reader_behind(attachment, holder, error);
            attachment->outwaited_by = holder.pid;
            g_autofree char *name = g_path_get_basename(attachment->path);
            return fail(error, PROBLEM_DB_HELD_BY_OTHER_PROGRAM, "%s has %s open for writing", who, name);
        }
        g_autofree char *what = g_strconcat(who, " to close the database", NULL);
        if (!wait_nap(wait, 10L * POLL_US, what, error))
            return false;
    }
    return true;
}

static bool detach(Attachment *attachment, GError **error)
{
    return db_run(attachment->db, error, "DETACH DATABASE IF EXISTS %I", attachment->catalog);
}

static void detach_after_failure(Attachment *attachment)
{
    g_autoptr(GError) second = NULL;
    detach(attachment, &second);
}

/* A log without its file would bar a new one, and may hold the last commits of a file that was moved away. */
static bool set_stray_log_aside(Attachment *attachment, GError **error)
{
    g_autofree char *log = database_log(attachment->path);
    if (!file_exists(log))
        return true;
    g_autofree char *aside = g_strdup_printf("%s.%" G_GINT64_FORMAT, log, g_get_real_time());
    if (!file_move(log, aside, error))
        return false;
    g_autofree char *name = g_path_get_basename(attachment->path);
    g_autofree char *aside_name = g_path_get_basename(aside);
    Problem *warning = problems_add(attachment->problems, SEVERITY_WARNING, PROBLEM_DB_UNREADABLE,
                                    "%s was missing, but its log was still there", name);
    problem_effect(warning, "croft started a new database, and kept the log as %s.", aside_name);
    problem_hint(warning, "If you moved the old file, put the log beside it, under its name plus .wal.");
    return true;
}

/* The file is made under another name, so that it is never seen half made. */
static bool create_file(Attachment *attachment, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(attachment->path);
    g_autofree char *temp = g_strconcat(attachment->path, TEMP_SUFFIX, NULL);
    database_remove(temp);
    if (folder_make(folder, error) && set_stray_log_aside(attachment, error) &&
        fault_point("create", error) &&
        db_run(attachment->db, error, "ATTACH %L AS %I (TYPE duckdb, " STORAGE_OPTION ")", temp,
               attachment->catalog) &&
        format_create(attachment->db, attachment->catalog, error) && detach(attachment, error) &&
        file_move(temp, attachment->path, error)) {
        /* So that `status` has something to go by all through a first run. */
        attachment->mirror.identity = database_identity(attachment->path);
        if (attachment->ledger && attachment->mirror.identity)
            mirror_save(&attachment->mirror, attachment->ledger);
        return true;
    }
    detach_after_failure(attachment);
    database_remove(temp);
    return false;
}

static bool attach(Attachment *attachment, Access access, GError **error)
{
    if (db_run(attachment->db, error, "ATTACH %L AS %I (TYPE duckdb, %s)", attachment->path,
               attachment->catalog, access == ACCESS_WRITE ? "READ_WRITE" : "READ_ONLY"))
        return true;
    /* DuckDB has many words for a file that it cannot make sense of. */
    if (problem_fields(*error)->exit != EXIT_BUSY && !problem_is(*error, PROBLEM_DISK_FULL) &&
        !problem_is(*error, PROBLEM_OUT_OF_MEMORY) && !strstr((*error)->message, "Cannot open file") &&
        !interrupted())
        problem_recode(*error, PROBLEM_DB_UNREADABLE);
    if (strstr((*error)->message, "replaying WAL"))
        problem_hint(*error, "If the file is a backup that you put here, move the .wal beside it away.");
    return problem_effect(*error, "The file was not touched.");
}

/* A file that croft has not seen in this state is first opened read-only, since it may have to be refused
 * untouched. */
static bool attach_unknown(Attachment *attachment, Access access, GError **error)
{
    Db *db = attachment->db;
    Mirror *mirror = &attachment->mirror;
    g_autofree char *name = g_path_get_basename(attachment->path);
    bool present = false;
    mirror_clear(mirror);
    if (!attach(attachment, ACCESS_READ, error) ||
        !format_check(db, attachment->catalog, name, &present, error))
        return false;
    g_autoptr(States) states = present ? format_read_states(db, attachment->catalog, error) : states_new();
    if (!states || !audit_tables(db, attachment->catalog, states, error))
        return false;
    mirror->states = g_steal_pointer(&states);

    /* A mirror also vouches for the schema, so a file that has none gets no mirror. */
    mirror->identity = present ? database_identity(attachment->path) : NULL;
    if (attachment->ledger && mirror->identity)
        mirror_save(mirror, attachment->ledger);
    attachment->doubted = !present && access == ACCESS_READ;
    return access == ACCESS_READ || (detach(attachment, error) && attach(attachment, ACCESS_WRITE, error) &&
                                     (present || format_create(db, attachment->catalog, error)));
}

static bool attach_locked(Attachment *attachment, Access access, GError **error)
{
    bool known = attachment_recall(attachment);
    attachment->doubted = false;
    if (has_file(attachment))
        return known ? attach(attachment, access, error) : attach_unknown(attachment, access, error);
    if (access == ACCESS_WRITE)
        return create_file(attachment, error) && attach(attachment, access, error);
    return db_run(attachment->db, error, "ATTACH ':memory:' AS %I", attachment->catalog);
}

/* Another program can open the file between the look for holders and the attach. */
static bool attach_past_holders(Attachment *attachment, Access access, GError **error)
{
    Wait wait = wait_begin(attachment->notice);
    for (int attempt = 1; clear_the_way(attachment, access, &wait, error); attempt++) {
        if (attach_locked(attachment, access, error))
            return true;
        detach_after_failure(attachment);
        if (attempt == ATTACH_ATTEMPTS || !problem_is(*error, PROBLEM_DB_HELD_BY_OTHER_PROGRAM))
            return false;
        g_clear_error(error);
    }
    return false;
}

bool attachment_open(Attachment *attachment, Access access, GError **error)
{
    g_assert(!attachment->lock);
    if (!attachment->db && !(attachment->db = db_connect(attachment->duck, error)))
        return false;
    g_autoptr(Lock) lock = take_lock(attachment, access, error);
    if (!lock || !attach_past_holders(attachment, access, error))
        return false;
    attachment->lock = g_steal_pointer(&lock);
    attachment->access = access;
    attachment->commits = 0;
    return true;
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
    bool detached =
        (attachment->access == ACCESS_READ || fault_point("detach", &error)) && detach(attachment, &error);
    if (!detached) {
        detach_after_failure(attachment);
        attachment_warn_of_checkpoint(attachment, &error);
    }

    Mirror *mirror = &attachment->mirror;
    g_autofree char *before = g_steal_pointer(&mirror->identity);
    if (detached && !attachment->doubted)
        mirror->identity = database_identity(attachment->path);
    /* A write can follow the last one within a tick of the file system's clock, and leave the identity as it
     * was. */
    bool news = attachment->access == ACCESS_WRITE || g_strcmp0(before, mirror->identity) != 0;
    if (attachment->ledger && mirror->identity && news)
        mirror_save(mirror, attachment->ledger);
}
