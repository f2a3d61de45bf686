#include "project/transform_options.h"

#include "project/code_definition.h"
#include "project/shared_options.h"

enum {
    DEFAULT_CONFIRM_ABOVE = 1000,
    MOST_CONCURRENCY = 1024,
    LARGEST_BATCH = 100000,
};

#define EACH_OPTIONS "batch", "concurrency", "maxFailures", "prune", "refresh", "skipInvalid"

static void read_inputs(const Options *options)
{
    Asset *asset = options->asset;
    strings_replace(&asset->inputs, option_list(options, "inputs", false));
    for (int i = 0; asset->inputs[i]; i++) {
        g_autofree char *path = g_strdup_printf("inputs.%d", i);
        asset_note_read(asset, asset->inputs[i], (Place){code_option_line(asset, path), 0});
    }
    bool lacking = !option_get(options, "inputs") || (option_get(options, "each") && !asset->inputs[0]);
    if (lacking && !asset_is_broken(asset))
        problem_hint(
            option_problem(options, "inputs", "the transform has no `inputs`"),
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
            option_problem(options, "write",
                           "`write` is \"%s\", but a transform that is %s always does a \"%s\"", stated,
                           incremental ? "incremental" : "not incremental", actual),
            "Remove `write`. With `incremental: true` and a `key` a transform merges, and without them it replaces its table.");
}

void transform_options_read(const Options *options)
{
    Asset *asset = options->asset;
    CodeDefinition *code = asset->code;
    option_check_keys(options, "",
                      WORDS("inputs", "rows", "each", "incremental", SHARED_OPTIONS, "confirmAbove", "reuse",
                            "watch", "price", "budget", "write", EACH_OPTIONS));
    bool misspelt = asset_is_broken(asset);
    read_inputs(options);
    shared_options_read(options);
    code->has_each =
        shared_options_choose_form(options, "each", WORDS(EACH_OPTIONS)) && option_function(options, "each");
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
        problem_hint(option_problem(options, "each", "`each` works only in an incremental transform"),
                     "Add `incremental: true` and a `key`.");
    if (code->watch && !asset->incremental && !asset_is_broken(asset))
        problem_hint(option_problem(options, "watch", "`watch` works only in an incremental transform"),
                     "Add `incremental: true` and a `key`.");
    if (asset->incremental && !asset->key[0] && !misspelt)
        shared_options_lack_key(options, "incremental", "the transform is incremental, but has no key");
}
