#include "plan/graph.h"

#include "project/sql_asset.h"
#include "store/history.h"

static void node_free(gpointer data)
{
    Node *node = data;
    g_ptr_array_unref(node->needs);
    g_ptr_array_unref(node->readers);
    g_free(node);
}

static Problem *add_problem(const Node *node, ProblemCode code, const char *table)
{
    const Asset *asset = node->asset;
    const Place *place = g_hash_table_lookup(asset->read_at, table);
    Problem *problem = problems_add(asset->problems, SEVERITY_ERROR, code, "%s", "");
    problem_at(problem, asset->file, place ? place->line : 0, place ? place->column : 0);
    problem_attribute(problem, asset->name, asset->file);
    return problem;
}

/* By the look of the text, which is enough for a hint. */
static bool defines_cte(const char *sql, const char *name)
{
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern = g_strdup_printf("\\b%s\\s*(\\([^)]*\\))?\\s+AS\\s*\\(", escaped);
    return g_regex_match_simple(pattern, sql, G_REGEX_CASELESS, 0);
}

static GStrv names_but(const Graph *graph, const Asset *asset)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    FOR_EACH (const Asset, other, graph->assets)
        if (other != asset)
            g_strv_builder_add(names, other->name);
    return g_strv_builder_end(names);
}

/* The asset whose history would have this name. */
static const Node *find_history_owner(const Graph *graph, const char *table)
{
    if (!g_str_has_suffix(table, HISTORY_SUFFIX))
        return NULL;
    g_autofree char *name = g_strndup(table, strlen(table) - strlen(HISTORY_SUFFIX));
    return graph_find(graph, name);
}

/* A file that does not load may well ask for a history, and its readers wait for it. */
const Node *graph_find_maker(const Graph *graph, const char *table)
{
    const Node *node = graph_find(graph, table);
    const Node *owner = node ? NULL : find_history_owner(graph, table);
    return owner && (owner->asset->history || asset_is_broken(owner->asset)) ? owner : node;
}

static void refuse_name_of_history(const Graph *graph, const Node *node)
{
    const char *name = node->asset->name;
    const Node *owner = find_history_owner(graph, name);
    if (!owner || !owner->asset->history)
        return;
    Problem *problem = add_problem(node, PROBLEM_NAME_CONFLICT, name);
    problem_reword(problem, "`%s` is the name of the history that `%s` keeps", name, owner->asset->name);
    problem_hint(problem, "Rename this asset, or take `history` out of %s.", owner->asset->file);
}

static void refuse_unknown_table(const Graph *graph, const Node *node, const char *table)
{
    const Asset *asset = node->asset;
    Problem *problem = add_problem(node, PROBLEM_UNKNOWN_TABLE, table);
    problem_reword(problem, "no asset makes a table `%s`", table);
    const Node *owner = find_history_owner(graph, table);
    if (owner) {
        problem_hint(problem, "To have it, give `%s` a key and `history: true`.", owner->asset->name);
        return;
    }
    if (asset->sql && defines_cte(asset->sql->source, table))
        problem_hint(problem, "A CTE sees only those before it; to read itself it needs WITH RECURSIVE.");
    else if (asset->kind == ASSET_ENGINE)
        problem_hint(problem, "Name an asset plainly, and any other table as catalog.schema.table.");
    g_auto(GStrv) names = names_but(graph, asset);
    problem_suggest(problem, table, STRINGS(names));
}

static void link_node(Graph *graph, Node *node)
{
    g_auto(GStrv) tables = asset_tables_read(node->asset);
    FOR_EACH_STRING (table, tables) {
        Node *needed = (Node *)graph_find_maker(graph, table);
        if (!needed) {
            refuse_unknown_table(graph, node, table);
        } else if (needed->asset->kind == ASSET_PUBLISH) {
            Problem *problem = add_problem(node, PROBLEM_UNKNOWN_TABLE, table);
            problem_reword(problem, "`%s` is a publish, and has no table", table);
            problem_hint(problem, "Read the asset that it copies.");
        } else if (!g_ptr_array_find(node->needs, needed, NULL)) {
            g_ptr_array_add(node->needs, needed);
        }
    }
}

/* `path` leads from `start` to the node that needs it again. */
static void report_cycle(const GPtrArray *path, guint start)
{
    guint length = path->len - start;
    for (guint i = 0; i < length; i++) {
        g_autoptr(GString) round = g_string_new(NULL);
        for (guint j = 0; j <= length; j++) {
            const Node *member = path->pdata[start + (i + j) % length];
            g_string_append_printf(round, "%s%s", j ? " -> " : "", member->asset->name);
        }
        const Node *node = path->pdata[start + i];
        const Node *next = path->pdata[start + (i + 1) % length];
        Problem *problem = add_problem(node, PROBLEM_CYCLE, next->asset->name);
        problem_reword(problem, "`%s` reads itself: %s", node->asset->name, round->str);
    }
}

enum {
    UNSEEN = G_MAXUINT,
    ON_PATH = G_MAXUINT - 1
};

/* Depth first, with a path of its own, since a chain of assets can be longer than the stack is deep. */
static void place_after_needs(Graph *graph, Node *root)
{
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    root->index = ON_PATH;
    g_ptr_array_add(path, root);
    while (path->len) {
        Node *node = path->pdata[path->len - 1];
        guint at = 0;
        while (at < node->needs->len && ((Node *)node->needs->pdata[at])->index < ON_PATH)
            at++;
        Node *needed = at < node->needs->len ? node->needs->pdata[at] : NULL;
        guint start = 0;
        if (!needed) {
            node->index = graph->nodes->len;
            g_ptr_array_add(graph->nodes, g_ptr_array_remove_index(path, path->len - 1));
        } else if (needed->index == ON_PATH && g_ptr_array_find(path, needed, &start)) {
            report_cycle(path, start);
            g_ptr_array_remove_index(node->needs, at);
        } else {
            needed->index = ON_PATH;
            g_ptr_array_add(path, needed);
        }
    }
}

Graph *graph_new(GPtrArray *assets)
{
    Graph *graph = g_new(Graph, 1);
    graph->assets = g_ptr_array_ref(assets);
    graph->nodes = g_ptr_array_new_with_free_func(node_free);
    graph->by_name = g_hash_table_new(g_str_hash, g_str_equal);

    g_autoptr(GPtrArray) unplaced = g_ptr_array_new();
    FOR_EACH (const Asset, asset, assets) {
        Node *node = g_new(Node, 1);
        *node =
            (Node){.asset = asset, .index = UNSEEN, .needs = g_ptr_array_new(), .readers = g_ptr_array_new()};
        g_hash_table_insert(graph->by_name, asset->name, node);
        g_ptr_array_add(unplaced, node);
    }
    FOR_EACH (Node, node, unplaced) {
        refuse_name_of_history(graph, node);
        link_node(graph, node);
    }
    FOR_EACH (Node, node, unplaced)
        if (node->index == UNSEEN)
            place_after_needs(graph, node);
    FOR_EACH (Node, node, graph->nodes) {
        node->scheduled = node->asset->schedule != NULL;
        FOR_EACH (Node, needed, node->needs) {
            g_ptr_array_add(needed->readers, node);
            node->scheduled |= needed->scheduled;
        }
    }
    return graph;
}

void graph_free(Graph *graph)
{
    g_hash_table_unref(graph->by_name);
    g_ptr_array_unref(graph->nodes);
    g_ptr_array_unref(graph->assets);
    g_free(graph);
}

const Node *graph_find(const Graph *graph, const char *name)
{
    return g_hash_table_lookup(graph->by_name, name);
}

void graph_mark_upstream(const Graph *graph, bool *marks)
{
    for (guint i = graph->nodes->len; i-- > 0;)
        FOR_EACH (const Node, needed, ((const Node *)graph->nodes->pdata[i])->needs)
            marks[needed->index] |= marks[i];
}

void graph_mark_downstream(const Graph *graph, bool *marks)
{
    FOR_EACH (const Node, node, graph->nodes)
        FOR_EACH (const Node, reader, node->readers)
            marks[reader->index] |= marks[node->index];
}

const Node *graph_require(const Graph *graph, const char *name, GError **error)
{
    const Node *node = graph_find(graph, name);
    if (!node) {
        g_auto(GStrv) names = names_but(graph, NULL);
        fail(error, PROBLEM_USAGE_ERROR, "there is no asset `%s`", name);
        problem_hint(*error, "`croft status` lists the project's assets.");
        /* A shell completes the name of the file. */
        g_autofree char *stem = g_path_get_basename(name);
        stem[strcspn(stem, ".")] = '\0';
        if (graph_find(graph, stem))
            problem_hint(*error, "Did you mean `%s`? An asset goes by its name, not its file's.", stem);
        else
            problem_suggest(*error, stem, STRINGS(names));
    }
    return node;
}
