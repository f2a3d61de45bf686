#include "run/rename.h"
#include "cli/invocation.h"
#include "project/source.h"
#include "run/recover.h"

static bool reads(const Asset *asset, const char *table)
{
    bool found = strings_contain(STRINGS(asset->inputs), table);
    FOR_EACH (const Check, check, asset->checks)
        found |= strings_contain(STRINGS(check->tables), table);
    return found;
}

/* `line` is 0 when unknown. */
static void add_reference(Invocation *call, const char *asset, const char *file, int line)
{
    json_t *references = json_object_get(call->data, "references");
    if (json_array_size(references) == 0)
        page_line(
            call->out, STYLE_PLAIN,
            "These still say `%s`. Change them; incremental ones keep their place:", call->arguments[0]);
    page_add(call->out, STYLE_ACCENT, "  %s", file);
    if (line)
        page_add(call->out, STYLE_ACCENT, ":%d", line);
    page_newline(call->out);
    json_array_append_new(references, json_pack("{s:o, s:o, s:o*}", "asset", json_text(asset), "file",
                                                json_text(file), "line", line ? json_integer(line) : NULL));
}

/* Every line that has the name as a word, since code also holds it in calls and in SQL. A file that has none
 * takes the name from elsewhere. */
static void add_references(Invocation *call, const char *asset, const char *file, const char *name)
{
    g_autoptr(GError) unreadable = NULL;
    g_autofree char *text = source_read(call->project->root, file, PROBLEM_ASSET_INVALID, &unreadable);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *word = g_strdup_printf("\\b%s\\b", escaped);
    bool found = false;
    for (int i = 0; lines[i]; i++) {
        if (g_regex_match_simple(word, lines[i], G_REGEX_CASELESS, 0)) {
            add_reference(call, asset, file, i + 1);
            found = true;
        }
    }
    if (!found)
        add_reference(call, asset, file, 0);
}

static bool rename_asset(Invocation *call, GError **error)
{
    const char *old_name = call->arguments[0];
    const char *new_name = call->arguments[1];
    Project *project = invocation_project(call, PROJECT_TO_WRITE, error);
    g_autoptr(ProjectSnapshot) snapshot =
        project && recover_project(project, error) ? project_snapshot_to_write(project, error) : NULL;
    g_autofree char *file = NULL;
    if (!snapshot || !asset_rename(project, snapshot, old_name, new_name, &file, error))
        return false;

    page_line(call->out, STYLE_PLAIN, "Renamed `%s` to `%s`%s%s.", old_name, new_name, file ? ", in " : "",
              file ? file : "");
    invocation_set(call, "from", json_text(old_name));
    invocation_set(call, "to", json_text(new_name));
    invocation_set(call, "file", json_text(file));
    invocation_set(call, "references", json_array());
    FOR_EACH (const Asset, asset, snapshot->graph->assets)
        if (reads(asset, old_name))
            add_references(call, asset->name, g_str_equal(asset->name, old_name) ? file : asset->file,
                           old_name);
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
