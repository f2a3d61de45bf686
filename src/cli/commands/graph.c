#include "api/graph.h"
#include "cli/invocation.h"
#include "cli/terminal/grid.h"
#include "cli/terminal/status_style.h"

enum {
    DEEPEST_INDENT = 12
};

/* In the tree, an asset hangs under the last of those it needs, and so comes below as many as can be. */
static const Node *parent_of(const Node *node)
{
    const Node *parent = NULL;
    FOR_EACH (const Node, need, node->needs)
        if (need != node && (!parent || need->index > parent->index))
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

static void add_readers(Grid *grid, const GPtrArray *statuses, const Node *node, const char *trunk, int depth)
{
    g_autoptr(GPtrArray) children = g_ptr_array_new();
    FOR_EACH (Node, reader, node->readers)
        if (parent_of(reader) == node)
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
        add_row(grid, statuses->pdata[child->index], branches);
        add_readers(grid, statuses, child, below, depth + 1);
    }
}

static void draw_tree(Page *page, const GPtrArray *statuses)
{
    g_autoptr(Grid) grid = grid_new(page, GRID_PLAIN, 0);
    grid_column(grid, "asset", NULL, ALIGN_WHOLE);
    grid_column(grid, "kind", NULL, ALIGN_LEFT);
    grid_column(grid, "state", NULL, ALIGN_LEFT);
    grid_column(grid, "reads", NULL, ALIGN_WRAP);
    FOR_EACH (const AssetStatus, status, statuses) {
        if (status->node && parent_of(status->node))
            continue;
        add_row(grid, status, "");
        if (status->node)
            add_readers(grid, statuses, status->node, "", 1);
    }
    grid_draw(grid);
}

static bool show_graph(Invocation *call, GError **error)
{
    GraphRequest request = {.mermaid = g_strcmp0(invocation_text(call, "format"), "mermaid") == 0};
    const GraphResult *result = api_graph(call->op, &request, error);
    if (!result)
        return false;
    if (result->mermaid)
        page_block(call->out, STYLE_PLAIN, 0, result->mermaid);
    else if (result->assets->len)
        draw_tree(call->out, result->assets);
    else
        page_line(call->out, STYLE_PLAIN, "There are no assets in assets/ yet.");
    return true;
}

const Command command_graph = {
    .name = "graph",
    .summary = "show the assets, what each reads, and its state",
    .options = OPTIONS({"format", "FORMAT", "a tree (the default), or a Mermaid flowchart", WORD_CHOICE,
                        WORDS("text", "mermaid")}),
    .examples = WORDS("croft graph", "croft graph --format mermaid > graph.mmd"),
    .run = show_graph,
};
