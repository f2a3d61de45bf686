#include "load/read/options.h"

#include "duck/vector.h"
#include "load/value/type_name.h"

static const char *const FORMATS[] = {"csv", "tsv", "json", "ndjson", "parquet", "text", "xlsx", NULL};

static bool refuse(GError **error, const char *option, const char *wanted, const json_t *found)
{
    g_autofree char *shown = found ? json_print(found) : g_strdup("nothing");
    fail(error, PROBLEM_ASSET_INVALID, "`%s` takes %s, not %s", option, wanted, shown);
    problem_hint(*error, "`croft docs %s` describes it.",
                 g_str_has_prefix(option, "columns") ? "types"
                 : g_str_has_prefix(option, "csv")   ? "csv"
                                                     : "ingest");
    return problem_detail(*error, "option", json_text(option));
}

static bool check_keys(const json_t *object, const char *option, Strings known, GError **error)
{
    FOR_EACH_MEMBER (key, value, object) {
        if (strings_contain(known, key))
            continue;
        g_autofree char *path = g_strconcat(option, ".", key, NULL);
        g_autofree char *list = strings_join(known, ", ");
        fail(error, PROBLEM_ASSET_INVALID, "`%s` has no option `%s`", option, key);
        problem_hint(*error, "Its options are %s.", list);
        problem_detail(*error, "option", json_text(path));
        return problem_suggest(*error, key, known);
    }
    return true;
}

/* A null counts as left out. */
static const json_t *option_at(const json_t *object, const char *path)
{
    const char *dot = strchr(path, '.');
    const json_t *value = json_object_get(object, dot ? dot + 1 : path);
    return json_is_null(value) ? NULL : value;
}

static bool parse_choice(const json_t *csv, const char *option, Choice *choice, GError **error)
{
    const json_t *value = option_at(csv, option);
    *choice = !value ? CHOICE_OPEN : json_is_true(value) ? CHOICE_YES : CHOICE_NO;
    return !value || json_is_boolean(value) || refuse(error, option, "true or false", value);
}

static bool parse_count(const json_t *csv, const char *option, int64_t *count, GError **error)
{
    const json_t *value = option_at(csv, option);
    double number = json_number_value(value);
    if (value && (!json_is_number(value) || number < 0 || number > G_MAXINT || number != (int)number))
        return refuse(error, option, "a whole number, 0 or more", value);
    *count = (int64_t)number;
    return true;
}

static bool parse_delimiter(const json_t *csv, CsvOptions *options, GError **error)
{
    const json_t *value = option_at(csv, "csv.delimiter");
    const char *text = json_string_value(value);
    if (value && (!text || strlen(text) != 1 || strchr("\"\r\n", *text)))
        return refuse(error, "csv.delimiter", "one ASCII character, such as \";\" or \"\\t\"", value);
    options->delimiter = g_strdup(text);
    return true;
}

static bool parse_decimal(const json_t *csv, CsvOptions *options, GError **error)
{
    const json_t *value = option_at(csv, "csv.decimal");
    const char *text = json_string_value(value);
    if (value && g_strcmp0(text, ".") != 0 && g_strcmp0(text, ",") != 0)
        return refuse(error, "csv.decimal", "\".\" or \",\"", value);
    options->decimal = text ? *text : 0;
    return true;
}

static bool parse_encoding(const json_t *csv, CsvOptions *options, GError **error)
{
    const json_t *value = option_at(csv, "csv.encoding");
    const char *name = json_string_value(value);
    if (!value || (name && (g_ascii_strcasecmp(name, "utf-8") == 0 || g_ascii_strcasecmp(name, "utf8") == 0)))
        return true;

    /* A slash would ask iconv to drop or replace what it cannot decode. */
    GIConv decoder = name && *name && !strchr(name, '/') ? g_iconv_open("UTF-8", name) : NULL;
    if (!decoder || (intptr_t)decoder == -1) {
        refuse(error, "csv.encoding", "the name of an encoding", value);
        problem_hint(*error, "`iconv -l` lists the names.");
        return problem_suggest(*error, name ? name : "",
                               WORDS("utf-8", "utf-16", "windows-1252", "latin1", "shift_jis"));
    }
    g_iconv_close(decoder);
    options->encoding = g_strdup(name);
    return true;
}

static bool parse_nulls(const json_t *csv, CsvOptions *options, GError **error)
{
    const json_t *value = option_at(csv, "csv.nulls");
    if (!value)
        return true;
    bool texts = json_is_array(value);
    FOR_EACH_JSON (item, value)
        texts &= json_is_string(item);
    if (!texts)
        return refuse(error, "csv.nulls", "a list of texts, such as [\"N/A\"]", value);
    options->nulls = json_get_strings(csv, "nulls");
    return true;
}

static bool parse_csv(const json_t *csv, CsvOptions *options, GError **error)
{
    static const char *const keys[] = {"delimiter", "header",   "skip",  "skipFooter", "encoding",
                                       "decimal",   "dayFirst", "nulls", NULL};
    if (csv && !json_is_object(csv))
        return refuse(error, "csv", "an object, such as { delimiter: \";\" }", csv);
    options->skip_given = option_at(csv, "csv.skip") != NULL;
    return check_keys(csv, "csv", keys, error) && parse_delimiter(csv, options, error) &&
           parse_choice(csv, "csv.header", &options->header, error) &&
           parse_count(csv, "csv.skip", &options->skip, error) &&
           parse_count(csv, "csv.skipFooter", &options->skip_footer, error) &&
           parse_encoding(csv, options, error) && parse_decimal(csv, options, error) &&
           parse_choice(csv, "csv.dayFirst", &options->day_first, error) && parse_nulls(csv, options, error);
}

static bool parse_format(const json_t *value, Format *format, GError **error)
{
    const char *name = json_string_value(value);
    *format = name ? (Format)(strings_index(FORMATS, name) + 1) : FORMAT_NONE;
    if (!value || *format != FORMAT_NONE)
        return true;
    refuse(error, "format", "csv, tsv, json, ndjson, parquet, text or xlsx", value);
    problem_hint(*error, "Leave it out to go by the file's ending.");
    return problem_suggest(*error, g_strcmp0(name, "jsonl") == 0 ? "ndjsonl" : name ? name : "", FORMATS);
}

static bool parse_file_options(const json_t *given, LoadOptions *options, GError **error)
{
    const json_t *sheet = option_at(given, "sheet");
    if (sheet && !json_string_length(sheet))
        return refuse(error, "sheet", "the name on a sheet's tab", sheet);
    options->sheet = g_strdup(json_string_value(sheet));
    return parse_choice(given, "partitions", &options->partitions, error);
}

static bool check_pin_format(const Pin *pin, const json_t *value, const char *option, GError **error)
{
    g_autoptr(Storage) storage = storage_of(pin->type);
    bool timed = (storage->kind >= STORAGE_DATE && storage->kind <= STORAGE_TIMESTAMPTZ) ||
                 g_str_equal(pin->type, "TIME");
    if (!timed) {
        fail(error, PROBLEM_ASSET_INVALID, "`%s` has a format, which only dates and times take", option);
        problem_hint(*error, "Remove the format; `csv.decimal` says how numbers are written.");
        return problem_detail(*error, "option", json_text(option));
    }
    static const char valid[] = "^[^%]*(%(-[dmHIMSjy]|[aAbBcdfgGhHIjmMnpSuUVwWxXyYzZT%])[^%]*)+$";
    if (!pin->format || !g_regex_match_simple(valid, pin->format, 0, 0))
        return refuse(error, option, "a format such as \"%d.%m.%Y\"", value);
    if (storage->kind != STORAGE_TIMESTAMPTZ && g_regex_match_simple("%[zZ]", pin->format, 0, 0)) {
        fail(error, PROBLEM_ASSET_INVALID, "the format of `%s` reads an offset, which a %s would drop",
             option, pin->type);
        problem_hint(*error, "Pin the column as TIMESTAMPTZ.");
        return problem_detail(*error, "option", json_text(option));
    }
    return true;
}

static bool parse_pin(const char *column, const json_t *value, Pin *pin, GError **error)
{
    g_autofree char *option = g_strconcat("columns.", column, NULL);
    const char *type = json_is_object(value) ? json_get_text(value, "type") : json_string_value(value);
    if (!check_keys(value, option, WORDS("type", "format", "description"), error))
        return false;
    if (!type)
        return refuse(error, option, "a type such as \"DECIMAL(18,2)\", or { type, format, description }",
                      value);

    pin->column = g_strdup(column);
    pin->type = type_name_spell(type, error);
    if (!pin->type) {
        g_autofree char *cause = g_strdup((*error)->message);
        problem_reword(*error, "`%s`: %s", option, cause);
        return problem_detail(*error, "option", json_text(option));
    }
    const json_t *format = option_at(value, "format");
    pin->format = g_strdup(json_string_value(format));
    return !format || check_pin_format(pin, format, option, error);
}

static bool parse_pins(const json_t *columns, LoadOptions *options, GError **error)
{
    if (columns && !json_is_object(columns))
        return refuse(error, "columns", "an object, such as { amount: \"DECIMAL(18,2)\" }", columns);
    options->pins = g_new0(Pin, json_object_size(columns));
    FOR_EACH_MEMBER (column, value, columns)
        if (!(json_object_size(value) == 1 && json_object_get(value, "description")) &&
            !parse_pin(column, value, &options->pins[options->pin_count++], error))
            return false;
    return true;
}

bool load_options_parse(LoadOptions *options, const json_t *asset_options, GError **error)
{
    *options = (LoadOptions){0};
    return parse_format(option_at(asset_options, "format"), &options->format, error) &&
           parse_file_options(asset_options, options, error) &&
           parse_csv(option_at(asset_options, "csv"), &options->csv, error) &&
           parse_pins(option_at(asset_options, "columns"), options, error);
}

void load_options_clear(LoadOptions *options)
{
    for (int i = 0; i < options->pin_count; i++) {
        g_free(options->pins[i].column);
        g_free(options->pins[i].type);
        g_free(options->pins[i].format);
    }
    g_free(options->pins);
    g_free(options->sheet);
    g_free(options->csv.delimiter);
    g_free(options->csv.encoding);
    g_strfreev(options->csv.nulls);
    *options = (LoadOptions){0};
}

Format format_of_name(const char *name)
{
    static const struct {
        const char *ending;
        Format format;
    } endings[] = {
        {".csv", FORMAT_CSV},    {".tsv", FORMAT_TSV},         {".tab", FORMAT_TSV},
        {".json", FORMAT_JSON},  {".jsonl", FORMAT_NDJSON},    {".ndjson", FORMAT_NDJSON},
        {".pq", FORMAT_PARQUET}, {".parquet", FORMAT_PARQUET}, {".txt", FORMAT_TEXT},
        {".md", FORMAT_TEXT},    {".xlsx", FORMAT_XLSX},       {".xlsm", FORMAT_XLSX},
    };
    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (g_str_has_prefix(lower, "http") && strstr(lower, "://"))
        lower[strcspn(lower, "?#")] = '\0';
    if (g_str_has_suffix(lower, ".gz"))
        lower[strlen(lower) - strlen(".gz")] = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(lower, endings[i].ending))
            return endings[i].format;
    return FORMAT_NONE;
}
