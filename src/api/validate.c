#include "api/validate.h"

#include "api/agenda.h"
#include "api/snapshot.h"
#include "base/clock.h"
#include "base/units.h"
#include "validate/column_graph.h"
#include "validate/saved_columns.h"
#include "validate/type_check.h"

void validate_next_firings(Operation *op, const Schedule *schedule, int64_t firings_us[SHOWN_FIRINGS])
{
    for (int i = 0; i < SHOWN_FIRINGS; i++)
        firings_us[i] =
            cron_next_us(&schedule->cron, operation_zone(op), i ? firings_us[i - 1] : clock_now_us());
}

static json_t *schedule_to_json(Operation *op, const Schedule *schedule)
{
    int64_t firings_us[SHOWN_FIRINGS];
    validate_next_firings(op, schedule, firings_us);
    json_t *next = json_array();
    for (int i = 0; i < SHOWN_FIRINGS; i++)
        json_array_append_new(next, time_to_json(firings_us[i], op->project->config->timezone));
    return json_pack("{s:s, s:s, s:o}", "text", schedule->text, "cron", schedule->fields, "next", next);
}

static json_t *asset_to_json(Operation *op, const Validation *validation, const Asset *asset)
{
    const Columns *columns = g_hash_table_lookup(validation->columns, asset->name);
    return json_pack("{s:o, s:o, s:s, s:s*, s:o, s:o, s:o*}",                           //
                     "name", json_text(asset->name),                                    //
                     "file", json_text(asset->file),                                    //
                     "kind", asset_kind_name(asset->kind),                              //
                     "engine", asset->engine ? asset->engine->name : NULL,              //
                     "inputs", json_from_strings(STRINGS(asset->inputs)),               //
                     "outputColumns", columns ? columns_to_json(columns) : json_null(), //
                     "schedule", asset->schedule ? schedule_to_json(op, asset->schedule) : NULL);
}

static void set_data(Operation *op, const Validation *validation)
{
    json_t *order = json_array();
    json_t *assets = json_array();
    FOR_EACH (const Node, node, validation->nodes) {
        const Columns *columns = g_hash_table_lookup(validation->columns, node->asset->name);
        if (columns)
            secrets_spare_columns(op->project->secrets, columns);
        json_array_append_new(order, json_text(node->asset->name));
        json_array_append_new(assets, asset_to_json(op, validation, node->asset));
    }
    operation_set(op, "order", order);
    operation_set(op, "assets", assets);
}

static void suggest_next(Operation *op, const Validation *validation, const Selectors *selectors)
{
    g_autofree char *names = selectors_text(selectors);
    if (problems_first_error(validation->problems))
        return;
    if (!validation->nodes->len)
        operation_next(op, "write a first asset", "croft new file NAME");
    else if (strings_count(selectors->include))
        operation_next(op, "see what would change", "croft preview %s", names);
    else
        operation_next(op, "see what a run would do", "croft run --dry-run");
}

static void add_refusals(Validation *validation, ProjectSnapshot *snapshot)
{
    snapshot_find_refusals(snapshot);
    FOR_EACH (const Node, node, validation->nodes) {
        const Problem *refusal = g_hash_table_lookup(snapshot->facts.refusals, node->asset->name);
        if (refusal)
            g_ptr_array_add(validation->problems, g_error_copy(refusal));
    }
}

static bool check_types(Validation *validation, const Project *project, bool compile, GError **error)
{
    if (compile)
        return validation_write_types(validation, project, error) && type_check(validation, project, error);
    /* Here they only serve an editor, and a folder that cannot be written is no fault of the project. */
    g_autoptr(GError) ignored = NULL;
    validation_write_types(validation, project, &ignored);
    return true;
}

bool validate_list_edits(Operation *op, const Facts *facts, const Validation *whole, const GPtrArray *nodes,
                         GError **error)
{
    g_autoptr(ColumnGraph) columns = column_graph_new(op->project, facts, whole);
    json_t *all = json_array();
    operation_set(op, "edits", all);
    FOR_EACH (const Node, node, nodes) {
        g_autoptr(json_t) edits = column_graph_edits(columns, node, error);
        if (!edits)
            return false;
        json_array_extend(all, edits);
    }
    return true;
}

/* A file that is damaged has been reported, and may hold what no table here has. */
static bool save_columns(Operation *op, const Validation *validation, GError **error)
{
    FOR_EACH (const Problem, problem, validation->problems)
        if (g_strcmp0(problem_fields(problem)->file, SAVED_COLUMNS_FILE) == 0)
            return true;
    if (!saved_columns_write(op->project, validation->graph, validation->columns, error))
        return false;
    operation_set(op, "saved", json_string(SAVED_COLUMNS_FILE));
    g_auto(GStrv) unknown = NULL;
    FOR_EACH (const Node, node, validation->nodes) {
        const Asset *asset = node->asset;
        if (asset->kind != ASSET_SQL && asset->kind != ASSET_PUBLISH &&
            !g_hash_table_lookup(validation->columns, asset->name))
            strings_add(&unknown, asset->name);
    }
    operation_set(op, "unsaved", json_from_strings(STRINGS(unknown)));
    return true;
}

const Validation *api_validate(Operation *op, const ValidateRequest *request, GError **error)
{
    ProjectSnapshot *snapshot = snapshot_to_read(op, error);
    ValidationScope scope = request->scope;
    scope.asks_engines = true;
    Validation *validation = snapshot ? validation_new(op->project, &snapshot->facts, &scope, error) : NULL;
    if (!validation)
        return NULL;
    OPERATION_OWN(op, validation, validation_free);
    add_refusals(validation, snapshot);
    const Validation *whole = selectors_are_given(&request->scope.selectors) ? NULL : validation;
    bool finished = check_types(validation, op->project, request->types, error) &&
                    validate_list_edits(op, &snapshot->facts, whole, validation->nodes, error) &&
                    (!request->save || save_columns(op, validation, error));
    problems_copy(op->problems, validation->problems);
    set_data(op, validation);
    if (!finished)
        return NULL;
    suggest_next(op, validation, &request->scope.selectors);
    return validation;
}
