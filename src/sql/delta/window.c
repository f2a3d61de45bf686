#include "sql/delta/window.h"

#include "sql/tree.h"

static bool looks_back(const json_t *window)
{
    return strings_contain(
               WORDS("row_number", "rank", "dense_rank", "count", "count_star", "sum", "avg", "min", "max"),
               json_get_text(window, "function_name")) &&
           !tree_count(window, "arg_orders") && tree_is(window, "start", "UNBOUNDED_PRECEDING") &&
           (tree_is(window, "end", "CURRENT_ROW_RANGE") || tree_is(window, "end", "CURRENT_ROW_ROWS"));
}

/* The column of the scan that an expression is, or NULL. */
static const char *column_of(const Names *names, const Operator *scan, const json_t *expression)
{
    const Term *term = names_term(names, expression);
    return operator_holds(scan, term) && term->plain ? term->plain->column : NULL;
}

/* Whether the window is partitioned or ordered by all of the scan's key. */
static bool has_no_ties(const Names *names, const Operator *scan, const json_t *window)
{
    FOR_EACH_STRING (key, scan->input->key) {
        bool found = false;
        FOR_EACH_CHILD (part, window, "partitions")
            found |= g_strcmp0(column_of(names, scan, part), key) == 0;
        FOR_EACH_CHILD (order, window, "orders")
            found |= g_strcmp0(column_of(names, scan, tree_child(order, "expression")), key) == 0;
        if (!found)
            return false;
    }
    return strings_count(scan->input->key) > 0;
}

/* Rows that tie may come in another order each time, so they must not be computed again one without the
 * other. A frame by RANGE gives them all one value, but to row_number. */
WindowOrder window_order(const Names *names, const Operator *from, const json_t *window)
{
    const json_t *first = json_array_get(json_object_get(window, "orders"), 0);
    const Term *term =
        first && looks_back(window) ? names_term(names, tree_child(first, "expression")) : NULL;
    if (!term || !operator_holds(from, term) || !term->type || term->loose)
        return (WindowOrder){0};
    while (from->kind == OPERATOR_WINDOW)
        from = from->left;
    bool scans = from->kind == OPERATOR_SCAN;
    bool parts_ties =
        tree_is(window, "function_name", "row_number") || tree_is(window, "end", "CURRENT_ROW_ROWS");
    if (parts_ties && !(scans && has_no_ties(names, from, window)))
        return (WindowOrder){0};
    return (WindowOrder){term, tree_is(first, "type", "DESCENDING"),
                         .nullable = !(scans && term->plain && term->plain->is_key)};
}

bool window_orders_equal(WindowOrder a, WindowOrder b)
{
    return a.term && b.term && terms_equal(a.term, b.term) && a.descending == b.descending;
}
