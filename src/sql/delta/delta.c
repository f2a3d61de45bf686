#include "sql/delta/delta.h"

#include "duck/type.h"
#include "sql/delta/build.h"
#include "sql/delta/obstacles.h"
#include "sql/delta/relax.h"
#include "sql/delta/restrict.h"
#include "sql/delta/totals.h"
#include "sql/tree.h"

enum {
    MOST_SCOPE_COLUMNS = 4
};

struct Delta {
    DeltaQuery query;
    Model *model;
    Subtree result;
    GHashTable *obstacles;
    GStrv columns;    /* of the scope, */
    GPtrArray *terms; /* and the term for each */
};

static void add_to_scope(Delta *delta, const Column *column, const Term *term)
{
    if (!term || delta->terms->len == MOST_SCOPE_COLUMNS ||
        strings_contain(STRINGS(delta->columns), column->name))
        return;
    strings_add(&delta->columns, column->name);
    g_ptr_array_add(delta->terms, (gpointer)term);
}

/* A float that is computed twice may differ in its last bit, and nested values are dear to compare. */
static const Term *scope_term(const Delta *delta, const Column *column)
{
    const Attribute *output = column ? attributes_find(delta->result.columns, column->name) : NULL;
    if (!output || !output->term)
        return NULL;
    bool nested = strchr(column->type, '[') ||
                  (strchr(column->type, '(') && !g_str_has_prefix(column->type, "DECIMAL"));
    return nested || (type_is_float(column->type) && !output->term->type) ? NULL : output->term;
}

/* The fewest columns that tell rows well apart: the result's key, or else those of the inputs, or else any.
 */
static void choose_scope(Delta *delta)
{
    const Columns *columns = delta->query.columns;
    FOR_EACH_STRING (name, delta->query.key)
        add_to_scope(delta, columns_find(columns, name), scope_term(delta, columns_find(columns, name)));
    if (delta->terms->len && (int)delta->terms->len == strings_count(delta->query.key))
        return;
    bool any_key = false;
    FOR_EACH (const Column, column, columns) {
        const Term *term = scope_term(delta, column);
        if (term && term->plain->is_key) {
            add_to_scope(delta, column, term);
            any_key = true;
        }
    }
    FOR_EACH (const Column, column, columns)
        if (!any_key)
            add_to_scope(delta, column, scope_term(delta, column));
}

static const json_t *node_of(const DeltaQuery *query)
{
    return tree_child(json_array_get(json_object_get(query->tree, "statements"), 0), "node");
}

Delta *delta_new(const DeltaQuery *query)
{
    Arena *arena = arena_new();
    Model *model = ARENA_NEW(arena, Model, arena, query->inputs, .obstacles = g_hash_table_new(NULL, NULL));
    const json_t *node = node_of(query);
    Delta *delta = g_new(Delta, 1);
    *delta =
        (Delta){*query, model, model_build(model, node), .columns = strings_copy(NULL), arena_list(arena)};
    choose_scope(delta);
    if (!delta->terms->len && !g_hash_table_contains(model->obstacles, node))
        delta->result =
            subtree_opaque(model, node, "none of its columns can be followed back to single input rows");
    delta->obstacles = obstacles_find(model, node, delta->result.root);
    return delta;
}

void delta_free(Delta *delta)
{
    g_hash_table_unref(delta->obstacles);
    g_hash_table_unref(delta->model->obstacles);
    g_ptr_array_unref(delta->model->arena);
    g_strfreev(delta->columns);
    g_free(delta);
}

const char *delta_obstacle(const Delta *delta, const char *input)
{
    return g_hash_table_lookup(delta->obstacles, input);
}

Strings delta_columns(const Delta *delta)
{
    return STRINGS(delta->columns);
}

bool delta_is_grouped(const Delta *delta)
{
    return delta->result.root->distinct;
}

char *delta_scope_sql(const Delta *delta)
{
    g_autoptr(GPtrArray) operators = g_ptr_array_new();
    operator_list(delta->result.root, operators);
    GString *sql = g_string_new(NULL);
    FOR_EACH (const Operator, scan, operators) {
        if (scan->input && scan->input->removed) {
            g_autofree char *reached = relaxed_select(delta->result.root, delta->terms, scan);
            sql_item(sql, " UNION ALL ", "%s", reached);
        }
    }
    return g_string_free(sql, FALSE);
}

char *delta_condition(const Delta *delta)
{
    GString *sql = g_string_new("EXISTS (FROM " DELTA_SCOPE " AS \"#set\" WHERE true");
    for (int i = 0; delta->columns[i]; i++)
        sql_append(sql, " AND \"#set\".\"#%d\" IS NOT DISTINCT FROM %I.%I", i, delta->query.name,
                   delta->columns[i]);
    return g_string_free(g_string_append_c(sql, ')'), FALSE);
}

char *delta_source(const Delta *delta, const char *select, int64_t few_rows, GString *preparation)
{
    g_autofree char *ctes = restrict_inputs(delta->model, delta->result.root, delta->terms, delta->obstacles,
                                            few_rows, preparation);
    g_autofree char *condition = delta_condition(delta);
    return sql_format("(%s %s FROM %s AS %I WHERE %s)", *ctes ? "WITH" : "", ctes, select, delta->query.name,
                      condition);
}

char *delta_totals_sql(const Delta *delta, const DeltaInput *changed, const char *select, const char *table)
{
    g_autofree char *condition = delta_condition(delta);
    g_autofree char *stored = sql_format("%s WHERE %s", table, condition);
    return totals_sql(
        &(TotalsQuery){node_of(&delta->query), delta->result, select, delta->query.columns, stored}, changed);
}
