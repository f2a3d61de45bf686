#include "project/code_asset.h"

#include "load/names.h"
#include "project/code_options.h"
#include "project/s3_url.h"
#include "worker/worker.h"

enum {
    DEFAULT_TIMEOUT_MS = 10 * 60 * 1000,
    DEFAULT_CONFIRM_ABOVE = 1000,
    MOST_CONCURRENCY = 1024,
    LARGEST_BATCH = 100000,
    MOST_RETRIES = 100,
};

#define SHARED_OPTIONS                                                                                   \
    "description", "key", "checks", "warnings", "columns", "secrets", "timeout", "rateLimit", "retries", \
        "maxAge", "history"
#define FILE_OPTIONS "format", "csv", "sheet", "partitions", "map"
#define EACH_OPTIONS "batch", "concurrency", "maxFailures", "prune", "refresh", "skipInvalid"
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

static void code_definition_free(CodeDefinition *code)
{
    load_options_clear(&code->load);
    publish_options_clear(&code->publish);
    g_free(code->cursor.field);
    g_strfreev(code->files);
    g_clear_pointer(&code->database, database_option_free);
    g_strfreev(code->new_rows_inputs);
    g_strfreev(code->whole_inputs);
    g_strfreev(code->watch);
    json_decref(code->lines);
    json_decref(code->sources);
    g_free(code->unpruned_fingerprint);
    g_free(code);
}

int code_option_line(const Asset *asset, const char *option)
{
    return option_line(asset->code ? asset->code->lines : NULL, option);
}

static void list_replace(GStrv *field, GStrv list)
{
    g_strfreev(*field);
    *field = list;
}

json_t *code_description_checks(const json_t *description)
{
    const json_t *lines = json_object_get(description, "lines");
    json_t *checks = json_array();
    FOR_EACH_STRING (option, LIST("checks", "warnings")) {
        const json_t *texts = json_object_get(json_object_get(description, "options"), option);
        for (size_t i = 0; i < json_array_size(texts); i++) {
            const char *text = json_string_value(json_array_get(texts, i));
            g_autofree char *path = g_strdup_printf("%s.%zu", option, i);
            json_int_t line = option_line(lines, path);
            if (text && *text)
                json_array_append_new(checks, json_pack("{s:s, s:b, s:I}", "text", text, "blocking",
                                                        g_str_equal(option, "checks"), "line", line));
        }
    }
    return checks;
}

/* People name a key as their file does: "Order ID" is the column Order_ID. */
static void read_key(const Options *options)
{
    g_auto(GStrv) fields = option_list(options, "key", true);
    FOR_EACH_STRING (field, fields) {
        g_autofree char *column = name_clean(field);
        strings_add(&options->asset->key, *column ? column : field);
    }
}

static void read_secrets(const Options *options)
{
    g_auto(GStrv) names = option_list(options, "secrets", false);
    FOR_EACH_STRING (name, names) {
        /* A wrong one is neither kept nor quoted: it may be the secret itself. */
        if (secret_name_is_valid(name))
            strings_add(&options->asset->secrets, name);
        else
            problem_hint(option_problem(options, "secrets", PROBLEM_ASSET_INVALID,
                                        "`secrets` holds something that is not the name of a variable"),
                         "List names such as \"API_KEY\", and put their values in .env.");
    }
}

static void read_load_options(const Options *options)
{
    Asset *asset = options->asset;
    GError *error = NULL;
    if (load_options_parse(&asset->code->load, options->values, &error))
        return;
    const char *path = json_get_text(problem_fields(error)->details, "option");
    problem_at(error, asset->file, code_option_line(asset, path ? path : ""), 0);
    problems_take(asset->problems, &error);
}

static void read_column_notes(const Options *options)
{
    const char *field;
    json_t *given;
    json_object_foreach ((json_t *)option_get(options, "columns"), field, given) {
        const json_t *description = json_object_get(given, "description");
        g_autofree char *path = g_strconcat("columns.", field, NULL);
        g_autofree char *column = name_clean(field);
        if (json_string_length(description))
            asset_describe_column(options->asset, column, json_string_value(description),
                                  option_line(options->lines, path));
        else if (description && !json_is_string(description))
            option_problem(options, path, PROBLEM_ASSET_INVALID, "the description of `%s` must be text",
                           field);
    }
}

static void read_shared(const Options *options)
{
    Asset *asset = options->asset;
    asset->description = option_text(options, "description");
    read_key(options);
    if (option_flag(options, "history"))
        asset_keep_history(asset, option_line(options->lines, "history"));
    g_strfreev(option_list(options, "checks", false));
    g_strfreev(option_list(options, "warnings", false));
    read_secrets(options);
    read_load_options(options);
    read_column_notes(options);
    asset->code->timeout_ms = option_duration_ms(options, "timeout", 1, DEFAULT_TIMEOUT_MS);
    asset->retries = (int)option_count(options, "retries", 0, MOST_RETRIES, DEFAULT_RETRIES);
    asset->max_age_ms = option_duration_ms(options, "maxAge", 1, 0);

    const json_t *rate = option_get(options, "rateLimit");
    if (rate && !(json_is_string(rate) && rate_parse(json_string_value(rate), &asset->code->rate_limit)))
        option_mismatch(options, "rateLimit", "a rate such as \"20/s\" or \"500/min\"");
}

/* An asset has either `rows`, or `other` with the options that belong to it. Returns whether the latter. */
static bool choose_form(const Options *options, const char *other, Strings which)
{
    bool has_rows = option_function(options, "rows");
    bool has_other = option_get(options, other) != NULL;
    const char *kind = asset_kind_name(options->asset->kind);
    if (has_rows && has_other)
        problem_hint(option_problem(options, other, PROBLEM_ASSET_INVALID, "the %s has both `rows` and `%s`",
                                    kind, other),
                     "Keep one of them.");
    else if (!has_rows && !has_other && !asset_is_broken(options->asset))
        option_problem(options, "", PROBLEM_ASSET_INVALID, "the %s has neither `rows` nor `%s`", kind, other);

    FOR_EACH_STRING (name, has_rows && !has_other ? which : NULL)
        if (option_get(options, name))
            problem_hint(option_problem(options, name, PROBLEM_ASSET_INVALID, "`%s` works only with `%s`",
                                        name, other),
                         "Remove it, or write the %s with `%s` in place of `rows`.", kind, other);
    return has_other;
}

static void read_cursor(const Options *options)
{
    CursorOption *cursor = &options->asset->code->cursor;
    const json_t *given = option_get(options, "incremental");
    const char *field = json_is_string(given) ? json_string_value(given) : json_get_text(given, "field");
    if (!given || json_is_false(given))
        return;
    option_check_keys(options, "incremental", LIST("field", "unit", "lookback"));
    if (!field || !*field) {
        problem_hint(
            option_mismatch(options, "incremental", "the field that holds the cursor"),
            "Write `incremental: \"updated_at\"`, or `{ field: \"updated_at\", lookback: \"30 days\" }`.");
        return;
    }
    cursor->field = g_strdup(field);
    cursor->unit = (CursorUnit)(CURSOR_UNIT_S + option_choice(options, "incremental.unit", LIST("s", "ms")));
    cursor->lookback_ms = option_duration_ms(options, "incremental.lookback", 0, -1);
    options->asset->incremental = true;
}

static void read_files(const Options *options)
{
    Asset *asset = options->asset;
    const json_t *given = option_get(options, "file");
    list_replace(&asset->code->files, option_list(options, "file", true));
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
            option_problem(options, "write", PROBLEM_ASSET_INVALID,
                           "an incremental ingest cannot replace its table: each run brings only a part"),
            "Remove `write`, or remove `incremental`.");
    else if (write == WRITE_APPEND && asset->key[0])
        problem_hint(
            option_problem(options, "write", PROBLEM_ASSET_INVALID, "an ingest with a key cannot append"),
            "Remove `key` to keep every row that comes, or write \"merge\" to keep one for each key.");
    else if (write == WRITE_MERGE && keyless)
        option_problem(options, "write", PROBLEM_INCREMENTAL_WITHOUT_KEY,
                       "the ingest merges, but has no key");
    else if (write == WRITE_UNSTATED && asset->incremental && keyless && !from_files)
        problem_hint(option_problem(options, "incremental", PROBLEM_INCREMENTAL_WITHOUT_KEY,
                                    "the ingest is incremental, but has no key"),
                     "Add `key` to merge rows, or `write: \"append\"` if no row ever comes twice.");
    asset->incremental = asset->incremental || write == WRITE_MERGE || write == WRITE_APPEND;
}

static void read_missing(const Options *options)
{
    Asset *asset = options->asset;
    if (option_choice(options, "missing", LIST("keep")) < 0 || asset_is_broken(asset))
        return;
    asset->code->keeps_missing = asset->key[0] && asset->incremental;
    if (!asset->key[0])
        problem_hint(option_problem(options, "missing", PROBLEM_ASSET_INVALID,
                                    "`missing` needs a key, to find the stored row whose values are kept"),
                     "Add `key` and `write: \"merge\"`, or remove `missing`.");
    else if (!asset->incremental)
        problem_hint(
            option_problem(options, "missing", PROBLEM_ASSET_INVALID,
                           "`missing` works only in an ingest that merges, and this one replaces its table"),
            "Add `incremental` or `write: \"merge\"`, or remove `missing`.");
}

static void read_reconcile(const Options *options)
{
    Asset *asset = options->asset;
    asset->code->reconcile_ms = option_duration_ms(options, "reconcile", 1, 0);
    if (asset->code->reconcile_ms && !asset_is_broken(asset) && !ingest_merges_fetches(asset))
        problem_hint(
            option_problem(options, "reconcile", PROBLEM_ASSET_INVALID,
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
    FOR_EACH_STRING (name, LIST("rows", "file", "missing", FILE_OPTIONS))
        if (option_get(options, name))
            problem_hint(option_problem(options, name, PROBLEM_ASSET_INVALID,
                                        "`%s` does not go with `database`", name),
                         "Remove it. `sql` can choose and convert the rows at the source.");
    if (database->table && database->sql)
        problem_hint(
            option_problem(options, "sql", PROBLEM_ASSET_INVALID, "the ingest has both `table` and `sql`"),
            "Keep one of them.");
    else if (!database->table && !database->sql && !asset_is_broken(asset))
        problem_hint(option_problem(options, "database", PROBLEM_ASSET_INVALID,
                                    "the ingest has neither `table` nor `sql`"),
                     "Say what to load, as in `table: \"public.orders\"`.");
}

/* Returns whether the rows come from files. */
static bool read_source(const Options *options)
{
    if (option_get(options, "database")) {
        read_database(options);
        return false;
    }
    FOR_EACH_STRING (name, LIST("table", "sql"))
        if (option_get(options, name))
            problem_hint(
                option_problem(options, name, PROBLEM_ASSET_INVALID, "`%s` works only with `database`", name),
                "Add `database`, or remove it.");
    return choose_form(options, "file", LIST(FILE_OPTIONS));
}

static void read_schedule(const Options *options)
{
    Asset *asset = options->asset;
    g_autofree char *text = option_text(options, "schedule");
    GError *error = NULL;
    asset->schedule = text ? schedule_parse(text, &error) : NULL;
    if (!error)
        return;
    problem_at(error, asset->file, code_option_line(asset, "schedule"), 0);
    problems_take(asset->problems, &error);
}

static void read_ingest(const Options *options)
{
    option_check_keys(options, "",
                      LIST("rows", "file", "database", "table", "sql", "incremental", "reconcile", "write",
                           "missing", "schedule", "allowShrink", SHARED_OPTIONS, FILE_OPTIONS));
    options->asset->key_from_source = option_get(options, "table") && !option_get(options, "key") &&
                                      g_strcmp0(json_get_text(options->values, "write"), "append") != 0;
    read_shared(options);
    bool from_files = read_source(options);
    if (from_files)
        read_files(options);
    else
        read_cursor(options);
    int write = option_choice(options, "write", LIST("replace", "merge", "append"));
    options->asset->code->write = (WriteOption)(WRITE_REPLACE + write);
    check_write(options, from_files);
    read_missing(options);
    read_reconcile(options);
    read_schedule(options);
    options->asset->code->allows_shrink = option_flag(options, "allowShrink");
}

static void read_inputs(const Options *options)
{
    Asset *asset = options->asset;
    list_replace(&asset->inputs, option_list(options, "inputs", false));
    for (int i = 0; asset->inputs[i]; i++) {
        g_autofree char *path = g_strdup_printf("inputs.%d", i);
        asset_note_read(asset, asset->inputs[i], (Place){code_option_line(asset, path), 0});
    }
    bool lacking = !option_get(options, "inputs") || (option_get(options, "each") && !asset->inputs[0]);
    if (lacking && !asset_is_broken(asset))
        problem_hint(
            option_problem(options, "inputs", PROBLEM_ASSET_INVALID, "the transform has no `inputs`"),
            "List the assets that it reads: `inputs: [\"orders\"]`. Code that reads none is an ingest.");
}

/* `write` decides nothing in a transform, and may only say what it does. */
static void check_transform_write(const Options *options)
{
    bool incremental = options->asset->incremental;
    const char *actual = incremental ? "merge" : "replace";
    g_autofree char *stated = option_text(options, "write");
    if (stated && !g_str_equal(stated, actual))
        problem_hint(
            option_problem(options, "write", PROBLEM_ASSET_INVALID,
                           "`write` is \"%s\", but a transform that is %s always does a \"%s\"", stated,
                           incremental ? "incremental" : "not incremental", actual),
            "Remove `write`. With `incremental: true` and a `key` a transform merges, and without them it replaces its table.");
}

static void read_transform(const Options *options)
{
    Asset *asset = options->asset;
    CodeDefinition *code = asset->code;
    option_check_keys(options, "",
                      LIST("inputs", "rows", "each", "incremental", SHARED_OPTIONS, "confirmAbove", "reuse",
                           "watch", "price", "budget", "write", EACH_OPTIONS));
    bool misspelt = asset_is_broken(asset);
    read_inputs(options);
    read_shared(options);
    code->has_each = choose_form(options, "each", LIST(EACH_OPTIONS)) && option_function(options, "each");
    asset->incremental = option_flag(options, "incremental");
    code->confirm_above = option_count(options, "confirmAbove", 0, G_MAXINT64, DEFAULT_CONFIRM_ABOVE);
    code->reuse_ms = option_duration_ms(options, "reuse", 1, 0);
    code->batch = option_count(options, "batch", 1, LARGEST_BATCH, 0);
    code->concurrency = option_count(options, "concurrency", 1, MOST_CONCURRENCY, 1);
    code->max_failures = option_count(options, "maxFailures", 0, G_MAXINT64, 0);
    code->prune = option_flag(options, "prune");
    code->refresh_ms = option_duration_ms(options, "refresh", 1, 0);
    code->skip_invalid = option_flag(options, "skipInvalid");
    code->watch = option_get(options, "watch") ? option_list(options, "watch", true) : NULL;
    code->price = price_read(options);
    code->budget = budget_read(options, &code->price);
    check_transform_write(options);

    if (code->has_each && !asset->incremental && !asset_is_broken(asset))
        problem_hint(option_problem(options, "each", PROBLEM_ASSET_INVALID,
                                    "`each` works only in an incremental transform"),
                     "Add `incremental: true` and a `key`.");
    if (code->watch && !asset->incremental && !asset_is_broken(asset))
        problem_hint(option_problem(options, "watch", PROBLEM_ASSET_INVALID,
                                    "`watch` works only in an incremental transform"),
                     "Add `incremental: true` and a `key`.");
    if (asset->incremental && !asset->key[0] && !misspelt)
        option_problem(options, "incremental", PROBLEM_INCREMENTAL_WITHOUT_KEY,
                       "the transform is incremental, but has no key");
}

static void read_publish(const Options *options)
{
    option_check_keys(options, "",
                      LIST("description", "secrets", "timeout", "retries", "maxAge", PUBLISH_OPTIONS));
    if (asset_is_broken(options->asset))
        return;
    read_shared(options);
    publish_options_read(&options->asset->code->publish, options);
}

/* `use` is {texts, unsure}: the names or the SQL that the code passes to a function of its context. */
static bool may_read(const json_t *use, const char *input)
{
    g_autofree char *name = g_regex_escape_string(input, -1);
    g_autofree char *pattern = g_strdup_printf("\\b%s\\b", name);
    g_auto(GStrv) texts = json_get_strings(use, "texts");
    FOR_EACH_STRING (text, texts)
        if (g_regex_match_simple(pattern, text, G_REGEX_CASELESS, 0))
            return true;
    return false;
}

static void read_uses(Asset *asset, const json_t *uses)
{
    CodeDefinition *code = asset->code;
    const json_t *new_rows = json_object_get(uses, "newRows");
    code->new_rows_unsure = !code->has_each && json_get_bool(new_rows, "unsure");
    FOR_EACH_STRING (input, asset->inputs) {
        if (code->has_each ? input == asset->inputs[0] : may_read(new_rows, input))
            strings_add(&code->new_rows_inputs, input);
        FOR_EACH_STRING (function, LIST("rows", "query")) {
            const json_t *use = json_object_get(uses, function);
            if (json_get_bool(use, "unsure") || may_read(use, input))
                strings_add(&code->whole_inputs, input);
        }
    }
}

/* `sighting` is {name, file, line}. */
static Problem *add_sighted(Asset *asset, Severity severity, ProblemCode code, const char *what,
                            const json_t *sighting)
{
    Problem *problem =
        problems_add(asset->problems, severity, code, "%s %s", what, json_get_text(sighting, "name"));
    const char *file = json_get_text(sighting, "file");
    problem_at(problem, file ? file : asset->file, (int)json_get_int(sighting, "line"), 0);
    return problem;
}

static void warn_of_requests(Asset *asset, const json_t *description)
{
    bool reads_new_rows = asset->code->new_rows_inputs[0] || asset->code->new_rows_unsure;
    const char *what =
        asset->incremental
            ? "the transform never calls newRows(), so every change pays again for its requests through"
            : "the transform is not incremental, so every rebuild pays again for its requests through";
    if (asset->requests && !(asset->incremental && reads_new_rows) && !asset_is_broken(asset))
        add_sighted(asset, SEVERITY_WARNING, PROBLEM_TRANSFORM_MAKES_REQUESTS, what,
                    json_object_get(description, "requests"));
    const json_t *clients = json_object_get(description, "unmetered");
    asset->code->unmetered = json_array_size(clients) > 0;
    for (size_t i = 0; i < json_array_size(clients); i++)
        add_sighted(asset, SEVERITY_WARNING, PROBLEM_UNMETERED_CLIENT,
                    "replay, `rateLimit`, `budget` and --max-requests do not cover requests through",
                    json_array_get(clients, i));
}

/* Of a file that was not loaded, or did not load: the options that its text shows. */
static void read_stated(Asset *asset, const json_t *stated)
{
    const char *schedule = json_get_text(stated, "schedule");
    g_autoptr(GError) unjudged = NULL;
    if (schedule && asset->kind == ASSET_INGEST)
        asset->schedule = schedule_parse(schedule, &unjudged);
    if (asset->unloaded)
        list_replace(&asset->inputs, json_get_strings(stated, "inputs"));
    g_auto(GStrv) secrets = json_get_strings(stated, "secrets");
    FOR_EACH_STRING (name, secrets)
        if (secret_name_is_valid(name))
            strings_add(&asset->secrets, name);
}

static AssetKind kind_of(const json_t *description)
{
    const char *kind = json_get_text(description, "kind");
    return !g_strcmp0(kind, "ingest")    ? ASSET_INGEST
           : !g_strcmp0(kind, "publish") ? ASSET_PUBLISH
                                         : ASSET_TRANSFORM;
}

Asset *code_asset_new(const char *name, const char *file, const json_t *description)
{
    Asset *asset = asset_new(name, file, kind_of(description));
    asset->free_definition = (GDestroyNotify)code_definition_free;
    asset->code = g_new(CodeDefinition, 1);
    *asset->code = (CodeDefinition){
        .cursor.lookback_ms = -1,
        .files = strings_copy(NULL),
        .new_rows_inputs = strings_copy(NULL),
        .whole_inputs = strings_copy(NULL),
        .lines = json_deep_copy(json_object_get(description, "lines")),
        .sources = json_deep_copy(json_object_get(description, "sources")),
    };
    const char *code = json_get_text(description, "code");
    string_set(&asset->fingerprint, code ? code : "");
    asset->code->unpruned_fingerprint = g_strdup(json_get_text(description, "unpruned"));
    asset->requests = json_object_get(description, "requests") && asset->kind != ASSET_PUBLISH;
    asset->definition = g_strdup(json_get_text(description, "definition"));
    asset->unloaded = json_get_bool(description, "unloaded");

    Options options = {asset, json_object_get(description, "options"), asset->code->lines};
    if (json_object_get(description, "problem")) {
        Problem *problem = worker_problem(json_object_get(description, "problem"));
        problem_fields(problem)->exit = EXIT_INVALID;
        g_ptr_array_add(asset->problems, problem);
        read_stated(asset, json_object_get(description, "stated"));
    } else if (asset->unloaded) {
        read_stated(asset, json_object_get(description, "stated"));
    } else if (asset->kind == ASSET_INGEST) {
        read_ingest(&options);
    } else if (asset->kind == ASSET_PUBLISH) {
        read_publish(&options);
    } else {
        read_transform(&options);
        read_uses(asset, json_object_get(description, "uses"));
        asset->code->checkpoints = json_get_bool(description, "checkpoints");
        warn_of_requests(asset, description);
    }
    FOR_EACH (Problem, problem, asset->problems)
        problem_attribute(problem, name, file);
    return asset;
}

bool code_was_edited(const Asset *asset, const char *fingerprint)
{
    return !strings_contain(WORDS(asset->fingerprint, asset->code->unpruned_fingerprint), fingerprint);
}

bool ingest_merges_fetches(const Asset *asset)
{
    return asset->kind == ASSET_INGEST && asset->incremental && !asset->code->files[0] &&
           (asset->key[0] || asset->key_from_source);
}

bool code_may_follow(const CodeDefinition *code, const char *input)
{
    return code->new_rows_unsure || strings_contain(STRINGS(code->new_rows_inputs), input);
}

bool code_check_watch(const Asset *asset, const Columns *columns, GError **error)
{
    FOR_EACH_STRING (name, asset->code->watch) {
        if (columns_find(columns, name))
            continue;
        g_auto(GStrv) names = columns_names(columns);
        fail(error, PROBLEM_UNKNOWN_INPUT_COLUMN, "`watch` names `%s`, which is not a column of the input",
             name);
        problem_at(*error, asset->file, code_option_line(asset, "watch"), 0);
        return problem_suggest(*error, name, STRINGS(names));
    }
    return true;
}

bool code_is_guarded(const Asset *asset)
{
    return asset->incremental && asset->requests && (!asset->code->budget.stated || asset->code->unmetered);
}
