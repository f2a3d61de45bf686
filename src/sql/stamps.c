/* The walk gives, for each query and each thing after FROM, the named table whose stamp is among its columns,
 * or NULL. Every table has one, so nothing needs binding. */
#include "sql/stamps.h"

#include "sql/tree.h"

#define STAMP "_loaded_at"

/* A name in scope, borrowed from the tree. */
typedef struct {
    const char *name;
    const json_t *stamped;
} Binding;

typedef struct {
    Select *select;
    GArray *ctes; /* of Binding */
} StampWalk;

static const json_t *visit(StampWalk *walk, json_t *node);

static bool is_name(const char *text, const char *name)
{
    return text && g_ascii_strcasecmp(text, name) == 0;
}

static void note(StampWalk *walk, const char *comparison, const json_t *place)
{
    if (walk->select->stamp_comparison)
        return;
    walk->select->stamp_comparison = comparison;
    walk->select->stamp_offset = tree_offset(place);
}

static bool lists_stamp(const json_t *star, const char *field)
{
    const json_t *list = json_object_get(star, field);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        if (is_name(json_string_value(item), STAMP) || is_name(json_get_text(item, "column"), STAMP) ||
            is_name(json_get_text(item, "key"), STAMP))
            return true;
    }
    return false;
}

/* `sources` are the parts of the FROM clause that have a stamp. */
static const json_t *star_stamp(const json_t *star, const GArray *sources)
{
    if (!tree_is(star, "class", "STAR") || json_is_object(json_object_get(star, "expr")) ||
        lists_stamp(star, "exclude_list") || lists_stamp(star, "qualified_exclude_list") ||
        lists_stamp(star, "replace_list"))
        return NULL;
    for (guint i = 0; i < sources->len; i++) {
        const Binding *source = &g_array_index(sources, Binding, i);
        if (tree_is(star, "relation_name", "") || is_name(json_get_text(star, "relation_name"), source->name))
            return source->stamped;
    }
    return NULL;
}

static const json_t *table_stamp(const StampWalk *walk, const json_t *table)
{
    for (guint i = walk->ctes->len; i-- > 0 && tree_is(table, "schema_name", "");) {
        const Binding *cte = &g_array_index(walk->ctes, Binding, i);
        if (is_name(json_get_text(table, "table_name"), cte->name))
            return cte->stamped;
    }
    return table;
}

static void visit_from(StampWalk *walk, json_t *from, GArray *sources)
{
    if (tree_is(from, "type", "JOIN")) {
        guint before = sources->len;
        visit_from(walk, json_object_get(from, "left"), sources);
        guint with_left = sources->len;
        visit_from(walk, json_object_get(from, "right"), sources);
        visit(walk, json_object_get(from, "condition"));
        if (tree_is(from, "ref_type", "NATURAL") && before < with_left && with_left < sources->len)
            note(walk, "NATURAL JOIN", from);
        if (tree_is(from, "join_type", "SEMI") || tree_is(from, "join_type", "ANTI"))
            g_array_set_size(sources, with_left);
        return;
    }
    bool named = tree_is(from, "type", "BASE_TABLE");
    Binding source = {json_get_text(from, named && tree_is(from, "alias", "") ? "table_name" : "alias"),
                      named ? table_stamp(walk, from) : visit(walk, from)};
    if (source.stamped && (named || tree_is(from, "type", "SUBQUERY")))
        g_array_append_val(sources, source);
}

static const json_t *visit_select(StampWalk *walk, json_t *query)
{
    g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(Binding));
    visit_from(walk, json_object_get(query, "from_table"), sources);
    FOR_EACH_STRING (clause, ((const char *[]){"select_list", "where_clause", "having", "qualify", NULL}))
        visit(walk, json_object_get(query, clause));

    const json_t *list = json_object_get(query, "select_list");
    const json_t *stamped = NULL;
    for (size_t i = 0; i < json_array_size(list) && !stamped; i++)
        stamped = star_stamp(json_array_get(list, i), sources);
    return stamped;
}

static const json_t *visit_set_operation(StampWalk *walk, json_t *query)
{
    json_t *sides = json_object_get(query, "children");
    const json_t *stamped = NULL;
    bool on_all_sides = true;
    for (size_t i = 0; i < json_array_size(sides); i++) {
        const json_t *side = visit(walk, json_array_get(sides, i));
        stamped = stamped ? stamped : side;
        on_all_sides &= side != NULL;
    }
    /* By position, a side with no star has a column in the stamp's place, and so knows of it. */
    if (!on_all_sides && !tree_is(query, "setop_type", "UNION_BY_NAME"))
        return NULL;
    const char *comparison = tree_is(query, "setop_type", "EXCEPT")      ? "EXCEPT"
                             : tree_is(query, "setop_type", "INTERSECT") ? "INTERSECT"
                             : json_get_bool(query, "setop_all")         ? NULL
                                                                         : "UNION";
    if (stamped && comparison)
        note(walk, comparison, stamped);
    return stamped;
}

static const json_t *visit_query(StampWalk *walk, json_t *query)
{
    guint outer = walk->ctes->len;
    json_t *ctes = json_object_get(json_object_get(query, "cte_map"), "map");
    for (size_t i = 0; i < json_array_size(ctes); i++) {
        Binding cte = {json_get_text(json_array_get(ctes, i), "key"), visit(walk, json_array_get(ctes, i))};
        g_array_append_val(walk->ctes, cte);
    }
    const json_t *stamped =
        tree_is(query, "type", "SELECT_NODE") ? visit_select(walk, query) : visit_set_operation(walk, query);
    g_array_set_size(walk->ctes, outer);
    return stamped;
}

/* What is no query gives the stamp of the first that it holds. */
static const json_t *visit(StampWalk *walk, json_t *node)
{
    if (json_object_get(node, "cte_map"))
        return visit_query(walk, node);
    const json_t *first = NULL;
    FOR_EACH_JSON (child, node) {
        const json_t *stamped = visit(walk, child);
        first = first ? first : stamped;
    }
    FOR_EACH_MEMBER (name, child, node) {
        const json_t *stamped = visit(walk, child);
        first = first ? first : stamped;
    }
    return first;
}

void stamps_find_compared(json_t *tree, Select *select)
{
    g_autoptr(GArray) ctes = g_array_new(FALSE, FALSE, sizeof(Binding));
    visit(&(StampWalk){select, ctes}, tree);
}
