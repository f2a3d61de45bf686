#include "project/ingest_options.h"

#include "project/code_definition.h"
#include "project/s3_url.h"
#include "project/shared_options.h"

#define FILE_OPTIONS "format", "csv", "sheet", "partitions", "map"

static void read_cursor(const Options *options)
{
    CursorOption *cursor = &options->asset->code->cursor;
    const json_t *given = option_get(options, "incremental");
    const char *field = json_is_string(given) ? json_string_value(given) : json_get_text(given, "field");
    if (!given || json_is_false(given))
        return;
    option_check_keys(options, "incremental", WORDS("field", "unit", "lookback"));
    if (!field || !*field) {
        problem_hint(
            option_mismatch(options, "incremental", "the field that holds the cursor"),
            "Write `incremental: \"updated_at\"`, or `{ field: \"updated_at\", lookback: \"30 days\" }`.");
        return;
    }
    cursor->field = g_strdup(field);
    cursor->unit = (CursorUnit)(CURSOR_UNIT_S + option_choice(options, "incremental.unit", WORDS("s", "ms")));
    cursor->lookback_ms = option_duration_ms(options, "incremental.lookback", 0, -1);
    options->asset->incremental = true;
}

static void read_files(const Options *options)
{
    Asset *asset = options->asset;
    const json_t *given = option_get(options, "file");
    strings_replace(&asset->code->files, option_list(options, "file", true));
    if (json_is_array(given) && json_array_size(given) == 0)
        option_mismatch(options, "file", "a path, a glob or a URL, or a list of them");
    asset->code->has_map = option_function(options, "map");
    asset->incremental = option_flag(options, "incremental");
    asset->local_files = true;
    FOR_EACH_STRING (file, asset->code->files) {
        if (is_s3_url(file))
            s3_url_declare(options, file);
        if (g_regex_match_simple("^(https?|s3)://", file, G_REGEX_CASELESS, 0))
            asset->local_files = false;
    }
}

static void check_write(const Options *options, bool from_files)
{
    Asset *asset = options->asset;
    WriteOption write = asset->code->write;
    bool keyless = !asset->key_from_source &&
                   (!option_get(options, "key") || (!asset->key[0] && !asset_is_broken(asset)));
    if (write == WRITE_REPLACE && asset->incremental)
        problem_hint(
            option_problem(options, "write",
                           "an incremental ingest cannot replace its table: each run brings only a part"),
            "Remove `write`, or remove `incremental`.");
    else if (write == WRITE_APPEND && asset->key[0])
        problem_hint(
            option_problem(options, "write", "an ingest with a key cannot append"),
            "Remove `key` to keep every row that comes, or write \"merge\" to keep one for each key.");
    else if (write == WRITE_MERGE && keyless)
        shared_options_lack_key(options, "write", "the ingest merges, but has no key");
    else if (write == WRITE_UNSTATED && asset->incremental && keyless && !from_files)
        problem_hint(
            shared_options_lack_key(options, "incremental", "the ingest is incremental, but has no key"),
            "Add `key` to merge rows, or `write: \"append\"` if no row ever comes twice.");
    asset->incremental = asset->incremental || write == WRITE_MERGE || write == WRITE_APPEND;
}

static void read_missing(const Options *options)
{
    Asset *asset = options->asset;
    if (option_choice(options, "missing", WORDS("keep")) < 0 || asset_is_broken(asset))
        return;
    asset->code->keeps_missing = asset->key[0] && asset->incremental;
    if (!asset->key[0])
        problem_hint(option_problem(options, "missing",
                                    "`missing` needs a key, to find the stored row whose values are kept"),
                     "Add `key` and `write: \"merge\"`, or remove `missing`.");
    else if (!asset->incremental)
        problem_hint(
            option_problem(options, "missing",
                           "`missing` works only in an ingest that merges, and this one replaces its table"),
            "Add `incremental` or `write: \"merge\"`, or remove `missing`.");
}

static void read_reconcile(const Options *options)
{
    Asset *asset = options->asset;
    asset->code->reconcile_ms = option_duration_ms(options, "reconcile", 1, 0);
    if (asset->code->reconcile_ms && !asset_is_broken(asset) && !ingest_merges_fetches(asset))
        problem_hint(
            option_problem(options, "reconcile",
                           "`reconcile` works only in an incremental ingest with a key, from code or "
                           "a database"),
            "%s",
            asset->code->files[0] || !asset->incremental
                ? "Remove it: no cursor keeps a change from this ingest."
                : "Give the ingest a `key` in place of appending, or remove `reconcile`.");
}

static void read_database(const Options *options)
{
    Asset *asset = options->asset;
    const DatabaseOption *database = asset->code->database = database_option_read(options);
    FOR_EACH_STRING (name, WORDS("rows", "file", "missing", FILE_OPTIONS))
        if (option_get(options, name))
            problem_hint(option_problem(options, name, "`%s` does not go with `database`", name),
                         "Remove it. `sql` can choose and convert the rows at the source.");
    if (database->table && database->sql)
        problem_hint(option_problem(options, "sql", "the ingest has both `table` and `sql`"),
                     "Keep one of them.");
    else if (!database->table && !database->sql && !asset_is_broken(asset))
        problem_hint(option_problem(options, "database", "the ingest has neither `table` nor `sql`"),
                     "Say what to load, as in `table: \"public.orders\"`.");
}

/* Returns whether the rows come from files. */
static bool read_source(const Options *options)
{
    if (option_get(options, "database")) {
        read_database(options);
        return false;
    }
    FOR_EACH_STRING (name, WORDS("table", "sql"))
        if (option_get(options, name))
            problem_hint(option_problem(options, name, "`%s` works only with `database`", name),
                         "Add `database`, or remove it.");
    return shared_options_choose_form(options, "file", WORDS(FILE_OPTIONS));
}

static void read_schedule(const Options *options)
{
    Asset *asset = options->asset;
    g_autofree char *text = option_text(options, "schedule");
    GError *error = NULL;
    asset->schedule = text ? schedule_parse(text, &error) : NULL;
    if (error)
        option_take_error(options, "schedule", &error);
}

void ingest_options_read(const Options *options)
{
    option_check_keys(options, "",
                      WORDS("rows", "file", "database", "table", "sql", "incremental", "reconcile", "write",
                            "missing", "schedule", "allowShrink", SHARED_OPTIONS, FILE_OPTIONS));
    options->asset->key_from_source = option_get(options, "table") && !option_get(options, "key") &&
                                      g_strcmp0(json_get_text(options->values, "write"), "append") != 0;
    shared_options_read(options);
    bool from_files = read_source(options);
    if (from_files)
        read_files(options);
    else
        read_cursor(options);
    int write = option_choice(options, "write", WORDS("replace", "merge", "append"));
    options->asset->code->write = (WriteOption)(WRITE_REPLACE + write);
    check_write(options, from_files);
    read_missing(options);
    read_reconcile(options);
    read_schedule(options);
    options->asset->code->allows_shrink = option_flag(options, "allowShrink");
}
