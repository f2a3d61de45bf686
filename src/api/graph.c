#include "api/graph.h"
#include "sql/explain.h"
#include "validate/column_graph.h"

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

static const Column *require_column(const Validation *validation, const Node *node, const char *name,
                                    GError **error)
{
    const char *table = node->asset->name;
    const Columns *columns = g_hash_table_lookup(validation->columns, table);
    if (!columns) {
        fail(error, PROBLEM_USAGE_ERROR, "the columns of `%s` are not known", table);
        problem_hint(*error, "`croft validate %s` says why.", table);
        return NULL;
    }
    return columns_require(columns, WORDS(name), "--column", error) ? columns_find(columns, name) : NULL;
}

/* The list grows as it is gone through, and each table is traced once. */
static bool add_sources(json_t *reach, ColumnGraph *columns, const Graph *graph, GError **error)
{
    g_autoptr(json_t) traced = json_object();
    g_auto(GStrv) found = strings_copy(WORDS(json_get_text(reach, "column")));
    for (int i = 0; found[i]; i++) {
        g_auto(GStrv) parts = g_strsplit(found[i], ".", 2);
        const Node *node = parts[1] ? graph_find(graph, parts[0]) : NULL;
        if (node && !json_object_get(traced, parts[0]) &&
            json_object_set_new(traced, parts[0], column_graph_sources(columns, node, error)) != 0)
            return false;
        g_auto(GStrv) from =
            node ? json_get_strings(json_object_get(json_object_get(traced, parts[0]), parts[1]), "from")
                 : NULL;
        FOR_EACH_STRING (source, from)
            strings_add(&found, source);
    }
    return json_object_set_new(reach, "sources", json_from_strings(STRINGS(found + 1))) == 0;
}

static const json_t *follow_column(Operation *op, const char *column, bool upstream, GError **error)
{
    const char *dot = strchr(column, '.');
    if (!dot) {
        fail(error, PROBLEM_USAGE_ERROR, "--column needs the asset's name before the column's");
        problem_hint(*error, "Write it as `--column orders.amount`.");
        return NULL;
    }
    g_autofree char *table = g_strndup(column, (size_t)(dot - column));
    ProjectSnapshot *snapshot = snapshot_to_read(op, error);
    const Node *node = snapshot ? graph_require(snapshot->graph, table, error) : NULL;
    g_autoptr(ColumnGraph) columns = node ? column_graph_new(op->project, &snapshot->facts, NULL) : NULL;
    const Validation *validation = columns ? column_graph_validation(columns, error) : NULL;
    const Column *found = validation ? require_column(validation, node, dot + 1, error) : NULL;
    g_autoptr(json_t) reach = found ? column_graph_reach(columns, node, found->name, error) : NULL;
    if (!reach || (upstream && !add_sources(reach, columns, snapshot->graph, error)))
        return NULL;
    json_object_update(op->data, reach);
    return op->data;
}

const json_t *api_graph_column(Operation *op, const char *column, GError **error)
{
    return follow_column(op, column, false, error);
}

const json_t *api_graph_lineage(Operation *op, const char *column, GError **error)
{
    return follow_column(op, column, true, error);
}
