/* The model is not trusted to have met every table: this walks the whole tree, and any name after FROM that
 * no operator answers for is an obstacle. */
#include "sql/delta/obstacles.h"

#include "sql/inline.h"
#include "sql/tree.h"
#include "sql/vocabulary.h"

typedef struct {
    Model *model;
    GHashTable *covered;   /* the nodes that operators refer to */
    GHashTable *obstacles; /* by name: a table's or a CTE's */
    const char *obstacle;  /* that of the part which is being walked, or NULL */
    const json_t *part;
    bool grew;
} ObstacleWalk;

static const char *obstacle_for(const ObstacleWalk *walk, const char *name)
{
    g_autofree char *folded = g_ascii_strdown(name, -1);
    return g_hash_table_lookup(walk->obstacles, folded);
}

static void note(ObstacleWalk *walk, const char *name, const char *obstacle)
{
    if (!obstacle_for(walk, name))
        walk->grew |= g_hash_table_insert(walk->obstacles, g_ascii_strdown(name, -1), (gpointer)obstacle);
}

/* Where the name of a CTE is not covered, neither is anything in it. */
static bool find_uncovered(const json_t *node, void *data)
{
    ObstacleWalk *walk = data;
    bool is_cte = tree_child(tree_child(node, "value"), "query_node");
    const char *obstacle = is_cte ? obstacle_for(walk, json_get_text(node, "key"))
                                  : g_hash_table_lookup(walk->model->obstacles, node);
    if (obstacle && node != walk->part) {
        const char *outer = walk->obstacle;
        walk->part = node;
        walk->obstacle = obstacle;
        tree_walk(node, find_uncovered, walk);
        walk->obstacle = outer;
        return false;
    }
    if (tree_is(node, "type", "BASE_TABLE") &&
        (walk->obstacle || !g_hash_table_contains(walk->covered, node)))
        note(walk, json_get_text(node, "table_name"),
             walk->obstacle ? walk->obstacle : "it reads a table in a place that croft does not follow");
    return true;
}

/* What makes a result differ though no input does, or makes equal what the scope would tell apart. */
static bool find_general(const json_t *node, void *data)
{
    ObstacleWalk *walk = data;
    const char *function = json_get_text(node, "function_name");
    const json_t *parts = json_object_get(node, "column_names");
    const char *column = json_string_value(json_array_get(parts, json_array_size(parts) - 1));
    char *obstacle = NULL;
    if (tree_name(node, MACRO_INEXACT))
        obstacle = g_strdup(tree_name(node, MACRO_INEXACT));
    else if (function && function_is_volatile(function, tree_count(node, "arguments")))
        obstacle = g_strdup_printf("%s() can give another value each time", function);
    else if (column && (word_is_clock(column) || g_ascii_strcasecmp(column, "rowid") == 0))
        obstacle = g_strdup_printf("%s can give another value each time", column);
    else if (tree_name(node, "collation") || tree_is(node, "alias", "collation"))
        obstacle = g_strdup("it has a collation");
    else if (tree_child(node, "sample"))
        obstacle = g_strdup("it takes a sample");
    if (obstacle)
        walk->obstacle = arena_own(walk->model->arena, obstacle, g_free);
    return !walk->obstacle;
}

GHashTable *obstacles_find(Model *model, const json_t *query, const Operator *root)
{
    g_autoptr(GPtrArray) operators = g_ptr_array_new();
    operator_list(root, operators);
    g_autoptr(GHashTable) covered = g_hash_table_new(NULL, NULL);
    FOR_EACH (const Operator, op, operators)
        g_hash_table_add(covered, (gpointer)op->reference);

    ObstacleWalk walk = {model, covered, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         .grew = true};
    tree_walk(query, find_general, &walk);
    FOR_EACH (const DeltaInput, input, model->inputs)
        if (walk.obstacle)
            note(&walk, input->name, walk.obstacle);
    while (walk.grew) {
        walk.grew = false;
        walk.part = NULL;
        tree_walk(query, find_uncovered, &walk);
    }
    return walk.obstacles;
}
