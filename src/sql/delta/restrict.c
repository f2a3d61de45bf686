/* A demand goes down the model: "the rows that match these sets must come out exactly". Any others may be
 * missing or wrong, as a group is that has lost some of its rows; the scope's own condition drops them at the
 * end. So it does no harm to give a scan more rows than it needs, and all scans of a table share one CTE. */
#include "sql/delta/restrict.h"

#include "duck/quote.h"
#include "sql/delta/relax.h"

enum {
    MOST_SCANS = 4 /* of one table, each of which reads it once more */
};

/* A term that must have a value from a column of a temp table. Those of one table must find one row there. */
typedef struct {
    const Term *term;
    const char *set;
    int column;
    bool converts; /* the two may be of different types */
} Match;

typedef struct {
    Model *model;
    int64_t few_rows;
    GString *preparation;
    int sets;
    GHashTable *conditions; /* by scan */
} Restriction;

static void demand(Restriction *restriction, const Operator *op, const GPtrArray *matches);

static void add_match(Restriction *restriction, GPtrArray *matches, Match match)
{
    g_ptr_array_add(matches, arena_own(restriction->model->arena, g_memdup2(&match, sizeof match), g_free));
}

static GPtrArray *matches_of(Restriction *restriction, const GPtrArray *terms, const char *set)
{
    GPtrArray *matches = arena_list(restriction->model->arena);
    FOR_EACH (const Term, term, terms)
        add_match(restriction, matches, (Match){term, set, (int)term_index, false});
    return matches;
}

/* Those of one set stand together. */
static char *condition_of(const GPtrArray *matches, const char *alias)
{
    GString *sql = g_string_new(NULL);
    const char *set = NULL;
    FOR_EACH (const Match, match, matches) {
        if (match->set != set)
            sql_item(sql, ") AND ", "EXISTS (FROM %s AS \"#set\" WHERE true", match->set);
        set = match->set;
        g_autofree char *value = term_sql_over(match->term, alias);
        sql_append(sql, " AND \"#set\".\"#%d\" IS NOT DISTINCT FROM %s", match->column, value);
    }
    return g_string_free(g_string_append_c(sql, ')'), FALSE);
}

static char *values_where(const Operator *op, const GPtrArray *terms, const GPtrArray *matches)
{
    g_autoptr(GPtrArray) read = g_ptr_array_new();
    FOR_EACH (const Match, match, matches)
        g_ptr_array_add(read, (gpointer)match->term);
    g_autofree char *condition = condition_of(matches, NULL);
    return relaxed_select(op, terms, NULL, read, condition);
}

/* Takes `select`. */
static const char *make_set(Restriction *restriction, char *select)
{
    g_autofree char *taken = select;
    char *name = g_strdup_printf(DELTA_SCOPE "%d", ++restriction->sets);
    sql_append(restriction->preparation, "CREATE TEMP TABLE %s AS %s;", name, taken);
    return arena_own(restriction->model->arena, name, g_free);
}

/* The values that `terms` have in the rows of an operator that meet the matches. */
static GPtrArray *look_up(Restriction *restriction, const Operator *op, const GPtrArray *terms,
                          const GPtrArray *matches)
{
    return matches_of(restriction, terms, make_set(restriction, values_where(op, terms, matches)));
}

static bool is_worth_a_lookup(const Restriction *restriction, const Operator *op)
{
    g_autoptr(GPtrArray) operators = g_ptr_array_new();
    operator_list(op, operators);
    FOR_EACH (const Operator, scan, operators)
        if (scan->input && scan->input->rows >= restriction->few_rows)
            return true;
    return false;
}

/* The branches of a set operation are cast to common types, so only a comparison can go into them as it is.
 */
static void demand_of_query(Restriction *restriction, const Operator *op, const GPtrArray *matches)
{
    FOR_EACH (const Branch, branch, op->branches) {
        GPtrArray *inner = arena_list(restriction->model->arena);
        FOR_EACH (const Match, match, matches) {
            const Term *term =
                term_substitute(restriction->model->arena, match->term, op->variables, branch->terms);
            bool cast = false;
            FOR_EACH (const Variable, variable, match->term->variables)
                cast |= op->branches->len > 1 && !variable->type;
            if (term && !term_is_constant(term) && !(cast && (match->converts || !match->term->plain)))
                add_match(restriction, inner,
                          (Match){term, match->set, match->column, match->converts || cast});
        }
        demand(restriction, branch->from, inner);
    }
}

static void demand_of_window(Restriction *restriction, const Operator *op, const GPtrArray *matches)
{
    GPtrArray *partitions = arena_list(restriction->model->arena);
    FOR_EACH (Match, match, matches)
        if (terms_contain(op->terms, match->term))
            g_ptr_array_add(partitions, match);
    demand(restriction, op->left,
           partitions->len ? partitions : look_up(restriction, op->left, op->terms, matches));
}

static GPtrArray *matches_in(Restriction *restriction, const Operator *op, const GPtrArray *matches)
{
    GPtrArray *within = arena_list(restriction->model->arena);
    FOR_EACH (Match, match, matches)
        if (operator_holds(op, match->term))
            g_ptr_array_add(within, match);
    return within;
}

static GPtrArray *join_keys(Restriction *restriction, const Operator *join, const Operator *side)
{
    GPtrArray *keys = arena_list(restriction->model->arena);
    FOR_EACH (const Equality, equality, join->equalities)
        g_ptr_array_add(keys, (gpointer)(side == join->left ? equality->left : equality->right));
    return keys;
}

/* The matches that are on one side's keys, for the other side's. */
static GPtrArray *across(Restriction *restriction, const GPtrArray *matches, const GPtrArray *keys,
                         const GPtrArray *other_keys)
{
    GPtrArray *other = arena_list(restriction->model->arena);
    FOR_EACH (const Match, match, matches) {
        FOR_EACH (const Term, key, keys) {
            const Term *partner = other_keys->pdata[key_index];
            bool same_type = terms_have_one_type(key, partner);
            if (terms_equal(key, match->term) && (same_type || !match->converts))
                add_match(restriction, other,
                          (Match){partner, match->set, match->column, match->converts || !same_type});
        }
    }
    return other;
}

/* The rows of `side` that meet the matches, and all of their partners. */
static void demand_with_partners(Restriction *restriction, const Operator *join, const Operator *side,
                                 const GPtrArray *matches)
{
    const Operator *other = side == join->left ? join->right : join->left;
    GPtrArray *keys = join_keys(restriction, join, side);
    GPtrArray *other_keys = join_keys(restriction, join, other);
    GPtrArray *partners = across(restriction, matches, keys, other_keys);
    if (partners->len < keys->len && is_worth_a_lookup(restriction, other))
        partners = across(restriction, look_up(restriction, side, keys, matches), keys, other_keys);
    demand(restriction, side, matches);
    demand(restriction, other, partners);
}

static void demand_of_full_join(Restriction *restriction, const Operator *op, const GPtrArray *matches)
{
    FOR_EACH (const Equality, equality, op->equalities)
        if (!terms_have_one_type(equality->left, equality->right))
            return;
    GPtrArray *left = join_keys(restriction, op, op->left);
    GPtrArray *right = join_keys(restriction, op, op->right);
    g_autofree char *left_values = values_where(op, left, matches);
    g_autofree char *right_values = values_where(op, right, matches);
    const char *set = make_set(restriction, sql_format("%s UNION ALL %s", left_values, right_values));
    demand(restriction, op->left, matches_of(restriction, left, set));
    demand(restriction, op->right, matches_of(restriction, right, set));
}

/* A match must not go straight to a side that is filled with NULLs: a row that it left out there would turn
 * into one of NULLs, which may well match. */
static void demand_of_join(Restriction *restriction, const Operator *op, const GPtrArray *matches)
{
    bool full = op->kind == OPERATOR_FULL_JOIN;
    GPtrArray *left = matches_in(restriction, op->left, matches);
    GPtrArray *right = matches_in(restriction, op->right, matches);
    if (op->kind == OPERATOR_INNER_JOIN && left->len && right->len) {
        demand(restriction, op->left, left);
        demand(restriction, op->right, right);
    } else if (op->kind == OPERATOR_INNER_JOIN && right->len) {
        demand_with_partners(restriction, op, op->right, right);
    } else if (!full && left->len) {
        demand_with_partners(restriction, op, op->left, left);
    } else if (op->equalities->len && is_worth_a_lookup(restriction, op)) {
        if (full)
            demand_of_full_join(restriction, op, matches);
        else
            demand_with_partners(restriction, op, op->left,
                                 look_up(restriction, op, join_keys(restriction, op, op->left), matches));
    }
}

static void demand(Restriction *restriction, const Operator *op, const GPtrArray *matches)
{
    if (!matches->len || op->kind == OPERATOR_OPAQUE)
        return;
    if (op->kind == OPERATOR_SCAN)
        g_hash_table_insert(restriction->conditions, (gpointer)op, condition_of(matches, "\"#input\""));
    else if (op->kind == OPERATOR_QUERY)
        demand_of_query(restriction, op, matches);
    else if (op->kind == OPERATOR_WINDOW)
        demand_of_window(restriction, op, matches);
    else if (op->kind == OPERATOR_UNNEST)
        demand(restriction, op->left, matches_in(restriction, op->left, matches));
    else
        demand_of_join(restriction, op, matches);
}

/* One SELECT for each condition, since DuckDB skips no row groups for an OR of them. */
static void append_cte(GString *ctes, const DeltaInput *input, const GPtrArray *operators,
                       GHashTable *by_scan)
{
    g_auto(GStrv) conditions = NULL;
    FOR_EACH (const Operator, scan, operators) {
        if (scan->input == input && !g_hash_table_contains(by_scan, scan))
            return;
        if (scan->input == input)
            strings_add(&conditions, g_hash_table_lookup(by_scan, scan));
    }
    if (!conditions || strings_count(STRINGS(conditions)) > MOST_SCANS)
        return;
    g_autoptr(GString) rows = g_string_new(NULL);
    g_autoptr(GString) untaken = g_string_new(NULL);
    FOR_EACH_STRING (condition, conditions) {
        sql_item(rows, " UNION ALL ", "FROM %s AS \"#input\" WHERE %s%s", input->table, condition,
                 untaken->str);
        sql_append(untaken, " AND NOT (%s)", condition);
    }
    sql_item(ctes, ", ", "%I AS NOT MATERIALIZED (%s)", input->name, rows->str);
}

char *restrict_inputs(Model *model, const Operator *root, const GPtrArray *terms, GHashTable *obstacles,
                      int64_t few_rows, GString *preparation)
{
    g_autoptr(GHashTable) conditions = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Restriction restriction = {model, few_rows, preparation, 0, conditions};
    demand(&restriction, root, matches_of(&restriction, terms, DELTA_SCOPE));

    g_autoptr(GPtrArray) operators = g_ptr_array_new();
    operator_list(root, operators);
    GString *ctes = g_string_new(NULL);
    FOR_EACH (const DeltaInput, input, model->inputs)
        if (!g_hash_table_contains(obstacles, input->name))
            append_cte(ctes, input, operators, conditions);
    return g_string_free(ctes, FALSE);
}
