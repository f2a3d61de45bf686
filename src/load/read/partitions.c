#include "load/read/partitions.h"

#include "base/words.h"
#include "load/names.h"
#include "load/value/infer.h"

#define PART_OF_TIME "quarter|month|week|day|hour|minute|(^|_)(mo|mon|mm?|wk|dd?|hr|hh?|min)$"

/* What Hive, Spark and DuckDB write for NULL. */
static const char *const NULLS[] = {"", "__HIVE_DEFAULT_PARTITION__", "NULL", NULL};

/* A per cent sign that starts no escape is itself. */
static char *decode(const char *start, const char *end)
{
    char *text = g_uri_unescape_segment(start, end, NULL);
    if (text && g_utf8_validate(text, -1, NULL))
        return text;
    g_free(text);
    return g_strndup(start, (size_t)(end - start));
}

static bool has_own_field(const SourceFile *file, const char *name)
{
    FOR_EACH (const Field, field, file->fields)
        if (g_ascii_strcasecmp(field->name, name) == 0)
            return true;
    return false;
}

/* {name: text}, from the top down. Of two with one name, the deeper wins. */
static json_t *find_partitions(const SourceFile *file)
{
    json_t *found = json_object();
    bool has_query = g_regex_match_simple("^https?://", file->label, G_REGEX_CASELESS, 0);
    g_autofree char *path = g_strndup(file->label, strcspn(file->label, has_query ? "?#" : ""));
    for (const char *folder = path, *end; (end = strchr(folder, '/')); folder = end + 1) {
        const char *sign = memchr(folder, '=', (size_t)(end - folder));
        g_autofree char *name = sign && sign > folder ? decode(folder, sign) : NULL;
        g_autofree char *text = name ? decode(sign + 1, end) : NULL;
        if (name && !has_own_field(file, name))
            json_object_set_new(found, name, json_text(text));
    }
    return found;
}

/* A month, a day or an hour is padded to two digits so that it sorts. Any other number with a zero in front
 * is a code. */
static bool is_part_of_time(const char *name, const LoadOptions *options)
{
    g_autofree char *column = name_clean(name);
    for (int i = 0; i < options->pin_count; i++)
        if (g_ascii_strcasecmp(options->pins[i].column, column) == 0 &&
            g_str_equal(options->pins[i].type, "VARCHAR"))
            return false;
    return g_regex_match_simple(PART_OF_TIME, column, G_REGEX_CASELESS, 0);
}

static Cell cell_of(const char *text, int field, bool may_be_padded)
{
    bool padded = may_be_padded && text[0] == '0' && g_ascii_isdigit(text[1]) && !text[2];
    bool whole = padded || g_regex_match_simple("^(0|-?[1-9][0-9]*)$", text, G_REGEX_DOLLAR_ENDONLY, 0);
    bool boolean = strings_contain(WORDS("true", "false"), text);
    return (Cell){.text = g_strdup(text + padded),
                  .length = (uint32_t)strlen(text + padded),
                  .field = (uint16_t)field,
                  .kind = whole     ? CELL_NUMBER
                          : boolean ? CELL_BOOLEAN
                                    : CELL_STRING};
}

static void fill(const SourceFile *file, Field *field, const char *text, const LoadOptions *options)
{
    Profile *profile = &field->profile;
    field->is_partition = true;
    if (!strings_contain(NULLS, text) && file->rows > 0) {
        field->partition = cell_of(text, field->index, is_part_of_time(field->name, options));
        profile_add(profile, &field->partition, &(RowLocation){.source = file->number});
        profile->count = profile->families[family_of(profile->any)] = file->rows;
    }
    if (file->format == FORMAT_PARQUET)
        field->type = g_strdup(profile->count ? infer_type(profile).type : "VARCHAR");
}

bool partitions_add(SourceFile *file, const LoadOptions *options, GError **error)
{
    g_autoptr(json_t) found = find_partitions(file);
    FOR_EACH_MEMBER (name, text, found) {
        Field *field = source_file_add_field(file, name, error);
        if (!field)
            return false;
        fill(file, field, json_string_value(text), options);
        file->partitions++;
    }
    return true;
}

bool partitions_note(const SourceFile *file, Problems *notes)
{
    g_autoptr(json_t) found = file->rows > 0 && strchr(file->label, '=') ? find_partitions(file) : NULL;
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH_MEMBER (name, text, found)
        text_item(names, ", ", "`%s`", name);
    if (names->len)
        problem_at(problems_add(notes, SEVERITY_INFO, PROBLEM_PARTITIONS_IGNORED,
                                "the path of %s has values for %s, which were not loaded", file->label,
                                names->str),
                   file->label, 0, 0);
    return names->len > 0;
}
