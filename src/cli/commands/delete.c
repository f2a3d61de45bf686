#include "api/snapshot.h"
#include "base/words.h"
#include "cli/asking.h"
#include "run/discard.h"
#include "run/recover.h"

static bool delete_table(Invocation *call, GError **error)
{
    const char *name = call->arguments[0];
    Project *project = invocation_project(call, PROJECT_TO_WRITE, error);
    if (!project)
        return false;
    g_auto(Asking) asking = asking_begin(call);
    g_autoptr(ProjectSnapshot) snapshot =
        recover_project(project, error) ? project_snapshot_to_write(project, error) : NULL;
    int64_t rows = 0;
    if (!snapshot || !asset_delete(project, name, &asking.consent, &rows, error))
        return false;

    const Node *node = graph_find(snapshot->graph, name);
    g_autofree char *count = count_of(rows, "row");
    page_line(call->out, STYLE_PLAIN, "Moved `%s` (%s) to the trash; `croft restore %s` brings it back.",
              name, count, name);
    if (node)
        page_line(call->out, STYLE_PLAIN, "%s is still there, so the next run builds the table again.",
                  node->asset->file);
    invocation_set(call, "asset", json_text(name));
    invocation_set(call, "rows", json_integer(rows));
    return true;
}

const Command command_delete = {
    .name = "delete",
    .summary = "move a table to the trash",
    .about =
        "It asks first. The table goes with its cursor or position, and is kept for 30 days. The asset's file is "
        "left for you to remove.",
    .arguments = ARGUMENTS({"ASSET", .kind = WORD_ASSET}),
    .run = delete_table,
};
