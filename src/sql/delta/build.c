#include "sql/delta/build.h"

#include "sql/delta/joins.h"
#include "sql/delta/window.h"
#include "sql/tree.h"
#include "sql/vocabulary.h"

enum {
    MOST_SOURCES = 500 /* each use of a CTE counts all that is in it */
};

#define TOO_LARGE "it has too many parts to follow"

/* For a subquery in an expression: the outer query's names, and where to add an Equality between a term of
 * those and a variable of the subquery, for each that its WHERE clause demands. */
typedef struct {
    const Names *names;
    GPtrArray *equalities;
} Correlation;

/* A SELECT that is being built. */
typedef struct {
    Model *model;
    const Cte *ctes;
    Names names;
    Branch *branch;
    GPtrArray *keys;      /* of Term: the GROUP BY */
    const char *obstacle; /* why any row of the FROM clause may reach any of the result; or NULL */
    bool aggregates;
} SelectWalk;

static Subtree build_query(Model *model, const Cte *ctes, const json_t *query,
                           const Correlation *correlation);

static Subtree build_scan(Model *model, const DeltaInput *input)
{
    Subtree scan = {operator_source(model, OPERATOR_SCAN), arena_list(model->arena)};
    scan.root->input = input;
    FOR_EACH (const Column, column, input->columns) {
        const Variable *variable = ARENA_NEW(
            model->arena, Variable, .source = scan.root->last, .column = column->name, .type = column->type,
            .is_key = strings_contain(input->key, column->name), .loose = type_is_loose(column->type));
        /* A write may change a row's _file in place, and the log then has only the old one. */
        bool logged = !g_str_equal(column->name, "_file");
        g_ptr_array_add(scan.columns,
                        ARENA_NEW(model->arena, Attribute, .name = column->name,
                                  .term = logged ? term_of_variable(model->arena, variable) : NULL));
    }
    return scan;
}

static Subtree build_named(Model *model, const Cte *ctes, const json_t *table)
{
    const char *name = json_get_text(table, "table_name");
    for (const Cte *cte = tree_name(table, "schema_name") ? NULL : ctes; cte; cte = cte->earlier) {
        if (g_ascii_strcasecmp(json_get_text(cte->entry, "key"), name) != 0)
            continue;
        const json_t *value = tree_child(cte->entry, "value");
        Subtree body = build_query(model, cte->earlier, tree_child(value, "query_node"), NULL);
        body.columns = attributes_rename(model->arena, body.columns, NULL, json_object_get(value, "aliases"));
        return body;
    }
    FOR_EACH (const DeltaInput, input, model->inputs)
        if (g_ascii_strcasecmp(input->name, name) == 0)
            return build_scan(model, input);
    return subtree_opaque(model, table, NULL);
}

/* `FROM orders, unnest(tags) AS t(tag)`. Leaving out the join's condition only adds rows. Returns false for
 * any other join. */
static bool join_unnest(Model *model, const json_t *join, Subtree *left)
{
    const json_t *table = tree_child(join, "right");
    const json_t *aliases = json_object_get(table, "column_name_alias");
    if (!tree_is(table, "type", "TABLE_FUNCTION") || !json_array_size(aliases) ||
        tree_count(join, "using_columns") ||
        !strings_contain(WORDS("REGULAR", "CROSS"), json_get_text(join, "ref_type")) ||
        !strings_contain(WORDS("INNER", "LEFT"), json_get_text(join, "join_type")))
        return false;
    const Term *list =
        names_unnested(&(Names){model->arena, .columns = left->columns}, tree_child(table, "function"));
    if (!operator_holds(left->root, list))
        return false;
    const char *alias = tree_name(table, "alias");
    const Term *element = operator_unnest(model, &left->root, list);
    g_ptr_array_add(left->columns,
                    ARENA_NEW(model->arena, Attribute, .table = alias,
                              .name = json_string_value(json_array_get(aliases, 0)), .term = element));
    if (!tree_is(table, "with_ordinality", "WITHOUT_ORDINALITY"))
        g_ptr_array_extend(left->columns, attributes_unknown(model->arena, alias), NULL, NULL);
    return true;
}

/* A table function may read the row before it, and nothing else that can change. */
static Subtree build_from(Model *model, const Cte *ctes, const json_t *table)
{
    if (tree_is(table, "type", "JOIN")) {
        Subtree left = build_from(model, ctes, tree_child(table, "left"));
        if (join_unnest(model, table, &left))
            return left;
        return join_build(model, table, left, build_from(model, ctes, tree_child(table, "right")));
    }
    if (tree_is(table, "type", "EMPTY"))
        return (Subtree){operator_source(model, OPERATOR_OPAQUE), arena_list(model->arena)};

    const char *alias = tree_name(table, "alias");
    Subtree source;
    if (tree_is(table, "type", "BASE_TABLE")) {
        source = build_named(model, ctes, table);
        source.root->reference = table;
        alias = alias ? alias : json_get_text(table, "table_name");
    } else if (tree_is(table, "type", "SUBQUERY")) {
        source = build_query(model, ctes, tree_child(tree_child(table, "subquery"), "node"), NULL);
    } else {
        source = subtree_opaque(model, table,
                                tree_is(table, "type", "PIVOT") ? "it has a PIVOT or an UNPIVOT" : NULL);
        alias = alias ? alias : json_get_text(tree_child(table, "function"), "function_name");
    }
    source.columns =
        attributes_rename(model->arena, source.columns, alias, json_object_get(table, "column_name_alias"));
    return source;
}

/* Pairs what stands before IN with the subquery's columns. */
static void add_members(SelectWalk *walk, Operator *lookup, const json_t *member, const Attributes *columns)
{
    bool several = tree_is(member, "function_name", "row") &&
                   tree_count(member, "arguments") == columns->len && columns->len > 1;
    for (guint i = 0; i < (several || columns->len == 1 ? columns->len : 0); i++) {
        const Attribute *column = attributes_at(columns, i);
        const Term *term = names_term(&walk->names, several ? tree_argument(member, i) : member);
        if (column)
            join_add_equality(walk->model, lookup, term, column->term, several);
    }
}

/* A subquery is a lookup by the equalities that tie it to the row. That of IN counts only where NULL and
 * false come to the same: otherwise one NULL in the subquery changes the answer for every row. */
static void add_subquery(SelectWalk *walk, const json_t *node, bool null_is_false)
{
    Model *model = walk->model;
    Names outer = walk->names;
    outer.outer = NULL;
    Correlation correlation = {&outer, arena_list(model->arena)};
    const json_t *query = tree_child(node, "subquery");
    Subtree inner = build_query(model, walk->ctes, tree_child(query, "node"), &correlation);
    Operator *lookup = operator_join(model, OPERATOR_LOOKUP, walk->branch->from, inner.root);
    FOR_EACH (const Equality, equality, correlation.equalities)
        join_add_equality(model, lookup, equality->left, equality->right, equality->nulls_match);
    bool is_in = tree_is(node, "subquery_type", "ANY") && tree_is(node, "comparison_type", "COMPARE_EQUAL");
    if (is_in && null_is_false)
        add_members(walk, lookup, tree_child(node, "child"), inner.columns);

    if (lookup->equalities->len)
        walk->branch->from = lookup;
    else
        subtree_opaque(
            model, query,
            is_in && !null_is_false
                ? "one NULL in the subquery of a NOT IN, or of an IN that is used as a value, changes every row, as it would not with EXISTS"
                : "it has a subquery that no equality ties to the row");
}

static bool find_subqueries(const json_t *node, void *data)
{
    SelectWalk *walk = data;
    const char *function = json_get_text(node, "function_name");
    walk->aggregates |= tree_is(node, "class", "FUNCTION") && function_is_aggregate(function);
    if (!tree_is(node, "class", "SUBQUERY"))
        return true;
    add_subquery(walk, node, false);
    tree_walk(tree_child(node, "child"), find_subqueries, walk);
    return false;
}

static void find_subqueries_in_filter(SelectWalk *walk, const json_t *node)
{
    if (tree_is(node, "class", "CONJUNCTION")) {
        FOR_EACH_CHILD (child, node, "children")
            find_subqueries_in_filter(walk, child);
    } else if (tree_is(node, "class", "SUBQUERY")) {
        add_subquery(walk, node, true);
        tree_walk(tree_child(node, "child"), find_subqueries, walk);
    } else {
        tree_walk(node, find_subqueries, walk);
    }
}

/* Appends to `ties` an Equality between an outer term and one of the FROM clause, for each that is demanded.
 */
static void add_filters(SelectWalk *walk, const json_t *where, GPtrArray *ties)
{
    Operator *from = walk->branch->from;
    g_autoptr(GPtrArray) conjuncts = g_ptr_array_new();
    conjuncts_of(where, conjuncts);
    FOR_EACH (const json_t, conjunct, conjuncts) {
        const Term *term = names_term(&walk->names, conjunct);
        if (operator_holds(from, term))
            g_ptr_array_add(walk->branch->filters, (gpointer)term);
        join_take_filter(walk->model, from, &walk->names, conjunct);

        Equality sides;
        if (!walk->names.outer || !equality_of(&walk->names, conjunct, &sides))
            continue;
        const Term *inner = operator_holds(from, sides.left) ? sides.left : sides.right;
        const Term *outer = inner == sides.left ? sides.right : sides.left;
        if (operator_holds(from, inner) && term_is_within(outer, 0, from->first - 1))
            g_ptr_array_add(ties, ARENA_NEW(walk->model->arena, Equality, outer, inner, sides.nulls_match));
    }
}

/* Whether all rows of a group have the same value of a term that is made of its keys. */
static bool is_one_per_group(const SelectWalk *walk, const Term *term)
{
    FOR_EACH (const Term, key, walk->keys)
        if (key->loose && strstr(term->sql, key->sql) && !terms_contain(walk->keys, term))
            return false;
    return true;
}

/* Leaving out an opaque part of the partition only makes it larger. */
static void add_partition(SelectWalk *walk, const json_t *node, const char *field, const char *obstacle)
{
    GPtrArray *partition = arena_list(walk->model->arena);
    Operator *from = walk->branch->from;
    bool by_place = !tree_is(node, "class", "WINDOW");
    FOR_EACH_CHILD (part, node, field) {
        const Term *term = by_place ? names_key(&walk->names, part) : names_term(&walk->names, part);
        if (operator_holds(from, term) && is_one_per_group(walk, term))
            g_ptr_array_add(partition, (gpointer)term);
    }
    bool covered = from->kind == OPERATOR_WINDOW;
    if (covered) {
        FOR_EACH (const Term, term, from->terms)
            covered &= terms_contain(partition, term);
    }
    WindowOrder order = by_place ? (WindowOrder){0} : window_order(&walk->names, from, node);
    if (!partition->len)
        walk->obstacle = obstacle;
    else if (!covered)
        walk->branch->from = operator_window(walk->model, from, partition, order);
    else if (!window_orders_equal(from->order, order))
        from->order = (WindowOrder){0};
}

static bool find_windows(const json_t *node, void *data)
{
    if (tree_is(node, "class", "WINDOW"))
        add_partition(data, node, "partitions",
                      tree_count(node, "partitions")
                          ? "a window's PARTITION BY has no value that comes from one row"
                          : "it has a window with no PARTITION BY");
    if (tree_is(node, "class", "SUBQUERY"))
        tree_walk(tree_child(node, "child"), find_windows, data);
    return !tree_is(node, "class", "SUBQUERY");
}

static void walk_clauses(SelectWalk *walk, const json_t *query, bool (*visit)(const json_t *, void *))
{
    FOR_EACH_STRING (clause, WORDS("select_list", "group_expressions", "qualify", "having", "modifiers")) {
        walk->names.outputs_compete = g_str_equal(clause, "having") || g_str_equal(clause, "modifiers");
        if (visit == find_subqueries && strings_contain(WORDS("qualify", "having"), clause))
            find_subqueries_in_filter(walk, tree_child(query, clause));
        else
            tree_walk(json_object_get(query, clause), visit, walk);
    }
}

/* Returns whether it has a plain DISTINCT. */
static bool add_modifiers(SelectWalk *walk, const json_t *query)
{
    bool distinct = false;
    walk->names.outputs_compete = true;
    FOR_EACH_CHILD (modifier, query, "modifiers") {
        if (tree_count(modifier, "distinct_on_targets"))
            add_partition(walk, modifier, "distinct_on_targets",
                          "its DISTINCT ON has no value that comes from one row");
        else if (tree_is(modifier, "type", "DISTINCT_MODIFIER"))
            distinct = true;
        else if (!tree_is(modifier, "type", "ORDER_MODIFIER"))
            walk->obstacle = "it has a LIMIT or an OFFSET";
    }
    return distinct;
}

static void add_keys(SelectWalk *walk, const json_t *query)
{
    FOR_EACH_CHILD (expression, query, "group_expressions") {
        const Term *key = names_key(&walk->names, expression);
        if (key)
            g_ptr_array_add(walk->keys, (gpointer)key);
    }
    if (tree_count(query, "group_sets") > 1)
        walk->obstacle = "it has a ROLLUP, a CUBE or GROUPING SETS";
}

/* In a query that binds, an output without an aggregate is made of the group's keys. If there is none, the
 * query may be a total, which has a row even when no input has. */
static void settle_outputs(SelectWalk *walk, const json_t *query, Attributes *outputs)
{
    bool any = tree_is(tree_child(query, "from_table"), "type", "EMPTY");
    FOR_EACH (Attribute, output, outputs) {
        const Term *term = output->term;
        bool usable = term && (term_is_constant(term) ||
                               (operator_holds(walk->branch->from, term) && is_one_per_group(walk, term)));
        output->term = usable ? term : NULL;
        any |= usable && !term_is_constant(term);
    }
    if (!any && !walk->obstacle)
        walk->obstacle = !walk->aggregates ? "none of its columns is made from one row of each input"
                         : tree_count(query, "group_expressions")
                             ? "it selects no group's key that comes from single input rows"
                             : "it has a total over all rows";
}

static bool gives_keys(const SelectWalk *walk, const json_t *query, const Attributes *outputs)
{
    size_t given = 0;
    FOR_EACH (const Term, key, walk->keys) {
        bool found = false;
        FOR_EACH (const Attribute, output, outputs)
            found |= output->term && terms_equal(output->term, key);
        given += found;
    }
    return given == tree_count(query, "group_expressions");
}

/* The select list is unnested after its groups, windows and filters, which therefore cannot read the
 * elements. */
static void add_unnests(SelectWalk *walk, Attributes *outputs)
{
    FOR_EACH (Attribute, output, outputs)
        if (operator_holds(walk->branch->from, output->list) && is_one_per_group(walk, output->list))
            output->term = operator_unnest(walk->model, &walk->branch->from, output->list);
}

static Branch *branch_new(Model *model, Operator *from)
{
    return ARENA_NEW(model->arena, Branch, from, arena_list(model->arena), arena_list(model->arena));
}

/* What is tied to an outer row sees only the rows that match it, so there even a total or a LIMIT is local.
 */
static Subtree build_select(Model *model, const Cte *ctes, const json_t *query,
                            const Correlation *correlation)
{
    Arena *arena = model->arena;
    int first = model->sources + 1;
    Subtree from = build_from(model, ctes, tree_child(query, "from_table"));
    SelectWalk walk = {model,
                       ctes,
                       {arena, from.columns, .outer = correlation ? correlation->names : NULL},
                       branch_new(model, from.root),
                       .keys = arena_list(arena)};
    Attributes *outputs = names_select(&walk.names, query);
    walk.names.outputs = outputs;
    GPtrArray *ties = arena_list(arena);
    add_filters(&walk, tree_child(query, "where_clause"), ties);
    add_keys(&walk, query);
    find_subqueries_in_filter(&walk, tree_child(query, "where_clause"));
    walk_clauses(&walk, query, find_subqueries);
    walk_clauses(&walk, query, find_windows);
    bool distinct = add_modifiers(&walk, query);
    add_unnests(&walk, outputs);
    settle_outputs(&walk, query, outputs);

    bool opaque = walk.obstacle && !ties->len;
    Operator *op =
        opaque ? subtree_opaque(model, query, walk.obstacle).root : operator_source(model, OPERATOR_QUERY);
    op->first = first;
    op->distinct = distinct || walk.aggregates || tree_count(query, "group_expressions") ||
                   tree_is(query, "aggregate_handling", "FORCE_AGGREGATES");
    op->gives_keys = gives_keys(&walk, query, outputs);
    g_ptr_array_add(op->branches, walk.branch);
    FOR_EACH (Attribute, output, outputs)
        output->term = output->term && !walk.obstacle ? query_add_variable(model, op, &output->term) : NULL;
    FOR_EACH (Equality, tie, ties) {
        g_assert(correlation);
        tie->right = query_add_variable(model, op, &tie->right);
        g_ptr_array_add(correlation->equalities, tie);
    }
    return (Subtree){op, outputs};
}

/* The term that one side of a set operation has for a column of the first. */
static const Term *term_in(Model *model, const json_t *query, const Attributes *side, const Attribute *column,
                           guint index)
{
    if (!tree_is(query, "setop_type", "UNION_BY_NAME"))
        return attributes_at(side, index) ? attributes_at(side, index)->term : NULL;
    const Attribute *found = attributes_find(side, column->name);
    bool absent = !found && column->name && attributes_are_known(side);
    return found ? found->term : absent ? term_null(model->arena) : NULL;
}

/* INTERSECT and EXCEPT decide on each row by its copies alone, so the union of their sides covers them too.
 */
static Subtree build_set_operation(Model *model, const Cte *ctes, const json_t *query)
{
    int first = model->sources + 1;
    GPtrArray *sides = arena_list(model->arena);
    GPtrArray *branches = arena_list(model->arena);
    FOR_EACH_CHILD (child, query, "children") {
        Subtree side = build_query(model, ctes, child, NULL);
        g_ptr_array_add(sides, side.columns);
        g_ptr_array_add(branches, branch_new(model, side.root));
    }
    FOR_EACH_CHILD (modifier, query, "modifiers")
        if (!tree_is(modifier, "type", "ORDER_MODIFIER"))
            return subtree_opaque(model, query, "it has a LIMIT or an OFFSET");

    Subtree result = {operator_source(model, OPERATOR_QUERY), arena_list(model->arena)};
    result.root->first = first;
    result.root->branches = branches;
    result.root->distinct =
        !json_get_bool(query, "setop_all") || !g_str_has_prefix(json_get_text(query, "setop_type"), "UNION");
    g_autofree const Term **terms = g_new(const Term *, sides->len);
    FOR_EACH (const Attribute, column, (Attributes *)sides->pdata[0]) {
        bool known = true;
        FOR_EACH (const Attributes, side, sides)
            known &= (terms[side_index] = term_in(model, query, side, column, column_index)) != NULL;
        g_ptr_array_add(result.columns,
                        ARENA_NEW(model->arena, Attribute, .name = column->name, .unknown = column->unknown,
                                  .term = known ? query_add_variable(model, result.root, terms) : NULL));
    }
    if (tree_is(query, "setop_type", "UNION_BY_NAME"))
        g_ptr_array_extend(result.columns, attributes_unknown(model->arena, NULL), NULL, NULL);
    return result;
}

static Subtree build_query(Model *model, const Cte *ctes, const json_t *query, const Correlation *correlation)
{
    if (model->sources > MOST_SOURCES)
        return subtree_opaque(model, query, TOO_LARGE);
    FOR_EACH_CHILD (entry, tree_child(query, "cte_map"), "map")
        ctes = ARENA_NEW(model->arena, Cte, entry, ctes);
    if (tree_is(query, "type", "SELECT_NODE"))
        return build_select(model, ctes, query, correlation);
    if (tree_is(query, "type", "SET_OPERATION_NODE"))
        return build_set_operation(model, ctes, query);
    return subtree_opaque(model, query, "it has a recursive CTE");
}

/* Past the limit, one use of a CTE may have been followed and another not, and the tree cannot show which. */
Subtree model_build(Model *model, const json_t *query)
{
    Subtree result = build_query(model, NULL, query, NULL);
    return model->sources > MOST_SOURCES ? subtree_opaque(model, query, TOO_LARGE) : result;
}
