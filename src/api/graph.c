#include "api/graph.h"

/* Its name, unless Mermaid would read that as syntax. No valid name starts with a capital. */
static char *mermaid_id(const AssetStatus *status, guint index)
{
    const char *name = status->name;
    bool plain = name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")] == '\0' &&
                 !strings_contain(WORDS("end", "graph", "flowchart", "subgraph", "class", "style", "click",
                                        "call", "href", "default", "direction", "interpolate", "o", "x"),
                                  name);
    return plain ? g_strdup(name) : g_strdup_printf("Asset%u", index);
}

static void add_mermaid_node(GString *chart, const AssetStatus *status, const char *id)
{
    g_autofree char *name = g_utf8_make_valid(status->name, -1);
    bool ingest = g_strcmp0(status->kind, "ingest") == 0;
    g_string_append_printf(chart, "  %s%s\"", id, ingest ? "[(" : "[");
    for (const char *at = name; *at; at = g_utf8_next_char(at)) {
        if (g_ascii_isalnum(*at) || *at == '_')
            g_string_append_c(chart, *at);
        else
            g_string_append_printf(chart, "#%u;", g_utf8_get_char(at));
    }
    g_string_append_printf(chart, "<br>%s\"%s\n", asset_status_word(status), ingest ? ")]" : "]");
}

static char *mermaid_chart(const GPtrArray *statuses)
{
    GString *chart = g_string_new("flowchart LR\n");
    g_autoptr(GHashTable) ids = g_hash_table_new_full(NULL, NULL, NULL, g_free); /* by Node */
    FOR_EACH (const AssetStatus, status, statuses) {
        char *id = mermaid_id(status, status_index);
        add_mermaid_node(chart, status, id);
        g_hash_table_insert(ids, (gpointer)status->node, id);
    }
    FOR_EACH (const AssetStatus, status, statuses) {
        if (!status->node)
            continue;
        FOR_EACH (const Node, need, status->node->needs)
            if (g_hash_table_contains(ids, need))
                g_string_append_printf(chart, "  %s --> %s\n", (char *)g_hash_table_lookup(ids, need),
                                       (char *)g_hash_table_lookup(ids, status->node));
    }
    return g_string_free(chart, FALSE);
}

const GraphResult *api_graph(Operation *op, const GraphRequest *request, GError **error)
{
    GPtrArray *statuses = asset_statuses_select(op, &request->selectors, error);
    if (!statuses)
        return NULL;
    json_t *assets = json_array();
    FOR_EACH (const AssetStatus, status, statuses) {
        json_t *asset = asset_status_to_json(status, op->project->config->timezone);
        asset_status_add_edges(status, asset);
        json_array_append_new(assets, asset);
        /* What a broken asset reads may be missing from the picture. */
        if (status->node && asset_is_broken(status->node->asset))
            problems_copy(op->problems, status->problems);
    }
    operation_set(op, "assets", assets);

    GraphResult *result = OPERATION_RESULT(op, GraphResult);
    *result =
        (GraphResult){statuses, request->mermaid ? OPERATION_OWN(op, mermaid_chart(statuses), g_free) : NULL};
    if (result->mermaid)
        operation_set(op, "mermaid", json_text(result->mermaid));
    return result;
}
