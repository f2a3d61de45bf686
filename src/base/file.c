#include "base/file.h"

#include "base/fault.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>

enum {
    OPEN_FOLDERS = 16,
    COPY_BYTES = 1 << 30
};

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool file_is_same(const char *a, const char *b)
{
    struct stat first, second;
    return g_str_equal(a, b) || (stat(a, &first) == 0 && stat(b, &second) == 0 &&
                                 first.st_dev == second.st_dev && first.st_ino == second.st_ino);
}

char *file_identity(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 ? file_identity_of(&info) : NULL;
}

char *file_resolve(const char *path)
{
    char *real = realpath(path, NULL);
    if (real)
        return real;
    g_autofree char *link = g_file_read_link(path, NULL);
    g_autofree char *beside = g_path_get_dirname(path);
    g_autofree char *target = link ? g_canonicalize_filename(link, beside) : g_strdup(path);
    g_autofree char *folder = g_path_get_dirname(target);
    g_autofree char *name = g_path_get_basename(target);
    g_autofree char *real_folder = realpath(folder, NULL);
    return real_folder ? g_build_filename(real_folder, name, NULL) : g_steal_pointer(&target);
}

bool file_leads_to_same(const char *a, const char *b)
{
    g_autofree char *real_a = file_resolve(a);
    g_autofree char *real_b = file_resolve(b);
    return g_str_equal(real_a, real_b) || file_is_same(a, b);
}

char *file_identity_of(const struct stat *info)
{
    return g_strdup_printf("%ju:%jd:%jd.%09ld:%jd.%09ld", (uintmax_t)info->st_ino, (intmax_t)info->st_size,
                           (intmax_t)info->st_mtim.tv_sec, info->st_mtim.tv_nsec,
                           (intmax_t)info->st_ctim.tv_sec, info->st_ctim.tv_nsec);
}

int64_t file_modified_ns(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 ? info.st_mtim.tv_sec * INT64_C(1000000000) + info.st_mtim.tv_nsec : 0;
}

bool file_write(const char *path, const char *contents, gssize length, int mode, GError **error)
{
    GFileSetContentsFlags flags = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE;
    return fault_point("file.write", error) &&
           (g_file_set_contents_full(path, contents, length, flags, mode, error) ||
            fail_as(error, PROBLEM_IO_ERROR));
}

bool file_write_all(int fd, const void *bytes, size_t length, const char *path, GError **error)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = write(fd, (const char *)bytes + done, length - done);
        if (written < 0 && errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (written < 0 && errno != EINTR)
            return fail_errno(error, "write", path);
        done += (size_t)MAX(written, 0);
    }
    return true;
}

bool stream_write(int fd, const void *bytes, size_t length, GError **error)
{
    if (file_write_all(fd, bytes, length, "standard output", error))
        return true;
    if (strstr((*error)->message, g_strerror(EPIPE)))
        problem_fields(*error)->exit = EXIT_DONE;
    return false;
}

bool reader_has_gone(const Problem *problem)
{
    return problem_fields(problem)->exit == EXIT_DONE;
}

bool file_copy_fd(int from, const char *to, GError **error)
{
    struct stat info;
    g_auto(Fd) copy = open(to, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (copy < 0 || fstat(from, &info) != 0 || fchmod(copy, info.st_mode & 0777) != 0)
        return fail_errno(error, "write", to);
    ssize_t sent = 0;
    do
        sent = sendfile(copy, from, NULL, COPY_BYTES);
    while (sent > 0);
    return sent == 0 || fail_errno(error, "write", to);
}

bool file_copy(const char *from, const char *to, GError **error)
{
    g_auto(Fd) source = open(from, O_RDONLY | O_CLOEXEC);
    return source < 0 ? fail_errno(error, "read", from) : file_copy_fd(source, to, error);
}

bool file_flush(const char *path, GError **error)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    return (fd >= 0 && fsync(fd) == 0) || fail_errno(error, "save", path);
}

bool file_move(const char *from, const char *to, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(to);
    return file_flush(from, error) && fault_point("file.move", error) &&
           (rename(from, to) == 0 || fail_errno(error, "create", to)) && file_flush(folder, error);
}

bool file_replace(const char *made, const char *path, const char *owner, GError **error)
{
    struct stat info;
    if (stat(path, &info) == 0 && chmod(made, info.st_mode & 0777) != 0)
        return fail_errno(error, "write", made);
    g_autofree char *folder = g_path_get_dirname(path);

    /* A rename is whole only within one file system, so the file first goes beside its place. */
    g_autofree char *beside = g_strdup_printf("%s/.%s.croft-draft", folder, owner);
    bool placed =
        (rename(made, beside) == 0 || file_copy(made, beside, error)) && file_move(beside, path, error);
    if (!placed)
        path_remove(beside);
    return placed;
}

bool folder_make(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0777) == 0 || fail_errno(error, "create", path);
}

GStrv folder_list(const char *path)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        g_hash_table_add(names, g_strdup(name));
    return sorted_keys(names);
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)info, (void)kind, (void)place;
    (void)remove(path);
    return 0;
}

void path_remove(const char *path)
{
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

char *installed_path(const char *name)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *path = g_build_filename(program ? program : ".", "../../lib/croft", name, NULL);
    return g_canonicalize_filename(path, NULL);
}
