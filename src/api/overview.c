#include "api/overview.h"

#include "api/status.h"

bool api_overview(Operation *op, GError **error)
{
    const StatusResult *result = api_status(op, &(StatusRequest){0}, error);
    if (!result)
        return false;
    FOR_EACH (const AssetStatus, status, result->assets) {
        json_t *asset = json_array_get(json_object_get(op->data, "assets"), status_index);
        g_autofree char *explanation = asset_status_explain(status);
        asset_status_add_edges(status, asset);
        if (status->table && status->table->remote)
            json_object_set_new(asset, "remote", json_true());
        json_object_set_new(asset, "explanation", json_text(explanation));
        json_object_set_new(asset, "description",
                            json_text(status->node ? status->node->asset->description : NULL));
    }
    g_autofree char *name = g_path_get_basename(op->project->root);
    operation_set(op, "project", json_text(name));
    return true;
}

bool api_tables(Operation *op, GError **error)
{
    ProjectSnapshot *snapshot = snapshot_to_read(op, error);
    if (!snapshot)
        return false;
    json_t *tables = json_object();
    g_auto(GStrv) names = sorted_keys(snapshot->facts.states);
    FOR_EACH_STRING (name, names) {
        const TableState *state = states_built(snapshot->facts.states, name);
        if (state && !state->remote)
            json_object_set_new(tables, name, columns_to_json(state->columns));
    }
    operation_set(op, "tables", tables);
    return true;
}
