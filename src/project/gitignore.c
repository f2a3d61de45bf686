#include "project/gitignore.h"

#include "base/collections.h"

#include <fnmatch.h>

bool gitignore_has(const char *root, const char *file)
{
    g_autofree char *path = g_build_filename(root, ".gitignore", NULL);
    g_autofree char *text = NULL;
    g_auto(GStrv) lines = g_file_get_contents(path, &text, NULL, NULL) ? g_strsplit(text, "\n", -1) : NULL;
    for (char **line = lines; line && *line; line++) {
        const char *pattern = g_strchomp(*line) + (g_str_has_prefix(*line, "**/") ? 2 : 0);
        if (fnmatch(pattern + (*pattern == '/'), file, 0) == 0)
            return true;
    }
    return false;
}
