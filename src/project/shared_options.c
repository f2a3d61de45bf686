#include "project/shared_options.h"

#include "load/names.h"
#include "project/code_definition.h"
#include "project/secrets_file.h"

enum {
    DEFAULT_TIMEOUT_MS = 10 * 60 * 1000,
    MOST_RETRIES = 100,
};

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
            problem_hint(option_problem(options, "secrets",
                                        "`secrets` holds something that is not the name of a variable"),
                         "List names such as \"API_KEY\", and put their values in .env.");
    }
}

static void read_load_options(const Options *options)
{
    GError *error = NULL;
    if (load_options_parse(&options->asset->code->load, options->values, &error))
        return;
    const char *path = json_get_text(problem_fields(error)->details, "option");
    option_take_error(options, path ? path : "", &error);
}

static void read_column_notes(const Options *options)
{
    FOR_EACH_MEMBER (field, given, option_get(options, "columns")) {
        const json_t *description = json_object_get(given, "description");
        g_autofree char *path = g_strconcat("columns.", field, NULL);
        g_autofree char *column = name_clean(field);
        if (json_string_length(description))
            asset_describe_column(options->asset, column, json_string_value(description),
                                  option_line(options->lines, path));
        else if (description && !json_is_string(description))
            option_problem(options, path, "the description of `%s` must be text", field);
    }
}

void shared_options_read(const Options *options)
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

Problem *shared_options_lack_key(const Options *options, const char *path, const char *message)
{
    Problem *problem = option_problem(options, path, "%s", message);
    problem_recode(problem, PROBLEM_INCREMENTAL_WITHOUT_KEY);
    return problem;
}

bool shared_options_choose_form(const Options *options, const char *other, Strings which)
{
    bool has_rows = option_function(options, "rows");
    bool has_other = option_get(options, other) != NULL;
    const char *kind = asset_kind_name(options->asset->kind);
    if (has_rows && has_other)
        problem_hint(option_problem(options, other, "the %s has both `rows` and `%s`", kind, other),
                     "Keep one of them.");
    else if (!has_rows && !has_other && !asset_is_broken(options->asset))
        option_problem(options, "", "the %s has neither `rows` nor `%s`", kind, other);

    FOR_EACH_STRING (name, has_rows && !has_other ? which : NULL)
        if (option_get(options, name))
            problem_hint(option_problem(options, name, "`%s` works only with `%s`", name, other),
                         "Remove it, or write the %s with `%s` in place of `rows`.", kind, other);
    return has_other;
}
