/* croft new. */
#include "api/snapshot.h"
#include "base/file.h"
#include "cli/invocation.h"
#include "cli/new_asset.h"
#include "cli/template.h"
#include "project/discovery.h"

static const char *const KINDS[] = {"sql", "transform", "file", "api", NULL};
static char *(*const DRAFTERS[])(NewAsset *) = {new_asset_sql, new_asset_transform, new_asset_file,
                                                new_asset_api};

static bool check_call(const Invocation *call, GError **error)
{
    if (invocation_flag(call, "pagination") && !g_str_equal(call->arguments[0], "api")) {
        fail(error, PROBLEM_USAGE_ERROR, "--pagination is only for `croft new api`");
        return problem_hint(*error, "Leave it out, or run `croft new api %s`.", call->arguments[1]);
    }
    return asset_name_check(call->arguments[1], error);
}

static bool fail_taken(const char *name, const char *file, GError **error)
{
    fail(error, PROBLEM_NAME_CONFLICT, "the name `%s` is taken by %s", name, file);
    problem_effect(*error, "Nothing was written.");
    return problem_hint(*error, "Choose another name, or edit that file.");
}

static bool check_name_is_free(const NewAsset *draft, GError **error)
{
    const Node *node = graph_find(draft->facts->graph, draft->name);
    if (node)
        return fail_taken(draft->name, node->asset->file, error);
    if (!states_built(draft->facts->states, draft->name))
        return true;
    /* A run of the template would take the place of those rows. */
    fail_taken(draft->name, "a table that has no asset file", error);
    return problem_hint(
        *error, "Choose another name, put the table's file back, or remove the table with `croft delete %s`.",
        draft->name);
}

static void report(Invocation *call, const NewAsset *draft, const char *file)
{
    invocation_set(call, "asset", json_text(draft->name));
    invocation_set(call, "file", json_text(file));
    invocation_set(call, "template", json_text(call->arguments[0]));
    invocation_set(call, "input", json_text(draft->input ? draft->input->name : NULL));

    page_add(call->out, STYLE_PLAIN, "Created ");
    page_add(call->out, STYLE_STRONG, "%s", file);
    if (draft->input || draft->file)
        page_add(call->out, STYLE_PLAIN, ", which reads %s", draft->input ? draft->input->name : draft->file);
    page_newline(call->out);
    g_autofree char *data = g_build_filename(draft->project->root, draft->file, NULL);
    if (!file_exists(data))
        page_line(call->out, STYLE_PLAIN, "Put your data there, or change `file` in the asset.");
    if (draft->secret) {
        page_line(call->out, STYLE_PLAIN,
                  "Its address and field names are placeholders: change them to your API's.");
        invocation_next(call, "save the API's token", "croft secrets set %s", draft->secret);
    }
    invocation_next(call, "check it after each edit", "croft validate %s", draft->name);
    invocation_next(call, "try it, with nothing changed", "croft preview %s", draft->name);
}

static bool create(Invocation *call, GError **error)
{
    Project *project = invocation_project(call, PROJECT_TO_READ, error);
    g_autoptr(ProjectSnapshot) snapshot =
        project && check_call(call, error) ? project_snapshot_new(project, error) : NULL;
    if (!snapshot)
        return false;
    const char *pagination = invocation_text(call, "pagination");
    g_auto(NewAsset) draft = {.project = project,
                              .facts = &snapshot->facts,
                              .name = call->arguments[1],
                              .pagination = pagination ? pagination : "cursor"};
    if (!check_name_is_free(&draft, error))
        return false;

    const char *kind = call->arguments[0];
    bool reads = strings_contain(WORDS("sql", "transform"), kind);
    g_autoptr(Validation) validation = reads ? validation_new(project, &snapshot->facts, NULL, error) : NULL;
    if (reads && !validation)
        return false;
    draft.validation = validation;
    g_autofree char *text = DRAFTERS[strings_index(KINDS, kind)](&draft);
    g_autofree char *file =
        g_strdup_printf("assets/%s.%s", draft.name, g_str_equal(kind, "sql") ? "sql" : "ts");
    g_autofree char *path = g_build_filename(project->root, file, NULL);
    bool created = false;
    if (!template_write(path, text, 0666, &created, error))
        return false;
    if (!created)
        return fail_taken(draft.name, file, error);
    report(call, &draft, file);
    return true;
}

const Command command_new = {
    .name = "new",
    .summary = "start an asset from a template",
    .about =
        "Writes assets/NAME.sql or assets/NAME.ts, which validates as it is. `sql` and `transform` read the "
        "asset whose file changed last; `file` loads a data file, and `api` a paged JSON API. It overwrites "
        "nothing.",
    .arguments = ARGUMENTS({"KIND", WORD_CHOICE, .choices = KINDS}, {"NAME", .kind = WORD_TEXT}),
    .options = OPTIONS({"pagination", "STYLE", "how the API gives its next page; cursor unless given",
                        WORD_CHOICE, WORDS("cursor", "keyset", "link", "page")}),
    .examples = WORDS("croft new sql daily_sales", "croft new file customers",
                      "croft new api tickets --pagination link"),
    .run = create,
};
