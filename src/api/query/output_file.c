#include "api/query/output_file.h"

#include "base/file.h"
#include "project/code_asset.h"
#include "run/ingest/glob.h"

#include <stdlib.h>
#include <sys/stat.h>

static bool same_file(const char *a, const char *b)
{
    struct stat first, second;
    return g_str_equal(a, b) || (stat(a, &first) == 0 && stat(b, &second) == 0 &&
                                 first.st_dev == second.st_dev && first.st_ino == second.st_ino);
}

static const Asset *ingest_of(const char *path, const Project *project, const GPtrArray *assets)
{
    FOR_EACH (const Asset, asset, assets) {
        g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(g_free);
        FOR_EACH_STRING (pattern, asset->code ? asset->code->files : NULL) {
            g_autoptr(GError) met_by_the_ingest = NULL;
            glob_find(project->root, pattern, project->cancel, sources, &met_by_the_ingest);
        }
        FOR_EACH (const char, source, sources)
            if (same_file(source, path))
                return asset;
    }
    return NULL;
}

static char *without_links(const char *name, const char *start, GError **error)
{
    g_autofree char *whole = g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(start, name, NULL);
    char *path = realpath(whole, NULL);
    if (path)
        return path;
    g_autofree char *given = g_path_get_dirname(name);
    g_autofree char *parent = g_path_get_dirname(whole);
    g_autofree char *folder = realpath(parent, NULL);
    if (!folder || !g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        fail(error, PROBLEM_USAGE_ERROR, "cannot write %s: there is no folder %s", name, given);
        problem_hint(*error, "Create the folder first; the path starts at the working directory.");
        return NULL;
    }
    g_autofree char *base = g_path_get_basename(name);
    return g_build_filename(folder, base, NULL);
}

/* Why the path is no place for a result, or NULL. */
static char *objection(const char *path, const Project *project, const GPtrArray *assets)
{
    g_autofree char *own = g_build_filename(project->root, ".croft/", NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    if (same_file(path, project->database))
        return g_strdup("it is the project's database");
    if (g_str_has_prefix(path, own))
        return g_strdup(".croft/ is croft's own folder");
    if (access(folder, W_OK) != 0)
        return g_strdup("its folder is read-only");
    if (!file_exists(path))
        return NULL;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return g_strdup("it is not a plain file");
    if (access(path, W_OK) != 0)
        return g_strdup("it is read-only");
    const Asset *ingest = ingest_of(path, project, assets);
    return ingest ? g_strdup_printf("it is a source file of `%s`", ingest->name) : NULL;
}

char *output_file_resolve(const char *name, const char *start, const Project *project,
                          const GPtrArray *assets, GError **error)
{
    g_autofree char *path = without_links(name, start, error);
    g_autofree char *reason = path ? objection(path, project, assets) : NULL;
    if (!reason)
        return g_steal_pointer(&path);
    fail(error, PROBLEM_USAGE_ERROR, "cannot write %s: %s", name, reason);
    problem_hint(*error, "Give --output another path.");
    return NULL;
}

bool output_file_place(const char *made, const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    struct stat before;
    if (stat(path, &before) == 0 && chmod(made, before.st_mode & 0777) != 0)
        return fail_errno(error, "write", made);

    /* A rename is whole only within one file system, so the file first goes beside its place. */
    g_autofree char *beside = g_strdup_printf("%s/.croft-output-%d", folder, (int)gettid());
    bool placed =
        (rename(made, beside) == 0 || file_copy(made, beside, error)) && file_move(beside, path, error);
    if (!placed)
        path_remove(beside);
    return placed;
}
