#include "schedule/alert_note.h"

#include "base/file.h"
#include "base/hash.h"

#include <fcntl.h>

#define NOTE "alerts"

/* The folder's inode tells the project from an earlier one at its path. */
static char *memory_path(const Project *project)
{
    struct stat info = {0};
    stat(project->root, &info);
    g_autofree char *hash = hash_text(project->root);
    return g_strdup_printf(MEMORY_FOLDER "/croft-alerts-%s-%ju", hash, (uintmax_t)info.st_ino);
}

/* Anyone can put a file in that folder. */
json_t *alert_note_load(const Project *project)
{
    g_autofree char *path = memory_path(project);
    g_auto(Fd) fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat info;
    json_t *note = fd >= 0 && fstat(fd, &info) == 0 && info.st_uid == geteuid()
                       ? json_loadfd(fd, JSON_ALLOW_NUL, NULL)
                       : NULL;
    return note ? note : ledger_get(project->ledger, NOTE_SCHEDULER, NOTE);
}

bool alert_note_save(const Project *project, const json_t *note)
{
    g_autofree char *path = memory_path(project);
    if (ledger_put(project->ledger, NOTE_SCHEDULER, NOTE, note)) {
        unlink(path);
        return true;
    }
    g_autofree char *text = json_print(note);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
}
