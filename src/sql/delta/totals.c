#include "sql/delta/totals.h"

#include "duck/quote.h"
#include "duck/type.h"
#include "sql/tree.h"
#include "sql/vocabulary.h"

/* SQL over one aggregate's values for a group: the stored one, and those of the rows that went and came. Each
 * is NULL where the group has no such rows. */
typedef struct {
    const char *function;
    const char *value;    /* after the change, */
    const char *right;    /* if this holds */
    const char *occupied; /* shows that the group still has a row */
} Adjustment;

#define ADDED_UP "coalesce({stored}, 0) - coalesce({went}, 0) + coalesce({came}, 0)"

/* A stored float may be as far from the true one as the writer's tolerance lets it. */
#define KEEPS_LEAST "{went} > {stored} AND {apart}"
#define KEEPS_MOST "{went} < {stored} AND {apart}"
#define FLOATS_APART "abs({went} - {stored}) > 1e-9 * abs({stored}) AND isfinite({went} - {stored})"

static const Adjustment ADJUSTMENTS[] = {
    {"count_star", ADDED_UP, "true", "{stored} > {went}"},
    {"count", ADDED_UP, "true", "{stored} > {went}"},
    {"sum", "if({stored} IS NULL, {came}, " ADDED_UP ")",
     "{went} IS NULL OR {came} IS NOT NULL OR {stored} <> {went}", "{stored} <> {went}"},
    {"min", "if({stored} IS NULL OR {came} <= {stored}, {came}, {stored})",
     "{went} IS NULL OR " KEEPS_LEAST " OR {came} <= least({went}, {stored})", KEEPS_LEAST},
    {"max", "if({stored} IS NULL OR {came} >= {stored}, {came}, {stored})",
     "{went} IS NULL OR " KEEPS_MOST " OR {came} >= greatest({went}, {stored})", KEEPS_MOST},
};

/* A sum of floats depends on the order of its terms, so taking one out again does not give what is left. */
static const Adjustment *adjustment_of(const json_t *item, const Column *column)
{
    const char *function = json_get_text(item, "function_name");
    if (!tree_is(item, "class", "FUNCTION") || json_get_bool(item, "distinct") || tree_name(item, "schema") ||
        (type_is_loose(column->type) && (!type_is_float(column->type) || names_are_same(function, "sum"))))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(ADJUSTMENTS); i++)
        if (names_are_same(function, ADJUSTMENTS[i].function))
            return &ADJUSTMENTS[i];
    return NULL;
}

/* Whether each row of the input gives its own rows of the FROM clause, whatever other rows it has. The name
 * must be plain, for a CTE to stand in for it. */
static bool is_row_by_row(const json_t *table, const char *input)
{
    if (!tree_is(table, "type", "JOIN"))
        return names_are_same(tree_name(table, "table_name"), input) && !tree_name(table, "schema_name");
    const char *type = json_get_text(table, "join_type");
    if (!strings_contain(WORDS("REGULAR", "NATURAL", "CROSS"), json_get_text(table, "ref_type")))
        return false;
    return (strings_contain(WORDS("INNER", "LEFT", "SEMI", "ANTI"), type) &&
            is_row_by_row(tree_child(table, "left"), input)) ||
           (strings_contain(WORDS("INNER"), type) && is_row_by_row(tree_child(table, "right"), input));
}

typedef struct {
    const char *input;
    int reads;
    bool star, unnest;
} UseCount;

static bool count_uses(const json_t *node, void *data)
{
    UseCount *uses = data;
    const char *function = json_get_text(node, "function_name");
    uses->reads += names_are_same(tree_name(node, "table_name"), uses->input);
    uses->star |= tree_is(node, "class", "STAR");
    uses->unnest |= function && function_gives_rows(function);
    return true;
}

/* Whether the result has one row for each group, and one column for each item of the select list. An
 * unnest repeats rows even from the ORDER BY. */
static bool is_plain_grouping(const TotalsQuery *query, const char *input)
{
    const json_t *node = query->node;
    UseCount uses = {.input = input}, in_list = uses, in_order = uses;
    tree_walk(node, count_uses, &uses);
    tree_walk(json_object_get(node, "select_list"), count_uses, &in_list);
    tree_walk(json_object_get(node, "modifiers"), count_uses, &in_order);
    FOR_EACH_CHILD (modifier, node, "modifiers")
        if (!tree_is(modifier, "type", "ORDER_MODIFIER") || in_order.unnest)
            return false;
    return query->model.root->gives_keys && !tree_child(node, "having") && !tree_child(node, "qualify") &&
           !tree_count(tree_child(node, "cte_map"), "map") && uses.reads == 1 && !in_list.star &&
           tree_count(node, "select_list") == query->columns->len &&
           is_row_by_row(tree_child(node, "from_table"), input);
}

static char *spell(const char *template, const Column *column, guint index)
{
    GString *sql = g_string_new(template);
    g_string_replace(sql, "{apart}", type_is_float(column->type) ? FLOATS_APART : "true", 0);
    FOR_EACH_STRING (part, WORDS("stored", "went", "came")) {
        g_autofree char *name = g_strdup_printf("{%s}", part);
        g_autofree char *value = sql_format("any_value(c%d) FILTER (part = %L)", (int)index, part);
        g_string_replace(sql, name, value, 0);
    }
    return g_string_free(sql, FALSE);
}

/* The clauses of the statement, as they are being written. */
typedef struct {
    GString *names, *values, *keys, *right, *occupied;
} TotalsSql;

static bool add_column(TotalsSql *sql, const TotalsQuery *query, guint index)
{
    const Column *column = query->columns->pdata[index];
    const Attribute *output = attributes_at(query->model.columns, index);
    const Adjustment *adjustment =
        adjustment_of(json_array_get(json_object_get(query->node, "select_list"), index), column);
    sql_append(sql->names, ", c%d", (int)index);
    if (!adjustment) {
        sql_item(sql->keys, ", ", "_parts.c%d", (int)index);
        sql_append(sql->values, "c%d, ", (int)index);
        return output && output->term && !output->list && !type_is_loose(column->type);
    }
    g_autofree char *value = spell(adjustment->value, column, index);
    g_autofree char *right = spell(adjustment->right, column, index);
    g_autofree char *occupied = spell(adjustment->occupied, column, index);
    sql_append(sql->values, "CAST(%s AS %s), ", value, column->type);
    sql_append(sql->right, " AND (%s)", right);
    sql_append(sql->occupied, " OR (%s)", occupied);
    return true;
}

char *totals_sql(const TotalsQuery *query, const DeltaInput *input)
{
    if (!is_plain_grouping(query, input->name))
        return NULL;
    g_autoptr(GString) names = g_string_new(NULL), values = g_string_new(NULL), keys = g_string_new(NULL);
    g_autoptr(GString) right = g_string_new(NULL), occupied = g_string_new(NULL);
    for (guint i = 0; i < query->columns->len; i++)
        if (!add_column(&(TotalsSql){names, values, keys, right, occupied}, query, i))
            return NULL;
    if (!keys->len || !right->len)
        return NULL;
    g_auto(GStrv) columns = columns_names(query->columns);
    return sql_format(
        "FROM (SELECT %s coalesce((bool_or(part = 'came') OR NOT bool_or(part = 'went') %s) %s, false)"
        "      FROM (SELECT 'stored', %N FROM %s"
        "            UNION ALL SELECT 'went', * FROM (WITH %I AS %s FROM %s)"
        "            UNION ALL SELECT 'came', * FROM (WITH %I AS %s FROM %s)) AS _parts (part %s)"
        "      GROUP BY %s) AS _totals (%N, " DELTA_SETTLED ")",
        values->str, occupied->str, right->str, columns, query->stored, input->name, input->removed,
        query->select, input->name, input->arrived, query->select, names->str, keys->str, columns);
}
