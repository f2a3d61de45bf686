/* Each operator becomes a part of a FROM clause in which the variables that are wanted of it can be read.
 * Joins that bring neither a wanted variable nor the change are left out, which can only add rows. */
#include "sql/delta/relax.h"

#include "duck/quote.h"

typedef GPtrArray Variables;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Variables, g_ptr_array_unref)

/* Which rows are asked for. With a change, the other scans give their old rows as well as their new ones. */
typedef struct {
    const Operator *changed;
    bool old_rows;
} RowChoice;

static char *relax(const Operator *op, const Variables *wanted, RowChoice choice);

static void want(Variables *wanted, const Term *term)
{
    FOR_EACH (Variable, variable, term->variables)
        if (!g_ptr_array_find(wanted, variable, NULL))
            g_ptr_array_add(wanted, variable);
}

static void want_all(Variables *wanted, const GPtrArray *terms)
{
    FOR_EACH (const Term, term, terms)
        want(wanted, term);
}

static bool is_wanted(const Variables *wanted, int first, int last)
{
    FOR_EACH (const Variable, variable, wanted)
        if (variable->source >= first && variable->source <= last)
            return true;
    return false;
}

static bool has_change(const Operator *op, RowChoice choice)
{
    return choice.changed && choice.changed->last >= op->first && choice.changed->last <= op->last;
}

static char *relax_scan(const Operator *op, RowChoice choice)
{
    const DeltaInput *input = op->input;
    if (!choice.old_rows || !input->removed)
        return sql_format("%s AS \"#%d\"", input->table, op->last);
    return sql_format("(FROM %s UNION ALL FROM %s) AS \"#%d\"",
                      op == choice.changed ? input->arrived : input->table, input->removed, op->last);
}

/* A filter is applied if that takes no further join. */
static bool is_at_hand(const Term *filter, const Variables *wanted)
{
    FOR_EACH (const Variable, variable, filter->variables)
        if (!is_wanted(wanted, variable->source, variable->source))
            return false;
    return true;
}

/* A branch without the change gives no row, and stays for the sake of the columns' types. */
static void append_branch(GString *sql, const Operator *query, const Branch *branch, const Variables *wanted,
                          RowChoice choice)
{
    g_autoptr(Variables) inner = g_ptr_array_new();
    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH (Variable, variable, query->variables) {
        const Term *term = branch->terms->pdata[variable_index];
        if (!g_ptr_array_find((Variables *)wanted, variable, NULL))
            continue;
        want(inner, term);
        sql_item(values, ", ", "%s AS %I", term->sql, variable->column);
    }
    bool idle = has_change(query, choice) && !has_change(branch->from, choice);
    g_autoptr(GString) where = g_string_new(idle ? "false" : "true");
    FOR_EACH (const Term, filter, branch->filters) {
        if (is_at_hand(filter, inner)) {
            want(inner, filter);
            sql_append(where, " AND %s", filter->sql);
        }
    }
    g_autofree char *from = relax(branch->from, inner, choice);
    sql_item(sql, " UNION ALL ", "SELECT %s %s FROM %s WHERE %s", query->distinct ? "DISTINCT" : "",
             values->len ? values->str : "1", from, where->str);
}

static char *relax_query(const Operator *op, const Variables *wanted, RowChoice choice)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    FOR_EACH (const Branch, branch, op->branches)
        append_branch(sql, op, branch, wanted, choice);
    return sql_format("(%s) AS \"#%d\"", sql->str, op->last);
}

/* Other conditions than equalities would make a hash join a nested loop, so they stand only in place of them.
 */
static char *join_condition(const Operator *join, Variables *wanted)
{
    GString *sql = g_string_new("true");
    FOR_EACH (const Equality, equality, join->equalities) {
        want(wanted, equality->left);
        want(wanted, equality->right);
        sql_append(sql, " AND %s %s %s", equality->left->sql,
                   equality->nulls_match ? "IS NOT DISTINCT FROM" : "=", equality->right->sql);
    }
    FOR_EACH (const Term, term, join->terms) {
        if (!join->equalities->len) {
            want(wanted, term);
            sql_append(sql, " AND %s", term->sql);
        }
    }
    return g_string_free(sql, FALSE);
}

/* Any row of a preserved side may lose its partners, so each comes both with them and with NULLs: of its two
 * copies, only one can match. */
static char *outer_join(const Operator *op, const char *left, const char *right, const char *condition)
{
    bool full = op->kind == OPERATOR_FULL_JOIN;
    g_autofree char *id = g_strdup_printf("%d-%d", op->right->first, op->right->last);
    return sql_format("((%s CROSS JOIN (VALUES (0), (1)) AS \"#l%s\"(copy)) %s JOIN"
                      " (%s CROSS JOIN (VALUES (0)%s) AS \"#r%s\"(copy))"
                      " ON %s AND \"#l%s\".copy = \"#r%s\".copy)",
                      left, id, full ? "FULL" : "LEFT", right, full ? ", (2)" : "", id, condition, id, id);
}

static char *relax_join(const Operator *op, const Variables *wanted, RowChoice choice)
{
    bool gives_left = is_wanted(wanted, op->left->first, op->left->last);
    bool gives_right = is_wanted(wanted, op->right->first, op->right->last);
    bool left_changed = has_change(op->left, choice);
    bool right_changed = has_change(op->right, choice);
    bool inner = op->kind == OPERATOR_INNER_JOIN;
    if (!gives_right && !right_changed && op->kind != OPERATOR_FULL_JOIN)
        return relax(op->left, wanted, choice);
    if (!gives_left && !left_changed && inner)
        return relax(op->right, wanted, choice);

    g_autoptr(Variables) both = g_ptr_array_copy((Variables *)wanted, NULL, NULL);
    g_autofree char *condition = join_condition(op, both);
    g_autofree char *left = relax(op->left, both, choice);
    g_autofree char *right = relax(op->right, both, choice);
    g_autofree char *left_matched = sql_format("(%s SEMI JOIN %s ON %s)", left, right, condition);
    g_autofree char *right_matched = sql_format("(%s SEMI JOIN %s ON %s)", right, left, condition);
    if (!gives_right && op->kind != OPERATOR_FULL_JOIN)
        return g_steal_pointer(&left_matched);
    if (inner)
        return gives_left ? sql_format("(%s JOIN %s ON %s)", left, right, condition)
                          : g_steal_pointer(&right_matched);
    return outer_join(op, right_changed ? left_matched : left,
                      left_changed && op->kind == OPERATOR_FULL_JOIN ? right_matched : right, condition);
}

static bool wants_only_partition(const Operator *window, const Variables *wanted)
{
    FOR_EACH (const Variable, variable, wanted) {
        bool found = variable->source < window->first || variable->source > window->last;
        FOR_EACH (const Term, term, window->terms)
            found |= term->plain == variable;
        if (!found)
            return false;
    }
    return true;
}

/* For each partition that the change reaches, its terms and then the first value of the order that it does.
 * That is NULL if it reaches a row with none. */
static char *first_changed(const Operator *window, RowChoice choice)
{
    g_autoptr(GPtrArray) terms = g_ptr_array_new();
    g_ptr_array_extend(terms, window->terms, NULL, NULL);
    g_ptr_array_add(terms, (gpointer)window->order.term);
    g_autofree char *changed = relaxed_select(window->left, terms, choice.changed);
    g_autofree char *value = g_strdup_printf("#%u", window->terms->len);
    return sql_format("SELECT * EXCLUDE (%I), CASE WHEN count(%I) = count(*) THEN %s(%I) END AS \"#first\""
                      " FROM (%s) GROUP BY ALL",
                      value, value, window->order.descending ? "max" : "min", value, changed);
}

/* A change reaches every row of its partition, or with an order those from it on. */
static char *relax_window(const Operator *op, const Variables *wanted, RowChoice choice)
{
    if (!has_change(op, choice) || wants_only_partition(op, wanted))
        return relax(op->left, wanted, choice);
    g_autoptr(Variables) both = g_ptr_array_copy((Variables *)wanted, NULL, NULL);
    want_all(both, op->terms);
    const WindowOrder *order = &op->order;
    if (order->term)
        want(both, order->term);
    g_autofree char *rows = relax(op->left, both, (RowChoice){NULL, true});
    g_autofree char *partitions =
        order->term ? first_changed(op, choice) : relaxed_select(op->left, op->terms, choice.changed);
    g_autoptr(GString) matched = g_string_new(NULL);
    FOR_EACH (const Term, term, op->terms)
        sql_item(matched, " AND ", "%s IS NOT DISTINCT FROM \"#changed\".\"#%d\"", term->sql,
                 (int)term_index);
    /* DuckDB skips row groups only for the bare comparison. */
    if (order->term)
        sql_append(matched, " AND (%s %s \"#changed\".\"#first\") %s", order->term->sql,
                   order->descending ? "<=" : ">=", order->nullable ? "IS NOT false" : "");
    return sql_format("(%s SEMI JOIN (%s) AS \"#changed\" ON %s)", rows, partitions, matched->str);
}

/* The NULL is for a longer list beside this one, and for an outer join to an empty one. */
static char *relax_unnest(const Operator *op, const Variables *wanted, RowChoice choice)
{
    if (!is_wanted(wanted, op->last, op->last))
        return relax(op->left, wanted, choice);
    g_autoptr(Variables) both = g_ptr_array_copy((Variables *)wanted, NULL, NULL);
    want_all(both, op->terms);
    g_autofree char *rows = relax(op->left, both, choice);
    return sql_format("(%s CROSS JOIN unnest(list_append(%s, NULL)) AS \"#%d\"(\"#0\"))", rows,
                      ((const Term *)op->terms->pdata[0])->sql, op->last);
}

static char *relax(const Operator *op, const Variables *wanted, RowChoice choice)
{
    if (op->kind == OPERATOR_OPAQUE || (!is_wanted(wanted, op->first, op->last) && !has_change(op, choice)))
        return g_strdup("(SELECT 1)");
    switch (op->kind) {
    case OPERATOR_SCAN:
        return relax_scan(op, choice);
    case OPERATOR_QUERY:
        return relax_query(op, wanted, choice);
    case OPERATOR_WINDOW:
        return relax_window(op, wanted, choice);
    case OPERATOR_UNNEST:
        return relax_unnest(op, wanted, choice);
    default:
        return relax_join(op, wanted, choice);
    }
}

char *relaxed_select(const Operator *op, const GPtrArray *terms, const Operator *changed)
{
    g_autoptr(Variables) wanted = g_ptr_array_new();
    want_all(wanted, terms);
    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH (const Term, term, terms)
        sql_item(values, ", ", "%s AS \"#%d\"", term->sql, (int)term_index);
    g_autofree char *from = relax(op, wanted, (RowChoice){changed, changed != NULL});
    return sql_format("SELECT %s FROM %s", values->str, from);
}
