#include "cli/tools/parameters.h"

#include <math.h>

typedef enum {
    SHAPE_FLAG,
    SHAPE_TEXT,
    SHAPE_TEXTS,
    SHAPE_COUNT,
    SHAPE_AMOUNT,
    SHAPE_VALUES, /* one word, which is a JSON array */
} ParameterShape;

static const struct {
    const char *schema, *words;
} SHAPES[] = {
    [SHAPE_FLAG] = {"{\"type\": \"boolean\"}", "true or false"},
    [SHAPE_TEXT] = {"{\"type\": \"string\"}", "a string"},
    [SHAPE_TEXTS] = {"{\"type\": \"array\", \"items\": {\"type\": \"string\"}}", "a list of strings"},
    [SHAPE_COUNT] = {"{\"type\": \"integer\", \"minimum\": 0}", "a whole number, 0 or more"},
    [SHAPE_AMOUNT] = {"{\"type\": \"number\", \"minimum\": 0}", "a number, 0 or more"},
    [SHAPE_VALUES] =
        {"{\"type\": \"array\", \"items\": {\"anyOf\": [{\"type\": \"string\"}, {\"type\": \"number\"}, "
         "{\"type\": \"boolean\"}, {\"type\": \"null\"}]}}",
         "a list of values"},
};

static ParameterShape option_shape(const Option *option)
{
    return !option->value                       ? SHAPE_FLAG
           : option->repeated                   ? SHAPE_TEXTS
           : option->kind == WORD_COUNT         ? SHAPE_COUNT
           : option->kind == WORD_AMOUNT        ? SHAPE_AMOUNT
           : g_str_equal(option->value, "JSON") ? SHAPE_VALUES
                                                : SHAPE_TEXT;
}

static ParameterShape argument_shape(const Argument *argument)
{
    return argument->repeated ? SHAPE_TEXTS : SHAPE_TEXT;
}

static const char *argument_name(const Argument *argument)
{
    return argument->kind == WORD_TOPIC   ? "topic"
           : argument->kind != WORD_ASSET ? "sql"
           : argument->repeated           ? "assets"
                                          : "asset";
}

static json_t *property(ParameterShape shape, const char *help, Strings choices)
{
    json_t *schema = json_loads(SHAPES[shape].schema, 0, NULL);
    json_object_set_new(schema, "description", json_text(help));
    if (choices)
        json_object_set_new(schema, "enum", json_from_strings(choices));
    return schema;
}

static json_t *properties_of(const Tool *tool)
{
    const Argument *argument = tool->command->arguments;
    json_t *properties = json_pack("{s:o}", argument_name(argument),
                                   property(argument_shape(argument), tool->argument_help, NULL));
    FOR_EACH_OPTION (option, tool->command->options)
        if (!strings_contain(tool->withheld, option->name) && !strings_contain(tool->unlisted, option->name))
            json_object_set_new(properties, option->name,
                                property(option_shape(option), option->help, option->choices));
    return properties;
}

json_t *tool_to_json(const Tool *tool)
{
    const Argument *argument = tool->command->arguments;
    json_t *required = argument->optional ? NULL : json_from_strings(WORDS(argument_name(argument)));
    return json_pack("{s:s, s:s, s:s, s:{s:s, s:o, s:o*, s:b}, s:{s:b, s:b, s:b, s:b}}",                  //
                     "name", tool->command->name, "title", tool->title, "description", tool->description, //
                     "inputSchema", "type", "object", "properties", properties_of(tool), "required", required,
                     "additionalProperties", false,                             //
                     "annotations", "readOnlyHint", tool->effect == TOOL_READS, //
                     "destructiveHint", tool->effect == TOOL_WRITES,            //
                     "idempotentHint", tool->effect < TOOL_TRIES,               //
                     "openWorldHint", tool->effect >= TOOL_TRIES);
}

/* NULL for a value of another shape. Models often quote a number, or do not quote an id. */
static char *word_of(ParameterShape shape, const json_t *value)
{
    bool is_number = shape == SHAPE_COUNT || shape == SHAPE_AMOUNT;
    double number = json_number_value(value);
    if (json_is_string(value))
        return strlen(json_string_value(value)) == json_string_length(value)
                   ? g_strdup(json_string_value(value))
                   : NULL;
    if (shape == SHAPE_VALUES)
        return json_is_array(value) ? json_print(value) : NULL;
    if (is_number && number < 0)
        return NULL;
    if (json_is_integer(value))
        return json_print(value);
    if (json_is_real(value) && (shape == SHAPE_AMOUNT || (shape == SHAPE_COUNT && number == floor(number))))
        return g_strdup_printf("%.*f", shape == SHAPE_AMOUNT ? 9 : 0, number);
    return NULL;
}

static bool fail_shape(const char *name, ParameterShape shape, GError **error)
{
    fail(error, PROBLEM_USAGE_ERROR, "`%s` must be %s", name, SHAPES[shape].words);
    return problem_hint(*error, "%s",
                        shape == SHAPE_TEXT || shape == SHAPE_TEXTS
                            ? "Write it as the tool's schema says, with no NUL character."
                            : "Write it as the tool's schema says.");
}

static bool add_words(GPtrArray *words, const char *name, const char *prefix, ParameterShape shape,
                      const json_t *value, GError **error)
{
    bool is_list = shape == SHAPE_TEXTS && json_is_array(value);
    for (size_t i = 0; i < (is_list ? json_array_size(value) : 1); i++) {
        g_autofree char *word = word_of(shape, is_list ? json_array_get(value, i) : value);
        if (!word)
            return fail_shape(name, shape, error);
        g_ptr_array_add(words, g_strconcat(prefix, word, NULL));
    }
    return true;
}

static bool add_option(GPtrArray *words, const Option *option, const json_t *value, GError **error)
{
    g_autofree char *prefix = g_strconcat("--", option->name, option->value ? "=" : "", NULL);
    if (option->value)
        return add_words(words, option->name, prefix, option_shape(option), value, error);
    if (json_is_true(value))
        g_ptr_array_add(words, g_steal_pointer(&prefix));
    return json_is_boolean(value) || fail_shape(option->name, SHAPE_FLAG, error);
}

/* dryRun and dry_run are dry-run. */
static char *dashed(const char *name)
{
    GString *text = g_string_new(NULL);
    for (const char *at = name + strspn(name, "-"); *at; at++) {
        if (g_ascii_isupper(*at) && at > name && g_ascii_islower(at[-1]))
            g_string_append_c(text, '-');
        g_string_append_c(text, *at == '_' ? '-' : g_ascii_tolower(*at));
    }
    return g_string_free(text, FALSE);
}

static bool fail_unknown(const Tool *tool, const char *name, GError **error)
{
    fail(error, PROBLEM_USAGE_ERROR, "the tool `%s` takes no `%s`", tool->command->name, name);
    if (strings_contain(tool->withheld, name))
        return problem_hint(
            *error, "That is a person's to decide. Ask them to run `croft %s` with --%s in a terminal.",
            tool->command->name, name);
    if (g_str_equal(name, "env"))
        return problem_hint(*error,
                            "A server keeps to one environment, which a person chooses in .mcp.json.");
    g_autoptr(json_t) properties = properties_of(tool);
    g_auto(GStrv) names = strings_copy(NULL);
    FOR_EACH_MEMBER (listed, schema, properties)
        strings_add(&names, listed);
    g_autofree char *known = strings_join(STRINGS(names), ", ");
    problem_hint(*error, "It takes %s.", known);
    return problem_suggest(*error, name, STRINGS(names));
}

/* Some clients fill in every parameter. */
static bool is_blank(const json_t *value)
{
    return json_is_null(value) || (json_is_string(value) && !json_string_length(value));
}

static bool split_arguments(const Tool *tool, json_t *arguments, GPtrArray *options, GPtrArray *others,
                            GError **error)
{
    const Argument *argument = tool->command->arguments;
    FOR_EACH_MEMBER (given, value, arguments) {
        g_autofree char *name = dashed(given);
        const Option *option =
            strings_contain(tool->withheld, name) ? NULL : command_option(tool->command, name);
        bool is_argument = g_str_equal(name, argument_name(argument));
        if (!option && !is_argument)
            return fail_unknown(tool, name, error);
        if (!is_blank(value) &&
            !(option ? add_option(options, option, value, error)
                     : add_words(others, name, "", argument_shape(argument), value, error)))
            return false;
    }
    if (others->len || argument->optional)
        return true;
    fail(error, PROBLEM_USAGE_ERROR, "the tool `%s` needs `%s`", tool->command->name,
         argument_name(argument));
    return problem_hint(*error, "Give %s.", tool->argument_help);
}

GStrv tool_command_line(const Tool *tool, json_t *arguments, GError **error)
{
    g_autoptr(GPtrArray) options = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    if (!split_arguments(tool, arguments, options, others, error))
        return NULL;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, tool->command->name);
    FOR_EACH (const char, option, options)
        g_strv_builder_add(words, option);

    /* Without `--`, an asset named "--rebuild" would be that option. */
    bool literal = false;
    FOR_EACH (const char, word, others) {
        if (*word == '-' && !literal)
            g_strv_builder_add(words, "--");
        literal |= *word == '-';
        g_strv_builder_add(words, word);
    }
    return g_strv_builder_end(words);
}
