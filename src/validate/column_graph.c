#include "validate/column_graph.h"

#include "project/code_asset.h"
#include "project/sql_asset.h"
#include "sql/inline.h"
#include "sql/select.h"
#include "sql/tree.h"
#include "store/history.h"

struct ColumnGraph {
    Project *project;
    const Facts *facts;
    const Validation *validation; /* this and `db` are NULL until they are needed */
    Validation *own_validation;   /* the same, unless it was given */
    Db *db;
    GHashTable *tables;   /* a table's name to its Columns */
    GHashTable *lineages; /* a Node to its SelectLineage */
};

ColumnGraph *column_graph_new(Project *project, const Facts *facts, const Validation *whole)
{
    ColumnGraph *graph = g_new(ColumnGraph, 1);
    *graph = (ColumnGraph){
        project, facts, whole,
        .tables = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
        .lineages = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)select_lineage_free)};
    return graph;
}

void column_graph_free(ColumnGraph *graph)
{
    g_hash_table_unref(graph->lineages);
    g_hash_table_unref(graph->tables);
    g_clear_pointer(&graph->db, db_close);
    g_clear_pointer(&graph->own_validation, validation_free);
    g_free(graph);
}

/* A reader of a column that an edit has removed does not bind, and is still to be named. So a table counts as
 * having the columns that it has been built with, too. */
static void add_table(ColumnGraph *graph, const char *name)
{
    const Columns *present = g_hash_table_lookup(graph->validation->columns, name);
    const TableState *state = states_built(graph->facts->states, name);
    if (!present && !state)
        return;
    Columns *columns = columns_copy(present ? present : state->columns);
    for (guint i = 0; state && i < state->columns->len; i++) {
        const Column *column = state->columns->pdata[i];
        if (!columns_find(columns, column->name))
            columns_add(columns, column->name, column->type);
    }
    g_hash_table_insert(graph->tables, (char *)name, columns);
}

static bool prepare(ColumnGraph *graph, const Selectors *selectors, GError **error)
{
    if (graph->validation)
        return true;
    graph->validation = graph->own_validation =
        validation_new(graph->project, graph->facts, &(ValidationScope){.selectors = *selectors}, error);
    return graph->validation != NULL;
}

const Validation *column_graph_validation(ColumnGraph *graph, GError **error)
{
    return prepare(graph, &(Selectors){0}, error) ? graph->validation : NULL;
}

/* NULL without an error for a text that no longer parses. */
static SelectLineage *trace(ColumnGraph *graph, const Asset *asset, const char *source, const Columns *result,
                            GError **error)
{
    if (!graph->db && !(graph->db = db_connect(graph->project->duck, error)))
        return NULL;
    FOR_EACH_STRING (input, asset->inputs)
        if (!g_hash_table_contains(graph->tables, input))
            add_table(graph, input);
    g_autofree char *text = select_text(source);
    g_autoptr(json_t) tree = tree_parse_inlined(graph->db, &asset->sql->prelude, text, error);
    const json_t *query = tree_child(json_array_get(json_object_get(tree, "statements"), 0), "node");
    if (!query)
        return NULL;
    g_free(tree_fingerprint(tree));
    return select_lineage_new(query, graph->tables, result);
}

/* The columns that its lineage has: those that it gives now or, if it does not bind, those of its table. */
static const Columns *result_of(const ColumnGraph *graph, const Asset *asset)
{
    const Columns *columns = g_hash_table_lookup(graph->validation->columns, asset->name);
    const TableState *state = states_built(graph->facts->states, asset->name);
    return columns ? columns : state ? state->columns : NULL;
}

/* NULL without an error where it cannot be known. */
static const SelectLineage *lineage_of(ColumnGraph *graph, const Node *node, GError **error)
{
    const Asset *asset = node->asset;
    SelectLineage *lineage = g_hash_table_lookup(graph->lineages, node);
    if (lineage || asset->kind != ASSET_SQL || asset_is_broken(asset) || !result_of(graph, asset))
        return lineage;
    lineage = trace(graph, asset, asset->sql->source, result_of(graph, asset), error);
    if (lineage)
        g_hash_table_insert(graph->lineages, (gpointer)node, lineage);
    return lineage;
}

json_t *column_graph_sources(ColumnGraph *graph, const Node *node, GError **error)
{
    if (node->asset->kind != ASSET_SQL)
        return json_object();
    const SelectLineage *lineage = prepare(graph, &(Selectors){.include = WORDS(node->asset->file)}, error)
                                       ? lineage_of(graph, node, error)
                                       : NULL;
    if (*error)
        return NULL;
    json_t *sources = json_object();
    for (guint i = 0; lineage && i < lineage->origins->len; i++) {
        const ColumnOrigin *origin = lineage->origins->pdata[i];
        const Column *column = result_of(graph, node->asset)->pdata[i];
        json_object_set_new(sources, column->name,
                            json_pack("{s:o, s:b}", "from", json_from_strings(STRINGS(origin->sources)),
                                      "fromExact", origin->exact));
    }
    return sources;
}

/* A column's way down the graph. */
typedef struct {
    GHashTable *columns; /* the set of "table.column" that it has reached */
    GHashTable *tables;  /* and of their tables */
    json_t *json;
} UseSearch;

static void search_clear(UseSearch *search)
{
    g_hash_table_unref(search->columns);
    g_hash_table_unref(search->tables);
    json_decref(search->json);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UseSearch, search_clear)

static void list(UseSearch *search, const char *field, const char *name)
{
    json_array_append_new(json_object_get(search->json, field), json_text(name));
}

static void arrive(UseSearch *search, const char *table, const char *column, bool listed)
{
    char *name = g_strconcat(table, ".", column, NULL);
    if (listed)
        list(search, "columns", name);
    else
        json_object_set_new(search->json, "column", json_text(name));
    g_hash_table_add(search->columns, name);
    g_hash_table_add(search->tables, g_strdup(table));
}

static void arrive_at_asset(UseSearch *search, const Asset *asset, const char *column, bool listed)
{
    arrive(search, asset->name, column, listed);
    g_autofree char *history = asset->history ? history_name(asset->name) : NULL;
    if (history)
        arrive(search, history, column, true);
}

static bool has_any(GHashTable *set, Strings names)
{
    FOR_EACH_STRING (name, names)
        if (g_hash_table_contains(set, name))
            return true;
    return false;
}

static bool has_column_of(const UseSearch *search, const char *table, Strings columns)
{
    FOR_EACH_STRING (column, columns) {
        g_autofree char *name = g_strconcat(table, ".", column, NULL);
        if (g_hash_table_contains(search->columns, name))
            return true;
    }
    return false;
}

/* With `watch`, code sees only those columns of its new rows, and their key. */
static bool may_see(const ColumnGraph *graph, const UseSearch *search, const Asset *asset)
{
    if (asset->kind != ASSET_TRANSFORM || !asset->code || !asset->code->watch)
        return true;
    FOR_EACH_STRING (input, asset->inputs) {
        const TableState *state = states_built(graph->facts->states, input);
        if (g_hash_table_contains(search->tables, input) &&
            (!state || strings_contain(STRINGS(asset->code->whole_inputs), input) ||
             has_column_of(search, input, STRINGS(asset->code->watch)) ||
             has_column_of(search, input, STRINGS(state->key))))
            return true;
    }
    return false;
}

static bool visit(ColumnGraph *graph, UseSearch *search, const Node *node, GError **error)
{
    const Asset *asset = node->asset;
    const SelectLineage *lineage = lineage_of(graph, node, error);
    if (!lineage) {
        if (may_see(graph, search, asset))
            list(search, asset->kind == ASSET_PUBLISH ? "publishes" : "unknown", asset->name);
        return !*error;
    }
    FOR_EACH (const Column, column, result_of(graph, asset))
        if (has_any(search->columns,
                    STRINGS(((const ColumnOrigin *)lineage->origins->pdata[column_index])->sources)))
            arrive_at_asset(search, asset, column->name, true);
    if (has_any(search->columns, STRINGS(lineage->filters)))
        list(search, "filters", asset->name);
    return true;
}

json_t *column_graph_uses(ColumnGraph *graph, const Node *node, const char *column, GError **error)
{
    if (!column_graph_validation(graph, error))
        return NULL;
    g_auto(UseSearch) search = {
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        json_pack("{s:n, s:[], s:[], s:[], s:[]}", "column", "columns", "filters", "publishes", "unknown")};
    arrive_at_asset(&search, node->asset, column, false);
    FOR_EACH (const Node, reader, graph->facts->graph->nodes)
        if (has_any(search.tables, STRINGS(reader->asset->inputs)) && !visit(graph, &search, reader, error))
            return NULL;
    return json_incref(search.json);
}

static const char *formula_of(const SelectLineage *lineage, const Columns *columns, const char *name)
{
    FOR_EACH (const Column, column, columns)
        if (lineage && g_ascii_strcasecmp(column->name, name) == 0)
            return ((const ColumnOrigin *)lineage->origins->pdata[column_index])->formula;
    return NULL;
}

static bool has_uses(const json_t *uses)
{
    return tree_count(uses, "columns") + tree_count(uses, "filters") + tree_count(uses, "publishes") +
               tree_count(uses, "unknown") >
           0;
}

/* The lineage of the SQL that built the table, as far as the ledger remembers it. */
static SelectLineage *lineage_as_built(ColumnGraph *graph, const Asset *asset, const TableState *state,
                                       GError **error)
{
    g_autoptr(json_t) note =
        asset->kind == ASSET_SQL ? ledger_get(graph->project->ledger, NOTE_BUILT_SQL, asset->name) : NULL;
    if (g_strcmp0(json_get_text(note, "fingerprint"), state->fingerprint) != 0)
        return NULL;
    return trace(graph, asset, json_get_text(note, "source"), state->columns, error);
}

json_t *column_graph_edits(ColumnGraph *graph, const Node *node, GError **error)
{
    const Asset *asset = node->asset;
    const TableState *state = states_built(graph->facts->states, asset->name);
    if (!state || !node->readers->len || asset_is_broken(asset) ||
        g_strcmp0(state->fingerprint, asset->fingerprint) == 0)
        return json_array();
    const SelectLineage *now = column_graph_validation(graph, error) ? lineage_of(graph, node, error) : NULL;
    g_autoptr(SelectLineage) before = *error ? NULL : lineage_as_built(graph, asset, state, error);
    if (*error)
        return NULL;
    g_autoptr(json_t) edits = json_array();
    const Columns *columns = result_of(graph, asset);
    FOR_EACH (const Column, built, state->columns) {
        const Column *column = columns_find(columns, built->name);
        bool edited = before && g_strcmp0(formula_of(before, state->columns, built->name),
                                          formula_of(now, columns, built->name)) != 0;
        const char *change = !column                                   ? "removed"
                             : !g_str_equal(column->type, built->type) ? "retyped"
                             : edited                                  ? "edited"
                                                                       : NULL;
        g_autoptr(json_t) uses = change ? column_graph_uses(graph, node, built->name, error) : NULL;
        if (*error)
            return NULL;
        if (has_uses(uses) && json_object_set_new(uses, "change", json_string(change)) == 0)
            json_array_append(edits, uses);
    }
    return g_steal_pointer(&edits);
}
