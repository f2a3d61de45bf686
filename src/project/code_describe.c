/* Descriptions of TypeScript assets. runtime/describe/describe.ts makes them, and says what they hold. */
#include "project/code_asset.h"

#include "base/cancel.h"
#include "base/file.h"
#include "worker/worker.h"

enum {
    LOAD_SECONDS = 10
};

/* Changes when croft is replaced by one that may describe a file otherwise. */
static char *runtime_stamp(void)
{
    g_autofree char *path = installed_path("runtime/main.js");
    g_autofree char *identity = file_identity(path);
    return g_strconcat(CROFT_VERSION " ", identity, NULL);
}

typedef struct {
    const char *root;
    const Secrets *secrets;
    Strings files;
    const json_t *loadable;
    json_t *descriptions; /* of the first so many files */
    char *stamp;
    const Cancel *cancel;
} DescribeBatch;

static Strings files_left(const DescribeBatch *batch)
{
    return batch->files + json_array_size(batch->descriptions);
}

/* For a file that its worker could say nothing about. */
static void add_failure(DescribeBatch *batch, char *message)
{
    g_autofree char *text = message;
    const char *hint = "Top-level code runs whenever croft reads the file: move the work into rows().";
    json_array_append_new(batch->descriptions, json_pack("{s:{s:s, s:s, s:s}}", "problem", "code",
                                                         "ASSET_INVALID", "message", text, "hint", hint));
}

static void handle(DescribeBatch *batch, Worker *worker, const json_t *message)
{
    json_t *description = json_object_get(message, "description");
    if (description) {
        json_object_set_new(description, "runtime", json_text(batch->stamp));
        json_array_append(batch->descriptions, description);
    } else {
        g_auto(GStrv) names = json_get_strings(message, "secrets");
        worker_answer(worker, message, secrets_to_json(batch->secrets, STRINGS(names)));
    }
}

/* Describes files with one worker, until it has done them all, ends or hangs. */
static bool describe_some(DescribeBatch *batch, GError **error)
{
    g_autoptr(Worker) worker = worker_start(batch->root, error);
    if (!worker)
        return false;
    Strings first = files_left(batch);
    worker_send(worker, json_pack("{s:s, s:s, s:o, s:O*}", "type", "start", "job", "describe", "files",
                                  json_from_strings(first), "loadable", batch->loadable));

    while (*files_left(batch)) {
        g_autoptr(json_t) message = worker_await(worker, LOAD_SECONDS, batch->cancel, error);
        if (!message)
            break;
        handle(batch, worker, message);
    }
    if (*error)
        return false;
    /* What an earlier file left running may have ended the worker, so only the first is blamed for that. */
    const char *ending = worker_ending(worker);
    if (*files_left(batch) && !ending)
        add_failure(batch, g_strdup_printf("the file did not load within %d s", LOAD_SECONDS));
    else if (files_left(batch) == first)
        add_failure(batch, g_strdup_printf("the process that loaded the file %s", ending));
    return true;
}

json_t *code_describe(const char *root, const Secrets *secrets, Strings files, const json_t *loadable,
                      const Cancel *cancel, GError **error)
{
    g_autoptr(json_t) descriptions = json_array();
    g_autofree char *stamp = runtime_stamp();
    DescribeBatch batch = {root, secrets, files, loadable, descriptions, stamp, cancel};
    while (files && *files_left(&batch))
        if (!describe_some(&batch, error))
            return NULL;
    return g_steal_pointer(&descriptions);
}

bool code_description_is_cacheable(const json_t *description)
{
    return json_get_bool(description, "lasting");
}

static bool source_is_unchanged(const char *root, const char *file, const char *hash)
{
    g_autofree char *path = g_build_filename(root, file, NULL);
    g_autofree char *bytes = NULL;
    gsize length = 0;
    if (!g_file_get_contents(path, &bytes, &length, NULL))
        return false;
    g_autofree char *now = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)bytes, length);
    return g_strcmp0(now, hash) == 0;
}

const char *code_edited_source(json_t *sources, const char *root)
{
    FOR_EACH_MEMBER (file, hash, sources)
        if (!source_is_unchanged(root, file, json_string_value(hash)))
            return file;
    return NULL;
}

bool code_description_is_current(const json_t *description, const char *root)
{
    g_autofree char *stamp = runtime_stamp();
    return code_description_is_cacheable(description) &&
           g_strcmp0(json_get_text(description, "runtime"), stamp) == 0 &&
           !code_edited_source(json_object_get(description, "sources"), root);
}
