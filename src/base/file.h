/* File operations that fail with a problem. */
#pragma once

#include "base/problem.h"

#include <sys/stat.h>
#include <unistd.h>

/* `g_auto(Fd) fd = open(…)` closes at the end of the scope. */
typedef int Fd;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Fd, close, -1)

/* Files here take no room on any disk, and last until the machine restarts. */
#define MEMORY_FOLDER "/dev/shm"

bool file_exists(const char *path);

/* Whether two paths lead to one file. */
bool file_is_same(const char *a, const char *b);

/* An absolute path with its links followed, also to a file that is yet to be made. */
char *file_resolve(const char *path);

/* file_is_same, also for a file that is yet to be made. */
bool file_leads_to_same(const char *a, const char *b);

/* Inode, size and both change times as one string, which any write alters; NULL when there is no such file.
 */
char *file_identity(const char *path);
char *file_identity_of(const struct stat *info);

/* When it was last written, in nanoseconds since 1970; 0 when there is no such file. */
int64_t file_modified_ns(const char *path);

/* Replaces the file's contents at once and durably. A length of -1 means a string. */
bool file_write(const char *path, const char *contents, gssize length, int mode, GError **error);
bool file_write_all(int fd, const void *bytes, size_t length, const char *path, GError **error);

/* Writes to a pipe or a terminal. A reader that has gone is an error too, but one to end quietly on. */
bool stream_write(int fd, const void *bytes, size_t length, GError **error);
bool reader_has_gone(const Problem *problem);

/* Copies into a new file, with the same permissions. Call file_move to make the copy durable. */
bool file_copy(const char *from, const char *to, GError **error);
bool file_copy_fd(int from, const char *to, GError **error);

bool file_flush(const char *path, GError **error);

/* Flushes a file or folder, renames it over `to`, and flushes the rename. */
bool file_move(const char *from, const char *to, GError **error);

/* file_move from any file system. A file that was there passes on its permissions. `owner` names the draft:
 * no two writers may have it at once, and the next with that name replaces what a kill has left. */
bool file_replace(const char *made, const char *path, const char *owner, GError **error);

bool folder_make(const char *path, GError **error);

/* The names in a folder, sorted; none when it cannot be read. */
GStrv folder_list(const char *path);

/* Removes a file or a whole folder as far as it can, following no link. */
void path_remove(const char *path);

/* The path of `name` in lib/croft/, which stands beside the bin/ that holds this program. */
char *installed_path(const char *name);
