#include "project/publish_options.h"

#include "project/s3_url.h"

static const struct {
    const char *ending;
    ExportFormat format;
} ENDINGS[] = {
    {".csv", EXPORT_CSV},         {".ndjson", EXPORT_NDJSON}, {".jsonl", EXPORT_NDJSON},
    {".parquet", EXPORT_PARQUET}, {".xlsx", EXPORT_XLSX},
};

static void read_input(const Options *options)
{
    Asset *asset = options->asset;
    g_autofree char *input = option_text(options, "input");
    if (input) {
        strings_add(&asset->inputs, input);
        asset_note_read(asset, input, (Place){option_line(options->lines, "input"), 0});
    } else if (!option_get(options, "input")) {
        problem_hint(option_problem(options, "", "the publish has no `input`"),
                     "Name the asset whose table it copies: `input: \"daily_sales\"`.");
    }
}

static bool find_format(const char *file, ExportFormat *format)
{
    g_autofree char *lower = g_ascii_strdown(file, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(ENDINGS); i++) {
        *format = ENDINGS[i].format;
        if (g_str_has_suffix(lower, ENDINGS[i].ending))
            return true;
    }
    return false;
}

static void read_file(PublishOptions *publish, const Options *options)
{
    const char *file = publish->file = option_text(options, "file");
    publish->raw = option_flag(options, "raw");
    if (!file)
        return;
    if (is_s3_url(file))
        s3_url_declare(options, file);
    if (asset_is_broken(options->asset))
        return;
    if ((strstr(file, "://") && !is_s3_url(file)) || strchr(file, '*'))
        option_mismatch(options, "file", "the path or the s3:// URL of one file");
    else if (!find_format(file, &publish->format))
        problem_hint(
            option_problem(options, "file", "the ending of %s names no format that croft writes", file),
            "End the name in .csv, .ndjson, .parquet or .xlsx.");
    else if (publish->raw && publish->format != EXPORT_CSV)
        problem_hint(option_problem(options, "raw", "`raw` works only with a CSV file"),
                     "Remove it: the other formats keep text as it is.");
}

static void read_database(PublishOptions *publish, const Options *options)
{
    publish->database = database_option_read(options);
    if (!option_get(options, "table"))
        problem_hint(option_problem(options, "database", "the publish has no `table`"),
                     "Name the one that croft is to make there: `table: \"public.daily_sales\"`.");
}

static void refuse_options(const Options *options, Strings names, const char *beside)
{
    FOR_EACH_STRING (name, names)
        if (option_get(options, name))
            problem_hint(option_problem(options, name, "`%s` does not go with `%s`", name, beside),
                         "A publish has one destination: `file`, or `database` and `table`.");
}

void publish_options_read(PublishOptions *publish, const Options *options)
{
    read_input(options);
    if (option_get(options, "database")) {
        refuse_options(options, WORDS("file", "raw"), "database");
        read_database(publish, options);
    } else if (option_get(options, "file")) {
        refuse_options(options, WORDS("table"), "file");
        read_file(publish, options);
    } else {
        problem_hint(option_problem(options, "", "the publish has no `file` or `database`"),
                     "Say where the copy goes: `file: \"exports/daily_sales.csv\"`.");
    }
}

void publish_options_clear(PublishOptions *publish)
{
    g_free(publish->file);
    g_clear_pointer(&publish->database, database_option_free);
}

bool publish_options_collide(const PublishOptions *a, const PublishOptions *b)
{
    if (a->database && b->database) {
        g_autoptr(json_t) one = database_option_to_json(a->database),
                          other = database_option_to_json(b->database);
        return a->database->table && json_equal(one, other);
    }
    if (!a->file || !b->file)
        return false;
    g_autofree char *first = g_canonicalize_filename(a->file, "/project");
    g_autofree char *second = g_canonicalize_filename(b->file, "/project");
    return g_str_equal(first, second);
}
