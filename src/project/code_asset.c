#include "project/code_asset.h"

#include "project/ingest_options.h"
#include "project/shared_options.h"
#include "project/transform_options.h"
#include "worker/worker.h"

json_t *code_description_checks(const json_t *description)
{
    const json_t *lines = json_object_get(description, "lines");
    json_t *checks = json_array();
    FOR_EACH_STRING (option, WORDS("checks", "warnings")) {
        const json_t *texts = json_object_get(json_object_get(description, "options"), option);
        FOR_EACH_JSON (item, texts) {
            const char *text = json_string_value(item);
            g_autofree char *path = g_strdup_printf("%s.%zu", option, item_index);
            json_int_t line = option_line(lines, path);
            if (text && *text)
                json_array_append_new(checks, json_pack("{s:s, s:b, s:I}", "text", text, "blocking",
                                                        g_str_equal(option, "checks"), "line", line));
        }
    }
    return checks;
}

static void read_publish(const Options *options)
{
    option_check_keys(options, "",
                      WORDS("description", "secrets", "timeout", "retries", "maxAge", PUBLISH_OPTIONS));
    if (asset_is_broken(options->asset))
        return;
    shared_options_read(options);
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
        FOR_EACH_STRING (function, WORDS("rows", "query")) {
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
    FOR_EACH_JSON (client, clients)
        add_sighted(asset, SEVERITY_WARNING, PROBLEM_UNMETERED_CLIENT,
                    "replay, `rateLimit`, `budget` and --max-requests do not cover requests through", client);
}

/* Of a file that was not loaded, or did not load: the options that its text shows. */
static void read_stated(Asset *asset, const json_t *stated)
{
    const char *schedule = json_get_text(stated, "schedule");
    g_autoptr(GError) unjudged = NULL;
    if (schedule && asset->kind == ASSET_INGEST)
        asset->schedule = schedule_parse(schedule, &unjudged);
    if (asset->unloaded)
        strings_replace(&asset->inputs, json_get_strings(stated, "inputs"));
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
    asset->code =
        code_definition_new(json_object_get(description, "lines"), json_object_get(description, "sources"));
    const char *code = json_get_text(description, "code");
    string_set(&asset->fingerprint, code ? code : "");
    asset->code->unpruned_fingerprint = g_strdup(json_get_text(description, "unpruned"));
    asset->requests = json_object_get(description, "requests") && asset->kind != ASSET_PUBLISH;
    asset->definition = g_strdup(json_get_text(description, "definition"));
    asset->unloaded = json_get_bool(description, "unloaded");
    asset->code->constant = code_description_is_cacheable(description);

    Options options = {asset, json_object_get(description, "options"), asset->code->lines};
    if (json_object_get(description, "problem")) {
        Problem *problem = worker_problem(json_object_get(description, "problem"));
        problem_fields(problem)->exit = EXIT_INVALID;
        g_ptr_array_add(asset->problems, problem);
        read_stated(asset, json_object_get(description, "stated"));
    } else if (asset->unloaded) {
        read_stated(asset, json_object_get(description, "stated"));
    } else if (asset->kind == ASSET_INGEST) {
        ingest_options_read(&options);
    } else if (asset->kind == ASSET_PUBLISH) {
        read_publish(&options);
    } else {
        transform_options_read(&options);
        read_uses(asset, json_object_get(description, "uses"));
        asset->code->checkpoints = json_get_bool(description, "checkpoints");
        warn_of_requests(asset, description);
    }
    FOR_EACH (Problem, problem, asset->problems)
        problem_attribute(problem, name, file);
    return asset;
}
