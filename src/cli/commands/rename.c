#include "run/rename.h"
#include "cli/invocation.h"

/* The readers' files are the user's to edit. */
static json_t *list_references(Invocation *call, const Graph *graph, const char *old_name)
{
    json_t *references = json_array();
    FOR_EACH (const Node, node, graph->nodes) {
        const Asset *asset = node->asset;
        const Place *place = g_hash_table_lookup(asset->read_at, old_name);
        bool reads = strings_contain(STRINGS(asset->inputs), old_name);
        FOR_EACH (const Rule, rule, asset->rules)
            reads |= strings_contain(STRINGS(rule->tables), old_name);
        if (!reads)
            continue;
        const char *file =
            g_str_equal(asset->name, old_name) ? json_get_text(call->data, "file") : asset->file;
        if (json_array_size(references) == 0)
            page_line(call->out, STYLE_PLAIN,
                      "These still say `%s`. Change them; incremental ones keep their place:", old_name);
        page_add(call->out, STYLE_ACCENT, "  %s", file);
        if (place)
            page_add(call->out, STYLE_ACCENT, ":%d", place->line);
        page_newline(call->out);
        json_array_append_new(references,
                              json_pack("{s:o, s:o, s:o*}", "asset", json_text(asset->name), "file",
                                        json_text(file), "line", place ? json_integer(place->line) : NULL));
    }
    return references;
}

static bool rename_asset(Invocation *call, GError **error)
{
    const char *old_name = call->arguments[0];
    const char *new_name = call->arguments[1];
    Project *project = invocation_project(call, PROJECT_TO_WRITE, error);
    g_autoptr(Survey) survey =
        project && recover_project(project, error) ? survey_to_write(project, error) : NULL;
    g_autofree char *file = NULL;
    if (!survey || !asset_rename(project, survey, old_name, new_name, &file, error))
        return false;

    warehouse_take_problems(project->warehouse, call->problems);
    page_line(call->out, STYLE_PLAIN, "Renamed `%s` to `%s`%s%s.", old_name, new_name, file ? ", in " : "",
              file ? file : "");
    invocation_set(call, "from", json_text(old_name));
    invocation_set(call, "to", json_text(new_name));
    invocation_set(call, "file", json_text(file));
    invocation_set(call, "references", list_references(call, survey->graph, old_name));
    invocation_next(call, "find what still uses the old name", "croft validate");
    return true;
}

const Command command_rename = {
    .name = "rename",
    .summary = "rename an asset's file, table and state together",
    .about =
        "Nothing is fetched or paid for again. It also works once the file has been renamed by hand. The assets "
        "that read the old name are listed, for you to edit.",
    .arguments = ARGUMENTS({"OLD", .kind = WORD_ASSET}, {"NEW", .kind = WORD_TEXT}),
    .examples = WORDS("croft rename labels ticket_labels"),
    .run = rename_asset,
};
