#include "run/ingest/database.h"

#include "load/names.h"
#include "run/host/host.h"
#include "run/ingest/fetch.h"
#include "run/ingest/since.h"

/* A read that can resume commits after either. A commit of fewer rows would cost more than it can save. */
enum {
    CHECKPOINT_ROWS = 1000 * 1000,
    CHECKPOINT_US = 5 * G_USEC_PER_SEC,
};

typedef struct {
    Ingest *ingest;
    Fetch fetch;
    DeclaredFields *fields;
    char *resume; /* after the rows that are taken and not committed; NULL if there are none, or no way to */
    int64_t checkpoint_at_us; /* monotonic */
} DatabaseRead;

static void database_read_clear(DatabaseRead *read)
{
    fetch_clear(&read->fetch);
    g_clear_pointer(&read->ingest->loader, loader_free);
    g_clear_pointer(&read->fields, g_ptr_array_unref);
    g_free(read->resume);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DatabaseRead, database_read_clear)

static bool is_named(const DeclaredField *field, guint index, const char *name)
{
    g_autofree char *column = name_of_field(field->name, (int)index), *clean = name_clean(name);
    g_autofree char *own = name_fold(column), *wanted = name_fold(clean);
    return g_str_equal(own, wanted);
}

/* The index of the field that feeds the column of this name. Where two would, it is not certain which gets
 * it. */
static bool find_field(const DatabaseRead *read, const char *name, const char *option, json_t *found,
                       GError **error)
{
    g_auto(GStrv) names = NULL;
    int matches = 0;
    FOR_EACH (const DeclaredField, field, read->fields) {
        g_autofree char *column = name_of_field(field->name, (int)field_index);
        strings_add(&names, column);
        if (is_named(field, field_index, name) && !matches++)
            json_array_append_new(found, json_integer(field_index));
    }
    if (matches == 1)
        return true;
    bool of_key = g_str_equal(option, "key");
    fail(error, of_key ? PROBLEM_KEY_NULL : PROBLEM_CURSOR_INVALID,
         "the source has %s named like `%s`, the %s", matches ? "several columns" : "no column", name,
         of_key ? "key" : "cursor");
    g_autofree char *list = ingest_columns_text(STRINGS(names));
    if (matches)
        problem_hint(*error, "Give them different names with `sql`.");
    else
        problem_hint(*error, "It has %s.", list);
    if (!matches)
        problem_suggest(*error, name, STRINGS(names));
    return problem_at(*error, read->ingest->asset->file, code_option_line(read->ingest->asset, option), 0);
}

static bool adopt_key(Ingest *ingest, const DeclaredFields *fields, Strings primary_key, GError **error)
{
    const Asset *asset = ingest->asset;
    g_strfreev(ingest->key);
    ingest->key = strings_copy(NULL);
    FOR_EACH_STRING (name, primary_key) {
        FOR_EACH (const DeclaredField, field, fields) {
            g_autofree char *column = name_of_field(field->name, (int)field_index);
            if (g_str_equal(field->name, name))
                strings_add(&ingest->key, column);
        }
    }
    if (ingest->saved->known && !ingest->step->restart &&
        !ingest_check_key(asset, ingest->step->state, STRINGS(ingest->key), error))
        return false;
    if (ingest->key[0] || !(asset->incremental || asset->history))
        return true;
    if (!asset->incremental) {
        fail(error, PROBLEM_ASSET_INVALID, "`history` needs a key, and %s has no primary key",
             ingest->code->database->table);
        problem_hint(*error, "Give the asset a `key`.");
        return problem_at(*error, asset->file, code_option_line(asset, "history"), 0);
    }
    fail(error, PROBLEM_INCREMENTAL_WITHOUT_KEY, "the ingest is incremental, but %s has no primary key",
         ingest->code->database->table);
    problem_hint(*error, "Add `key` to merge rows, or `write: \"append\"` if no row ever comes twice.");
    return cursor_blame_option(ingest, *error);
}

/* `description` is {fields, primaryKey}. */
static bool declare(DatabaseRead *read, const json_t *description, GError **error)
{
    read->fields = declared_fields_from_json(json_object_get(description, "fields"));
    read->fetch.part.declared = read->fields;
    json_object_set_new(read->fetch.note, "source", json_deep_copy(description));
    g_auto(GStrv) primary_key = json_get_strings(description, "primaryKey");
    return !read->ingest->asset->key_from_source ||
           adopt_key(read->ingest, read->fields, STRINGS(primary_key), error);
}

/* The source would compare such text letter by letter, and leave out rows that are later. */
static bool require_plain_cursor(const Ingest *ingest, GError **error)
{
    if (!cursor_format_pin(ingest))
        return true;
    fail(error, PROBLEM_CURSOR_INVALID, "the cursor `%s` is text in a format that the source cannot order",
         ingest->code->cursor.field);
    problem_hint(*error, "Convert it to a time with `sql`, and remove its pin.");
    return cursor_blame_option(ingest, *error);
}

/* Tells the worker which fields are the key and the cursor. */
static bool answer_description(DatabaseRead *read, Host *host, const json_t *question, GError **error)
{
    const Ingest *ingest = read->ingest;
    const char *cursor_field = ingest->code->cursor.field;
    g_autoptr(json_t) key = json_array();
    g_autoptr(json_t) cursor = json_array();
    if (!declare(read, json_object_get(question, "description"), error) ||
        (cursor_field && !(require_plain_cursor(ingest, error) &&
                           find_field(read, cursor_field, "incremental", cursor, error))))
        return false;
    FOR_EACH_STRING (column, ingest->key)
        if (!find_field(read, column, "key", key, error))
            return false;
    host_answer(host, question, json_pack("{s:O, s:O*}", "key", key, "cursor", json_array_get(cursor, 0)));
    return true;
}

static bool checkpoint(DatabaseRead *read, GError **error)
{
    g_autofree char *resume = g_steal_pointer(&read->resume);
    return fetch_checkpoint(&read->fetch, resume, error);
}

static bool take_rows(DatabaseRead *read, const json_t *message, GError **error)
{
    if (!fetch_take(&read->fetch, message, error))
        return false;
    read->ingest->step->result.metrics.rows_in =
        read->ingest->committed_rows + loader_rows(read->ingest->loader);
    if (!read->resume)
        read->checkpoint_at_us = g_get_monotonic_time() + CHECKPOINT_US;
    string_set(&read->resume, json_get_text(message, "resume"));
    bool due = loader_rows(read->ingest->loader) >= CHECKPOINT_ROWS ||
               g_get_monotonic_time() >= read->checkpoint_at_us;
    return !read->resume || !due || checkpoint(read, error);
}

static bool take_message(DatabaseRead *read, Host *host, const json_t *message, GError **error)
{
    const char *type = json_get_text(message, "type");
    if (g_str_equal(type, "description"))
        return answer_description(read, host, message, error);
    if (g_str_equal(type, "rows"))
        return take_rows(read, message, error);
    string_set(&read->fetch.state->ceiling, json_get_text(message, "ceiling"));
    return true;
}

/* The rows that came before a connection broke are as good as any. */
static void keep_rows_so_far(DatabaseRead *read, const Problem *failure)
{
    g_autoptr(GError) refused = NULL;
    if (read->resume && json_get_bool(problem_fields(failure)->details, "transient") &&
        !checkpoint(read, &refused))
        step_log(read->ingest->step, "the rows so far could not be committed: %s", refused->message);
}

static bool read_source(DatabaseRead *read, GError **error)
{
    const Ingest *ingest = read->ingest;
    const DatabaseOption *database = ingest->code->database;
    g_autoptr(json_t) job = fetch_job(&read->fetch, "database");
    json_object_set_new(job, "source", database_option_to_json(database));
    g_autoptr(Host) host = host_start(ingest->step, job, NULL, error);
    for (const json_t *message = NULL; host;) {
        if (read->resume && !host_await(host, read->checkpoint_at_us) && !checkpoint(read, error))
            return false;
        if (!host_next(host, &message, error))
            break;
        if (!message || !take_message(read, host, message, error))
            return !message;
    }
    keep_rows_so_far(read, *error);
    if (problem_is(*error, PROBLEM_SOURCE_ERROR)) {
        const char *option = json_get_bool(problem_fields(*error)->details, "connecting") ? "database"
                             : database->sql                                              ? "sql"
                                                                                          : "table";
        problem_at(*error, ingest->asset->file, code_option_line(ingest->asset, option), 0);
    }
    return false;
}

bool ingest_database(Ingest *ingest, GError **error)
{
    g_auto(DatabaseRead) read = {.ingest = ingest};
    Fetch *fetch = &read.fetch;
    if (!fetch_begin(fetch, ingest, FORMAT_COPY, error))
        return false;
    bool fetched = fetch->staged ? declare(&read, json_object_get(fetch->staged, "source"), error)
                                 : read_source(&read, error);
    return (fetched || fetch_stopped(fetch, *error)) && fetch_end(fetch, error);
}
