/* A demand goes down the model: "the rows that match these sets must come out exactly". Any others may be
 * missing or wrong, as a group is that has lost some of its rows; the scope's own condition drops them at the
 * end. So it does no harm to give a scan more rows than it needs, and all scans of a table share one CTE. */
#include "sql/delta/restrict.h"

#include "duck/quote.h"
#include "sql/delta/relax.h"

enum {
    MOST_SCANS = 4 /* of one table, each of which reads it once more */
};

/* A term that must have a value from a column of a temp table. The matches of one list have the same table,
 * and must find one row there. */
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
    GHashTable *by_scan; /* the matches */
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

/* What follows the relation "#rows" to keep its rows that meet the matches, or those that do not. It has each
 * term in one of `columns`.
 *
 * DuckDB skips row groups for an EXISTS, and not for a join on IS NOT DISTINCT FROM. But an EXISTS that
 * compares anything other than two columns of one type makes it group all the rows first. */
static char *filter_sql(const GPtrArray *matches, Strings columns, bool met)
{
    g_autoptr(GString) matched = g_string_new(NULL);
    const char *set = ((const Match *)matches->pdata[0])->set;
    bool converts = false;
    FOR_EACH (const Match, match, matches) {
        g_assert(match->set == set);
        sql_item(matched, " AND ", "\"#set\".\"#%d\" IS NOT DISTINCT FROM \"#rows\".%I", match->column,
                 columns[match_index]);
        converts |= match->converts;
    }
    return converts ? sql_format("%s JOIN %s AS \"#set\" ON %s", met ? "SEMI" : "ANTI", set, matched->str)
                    : sql_format("WHERE %s EXISTS (FROM %s AS \"#set\" WHERE %s)", met ? "" : "NOT", set,
                                 matched->str);
}

static GStrv numbered_names(const char *prefix, guint first, guint count)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (guint i = first; i < first + count; i++) {
        g_autofree char *name = g_strdup_printf("%s%u", prefix, i);
        g_strv_builder_add(names, name);
    }
    return g_strv_builder_end(names);
}

static char *values_where(const Operator *op, const GPtrArray *terms, const GPtrArray *matches)
{
    g_autoptr(GPtrArray) both = g_ptr_array_new();
    g_ptr_array_extend(both, (GPtrArray *)terms, NULL, NULL);
    FOR_EACH (const Match, match, matches)
        g_ptr_array_add(both, (gpointer)match->term);
    g_auto(GStrv) values = numbered_names("#", 0, terms->len);
    g_auto(GStrv) compared = numbered_names("#", terms->len, matches->len);
    g_autofree char *rows = relaxed_select(op, both, NULL);
    g_autofree char *filter = filter_sql(matches, STRINGS(compared), true);
    return sql_format("SELECT %N FROM (%s) AS \"#rows\" %s", values, rows, filter);
}

/* A beginning that none of the columns' names has. */
static char *unused_prefix(const Columns *columns)
{
    size_t longest = 0;
    FOR_EACH (const Column, column, columns)
        longest = MAX(longest, strspn(column->name, "#"));
    return g_strnfill(longest + 1, '#');
}

/* A relation with those rows of `relation`, a part of the input, that meet the matches, or that do not. */
static char *rows_where(const DeltaInput *input, const char *relation, const GPtrArray *matches, bool met)
{
    g_autofree char *prefix = unused_prefix(input->columns);
    g_auto(GStrv) compared = numbered_names(prefix, 0, matches->len);
    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH (const Match, match, matches) {
        g_autofree char *value = term_sql_over(match->term, "\"#input\"");
        sql_append(values, ", %s AS %I", value, compared[match_index]);
    }
    g_autofree char *filter = filter_sql(matches, STRINGS(compared), met);
    return sql_format("(SELECT * EXCLUDE (%N) FROM (SELECT * %s FROM %s AS \"#input\") AS \"#rows\" %s)",
                      compared, values->str, relation, filter);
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
        g_hash_table_insert(restriction->by_scan, (gpointer)op, (gpointer)matches);
    else if (op->kind == OPERATOR_QUERY)
        demand_of_query(restriction, op, matches);
    else if (op->kind == OPERATOR_WINDOW)
        demand_of_window(restriction, op, matches);
    else if (op->kind == OPERATOR_UNNEST)
        demand(restriction, op->left, matches_in(restriction, op->left, matches));
    else
        demand_of_join(restriction, op, matches);
}

/* One SELECT for each list of matches, since DuckDB skips no row groups for an OR of them. */
static void append_cte(GString *ctes, const DeltaInput *input, const GPtrArray *operators,
                       GHashTable *by_scan)
{
    g_autoptr(GPtrArray) earlier = g_ptr_array_new();
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) all = g_string_new(NULL);
    FOR_EACH (const Operator, scan, operators) {
        if (scan->input != input)
            continue;
        GPtrArray *matches = g_hash_table_lookup(by_scan, scan);
        if (!matches)
            return;
        g_autofree char *rows = rows_where(input, input->table, matches, true);
        if (!g_hash_table_add(taken, g_strdup(rows)))
            continue;
        if (earlier->len == MOST_SCANS)
            return;
        FOR_EACH (const GPtrArray, others, earlier) {
            g_autofree char *wider = rows;
            rows = rows_where(input, wider, others, false);
        }
        sql_item(all, " UNION ALL ", "FROM %s", rows);
        g_ptr_array_add(earlier, matches);
    }
    if (all->len)
        sql_item(ctes, ", ", "%I AS NOT MATERIALIZED (%s)", input->name, all->str);
}

char *restrict_inputs(Model *model, const Operator *root, const GPtrArray *terms, GHashTable *obstacles,
                      int64_t few_rows, GString *preparation)
{
    g_autoptr(GHashTable) by_scan = g_hash_table_new(NULL, NULL);
    Restriction restriction = {model, few_rows, preparation, 0, by_scan};
    demand(&restriction, root, matches_of(&restriction, terms, DELTA_SCOPE));

    g_autoptr(GPtrArray) operators = g_ptr_array_new();
    operator_list(root, operators);
    GString *ctes = g_string_new(NULL);
    FOR_EACH (const DeltaInput, input, model->inputs)
        if (!g_hash_table_contains(obstacles, input->name))
            append_cte(ctes, input, operators, by_scan);
    return g_string_free(ctes, FALSE);
}
