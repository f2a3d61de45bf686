#include "api/new.h"

#include "api/scaffold/new_asset.h"
#include "api/scaffold/new_database.h"
#include "api/scaffold/template.h"
#include "api/snapshot.h"
#include "base/file.h"
#include "project/discovery.h"

const char *const NEW_TEMPLATES[] = {"sql", "transform", "file", "api", "database", "test", NULL};
static char *(*const WRITERS[])(NewAsset *) = {new_asset_sql, new_asset_transform, new_asset_file,
                                               new_asset_api};

static bool check_request(const NewRequest *request, GError **error)
{
    if (request->pagination && !g_str_equal(request->template, "api")) {
        fail(error, PROBLEM_USAGE_ERROR, "--pagination is only for `croft new api`");
        return problem_hint(*error, "Leave it out, or run `croft new api %s`.", request->name);
    }
    if ((request->database || request->table) && !g_str_equal(request->template, "database")) {
        fail(error, PROBLEM_USAGE_ERROR, "--%s is only for `croft new database`",
             request->database ? "database" : "table");
        return problem_hint(*error, "Leave it out, or run `croft new database %s`.", request->name);
    }
    if (request->batch && !g_str_equal(request->template, "transform")) {
        fail(error, PROBLEM_USAGE_ERROR, "--batch is only for `croft new transform`");
        return problem_hint(*error, "Leave it out, or run `croft new transform %s --batch %s`.",
                            request->name, request->batch);
    }
    return asset_name_check(request->name, error);
}

static bool fail_taken(const char *name, const char *file, GError **error)
{
    fail(error, PROBLEM_NAME_CONFLICT, "the name `%s` is taken by %s", name, file);
    problem_effect(*error, "Nothing was written.");
    return problem_hint(*error, "Choose another name, or edit that file.");
}

static bool check_name_is_free(const NewAsset *new_asset, GError **error)
{
    const Node *node = graph_find(new_asset->facts->graph, new_asset->name);
    if (node)
        return fail_taken(new_asset->name, node->asset->file, error);
    if (!states_built(new_asset->facts->states, new_asset->name))
        return true;
    /* A run of the template would take the place of those rows. */
    fail_taken(new_asset->name, "a table that has no asset file", error);
    return problem_hint(
        *error, "Choose another name, put the table's file back, or remove the table with `croft delete %s`.",
        new_asset->name);
}

static const NewResult *report(Operation *op, const NewRequest *request, const NewAsset *new_asset,
                               const char *file)
{
    const char *input = new_asset->input ? new_asset->input->name : NULL;
    operation_set(op, "asset", json_text(request->name));
    operation_set(op, "file", json_text(file));
    operation_set(op, "template", json_text(request->template));
    operation_set(op, "input", json_text(input));
    if (new_asset->source)
        operation_set(op, "cursor", json_text(new_asset->cursor));
    if (new_asset->package)
        operation_next(op, "install the SDK", "npm install %s", new_asset->package);
    if (new_asset->secret)
        operation_next(op, new_asset->source ? "save the database's URL" : "save the API's token",
                       "croft secrets set %s", new_asset->secret);
    operation_next(op, "check it after each edit", "croft validate %s", request->name);
    operation_next(op, "try it, with nothing changed", "croft preview %s", request->name);

    g_autofree char *data = g_build_filename(op->project->root, new_asset->file, NULL);
    const char *reads = new_asset->source ? new_asset->source : new_asset->file;
    NewResult *result = OPERATION_RESULT(op, NewResult);
    *result = (NewResult){
        .file = json_get_text(op->data, "file"),
        .reads = input ? input : OPERATION_OWN(op, g_strdup(reads), g_free),
        .cursor = json_get_text(op->data, "cursor"),
        .data_is_missing = !file_exists(data),
        .has_placeholders = new_asset->secret && !new_asset->source && !new_asset->batch,
    };
    return result;
}

const NewResult *api_new(Operation *op, const NewRequest *request, GError **error)
{
    Project *project = operation_project(op, PROJECT_TO_READ, error);
    ProjectSnapshot *snapshot = project && check_request(request, error) ? snapshot_to_read(op, error) : NULL;
    if (!snapshot)
        return NULL;
    g_auto(NewAsset) new_asset = {.project = project,
                                  .facts = &snapshot->facts,
                                  .name = request->name,
                                  .batch = request->batch,
                                  .pagination = request->pagination ? request->pagination : "cursor"};
    if (!check_name_is_free(&new_asset, error))
        return NULL;
    bool reads = strings_contain(WORDS("sql", "transform"), request->template);
    g_autoptr(Validation) validation =
        reads ? validation_new(project, &snapshot->facts, &(ValidationScope){0}, error) : NULL;
    if (reads && !validation)
        return NULL;
    new_asset.validation = validation;

    g_autofree char *text = g_str_equal(request->template, "database")
                                ? new_asset_database(&new_asset, request->database, request->table, error)
                                : WRITERS[strings_index(NEW_TEMPLATES, request->template)](&new_asset);
    if (!text && request->batch) {
        fail(error, PROBLEM_INPUT_NEEDS_KEY,
             "a batch job reads an asset that has a key, and the project has none");
        problem_hint(*error, "Give `key` to the asset whose rows it is to send, and run this again.");
    }
    if (!text)
        return NULL;
    g_autofree char *file =
        g_strdup_printf("assets/%s.%s", request->name, g_str_equal(request->template, "sql") ? "sql" : "ts");
    g_autofree char *path = g_build_filename(project->root, file, NULL);
    bool created = false;
    if (!template_write(path, text, 0666, &created, error) ||
        (!created && !fail_taken(request->name, file, error)))
        return NULL;
    return report(op, request, &new_asset, file);
}
