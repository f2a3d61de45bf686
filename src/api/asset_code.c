#include "api/asset_code.h"

#include "api/snapshot.h"

bool api_asset_code(Operation *op, const char *asset, GError **error)
{
    ProjectSnapshot *snapshot = snapshot_to_read(op, error);
    const Node *node = snapshot ? graph_require(snapshot->graph, asset, error) : NULL;
    if (!node)
        return false;
    g_autofree char *path = g_build_filename(op->project->root, node->asset->file, NULL);
    g_autofree char *code = NULL;
    if (!g_file_get_contents(path, &code, NULL, error))
        return fail_as(error, PROBLEM_IO_ERROR);
    operation_set(op, "file", json_text(node->asset->file));
    operation_set(op, "code", json_text(code));
    return true;
}
