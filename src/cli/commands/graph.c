#include "cli/invocation.h"
#include "cli/standing.h"
#include "cli/terminal/grid.h"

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

static void add_row(Grid *grid, const AssetStatus *standing, const char *branches)
{
    g_auto(GStrv) needs = asset_status_reads(standing);
    g_autofree char *reads = strings_join(STRINGS(needs), ", ");
    grid_cell(grid, STYLE_PLAIN, "%s%s", branches, standing->name);
    grid_cell(grid, STYLE_FAINT, "%s", standing->kind ? standing->kind : "");
    grid_cell(grid, asset_status_style(standing), "%s", asset_status_word(standing));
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
    FOR_EACH (const AssetStatus, standing, statuses) {
        if (standing->node && parent_of(standing->node))
            continue;
        add_row(grid, standing, "");
        if (standing->node)
            add_readers(grid, statuses, standing->node, "", 1);
    }
    grid_draw(grid);
}

/* Its name, unless Mermaid would read that as syntax. No valid name starts with a capital. */
static char *mermaid_id(const AssetStatus *standing, guint index)
{
    const char *name = standing->name;
    bool plain = name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")] == '\0' &&
                 !strings_contain(WORDS("end", "graph", "flowchart", "subgraph", "class", "style", "click",
                                        "call", "href", "default", "direction", "interpolate", "o", "x"),
                                  name);
    return plain ? g_strdup(name) : g_strdup_printf("Asset%u", index);
}

static void add_mermaid_node(GString *chart, const AssetStatus *standing, const char *id)
{
    g_autofree char *name = g_utf8_make_valid(standing->name, -1);
    bool ingest = g_strcmp0(standing->kind, "ingest") == 0;
    g_string_append_printf(chart, "  %s%s\"", id, ingest ? "[(" : "[");
    for (const char *at = name; *at; at = g_utf8_next_char(at)) {
        if (g_ascii_isalnum(*at) || *at == '_')
            g_string_append_c(chart, *at);
        else
            g_string_append_printf(chart, "#%u;", g_utf8_get_char(at));
    }
    g_string_append_printf(chart, "<br>%s\"%s\n", asset_status_word(standing), ingest ? ")]" : "]");
}

static char *mermaid_chart(const GPtrArray *statuses)
{
    GString *chart = g_string_new("flowchart LR\n");
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < statuses->len; i++) {
        g_ptr_array_add(ids, mermaid_id(statuses->pdata[i], i));
        add_mermaid_node(chart, statuses->pdata[i], ids->pdata[i]);
    }
    FOR_EACH (const AssetStatus, standing, statuses) {
        if (!standing->node)
            continue;
        FOR_EACH (const Node, need, standing->node->needs)
            g_string_append_printf(chart, "  %s --> %s\n", (char *)ids->pdata[need->index],
                                   (char *)ids->pdata[standing->node->index]);
    }
    return g_string_free(chart, FALSE);
}

static bool show_graph(Invocation *call, GError **error)
{
    Project *project = invocation_project(call, PROJECT_TO_READ, error);
    g_autoptr(ProjectSnapshot) snapshot = project ? project_snapshot_new(project, error) : NULL;
    if (!snapshot)
        return false;
    g_autoptr(GPtrArray) statuses = asset_statuses_new(project, snapshot);

    json_t *assets = json_array();
    FOR_EACH (const AssetStatus, standing, statuses) {
        json_t *asset = asset_status_to_json(standing, project->config->timezone);
        asset_status_add_edges(standing, asset);
        json_array_append_new(assets, asset);
        /* What a broken asset reads may be missing from the picture. */
        if (standing->node && asset_is_broken(standing->node->asset))
            problems_copy(call->problems, standing->problems);
    }
    invocation_set(call, "assets", assets);

    if (g_strcmp0(invocation_text(call, "format"), "mermaid") == 0) {
        g_autofree char *chart = mermaid_chart(statuses);
        invocation_set(call, "mermaid", json_text(chart));
        page_block(call->out, STYLE_PLAIN, 0, chart);
    } else if (statuses->len) {
        draw_tree(call->out, statuses);
    } else {
        page_line(call->out, STYLE_PLAIN, "There are no assets in assets/ yet.");
    }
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
