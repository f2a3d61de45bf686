#include "sql/delta/model.h"

Operator *operator_source(Model *model, OperatorKind kind)
{
    int number = ++model->sources;
    return ARENA_NEW(model->arena, Operator, .kind = kind, .first = number, .last = number,
                     .branches = arena_list(model->arena), .variables = arena_list(model->arena));
}

Operator *operator_join(Model *model, OperatorKind kind, Operator *left, Operator *right)
{
    return ARENA_NEW(model->arena, Operator, .kind = kind, .first = MIN(left->first, right->first),
                     .last = MAX(left->last, right->last), .left = left, .right = right,
                     .equalities = arena_list(model->arena), .terms = arena_list(model->arena));
}

Operator *operator_window(Model *model, Operator *input, GPtrArray *partition, WindowOrder order)
{
    return ARENA_NEW(model->arena, Operator, .kind = OPERATOR_WINDOW, .first = input->first,
                     .last = input->last, .left = input, .terms = partition, .order = order);
}

const Term *operator_unnest(Model *model, Operator **from, const Term *list)
{
    Operator *op = operator_source(model, OPERATOR_UNNEST);
    op->first = (*from)->first;
    op->left = *from;
    op->terms = arena_list(model->arena);
    g_ptr_array_add(op->terms, (gpointer)list);
    *from = op;
    const char *type = list->type && g_str_has_suffix(list->type, "[]")
                           ? arena_own(model->arena, g_strndup(list->type, strlen(list->type) - 2), g_free)
                           : NULL;
    return term_of_variable(
        model->arena, ARENA_NEW(model->arena, Variable, .source = op->last, .column = "#0", .type = type,
                                .loose = !type || type_is_loose(type), .merged = term_reads_merged(list)));
}

Subtree subtree_opaque(Model *model, const json_t *node, const char *obstacle)
{
    if (obstacle)
        g_hash_table_insert(model->obstacles, (gpointer)node, (gpointer)obstacle);
    return (Subtree){operator_source(model, OPERATOR_OPAQUE), attributes_unknown(model->arena, NULL)};
}

const Term *query_add_variable(Model *model, Operator *query, const Term *const *terms)
{
    char *column = arena_own(model->arena, g_strdup_printf("#%u", query->variables->len), g_free);
    Variable *variable =
        ARENA_NEW(model->arena, Variable, .source = query->last, .column = column, .type = terms[0]->type);
    FOR_EACH (const Branch, branch, query->branches) {
        const Term *term = terms[branch_index];
        g_ptr_array_add(branch->terms, (gpointer)term);
        variable->type = terms_have_one_type(terms[0], term) ? variable->type : NULL;
        variable->loose |= term->loose;
        FOR_EACH (const Variable, read, term->variables) {
            variable->merged |= read->merged;
            variable->is_key |= read->is_key && term->plain;
        }
    }
    variable->merged |= variable->loose && query->distinct;
    g_ptr_array_add(query->variables, variable);
    return term_of_variable(model->arena, variable);
}

bool operator_holds(const Operator *op, const Term *term)
{
    return term && term_is_within(term, op->first, op->last);
}

bool join_add_equality(Model *model, Operator *join, const Term *a, const Term *b, bool nulls_match)
{
    const Term *left = operator_holds(join->left, a) ? a : b;
    const Term *right = left == a ? b : a;
    bool spans = operator_holds(join->left, left) && operator_holds(join->right, right);
    if (spans)
        g_ptr_array_add(join->equalities, ARENA_NEW(model->arena, Equality, left, right, nulls_match));
    return spans;
}

void operator_list(const Operator *op, GPtrArray *list)
{
    g_ptr_array_add(list, (gpointer)op);
    if (op->left)
        operator_list(op->left, list);
    if (op->right)
        operator_list(op->right, list);
    if (op->kind == OPERATOR_QUERY) {
        FOR_EACH (const Branch, branch, op->branches)
            operator_list(branch->from, list);
    }
}
