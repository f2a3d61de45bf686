/* A note is {copy, lineage, iteration}, which tell the blocks that the replica has. That of a whole replica
 * also has {checkpoint, file, log?, madeUs, writtenUs}, from the view that it was made of. */
#include "store/replica/replica.h"

#include "base/fault.h"
#include "store/database_file.h"
#include "store/replica/block_map.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/statvfs.h>

enum {
    ATTEMPTS = 10,
    BLOCKS_PER_LOOK = 64, /* at the cancel token and the writer */
};

/* One try at copying. */
typedef struct {
    const Primary *primary;
    const Replica *replica;
    const Cancel *cancel;
    const PrimaryView *view;
    const BlockMap *map;
    int64_t had_iteration; /* of the map's lineage; 0 for none */
    Fd fd;
    guint8 *wanted, *present; /* a block each */
    int64_t written_us;
    bool torn;
} Sync;

/* The time of its last change of status is left out, since a rename alters that. */
static char *copy_name(const char *path)
{
    g_autofree char *boot = NULL;
    g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot, NULL, NULL);
    struct stat info = {0};
    stat(path, &info);
    info.st_ctim = (struct timespec){0};
    g_autofree char *identity = file_identity_of(&info);
    return g_strconcat(identity, ":", boot, NULL);
}

json_t *replica_note(const Primary *primary, const Replica *replica)
{
    g_autoptr(json_t) note = primary_load_note(primary, replica->note);
    g_autofree char *name = note ? copy_name(replica->path) : NULL;
    return note && g_strcmp0(json_get_text(note, "copy"), name) == 0 ? g_steal_pointer(&note) : NULL;
}

static bool says(const json_t *note, const char *field, const char *value)
{
    return g_strcmp0(json_get_text(note, field), value) == 0;
}

bool replica_is_current(const Primary *primary, const json_t *note, const PrimaryView *view, int64_t lag_us)
{
    if (!says(note, "checkpoint", view->checkpoint_name))
        return false;
    bool same_log = !json_get_text(note, "log") || says(note, "log", view->log_name);
    if (same_log && says(note, "file", view->file_name))
        return true;
    int64_t age_us = g_get_real_time() - replica_made_us(note);
    return (same_log || (age_us >= 0 && age_us < lag_us)) && primary_is_being_written(primary);
}

int64_t replica_made_us(const json_t *note)
{
    return json_get_int(note, "madeUs");
}

int64_t replica_written_us(const json_t *note)
{
    return json_get_int(note, "writtenUs");
}

static bool write_at(Sync *sync, const guint8 *bytes, size_t length, int64_t offset, GError **error)
{
    return lseek(sync->fd, offset, SEEK_SET) >= 0
               ? file_write_all(sync->fd, bytes, length, sync->replica->path, error)
               : fail_errno(error, "write", sync->replica->path);
}

static bool copy_block(Sync *sync, int64_t block, BlockUse use, GError **error)
{
    size_t size = (size_t)sync->view->checkpoint.block_bytes;
    int64_t offset = checkpoint_block_offset(&sync->view->checkpoint, block);
    ssize_t length = pread(sync->view->fd, sync->wanted, size, offset);
    if (length < 0)
        return fail_errno(error, "read", sync->primary->path);
    sync->torn |= use == BLOCK_METADATA && !block_is_whole(sync->wanted, (size_t)MAX(length, 8));
    return (pread(sync->fd, sync->present, size, offset) == length &&
            memcmp(sync->wanted, sync->present, (size_t)length) == 0) ||
           write_at(sync, sync->wanted, (size_t)length, offset, error);
}

static bool may_go_on(const Sync *sync, GError **error)
{
    return cancel_check(sync->cancel, error) &&
           (!sync->replica->only_while_written || primary_is_being_written(sync->primary) ||
            fail(error, PROBLEM_DB_BUSY, "the write ended before the copy did"));
}

/* A log may name blocks that the checkpoint takes for free. */
static bool copy_blocks(Sync *sync, int64_t file_bytes, GError **error)
{
    bool has_log = sync->replica->with_log && sync->view->log_fd >= 0;
    const GByteArray *uses = sync->map->uses;
    int copied = 0;
    for (int64_t block = 0; checkpoint_block_offset(&sync->view->checkpoint, block) < file_bytes; block++) {
        BlockUse use = block < uses->len ? uses->data[block] : BLOCK_FREE;
        if ((use == BLOCK_FREE && !has_log) || block_map_is_unchanged(sync->map, block, sync->had_iteration))
            continue;
        if ((++copied % BLOCKS_PER_LOOK == 0 && !may_go_on(sync, error)) ||
            !copy_block(sync, block, use, error))
            return false;
    }
    return true;
}

/* A replica must not take the room that the next write needs. */
static bool check_room(const Sync *sync, int64_t file_bytes, GError **error)
{
    struct stat copy;
    struct statvfs disk;
    if (fstat(sync->fd, &copy) != 0 || fstatvfs(sync->fd, &disk) != 0)
        return fail_errno(error, "write", sync->replica->path);
    int64_t growth_bytes = file_bytes - copy.st_size;
    if (growth_bytes <= (int64_t)(disk.f_bavail * disk.f_frsize) / 2)
        return true;
    errno = ENOSPC;
    return fail_errno(error, "write", sync->replica->path);
}

/* The log comes first, since the blocks that it names were written before it. */
static bool copy_all(Sync *sync, GError **error)
{
    const char *path = sync->replica->path;
    g_autofree char *log = database_log_path(path);
    path_remove(log);
    if (sync->replica->with_log && sync->view->log_fd >= 0 && !file_copy_fd(sync->view->log_fd, log, error))
        return false;
    struct stat info;
    if (fstat(sync->view->fd, &info) != 0)
        return fail_errno(error, "read", sync->primary->path);
    (void)fchmod(sync->fd, (info.st_mode & 0777) | S_IWUSR);
    return check_room(sync, info.st_size, error) && copy_blocks(sync, info.st_size, error) &&
           fault_point("replica.header", error) &&
           write_at(sync, sync->view->checkpoint.headers, HEADERS_BYTES, 0, error) &&
           (ftruncate(sync->fd, info.st_size) == 0 || fail_errno(error, "write", path));
}

static json_t *new_note(const Sync *sync, bool whole)
{
    const PrimaryView *view = sync->view;
    g_autofree char *copy = copy_name(sync->replica->path);
    json_t *note = json_pack("{s:s, s:s, s:I}", "copy", copy, "lineage", sync->map->lineage, "iteration",
                             (json_int_t)sync->map->iteration);
    if (whole)
        json_object_update_new(note, json_pack("{s:s, s:s, s:s*, s:I, s:I}",                           //
                                               "checkpoint", view->checkpoint_name,                    //
                                               "file", view->file_name,                                //
                                               "log", sync->replica->with_log ? view->log_name : NULL, //
                                               "madeUs", (json_int_t)g_get_real_time(),                //
                                               "writtenUs", (json_int_t)sync->written_us));
    return note;
}

static bool checkpoint_stands(const Primary *primary, const PrimaryView *view)
{
    g_autoptr(GError) gone = NULL;
    g_autoptr(PrimaryView) now = primary_view(primary, &gone);
    return now && g_str_equal(now->checkpoint_name, view->checkpoint_name);
}

/* False without an error when a checkpoint came in between. */
static bool try_sync(const Primary *primary, const Replica *replica, const Cancel *cancel, GError **error)
{
    g_autoptr(PrimaryView) view = primary_view(primary, error);
    g_autoptr(BlockMap) map = view ? block_map_new(primary, view) : NULL;
    if (!map || !checkpoint_stands(primary, view))
        return false;
    g_autoptr(json_t) old_note = replica_note(primary, replica);
    g_autofree char *note_path = primary_file(primary, replica->note);
    path_remove(note_path);
    g_auto(Fd) fd = open(replica->path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_errno(error, "write", replica->path);

    g_autofree guint8 *wanted = g_malloc0((size_t)view->checkpoint.block_bytes);
    g_autofree guint8 *present = g_malloc((size_t)view->checkpoint.block_bytes);
    int64_t had = says(old_note, "lineage", map->lineage) ? json_get_int(old_note, "iteration") : 0;
    Sync sync = {primary, replica, cancel, view,    map,
                 had,     fd,      wanted, present, .written_us = database_written_us(primary->path)};
    if (!fault_point("replica.blocks", error) || !copy_all(&sync, error))
        return false;
    bool whole = !sync.torn && checkpoint_stands(primary, view);
    g_autoptr(json_t) note = new_note(&sync, whole);
    return primary_save_note(primary, replica->note, note, error) && whole;
}

bool replica_sync(const Primary *primary, const Replica *replica, const Cancel *cancel, GError **error)
{
    for (int attempt = 0; attempt < ATTEMPTS && !*error; attempt++)
        if (try_sync(primary, replica, cancel, error))
            return true;
    return !*error && fail(error, PROBLEM_DB_BUSY, "%s is damaged, or changes faster than it can be copied",
                           primary->path);
}

void replica_remove(const Primary *primary, const Replica *replica)
{
    g_autofree char *note_path = primary_file(primary, replica->note);
    path_remove(note_path);
    database_remove(replica->path);
}
