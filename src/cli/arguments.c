#include "cli/arguments.h"

/* Options and choices that other tools have, and what takes their place here. */
static const struct {
    const char *typed, *hint;
} HABITS[] = {
    {"--full-refresh", "`croft run ASSET --rebuild` makes a table anew."},
    {"--select", "Name the assets as arguments: `croft run orders 'sales_*'`."},
    {"--no-color", "Set NO_COLOR=1 in the environment."},
    {"--format json", "Use --json for one JSON object."},
    {"ACTION list", "`croft secrets` alone lists them."},
    {"KIND csv", "Did you mean `file`? It reads CSV, JSON and Parquet."},
    {"KIND ingest", "An ingest is a `file` or an `api`."},
    {"--yes",
     "No option skips a confirmation: a person answers the prompt, or agrees to `croft confirm TOKEN`."},
};

static const char *habit_hint(const char *typed)
{
    for (size_t i = 0; i < G_N_ELEMENTS(HABITS); i++)
        if (g_str_equal(HABITS[i].typed, typed))
            return HABITS[i].hint;
    return NULL;
}

void parsed_clear(Parsed *parsed)
{
    g_clear_pointer(&parsed->arguments, g_strfreev);
    g_clear_pointer(&parsed->options, g_hash_table_unref);
}

bool is_help_flag(const char *word)
{
    return g_str_equal(word, "--help") || g_str_equal(word, "-h");
}

static bool fail_without_value(const Option *option, GError **error)
{
    g_autofree char *usage = option_usage(option);
    fail(error, PROBLEM_USAGE_ERROR, "--%s needs a value", option->name);
    return problem_hint(*error, "Write it as `%s`.", usage);
}

static const Option *option_spelt(const Command *command, const char *word)
{
    return g_str_has_prefix(word, "--") ? command_option(command, word + 2) : NULL;
}

/* Moves the options that have values from `words` to `options`. The values are taken as file names, because
 * GOption would convert any other text from the locale's encoding. It is not told of flags, because it would
 * take --rebuild=false for --rebuild. */
static bool take_options(const Command *command, GStrv *words, GHashTable *options, GError **error)
{
    size_t count = 0;
    while (command->options && command->options[count].name)
        count++;
    g_autofree GStrv *values = g_new0(GStrv, count + 1);
    g_autofree GOptionEntry *entries = g_new0(GOptionEntry, count + 1);
    for (size_t i = 0, used = 0; i < count; i++)
        if (command->options[i].value)
            entries[used++] = (GOptionEntry){.long_name = command->options[i].name,
                                             .arg = G_OPTION_ARG_FILENAME_ARRAY,
                                             .arg_data = (void *)&values[i]};

    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_set_ignore_unknown_options(context, TRUE);
    g_option_context_add_main_entries(context, entries, NULL);

    /* The one thing it can refuse is a last word that wants a value. */
    const Option *last = option_spelt(command, (*words)[g_strv_length(*words) - 1]);
    if (!g_option_context_parse_strv(context, words, error)) {
        if (!last)
            return fail_as(error, PROBLEM_USAGE_ERROR);
        g_clear_error(error);
        return fail_without_value(last, error);
    }
    for (size_t i = 0; i < count; i++)
        if (values[i])
            g_hash_table_insert(options, g_strdup(command->options[i].name), values[i]);
    return true;
}

/* SQL that opens with a comment is no option, and neither is a lone dash. */
static bool looks_like_option(const char *word)
{
    return word[0] == '-' && word[1] && !g_ascii_isspace(word[strcspn(word, "= \t\r\n")]) &&
           !strchr(word, '\n');
}

/* What no spelling rule finds: `--format csv` for --csv, and `--output FILE` for -o. NULL for nothing. */
static char *option_meant(const Command *command, const char *name)
{
    const char *bare = name + strspn(name, "-");
    FOR_EACH_OPTION (option, command->options) {
        if (option->choices && strings_contain(option->choices, bare))
            return g_strdup_printf("--%s %s", option->name, bare);
        if (bare[0] == option->name[0] && !bare[1])
            return option_usage(option);
    }
    return NULL;
}

static bool fail_unknown_option(const Command *command, const char *word, GError **error)
{
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    g_auto(GStrv) names = command_option_names(command);
    if (strings_contain(STRINGS(names), name)) {
        fail(error, PROBLEM_USAGE_ERROR, "%s takes no value", name);
        return problem_hint(*error, "Write `%s` alone, or leave it out.", name);
    }
    fail(error, PROBLEM_USAGE_ERROR, "`croft %s` has no option %s", command->name, name);
    if (habit_hint(name))
        return problem_hint(*error, "%s", habit_hint(name));
    g_autofree char *known = strings_join(STRINGS(names), ", ");
    g_autofree char *meant = option_meant(command, name);
    if (meant)
        return problem_hint(*error, "Did you mean `%s`? It takes %s.", meant, known);
    problem_hint(*error, "It takes %s.", known);
    return problem_suggest(*error, name, STRINGS(names));
}

static bool take_arguments(const Command *command, Strings rest, Parsed *parsed, GError **error)
{
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    const char *unknown = NULL;
    bool literal = false;
    FOR_EACH_STRING (word, rest) {
        if (literal || !looks_like_option(word))
            g_strv_builder_add(arguments, word);
        else if (g_str_equal(word, "--"))
            literal = true;
        else if (is_help_flag(word))
            parsed->help = true;
        else if (option_spelt(command, word))
            g_hash_table_insert(parsed->options, g_strdup(word + 2), strings_copy(NULL));
        else if (!unknown)
            unknown = word;
    }
    parsed->arguments = g_strv_builder_end(arguments);
    return parsed->help || !unknown || fail_unknown_option(command, unknown, error);
}

static bool fail_unknown_choice(const char *what, Strings choices, const char *word, GError **error)
{
    /* What follows an = may be a secret's value. */
    fail(error, PROBLEM_USAGE_ERROR, "%s cannot be `%.*s%s`", what, (int)strcspn(word, "="), word,
         strchr(word, '=') ? "=…" : "");
    g_autofree char *known = strings_join(choices, ", ");
    g_autofree char *typed = g_strdup_printf("%s %s", what, word);
    if (habit_hint(typed))
        return problem_hint(*error, "%s %s is one of %s.", habit_hint(typed), what, known);
    problem_hint(*error, "It is one of %s.", known);
    return problem_suggest(*error, word, choices);
}

static bool check_word(const char *what, WordKind kind, Strings choices, const char *word, GError **error)
{
    if (kind == WORD_COUNT && !g_ascii_string_to_unsigned(word, 10, 0, G_MAXINT64, NULL, NULL)) {
        fail(error, PROBLEM_USAGE_ERROR, "%s must be a whole number, 0 or more, and `%s` is not", what, word);
        return problem_hint(*error, "Write digits only, as in 1000.");
    }
    if (kind == WORD_AMOUNT &&
        !g_regex_match_simple("^(\\d{1,15}(\\.\\d*)?|\\.\\d+)$", word, G_REGEX_DOLLAR_ENDONLY, 0)) {
        fail(error, PROBLEM_USAGE_ERROR, "%s must be a number, 0 or more, and `%s` is not", what, word);
        return problem_hint(*error, "Write digits and a point only, as in 2.50.");
    }
    return kind != WORD_CHOICE || strings_contain(choices, word) ||
           fail_unknown_choice(what, choices, word, error);
}

/* An option's name in the place of a value means that the value was forgotten, unless an = joins the two. */
static bool check_options(const Command *command, Strings words, GHashTable *options, GError **error)
{
    FOR_EACH_OPTION (option, command->options) {
        g_autofree char *name = g_strconcat("--", option->name, NULL);
        FOR_EACH_STRING (value, g_hash_table_lookup(options, option->name)) {
            g_autofree char *joined = g_strconcat(name, "=", value, NULL);
            if (option_spelt(command, value) && !strings_contain(words, joined))
                return fail_without_value(option, error);
            if (!check_word(name, option->kind, option->choices, value, error))
                return false;
        }
    }
    return true;
}

static bool fail_surplus(const Command *command, const char *word, GError **error)
{
    g_auto(GStrv) names = command_option_names(command);
    g_autofree char *dashed = g_strconcat("--", word, NULL);
    bool is_option = strings_contain(STRINGS(names), dashed);
    if (command->surplus_hint && !is_option) {
        fail(error, PROBLEM_USAGE_ERROR, "`croft %s` was given too many arguments", command->name);
        return problem_hint(*error, "%s", command->surplus_hint);
    }
    fail(error, PROBLEM_USAGE_ERROR, "`croft %s` has no use for `%s`", command->name, word);
    if (is_option)
        return problem_hint(*error, "Did you mean `%s`?", dashed);
    g_autofree char *usage = command_usage(command);
    return problem_hint(*error, "Write it as `%s`%s.", usage,
                        command->arguments ? ", with quotes around an argument that holds spaces" : "");
}

static bool check_arguments(const Command *command, Strings words, GError **error)
{
    int count = 0;
    FOR_EACH_STRING (word, words) {
        const Argument *argument = command_argument(command, count++);
        if (!argument)
            return fail_surplus(command, word, error);
        if (!check_word(argument->name, argument->kind, argument->choices, word, error))
            return false;
    }
    const Argument *next = command_argument(command, count);
    if (!next || next->optional || next - command->arguments < count)
        return true;
    g_autofree char *usage = command_usage(command);
    fail(error, PROBLEM_USAGE_ERROR, "`croft %s` needs its %s", command->name, next->name);
    return problem_hint(*error, "Write it as `%s`; `croft help %s` says more.", usage, command->name);
}

bool arguments_parse(const Command *command, Strings words, Parsed *parsed, GError **error)
{
    FOR_EACH_STRING (word, words) {
        if (!g_utf8_validate(word, -1, NULL)) {
            fail(error, PROBLEM_USAGE_ERROR, "the argument `%s` is not UTF-8", word);
            return problem_hint(*error, "Set the terminal's encoding to UTF-8.");
        }
    }
    g_auto(GStrv) rest = strings_copy(words);
    parsed->options = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_strfreev);
    if (!take_options(command, &rest, parsed->options, error) ||
        !take_arguments(command, STRINGS(rest + 1), parsed, error))
        return false;
    return parsed->help || (check_options(command, words, parsed->options, error) &&
                            check_arguments(command, STRINGS(parsed->arguments), error));
}
