#include "api/query/output_file.h"

#include "base/file.h"
#include "run/ingest/plan.h"

#include <stdlib.h>

/* Why the path is no place for a result, or NULL. */
static char *objection(const char *path, const Project *project, const GPtrArray *assets)
{
    if (project_reserves(project, path))
        return g_strdup(project_reserves(project, path));
    g_autofree char *folder = g_path_get_dirname(path);
    if (access(folder, W_OK) != 0)
        return g_strdup("its folder is read-only");
    if (!file_exists(path))
        return NULL;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return g_strdup("it is not a plain file");
    if (access(path, W_OK) != 0)
        return g_strdup("it is read-only");
    FOR_EACH (const Asset, asset, assets)
        if (ingest_loads_file(project, asset, path))
            return g_strdup_printf("it is a source file of `%s`", asset->name);
    return NULL;
}

char *output_file_resolve(const char *name, const char *start, const Project *project,
                          const GPtrArray *assets, GError **error)
{
    g_autofree char *typed = g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(start, name, NULL);
    g_autofree char *folder = g_path_get_dirname(typed);
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        g_autofree char *given = g_path_get_dirname(name);
        fail(error, PROBLEM_USAGE_ERROR, "cannot write %s: there is no folder %s", name, given);
        problem_hint(*error, "Create the folder first; the path starts at the working directory.");
        return NULL;
    }
    g_autofree char *path = file_resolve(typed);
    g_autofree char *reason = objection(path, project, assets);
    if (!reason)
        return g_steal_pointer(&path);
    fail(error, PROBLEM_USAGE_ERROR, "cannot write %s: %s", name, reason);
    problem_hint(*error, "Give --output another path.");
    return NULL;
}
