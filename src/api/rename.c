#include "api/rename.h"

#include "api/asset_move.h"
#include "api/edit.h"
#include "project/source.h"
#include "run/engine/edits.h"
#include "store/history.h"
#include "validate/saved_columns.h"

static bool reads(const Asset *asset, const char *table)
{
    bool found = strings_contain(STRINGS(asset->inputs), table);
    FOR_EACH (const Check, check, asset->checks)
        found |= strings_contain(STRINGS(check->tables), table);
    return found;
}

/* `line` is 0 when unknown. */
static void add_reference(json_t *references, const char *asset, const char *file, int line)
{
    json_array_append_new(references, json_pack("{s:o, s:o, s:o*}", "asset", json_text(asset), "file",
                                                json_text(file), "line", line ? json_integer(line) : NULL));
}

/* Every line that has the name as a word, since code also holds it in calls and in SQL. A file that has none
 * takes the name from elsewhere. */
static void add_references(json_t *references, const char *root, const char *asset, const char *file,
                           const char *name)
{
    g_autoptr(GError) unreadable = NULL;
    g_autofree char *text = source_read(root, file, PROBLEM_ASSET_INVALID, &unreadable);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *word = g_strdup_printf("\\b%s\\b", escaped);
    bool found = false;
    for (int i = 0; lines[i]; i++) {
        if (g_regex_match_simple(word, lines[i], G_REGEX_CASELESS, 0)) {
            add_reference(references, asset, file, i + 1);
            found = true;
        }
    }
    if (!found)
        add_reference(references, asset, file, 0);
}

const RenameResult *api_rename(Operation *op, const RenameRequest *request, GError **error)
{
    ProjectSnapshot *snapshot = edit_snapshot(op, error);
    Project *project = op->project;
    g_autofree char *file = NULL;
    if (!snapshot || !asset_move(project, snapshot, request->from, request->to, &file, error))
        return NULL;
    g_autofree char *history = history_name(request->from);
    bool has_history = state_is_history(states_built(snapshot->facts.states, history));
    engines_drop_copies(project, snapshot->facts.states, request->from, op->problems);
    if (has_history)
        engines_drop_copies(project, snapshot->facts.states, history, op->problems);
    saved_columns_rename(project, request->from, request->to, op->problems);

    json_t *references = json_array();
    FOR_EACH (const Asset, asset, snapshot->graph->assets)
        FOR_EACH_STRING (table, WORDS(request->from, has_history ? history : NULL))
            if (reads(asset, table))
                add_references(references, project->root, asset->name,
                               g_str_equal(asset->name, request->from) ? file : asset->file, table);
    operation_set(op, "from", json_text(request->from));
    operation_set(op, "to", json_text(request->to));
    operation_set(op, "file", json_text(file));
    operation_set(op, "references", references);
    operation_next(op, "find what still uses the old name", "croft validate");
    RenameResult *result = OPERATION_RESULT(op, RenameResult);
    *result = (RenameResult){json_get_text(op->data, "file"), references};
    return result;
}
