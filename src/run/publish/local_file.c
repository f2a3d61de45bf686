#include "run/publish/local_file.h"

#include "base/file.h"
#include "base/hash.h"
#include "run/ingest/plan.h"
#include "run/publish/export_file.h"

#include <stdlib.h>

/* A link stays, and the file that it leads to is replaced. */
static char *resolve_path(const Project *project, const char *file)
{
    g_autofree char *whole =
        g_str_has_prefix(file, "~/") ? g_build_filename(g_get_home_dir(), file + 1, NULL) : g_strdup(file);
    g_autofree char *path = g_canonicalize_filename(whole, project->root);
    return file_resolve(path);
}

/* A copy of the project has the same file under another identity. */
static bool is_lost(const Project *project, const PublishOptions *options, const json_t *receipt)
{
    g_autofree char *path = resolve_path(project, options->file);
    g_autofree char *identity = file_identity(path);
    if (identity && g_strcmp0(identity, json_get_text(receipt, "identity")) == 0)
        return false;
    g_autoptr(GError) unreadable = NULL;
    g_autofree char *hash = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? hash_file(path, &unreadable) : NULL;
    return !hash || g_strcmp0(hash, json_get_text(receipt, "hash")) != 0;
}

/* An ingest may load the copy back, once the file is known to be this publish's. */
static const Asset *find_rival_ingest(const Step *step, const char *path)
{
    if (g_strcmp0(json_get_text(step->state->source, "file"), step->asset->code->publish.file) == 0)
        return NULL;
    FOR_EACH (const Asset, asset, step->run->graph->assets)
        if (ingest_loads_file(step->project, asset, path))
            return asset;
    return NULL;
}

/* Why the path is no place for the copy, or NULL. */
static char *objection(const Step *step, const char *path)
{
    if (project_reserves(step->project, path))
        return g_strdup(project_reserves(step->project, path));
    if (!file_exists(path))
        return NULL;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return g_strdup("it is not a plain file");
    const Asset *ingest = find_rival_ingest(step, path);
    return ingest ? g_strdup_printf("it is a source file of `%s`", ingest->name) : NULL;
}

static bool prepare(Publication *publication, Session *session, GError **error)
{
    const Step *step = publication->step;
    g_autofree char *path = resolve_path(step->project, publication->options->file);
    g_autofree char *reason = objection(step, path);
    if (!reason)
        return export_file_write(publication, session, error);
    fail(error, PROBLEM_PUBLISH_CONFLICT, "cannot publish to %s: %s", publication->options->file, reason);
    return problem_at(*error, step->asset->file, code_option_line(step->asset, "file"), 0);
}

static bool deliver(Publication *publication, GError **error)
{
    Step *step = publication->step;
    const char *file = publication->options->file;
    g_autofree char *made = export_file_path(publication);
    g_autofree char *path = resolve_path(step->project, file);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *hash = hash_file(made, error);
    /* Other projects may publish to this folder, under the same asset's name. */
    g_autofree char *asset_path = g_build_filename(step->project->root, step->asset->name, NULL);
    g_autofree char *owner = hash_text(asset_path);
    if (!hash || !folder_make(folder, error) || !file_replace(made, path, owner, error))
        return false;
    g_autofree char *identity = file_identity(path);
    json_object_update_new(publication->receipt,
                           json_pack("{s:s, s:s*, s:s}", "file", file, "identity", identity, "hash", hash));
    step_log(step, "replaced %s", file);
    return true;
}

const Destination LOCAL_FILE_DESTINATION = {.prepare = prepare, .deliver = deliver, .is_lost = is_lost};
