#include "project/code_options.h"

#include "base/duration.h"
#include "base/words.h"

#include <math.h>

/* What JSON cannot say comes as an object with this key alone: "a function", "a Map". */
#define OTHER "$other"

enum {
    SHOWN_CHARACTERS = 60
};

const json_t *option_get(const Options *options, const char *path)
{
    g_auto(GStrv) steps = g_strsplit(path, ".", -1);
    const json_t *value = options->values;
    FOR_EACH_STRING (step, steps)
        value = json_object_get(value, step);
    return value;
}

int option_line(const json_t *lines, const char *option)
{
    g_autofree char *path = g_strdup(option);
    for (char *dot; !json_object_get(lines, path) && (dot = strrchr(path, '.'));)
        *dot = '\0';
    return (int)json_get_int(lines, json_object_get(lines, path) ? path : "");
}

Problem *option_problem(const Options *options, const char *path, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    Asset *asset = options->asset;
    Problem *problem = problems_add(asset->problems, SEVERITY_ERROR, PROBLEM_ASSET_INVALID, "%s", message);
    problem_at(problem, asset->file, option_line(options->lines, path), 0);
    problem_hint(problem, "`croft docs %s` describes the options.",
                 asset->kind == ASSET_TRANSFORM ? "transforms" : asset_kind_name(asset->kind));
    if (*path)
        problem_detail(problem, "option", json_text(path));
    return problem;
}

void option_take_error(const Options *options, const char *path, GError **error)
{
    Asset *asset = options->asset;
    problem_at(problems_take(asset->problems, error), asset->file, option_line(options->lines, path), 0);
}

static char *show(const json_t *value)
{
    if (json_get_text(value, OTHER))
        return g_strdup(json_get_text(value, OTHER));
    g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    g_autofree char *start = g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), SHOWN_CHARACTERS));
    return g_strconcat(start, strlen(start) < strlen(text) ? "…" : "", NULL);
}

Problem *option_mismatch(const Options *options, const char *path, const char *expected)
{
    g_autofree char *shown = show(option_get(options, path));
    return option_problem(options, path, "`%s` must be %s, not %s", path, expected, shown);
}

void option_check_keys(const Options *options, const char *path, Strings known)
{
    FOR_EACH_MEMBER (name, value, option_get(options, path)) {
        if (strings_contain(known, name))
            continue;
        g_autofree char *full = g_strconcat(path, *path ? "." : "", name, NULL);
        g_autofree char *list = strings_join(known, ", ");
        Problem *problem = option_problem(options, full, "%s() has no option `%s`",
                                          asset_kind_name(options->asset->kind), full);
        problem_hint(problem, "The options are %s.", list);
        problem_suggest(problem, name, known);
    }
}

/* Options become C strings, so text with a NUL in it is none. */
static const char *text_of(const json_t *value)
{
    const char *text = json_string_value(value);
    return text && strlen(text) == json_string_length(value) ? text : NULL;
}

char *option_text(const Options *options, const char *path)
{
    const json_t *value = option_get(options, path);
    if (value && !text_of(value))
        option_mismatch(options, path, "text");
    return g_strdup(text_of(value));
}

bool option_flag(const Options *options, const char *path)
{
    const json_t *value = option_get(options, path);
    if (value && !json_is_boolean(value))
        option_mismatch(options, path, "true or false");
    return json_is_true(value);
}

bool option_function(const Options *options, const char *path)
{
    const json_t *value = option_get(options, path);
    if (value && g_strcmp0(json_get_text(value, OTHER), "a function") != 0)
        option_mismatch(options, path, "a function");
    return value != NULL;
}

int64_t option_count(const Options *options, const char *path, int64_t least, int64_t most, int64_t otherwise)
{
    const json_t *value = option_get(options, path);
    if (!value)
        return otherwise;
    double number = g_strcmp0(json_get_text(value, OTHER), "Infinity") == 0 ? INFINITY
                    : json_is_number(value)                                 ? json_number_value(value)
                                                                            : NAN;
    if (number == floor(number) && number >= (double)least && (number <= (double)most || most == G_MAXINT64))
        return (int64_t)MIN(number, 0x1p53);

    g_autofree char *limit = count_text(most);
    g_autofree char *expected =
        g_strdup_printf("a whole number from %" G_GINT64_FORMAT "%s%s", least,
                        most < G_MAXINT64 ? " to " : "", most < G_MAXINT64 ? limit : "");
    option_mismatch(options, path, expected);
    return otherwise;
}

int64_t option_duration_ms(const Options *options, const char *path, int64_t least_ms, int64_t otherwise)
{
    const json_t *value = option_get(options, path);
    int64_t ms = otherwise;
    if (!value || (text_of(value) && duration_parse(text_of(value), &ms) && ms >= least_ms))
        return ms;
    Problem *problem =
        option_mismatch(options, path, least_ms > 0 ? "a length of time above zero" : "a length of time");
    problem_hint(problem,
                 "Write a number and a unit from milliseconds to weeks: \"90s\", \"10m\", \"30 days\".");
    return otherwise;
}

int option_choice(const Options *options, const char *path, Strings choices)
{
    const json_t *value = option_get(options, path);
    const char *text = text_of(value);
    int index = text ? strings_index(choices, text) : -1;
    if (value && index < 0) {
        g_autofree char *list = strings_join(choices, "\" or \"");
        g_autofree char *expected = g_strdup_printf("\"%s\"", list);
        problem_suggest(option_mismatch(options, path, expected), text ? text : "", choices);
    }
    return index;
}

GStrv option_list(const Options *options, const char *path, bool single)
{
    const json_t *value = option_get(options, path);
    bool one = single && json_is_string(value);
    bool good = !value || one || json_is_array(value);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    for (size_t i = 0; good && i < (one ? 1 : json_array_size(value)); i++) {
        const char *text = text_of(one ? value : json_array_get(value, i));
        good = text && *text;
        if (good && g_hash_table_add(seen, (char *)text))
            g_strv_builder_add(list, text);
    }
    if (!good)
        option_mismatch(options, path,
                        single ? "text, or a list of texts" : "a list of texts, in square brackets");
    return g_strv_builder_end(list);
}
