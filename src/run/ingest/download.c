#include "run/ingest/download.h"

#include "base/file.h"
#include "base/hash.h"
#include "run/host/host.h"
#include "run/staged.h"

static char *download_name(const DataFile *file)
{
    return g_strdup_printf("download-%d", file->url);
}

/* A server may send the same bytes with other validators. Nothing commits then, so the ledger has the latest.
 */
static json_t *request_of(const Ingest *ingest, const DataFile *file, bool again)
{
    json_t *request = json_pack("{s:i, s:s}", "entry", file->url, "path", file->path);
    const FileVersion *loaded = again ? NULL : g_hash_table_lookup(ingest->saved->files, file->label);
    if (!loaded)
        return request;
    g_autoptr(json_t) note = ledger_get(ingest->step->project->ledger, NOTE_VALIDATORS, ingest->asset->name);
    g_autoptr(json_t) stored = file_version_to_json(loaded);
    json_t *latest = json_object_get(note, file->label);
    json_object_update(request,
                       g_strcmp0(json_get_text(latest, "hash"), loaded->hash) == 0 ? latest : stored);
    return request;
}

static bool take_download(const Ingest *ingest, DataFile *file, const json_t *request, const json_t *message,
                          GError **error)
{
    const FileVersion *loaded = g_hash_table_lookup(ingest->saved->files, file->label);
    if (json_get_bool(message, "unchanged") && loaded) {
        file->version = file_version_new(loaded->hash, json_get_text(request, "etag"),
                                         json_get_text(request, "modified"));
        g_clear_pointer(&file->path, g_free);
        return true;
    }
    g_autofree char *hash = hash_file(file->path, error);
    if (hash)
        file->version =
            file_version_new(hash, json_get_text(message, "etag"), json_get_text(message, "modified"));
    return hash != NULL;
}

/* The worker reports each download, in order. */
static bool download(Ingest *ingest, const GPtrArray *urls, bool again, GError **error)
{
    json_t *requests = json_array();
    FOR_EACH (DataFile, file, urls) {
        g_autofree char *name = download_name(file);
        file->path = g_build_filename(ingest->step->scratch, name, NULL);
        json_array_append_new(requests, request_of(ingest, file, again));
    }
    g_autoptr(json_t) job = json_pack("{s:s, s:o}", "kind", "download", "requests", requests);
    g_autoptr(Host) host = host_start(ingest->step, job, NULL, error);
    guint index = 0;
    for (const json_t *message; host && host_next(host, &message, error);) {
        if (!message)
            return true;
        if (!take_download(ingest, urls->pdata[index], json_array_get(requests, index), message, error))
            return false;
        index++;
    }
    return false;
}

/* The note of staged downloads is {label: its version}. */
static bool take_staged(Ingest *ingest, const GPtrArray *urls)
{
    g_autoptr(json_t) note = ingest_find_staged(ingest);
    FOR_EACH (const DataFile, file, urls)
        ingest->uses_staged &= json_get_text(json_object_get(note, file->label), "hash") != NULL;
    if (!ingest->uses_staged)
        return false;
    FOR_EACH (DataFile, file, urls) {
        g_autofree char *name = download_name(file);
        g_autofree char *path = staged_path(ingest->step, name);
        file->path = file_exists(path) ? g_steal_pointer(&path) : NULL;
        file->version = file_version_from_json(json_object_get(note, file->label));
    }
    return true;
}

bool downloads_fetch(Ingest *ingest, DataFiles *files, bool again, GError **error)
{
    g_autoptr(GPtrArray) urls = g_ptr_array_new();
    FOR_EACH (DataFile, file, files)
        if (file->url >= 0)
            g_ptr_array_add(urls, file);
    return take_staged(ingest, urls) || download(ingest, urls, again, error);
}

void downloads_settle(Ingest *ingest, const DataFiles *files, Problem *failure)
{
    g_autoptr(json_t) note = json_object();
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    FOR_EACH (const DataFile, file, files) {
        if (file->url >= 0)
            json_object_set_new(note, file->label, file_version_to_json(file->version));
        if (file->url >= 0 && file->path)
            g_strv_builder_add(paths, file->path);
    }
    if (!failure)
        ledger_put(ingest->step->project->ledger, NOTE_VALIDATORS, ingest->asset->name, note);
    g_auto(GStrv) downloaded = g_strv_builder_end(paths);
    ingest_settle_staged(ingest, note, STRINGS(downloaded), failure);
}
