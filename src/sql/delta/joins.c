#include "sql/delta/joins.h"

#include "sql/tree.h"

void conjuncts_of(const json_t *condition, GPtrArray *list)
{
    if (tree_is(condition, "type", "CONJUNCTION_AND")) {
        FOR_EACH_CHILD (child, condition, "children")
            conjuncts_of(child, list);
    } else if (condition) {
        g_ptr_array_add(list, (gpointer)condition);
    }
}

bool equality_of(const Names *names, const json_t *node, Equality *equality)
{
    bool nulls_match = tree_is(node, "type", "COMPARE_NOT_DISTINCT_FROM");
    if (!nulls_match && !tree_is(node, "type", "COMPARE_EQUAL"))
        return false;
    *equality = (Equality){names_term(names, tree_child(node, "left")),
                           names_term(names, tree_child(node, "right")), nulls_match};
    return equality->left && equality->right;
}

/* Whether the join took it, as one that reads both of its sides. */
static bool add_condition(Model *model, Operator *join, const Names *names, const json_t *conjunct)
{
    Equality equality;
    if (equality_of(names, conjunct, &equality) &&
        join_add_equality(model, join, equality.left, equality.right, equality.nulls_match))
        return true;
    const Term *term = names_term(names, conjunct);
    bool spans =
        operator_holds(join, term) && !operator_holds(join->left, term) && !operator_holds(join->right, term);
    if (spans)
        g_ptr_array_add(join->terms, (gpointer)term);
    return spans;
}

/* It must not go down a side that an outer join fills with NULLs, where a row that is left out leaves
 * another. */
void join_take_filter(Model *model, Operator *from, const Names *names, const json_t *conjunct)
{
    if (from->kind == OPERATOR_INNER_JOIN && add_condition(model, from, names, conjunct))
        return;
    if (from->left && from->kind != OPERATOR_FULL_JOIN)
        join_take_filter(model, from->left, names, conjunct);
    if (from->kind == OPERATOR_INNER_JOIN)
        join_take_filter(model, from->right, names, conjunct);
}

static GStrv merged_names(const json_t *join, const Attributes *left, const Attributes *right)
{
    GStrv names = json_get_strings(join, "using_columns");
    FOR_EACH (const Attribute, column, left)
        if (tree_is(join, "ref_type", "NATURAL") && !column->hidden && attributes_find(right, column->name))
            strings_add(&names, column->name);
    return names;
}

/* USING makes one column of two, where the left one stood. Returns false if either is not known. */
static bool merge_column(Model *model, const json_t *join, Subtree *both, Attribute *left, Attribute *right)
{
    guint index = 0;
    if (!left || !right || !g_ptr_array_find(both->columns, left, &index))
        return false;
    const Term *term = tree_is(join, "join_type", "RIGHT") ? right->term
                       : both->root->kind == OPERATOR_FULL_JOIN
                           ? term_coalesce(model->arena, left->term, right->term)
                           : left->term;
    left->hidden = right->hidden = true;
    g_ptr_array_insert(both->columns, (int)index,
                       ARENA_NEW(model->arena, Attribute, .name = left->name, .term = term));
    return true;
}

static bool add_using(Model *model, const json_t *join, Subtree *both, const Attributes *left,
                      const Attributes *right)
{
    g_auto(GStrv) names = merged_names(join, left, right);
    FOR_EACH_STRING (name, names) {
        Attribute *a = attributes_find(left, name);
        Attribute *b = attributes_find(right, name);
        if (!merge_column(model, join, both, a, b))
            return false;
        bool inequality = tree_is(join, "ref_type", "ASOF") && !name_at[1];
        if (!inequality)
            join_add_equality(model, both->root, a->term, b->term, false);
    }
    return !tree_is(join, "ref_type", "NATURAL") || attributes_are_known(both->columns);
}

/* Which row an ASOF join takes depends on all of the others, so it is a lookup. */
static Operator *operator_of(Model *model, const json_t *join, Operator *left, Operator *right)
{
    const char *type = json_get_text(join, "join_type");
    bool regular = strings_contain(WORDS("REGULAR", "NATURAL", "CROSS"), json_get_text(join, "ref_type"));
    if ((regular && strings_contain(WORDS("SEMI", "ANTI"), type)) ||
        (tree_is(join, "ref_type", "ASOF") && strings_contain(WORDS("INNER", "LEFT"), type)))
        return operator_join(model, OPERATOR_LOOKUP, left, right);
    if (regular && g_str_equal(type, "INNER"))
        return operator_join(model, OPERATOR_INNER_JOIN, left, right);
    if (regular && g_str_equal(type, "LEFT"))
        return operator_join(model, OPERATOR_LEFT_JOIN, left, right);
    if (regular && g_str_equal(type, "RIGHT"))
        return operator_join(model, OPERATOR_LEFT_JOIN, right, left);
    if (regular && strings_contain(WORDS("FULL", "OUTER"), type))
        return operator_join(model, OPERATOR_FULL_JOIN, left, right);
    return NULL;
}

Subtree join_build(Model *model, const json_t *join, Subtree left, Subtree right)
{
    Subtree both = {operator_of(model, join, left.root, right.root), arena_list(model->arena)};
    if (!both.root)
        return subtree_opaque(model, join, "it has a kind of join in which any row can move the others");
    g_ptr_array_extend(both.columns, left.columns, NULL, NULL);
    g_ptr_array_extend(both.columns, right.columns, NULL, NULL);

    Names names = {.arena = model->arena, .columns = both.columns};
    g_autoptr(GPtrArray) conjuncts = g_ptr_array_new();
    conjuncts_of(tree_child(join, "condition"), conjuncts);
    FOR_EACH (const json_t, conjunct, conjuncts)
        add_condition(model, both.root, &names, conjunct);
    if (!add_using(model, join, &both, left.columns, right.columns))
        return subtree_opaque(model, join, "it joins by name with columns that croft cannot list");

    bool drops_right = strings_contain(WORDS("SEMI", "ANTI"), json_get_text(join, "join_type"));
    FOR_EACH (Attribute, column, right.columns) {
        if (both.root->kind == OPERATOR_LOOKUP)
            column->term = NULL;
        if (drops_right)
            g_ptr_array_remove(both.columns, column);
    }
    return both;
}
