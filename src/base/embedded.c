#include "base/embedded.h"

#include <string.h>

typedef struct {
    const char *path;
    const unsigned char *text;
} EmbeddedFile;

/* Written by cmake/embed.cmake, in the order of the paths. */
static const EmbeddedFile FILES[] = {
#include "embedded_files.inc"
    {NULL, NULL},
};

const char *embedded_text(const char *path)
{
    for (const EmbeddedFile *file = FILES; file->path; file++)
        if (strcmp(file->path, path) == 0)
            return (const char *)file->text;
    return NULL;
}

GStrv embedded_list(const char *prefix)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    for (const EmbeddedFile *file = FILES; file->path; file++)
        if (g_str_has_prefix(file->path, prefix))
            g_strv_builder_add(paths, file->path);
    return g_strv_builder_end(paths);
}
