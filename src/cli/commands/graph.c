#include "api/graph.h"
#include "api/lineage.h"
#include "cli/invocation.h"
#include "cli/terminal/column_uses.h"
#include "cli/terminal/grid.h"
#include "cli/terminal/status_style.h"

enum {
    DEEPEST_INDENT = 12
};

/* In the tree, an asset hangs under the last of those it needs, and so comes below as many as can be. `shown`
 * has the AssetStatus of each Node in the tree. */
static const Node *parent_of(GHashTable *shown, const Node *node)
{
    const Node *parent = NULL;
    FOR_EACH (const Node, need, node->needs)
        if (need != node && g_hash_table_contains(shown, need) && (!parent || need->index > parent->index))
            parent = need;
    return parent;
}

static void add_row(Grid *grid, const AssetStatus *status, const char *branches)
{
    g_auto(GStrv) needs = asset_status_reads(status);
    g_autofree char *reads = strings_join(STRINGS(needs), ", ");
    grid_cell(grid, STYLE_PLAIN, "%s%s", branches, status->name);
    grid_cell(grid, STYLE_FAINT, "%s", status->kind ? status->kind : "");
    grid_cell(grid, status_style(status), "%s", asset_status_word(status));
    grid_cell(grid, STYLE_PLAIN, "%s", reads);
}

static void add_readers(Grid *grid, GHashTable *shown, const Node *node, const char *trunk, int depth)
{
    g_autoptr(GPtrArray) children = g_ptr_array_new();
    FOR_EACH (Node, reader, node->readers)
        if (g_hash_table_contains(shown, reader) && parent_of(shown, reader) == node)
            g_ptr_array_add(children, reader);

    for (guint i = 0; i < children->len; i++) {
        const Node *child = children->pdata[i];
        bool last = i + 1 == children->len;
        g_autofree char *branches = g_strconcat(trunk, last ? "└─ " : "├─ ", NULL);
        g_autofree char *below = g_strconcat(trunk,
                                             depth >= DEEPEST_INDENT ? ""
                                             : last                  ? "   "
                                                                     : "│  ",
                                             NULL);
        add_row(grid, g_hash_table_lookup(shown, child), branches);
        add_readers(grid, shown, child, below, depth + 1);
    }
}

static void draw_tree(Page *page, const GPtrArray *statuses)
{
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
    FOR_EACH (AssetStatus, status, statuses)
        g_hash_table_insert(shown, (gpointer)status->node, status);
    g_autoptr(Grid) grid = grid_new(page, GRID_PLAIN, 0);
    grid_column(grid, "asset", NULL, ALIGN_WHOLE);
    grid_column(grid, "kind", NULL, ALIGN_LEFT);
    grid_column(grid, "state", NULL, ALIGN_LEFT);
    grid_column(grid, "reads", NULL, ALIGN_WRAP);
    FOR_EACH (const AssetStatus, status, statuses) {
        if (status->node && parent_of(shown, status->node))
            continue;
        add_row(grid, status, "");
        if (status->node)
            add_readers(grid, shown, status->node, "", 1);
    }
    grid_draw(grid);
}

static bool show_column(Invocation *call, const GraphRequest *request, GError **error)
{
    if (selectors_are_given(&request->selectors) || request->mermaid) {
        fail(error, PROBLEM_USAGE_ERROR, "--column goes with no selector and no --format");
        return problem_hint(*error, "Write `croft graph --column orders.amount` alone.");
    }
    const json_t *uses = api_column_uses(call->op, invocation_text(call, "column"), error);
    if (uses)
        column_uses_draw(call->out, uses, "");
    return uses != NULL;
}

static bool show_graph(Invocation *call, GError **error)
{
    GraphRequest request = {invocation_selectors(call),
                            g_strcmp0(invocation_text(call, "format"), "mermaid") == 0};
    if (invocation_text(call, "column"))
        return show_column(call, &request, error);
    const GraphResult *result = api_graph(call->op, &request, error);
    if (!result)
        return false;
    if (result->mermaid)
        page_block(call->out, STYLE_PLAIN, 0, result->mermaid);
    else if (result->assets->len)
        draw_tree(call->out, result->assets);
    else
        page_line(call->out, STYLE_PLAIN, "%s",
                  invocation_text(call, "exclude") ? "No asset is left."
                                                   : "There are no assets in assets/ yet.");
    return true;
}

const Command command_graph = {
    .name = "graph",
    .summary = "show the assets, what each reads, and its state",
    .about =
        "Selectors show a part: +NAME with all that is upstream, NAME+ with all that is downstream, or FOLDER/.",
    .arguments = ARGUMENTS({"ASSET", .kind = WORD_ASSET, .optional = true, .repeated = true}),
    .options = OPTIONS(EXCLUDE_OPTION, {"column", "ASSET.COLUMN", .help = "show all that one column feeds"},
                       {"format", "FORMAT", "a tree (the default), or a Mermaid flowchart", WORD_CHOICE,
                        .choices = WORDS("text", "mermaid")}),
    .examples = WORDS("croft graph", "croft graph +daily_sales", "croft graph --column example_sales.amount",
                      "croft graph --format mermaid > graph.mmd"),
    .run = show_graph,
};
