#include "run/ingest/plan.h"

#include "base/cancel.h"
#include "base/file.h"
#include "base/hash.h"
#include "project/s3_url.h"
#include "run/ingest/glob.h"

#include <sys/stat.h>

enum {
    /* A file system's clock may tick this slowly, and a second write within one tick can leave a file's
     * identity as it was. So the hash of a younger file is not remembered. */
    SETTLED_S = 3
};

static void data_file_free(gpointer data)
{
    DataFile *file = data;
    g_free(file->label);
    g_free(file->path);
    g_clear_pointer(&file->version, file_version_free);
    g_free(file);
}

static bool is_url(const char *entry)
{
    return g_regex_match_simple("^https?://", entry, G_REGEX_CASELESS, 0);
}

static char *url_label(const char *url)
{
    g_autoptr(GRegex) credentials = g_regex_new("^(\\w+://)[^/?#]*@", 0, 0, NULL);
    return g_regex_replace(credentials, url, -1, 0, "\\1", 0, NULL);
}

/* A label survives a move of the project if its entry does. */
static char *path_label(const char *root, const char *entry, const char *path)
{
    g_autofree char *folder = g_strdup(root);
    g_autoptr(GString) label = g_string_new(NULL);
    size_t length = strlen(folder);
    while (length > 1 && !(g_str_has_prefix(path, folder) && path[length] == '/')) {
        length = (size_t)(strrchr(folder, '/') - folder);
        folder[length] = '\0';
        g_string_append(label, "../");
    }
    if (label->len && (g_path_is_absolute(entry) || *entry == '~'))
        g_string_assign(label, path);
    else
        g_string_append(label, path + (length > 1 ? length + 1 : 1));
    return g_utf8_validate(label->str, -1, NULL) ? g_strdup(label->str)
                                                 : g_uri_escape_string(label->str, "/ ", TRUE);
}

/* Takes `label`. False when the list has it already. */
static bool add_file(GHashTable *by_label, char *label, const char *path, int url)
{
    if (g_hash_table_contains(by_label, label)) {
        g_free(label);
        return false;
    }
    DataFile *file = g_new0(DataFile, 1);
    *file = (DataFile){.label = label, .path = g_strdup(path), .url = url};
    return g_hash_table_insert(by_label, label, file);
}

static bool once_matched(const char *root, const char *entry, const IngestState *saved)
{
    g_auto(GStrv) labels = sorted_keys(saved->files);
    FOR_EACH_STRING (label, labels) {
        g_autofree char *path = g_canonicalize_filename(label, root);
        if (is_s3_url(entry) ? glob_matches(entry, label) : glob_covers(root, entry, path))
            return true;
    }
    return false;
}

static bool add_entry(GHashTable *by_label, const Project *project, Strings entries, int index,
                      const IngestState *saved, GError **error)
{
    const char *root = project->root;
    const char *entry = entries[index];
    if (is_url(entry))
        return add_file(by_label, url_label(entry), NULL, index) ||
               fail(error, PROBLEM_ASSET_INVALID,
                    "entry %d of `file` repeats an earlier URL, or differs from it only in a secret",
                    index + 1);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (!glob_find(root, entry, project->cancel, paths, error))
        return false;
    FOR_EACH (const char, path, paths)
        add_file(by_label, path_label(root, entry, path), path, -1);
    return paths->len || (saved->mode != MODE_REPLACE && once_matched(root, entry, saved)) ||
           glob_fail(root, entry, error);
}

static bool add_objects(GHashTable *by_label, const char *entry, json_t *objects, const IngestState *saved,
                        GError **error)
{
    FOR_EACH_MEMBER (url, etag, objects) {
        if (!add_file(by_label, g_strdup(url), NULL, -1))
            continue;
        DataFile *file = g_hash_table_lookup(by_label, url);
        file->object = true;
        file->version = file_version_new(json_string_value(etag), NULL, NULL);
    }
    if (json_object_size(objects) || (saved->mode != MODE_REPLACE && once_matched("/", entry, saved)))
        return true;
    fail(error, PROBLEM_FILE_NOT_FOUND, "no object matches %s", entry);
    return problem_hint(
        *error,
        "Check the bucket, and the key's case. `*` stays within one folder, and `**` goes through any number.");
}

DataFiles *data_files_list(const Project *project, const Asset *asset, const IngestState *saved,
                           const json_t *objects, GError **error)
{
    Strings entries = STRINGS(asset->code->files);
    g_autoptr(GHashTable) by_label = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, data_file_free);
    size_t listed = 0;
    for (int i = 0; entries[i]; i++) {
        if (!(is_s3_url(entries[i])
                  ? add_objects(by_label, entries[i], json_array_get(objects, listed++), saved, error)
                  : add_entry(by_label, project, entries, i, saved, error))) {
            problem_at(*error, asset->file, code_option_line(asset, "file"), 0);
            return NULL;
        }
    }

    DataFiles *files = g_ptr_array_new_with_free_func(data_file_free);
    g_auto(GStrv) labels = sorted_keys(by_label);
    FOR_EACH_STRING (label, labels)
        g_ptr_array_add(files, g_hash_table_lookup(by_label, label));
    g_hash_table_steal_all(by_label);
    return files;
}

bool ingest_loads_file(const Project *project, const Asset *asset, const char *path)
{
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH_STRING (pattern, asset->code ? asset->code->files : NULL) {
        g_autoptr(GError) met_by_the_ingest = NULL;
        glob_find(project->root, pattern, project->cancel, sources, &met_by_the_ingest);
    }
    FOR_EACH (const char, source, sources)
        if (file_is_same(source, path))
            return true;
    return false;
}

static bool has_settled(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && llabs(g_get_real_time() / G_USEC_PER_SEC - info.st_ctime) >= SETTLED_S;
}

/* `cached` and `updated` are {identity: hash}. */
static bool hash_one(DataFile *file, const json_t *cached, json_t *updated, GError **error)
{
    g_autofree char *identity = file_identity(file->path);
    const char *remembered = identity ? json_get_text(cached, identity) : NULL;
    bool cacheable = remembered || (identity && has_settled(file->path));
    g_autofree char *hash = remembered ? g_strdup(remembered) : hash_file(file->path, error);
    if (!hash && problem_is(*error, PROBLEM_IO_ERROR)) {
        problem_recode(*error, PROBLEM_FILE_UNREADABLE);
        problem_hint(*error, "Check the file's permissions, then run again.");
        return problem_at(*error, file->label, 0, 0);
    }
    if (!hash)
        return false;
    if (cacheable)
        json_object_set_new(updated, identity, json_string(hash));
    file->version = file_version_new(hash, NULL, NULL);
    return true;
}

bool data_files_hash(DataFiles *files, const Project *project, const char *asset, GError **error)
{
    g_autoptr(json_t) cached = ledger_get(project->ledger, NOTE_FILES, asset);
    g_autoptr(json_t) updated = json_object();
    FOR_EACH (DataFile, file, files)
        if (file->url < 0 && !file->object &&
            !(hash_one(file, cached, updated, error) && cancel_check(project->cancel, error)))
            return false;
    if (json_object_size(updated) && !json_equal(cached, updated))
        ledger_put(project->ledger, NOTE_FILES, asset, updated);
    return true;
}

bool reading_has_changed(const Project *project, const Asset *asset, const TableState *state)
{
    return g_strcmp0(state->fingerprint, asset->fingerprint) != 0 ||
           g_strcmp0(state->timezone, project->config->timezone) != 0;
}

static bool has_changed(const DataFile *file, const IngestState *saved)
{
    const FileVersion *loaded = g_hash_table_lookup(saved->files, file->label);
    return !loaded || g_strcmp0(loaded->hash, file->version->hash) != 0;
}

/* Whether a file's contents alone decide which keys it gives. `map` may make them from its name. */
static bool keys_follow_contents(const Asset *asset)
{
    return asset->key[0] && !strings_contain(STRINGS(asset->key), FILE_COLUMN) && !asset->code->has_map;
}

FilePlan *file_plan_new(const DataFiles *files, const IngestState *saved, const Asset *asset, bool again)
{
    FilePlan *plan = g_new0(FilePlan, 1);
    plan->reads = g_ptr_array_new();
    g_autoptr(GHashTable) present = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) arriving = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GStrvBuilder) outdated = g_strv_builder_new();
    FOR_EACH (DataFile, file, files) {
        g_hash_table_add(present, file->label);
        /* Partial rows are laid over one another in the files' order, so those of later files must follow. */
        bool follows = asset->code->keeps_missing && plan->reads->len > 0 && (file->path || file->object);
        if (!again && !follows && !has_changed(file, saved))
            continue;
        g_ptr_array_add(plan->reads, file);
        g_strv_builder_add(outdated, file->label);
        g_hash_table_add(arriving, file->version->hash);
    }

    /* A keyed file that was only renamed is let go, or its old name could outrank every later edit. */
    g_autoptr(GStrvBuilder) vanished = g_strv_builder_new();
    g_auto(GStrv) loaded = sorted_keys(saved->files);
    FOR_EACH_STRING (label, loaded) {
        const FileVersion *version = g_hash_table_lookup(saved->files, label);
        bool renamed =
            keys_follow_contents(asset) && version->hash && g_hash_table_contains(arriving, version->hash);
        if (!g_hash_table_contains(present, label))
            g_strv_builder_add(saved->mode == MODE_REPLACE || renamed ? outdated : vanished, label);
    }
    plan->outdated = g_strv_builder_end(outdated);
    g_autoptr(GStrvBuilder) replaced = g_strv_builder_new();
    FOR_EACH_STRING (label, plan->outdated)
        if (g_hash_table_contains(saved->files, label))
            g_strv_builder_add(replaced, label);
    plan->replaced = g_strv_builder_end(replaced);
    plan->vanished = g_strv_builder_end(vanished);
    plan->whole = saved->mode == MODE_REPLACE ? plan->reads->len == files->len : !loaded[0];
    return plan;
}

void file_plan_free(FilePlan *plan)
{
    g_ptr_array_unref(plan->reads);
    g_strfreev(plan->outdated);
    g_strfreev(plan->replaced);
    g_strfreev(plan->vanished);
    g_free(plan);
}

void file_plan_remember(const FilePlan *plan, IngestState *saved)
{
    FOR_EACH_STRING (label, plan->outdated)
        g_hash_table_remove(saved->files, label);
    FOR_EACH (const DataFile, file, plan->reads)
        g_hash_table_insert(
            saved->files, g_strdup(file->label),
            file_version_new(file->version->hash, file->version->etag, file->version->modified));
}
