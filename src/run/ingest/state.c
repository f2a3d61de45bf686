#include "run/ingest/state.h"

#include "base/words.h"

static const char *const MODE_NAMES[] = {"replace", "merge", "append", "files", "files-merge", NULL};
static const char *const MODE_WORDS[] = {
    [MODE_REPLACE] = "replacing",
    [MODE_MERGE] = "merging",
    [MODE_APPEND] = "appending",
    [MODE_FILES] = "loading changed files",
    [MODE_FILES_MERGE] = "merging changed files",
};

void cursor_value_clear(CursorValue *value)
{
    g_clear_pointer(&value->text, g_free);
}

static CursorValue cursor_value_from_json(const json_t *json)
{
    return (CursorValue){g_strdup(json_get_text(json, "text")), json_get_bool(json, "quoted")};
}

/* NULL for no value. */
static json_t *cursor_value_to_json(const CursorValue *value)
{
    return value->text ? json_pack("{s:s, s:b}", "text", value->text, "quoted", value->quoted) : NULL;
}

CursorValue cursor_value_copy(const CursorValue *value)
{
    return (CursorValue){g_strdup(value->text), value->quoted};
}

static FetchState *fetch_state_from_json(const json_t *json)
{
    FetchState fetch = {
        .resume = g_strdup(json_get_text(json, "resume")),
        .from = g_strdup(json_get_text(json, "from")),
        .since = cursor_value_from_json(json_object_get(json, "since")),
        .cursor = cursor_value_from_json(json_object_get(json, "cursor")),
        .rewind = cursor_value_from_json(json_object_get(json, "rewind")),
        .ceiling = g_strdup(json_get_text(json, "ceiling")),
        .started_us = json_get_int(json, "startedUs"),
        .stamp_us = json_get_int(json, "stampUs"),
    };
    return g_memdup2(&fetch, sizeof fetch);
}

static json_t *fetch_state_to_json(const FetchState *fetch)
{
    return json_pack("{s:s*, s:s*, s:o*, s:o*, s:o*, s:s*, s:I, s:I}", //
                     "resume", fetch->resume,                          //
                     "from", fetch->from,                              //
                     "since", cursor_value_to_json(&fetch->since),     //
                     "cursor", cursor_value_to_json(&fetch->cursor),   //
                     "rewind", cursor_value_to_json(&fetch->rewind),   //
                     "ceiling", fetch->ceiling,                        //
                     "startedUs", (json_int_t)fetch->started_us,       //
                     "stampUs", (json_int_t)fetch->stamp_us);
}

void fetch_state_free(FetchState *fetch)
{
    g_free(fetch->resume);
    g_free(fetch->from);
    g_free(fetch->ceiling);
    cursor_value_clear(&fetch->since);
    cursor_value_clear(&fetch->cursor);
    cursor_value_clear(&fetch->rewind);
    g_free(fetch);
}

const CursorValue *cursor_start(const IngestState *saved)
{
    return saved->rewind.text ? &saved->rewind : &saved->cursor;
}

FileVersion *file_version_new(const char *hash, const char *etag, const char *modified)
{
    FileVersion *version = g_new(FileVersion, 1);
    *version = (FileVersion){g_strdup(hash), g_strdup(etag), g_strdup(modified)};
    return version;
}

FileVersion *file_version_from_json(const json_t *json)
{
    return file_version_new(json_get_text(json, "hash"), json_get_text(json, "etag"),
                            json_get_text(json, "modified"));
}

json_t *file_version_to_json(const FileVersion *version)
{
    return json_pack("{s:s*, s:s*, s:s*}", "hash", version->hash, "etag", version->etag, "modified",
                     version->modified);
}

void file_version_free(FileVersion *version)
{
    g_free(version->hash);
    g_free(version->etag);
    g_free(version->modified);
    g_free(version);
}

IngestState *ingest_state_new(const TableState *state)
{
    IngestState *saved = g_new0(IngestState, 1);
    saved->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)file_version_free);
    const char *mode = state ? json_get_text(state->source, "mode") : NULL;
    saved->known = mode && strings_contain(MODE_NAMES, mode);
    if (!saved->known)
        return saved;

    const json_t *cursor = json_object_get(state->source, "cursor");
    saved->mode = (IngestMode)strings_index(MODE_NAMES, mode);
    saved->cursor_field = g_strdup(json_get_text(cursor, "field"));
    saved->cursor = cursor_value_from_json(cursor);
    saved->rewind = cursor_value_from_json(json_object_get(cursor, "rewind"));
    saved->reconciled_us = json_get_int(state->source, "reconciledUs");
    const json_t *checkpoint = json_object_get(state->source, "checkpoint");
    saved->checkpoint = checkpoint ? fetch_state_from_json(checkpoint) : NULL;
    json_t *files = json_object_get(state->source, "files");
    FOR_EACH_MEMBER (label, version, files)
        g_hash_table_insert(saved->files, g_strdup(label), file_version_from_json(version));
    return saved;
}

json_t *ingest_state_to_json(const IngestState *saved)
{
    json_t *cursor = saved->cursor_field ? json_pack("{s:s, s:s*, s:b}", "field", saved->cursor_field, "text",
                                                     saved->cursor.text, "quoted", saved->cursor.quoted)
                                         : NULL;
    if (saved->rewind.text)
        json_object_set_new(cursor, "rewind", cursor_value_to_json(&saved->rewind));
    g_auto(GStrv) labels = sorted_keys(saved->files);
    json_t *files = labels[0] ? json_object() : NULL;
    FOR_EACH_STRING (label, labels)
        json_object_set_new(files, label, file_version_to_json(g_hash_table_lookup(saved->files, label)));
    return json_pack("{s:s, s:o*, s:o*, s:o*, s:o*}", "mode", MODE_NAMES[saved->mode], "cursor", cursor,
                     "files", files, "reconciledUs",
                     saved->reconciled_us ? json_integer(saved->reconciled_us) : NULL, "checkpoint",
                     saved->checkpoint ? fetch_state_to_json(saved->checkpoint) : NULL);
}

void ingest_state_free(IngestState *saved)
{
    g_free(saved->cursor_field);
    cursor_value_clear(&saved->cursor);
    cursor_value_clear(&saved->rewind);
    g_hash_table_unref(saved->files);
    g_clear_pointer(&saved->checkpoint, fetch_state_free);
    g_free(saved);
}

static IngestMode mode_of(const Asset *asset)
{
    const CodeDefinition *code = asset->code;
    if (!asset->incremental)
        return MODE_REPLACE;
    if (code->files[0])
        return code->write == WRITE_MERGE ? MODE_FILES_MERGE : MODE_FILES;
    return ingest_merges_fetches(asset) ? MODE_MERGE : MODE_APPEND;
}

static bool same_name(const char *a, const char *b)
{
    return a && b ? g_ascii_strcasecmp(a, b) == 0 : a == b;
}

/* The order of a key's columns does not change which rows it tells apart. */
static bool same_key(Strings a, Strings b)
{
    int shared = 0;
    FOR_EACH_STRING (one, a)
        FOR_EACH_STRING (other, b)
            shared += same_name(one, other);
    return shared == strings_count(a) && shared == strings_count(b);
}

static char *quoted_or_none(Strings names)
{
    g_autofree char *list = strings_join(names, ", ");
    return *list ? g_strdup_printf("`%s`", list) : g_strdup("none");
}

static char *change_of_names(const char *what, Strings before, Strings after)
{
    g_autofree char *from = quoted_or_none(before);
    g_autofree char *to = quoted_or_none(after);
    return g_strdup_printf("%s changed from %s to %s", what, from, to);
}

/* The first change in words, or NULL; `*option` is where the asset states it. */
static char *config_change(const IngestState *saved, const Asset *asset, Strings key, const char **option)
{
    IngestMode mode = mode_of(asset);
    bool keeps_more = mode == MODE_FILES_MERGE && g_hash_table_size(saved->files) > 0;
    *option = "key";
    if (!asset->key_from_source && !same_key(key, STRINGS(asset->key)))
        return change_of_names("key", key, STRINGS(asset->key));
    *option = asset->code->write == WRITE_UNSTATED ? "incremental" : "write";
    if (mode != saved->mode && !keeps_more)
        return g_strdup_printf("write mode changed from %s to %s", MODE_WORDS[saved->mode], MODE_WORDS[mode]);
    *option = "incremental";
    if (!same_name(saved->cursor_field, asset->code->cursor.field))
        return change_of_names("cursor field", (const char *[]){saved->cursor_field, NULL},
                               (const char *[]){asset->code->cursor.field, NULL});
    return NULL;
}

static bool fail_changed_config(const Asset *asset, const TableState *state, const char *change,
                                const char *option, GError **error)
{
    g_autofree char *rows = count_of(state->rows, "row");
    fail(error, PROBLEM_INGEST_CONFIG_CHANGED, "%s has %s, and its %s", asset->name, rows, change);
    problem_hint(*error, "Change it back, or load the table anew with `croft run %s --rebuild`.",
                 asset->name);
    problem_effect(*error, "Nothing was fetched, and the table is as it was.");
    return problem_at(*error, asset->file, code_option_line(asset, option), 0);
}

bool ingest_check_key(const Asset *asset, const TableState *state, Strings key, GError **error)
{
    if (state->rows == 0 || same_key(STRINGS(state->key), key))
        return true;
    g_autofree char *change = change_of_names("source's primary key", STRINGS(state->key), key);
    fail_changed_config(asset, state, change, "table", error);
    return problem_hint(*error,
                        "State the old key with `key`, or load the table anew with `croft run %s --rebuild`.",
                        asset->name);
}

IngestState *ingest_state_for(const Asset *asset, const TableState *state, GError **error)
{
    g_autoptr(IngestState) saved = ingest_state_new(state);
    const char *option = NULL;
    g_autofree char *change = saved->known ? config_change(saved, asset, STRINGS(state->key), &option) : NULL;
    if (change && state->rows > 0) {
        fail_changed_config(asset, state, change, option, error);
        return NULL;
    }
    if (change) {
        ingest_state_free(saved);
        saved = ingest_state_new(NULL);
    }
    if (!asset->code->files[0])
        g_hash_table_remove_all(saved->files);
    saved->mode = mode_of(asset);
    string_set(&saved->cursor_field, asset->code->cursor.field);
    return g_steal_pointer(&saved);
}
