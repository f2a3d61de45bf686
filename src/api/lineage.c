#include "api/lineage.h"

#include "api/snapshot.h"
#include "sql/explain.h"
#include "validate/column_graph.h"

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
static bool add_sources(json_t *uses, ColumnGraph *columns, const Graph *graph, GError **error)
{
    g_autoptr(json_t) traced = json_object();
    g_auto(GStrv) found = strings_copy(WORDS(json_get_text(uses, "column")));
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
    return json_object_set_new(uses, "sources", json_from_strings(STRINGS(found + 1))) == 0;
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
    g_autoptr(json_t) uses = found ? column_graph_uses(columns, node, found->name, error) : NULL;
    if (!uses || (upstream && !add_sources(uses, columns, snapshot->graph, error)))
        return NULL;
    json_object_update(op->data, uses);
    return op->data;
}

const json_t *api_column_uses(Operation *op, const char *column, GError **error)
{
    return follow_column(op, column, false, error);
}

const json_t *api_column_lineage(Operation *op, const char *column, GError **error)
{
    return follow_column(op, column, true, error);
}
