#include "sql/lineage.h"

#include "sql/inline.h"
#include "sql/traced_field.h"
#include "sql/tree.h"
#include "sql/vocabulary.h"

/* The names that an expression can see. */
typedef struct Scope {
    const TracedFields *columns;
    const TracedFields *outputs; /* the aliases of the select list; may be NULL */
    const struct Scope *outer;
    bool is_lambda;
} Scope;

typedef struct NamedQuery {
    const char *name;
    TracedFields *fields;
    const struct NamedQuery *earlier;
} NamedQuery;

typedef struct {
    Arena *arena;
    GHashTable *tables;
    const NamedQuery *ctes;
    TracedField *filters; /* gathers what decides the rows */
} Tracer;

/* An expression that is being gathered into a field. */
typedef struct {
    Tracer *tracer;
    const Scope *scope;
    TracedField *into;
    const TracedField *starred; /* what a star in it stands for; NULL for all columns */
    bool aggregates;
} Gathering;

static TracedFields *trace_query(Tracer *tracer, const json_t *query, const Scope *outer);

static const char *text_at(const json_t *list, size_t index)
{
    return json_string_value(json_array_get(list, index));
}

/* Absorbs the fields of a table, or of all with `table` NULL, and returns whether there were any. */
static bool absorb_table(Gathering *into, const TracedFields *fields, const char *table, bool only_open)
{
    bool any = false;
    FOR_EACH (const TracedField, field, fields) {
        if ((table && !names_are_same(field->table, table)) || (only_open && !field->open))
            continue;
        traced_absorb(into->tracer->arena, into->into, field);
        any = true;
    }
    return any;
}

/* A name is, in this order: a table's column, a column or a struct, an alias, a whole row, or the outer
 * query's. */
static void gather_name(Gathering *gathering, const json_t *parts)
{
    size_t skipped = json_array_size(parts) > 2 && names_are_same(text_at(parts, 0), "main");
    const char *first = text_at(parts, skipped);
    const char *second = text_at(parts, skipped + 1);
    for (const Scope *scope = gathering->scope; scope; scope = scope->outer) {
        const TracedField *found = second ? traced_find(scope->columns, first, second) : NULL;
        if (!found && second && absorb_table(gathering, scope->columns, first, true))
            return;
        found = found ? found : traced_find(scope->columns, NULL, first);
        found = found || !scope->outputs ? found : traced_find(scope->outputs, NULL, first);
        if (found)
            traced_absorb(gathering->tracer->arena, gathering->into, found);
        if (found || (!second && absorb_table(gathering, scope->columns, first, false)))
            return;
    }
    for (const Scope *scope = gathering->scope; scope; scope = scope->outer)
        if (absorb_table(gathering, scope->columns, NULL, true))
            return;
    /* It may be the name that DuckDB makes of an expression's text. */
    for (const Scope *scope = gathering->scope; scope && strchr(first, '('); scope = scope->outer)
        FOR_EACH (const TracedField, field, scope->columns)
            if (!field->name) {
                traced_absorb(gathering->tracer->arena, gathering->into, field);
                gathering->into->inexact = true;
            }
}

/* A star that gives one value, as `*COLUMNS(…)` does. Only a pattern or a list of exclusions narrows it here.
 */
static void gather_star(const Gathering *gathering, const json_t *star)
{
    FOR_EACH (const TracedField, field, gathering->scope->columns)
        if (traced_is_in_star(star, field))
            traced_absorb(gathering->tracer->arena, gathering->into, field);
    gathering->into->inexact |= tree_child(star, "expr") && !tree_literal(tree_child(star, "expr"));
}

static bool gather_node(const json_t *node, void *data);

static void gather_in(const Gathering *gathering, const Scope *scope, const json_t *node)
{
    Gathering inner = *gathering;
    inner.scope = scope;
    tree_walk(node, gather_node, &inner);
}

/* The value of a subquery follows from the rows that it picks, as well as from what it selects. */
static void gather_subquery(const Gathering *gathering, const json_t *node)
{
    Tracer inner = *gathering->tracer;
    inner.filters = gathering->into;
    const TracedFields *fields =
        trace_query(&inner, tree_child(tree_child(node, "subquery"), "node"), gathering->scope);
    if (!tree_is(node, "subquery_type", "EXISTS"))
        traced_absorb_all(inner.arena, gathering->into, fields);
    gather_in(gathering, gathering->scope, tree_child(node, "child"));
}

static bool add_parameter(const json_t *node, void *data)
{
    Gathering *parameters = data;
    const char *name = text_at(json_object_get(node, "column_names"), 0);
    if (name)
        g_ptr_array_add((TracedFields *)parameters->scope->columns,
                        traced_new(parameters->tracer->arena, name));
    return true;
}

static void gather_lambda(const Gathering *gathering, const json_t *node)
{
    Scope scope = {arena_list(gathering->tracer->arena), .outer = gathering->scope, .is_lambda = true};
    tree_walk(tree_child(node, "lhs"), add_parameter, &(Gathering){gathering->tracer, .scope = &scope});
    gather_in(gathering, &scope, tree_child(node, "expr"));
}

static const Scope *scope_further_out(const Scope *scope, int64_t levels)
{
    for (; levels > 0 && scope->outer; scope = scope->outer)
        levels -= !scope->is_lambda;
    return scope;
}

static bool gather_node(const json_t *node, void *data)
{
    Gathering *gathering = data;
    const TracedFields *columns = gathering->scope->columns;
    gathering->aggregates |=
        tree_is(node, "class", "FUNCTION") && function_is_aggregate(json_get_text(node, "function_name"));
    gathering->into->inexact |= json_object_get(node, MACRO_INEXACT) != NULL;
    g_autoptr(json_t) receiver = tree_is(node, "class", "FUNCTION") ? tree_receiver(node) : NULL;
    if (receiver)
        gather_name(gathering, receiver);
    guint position = (guint)json_get_int(node, "index") - 1;
    if (tree_is(node, "class", "COLUMN_REF"))
        gather_name(gathering, json_object_get(node, "column_names"));
    else if (tree_is(node, "class", "SUBQUERY"))
        gather_subquery(gathering, node);
    else if (tree_is(node, "class", "LAMBDA") && tree_is(node, "syntax_type", "LAMBDA_KEYWORD"))
        gather_lambda(gathering, node);
    else if (tree_is(node, "class", MACRO_ARGUMENT))
        gather_in(gathering, scope_further_out(gathering->scope, json_get_int(node, "levels")),
                  tree_child(node, "child"));
    else if (tree_is(node, "class", "STAR") && gathering->starred)
        traced_absorb(gathering->tracer->arena, gathering->into, gathering->starred);
    else if (tree_is(node, "class", "STAR"))
        gather_star(gathering, node);
    else if (tree_is(node, "class", "POSITIONAL_REFERENCE") && position < columns->len)
        traced_absorb(gathering->tracer->arena, gathering->into, columns->pdata[position]);
    else
        return true;
    return false;
}

static TracedField *field_of(Gathering *gathering, const json_t *expression, const char *name)
{
    gathering->into = traced_new(gathering->tracer->arena, name);
    g_autofree char *text = json_print(expression);
    traced_extend_formula(gathering->tracer->arena, gathering->into, text);
    tree_walk(expression, gather_node, gathering);
    return gathering->into;
}

static void add_filter(Tracer *tracer, const Scope *scope, const json_t *clause)
{
    tree_walk(clause, gather_node, &(Gathering){tracer, scope, .into = tracer->filters});
}

static TracedField *star_field(Tracer *tracer, const Scope *scope, const json_t *star,
                               const TracedField *column)
{
    TracedField *field = traced_alias(tracer->arena, column);
    FOR_EACH_CHILD (entry, star, "replace_list")
        if (tree_names_column(json_object_get(entry, "key"), column->table, column->name))
            field = field_of(&(Gathering){tracer, .scope = scope}, tree_child(entry, "value"), column->name);
    FOR_EACH_CHILD (entry, star, "rename_list")
        if (tree_names_column(json_object_get(entry, "key"), column->table, column->name))
            field->name = json_get_text(entry, "value");
    field->hidden = false;
    return field;
}

/* What makes one item of a select list give several columns. */
typedef struct {
    const json_t *star;
    bool unnests; /* a struct, perhaps */
} StarSearch;

static bool find_star(const json_t *node, void *data)
{
    StarSearch *search = data;
    if (tree_is(node, "class", "STAR") && !search->star)
        search->star = node;
    search->unnests |= names_are_same(json_get_text(node, "function_name"), "unnest");
    return !tree_is(node, "class", "SUBQUERY") && !tree_is(node, "type", "OPERATOR_UNPACK");
}

/* Adds the item's columns to `outputs`, and returns whether it aggregates. */
static bool trace_item(Tracer *tracer, const Scope *scope, const json_t *item, TracedFields *outputs)
{
    StarSearch search = {0};
    tree_walk(item, find_star, &search);
    Gathering gathering = {tracer, .scope = scope};
    const char *alias = tree_name(item, "alias");
    const json_t *star = search.star;
    const char *table = tree_name(star, "relation_name");
    const TracedField *record = table ? traced_find(scope->columns, NULL, table) : NULL;
    guint before = outputs->len;
    for (guint i = 0; star && !alias && i < scope->columns->len; i++) {
        if (!traced_is_in_star(star, scope->columns->pdata[i]))
            continue;
        TracedField *field = star_field(tracer, scope, star, scope->columns->pdata[i]);
        gathering.starred = field;
        g_ptr_array_add(outputs, item == star ? field : field_of(&gathering, item, field->name));
    }
    if (outputs->len > before)
        return gathering.aggregates;

    const json_t *parts = json_object_get(item, "column_names");
    gathering.starred = record;
    TracedField *field =
        field_of(&gathering, item, alias ? alias : text_at(parts, json_array_size(parts) - 1));
    field->open = star || search.unnests;
    field->inexact |= star && !record;
    g_ptr_array_add(outputs, field);
    return gathering.aggregates;
}

static TracedFields *trace_table(Tracer *tracer, const json_t *reference)
{
    const char *name = json_get_text(reference, "table_name");
    for (const NamedQuery *cte = tree_name(reference, "schema_name") ? NULL : tracer->ctes; cte;
         cte = cte->earlier)
        if (names_are_same(cte->name, name))
            return cte->fields;
    g_autofree char *table = g_ascii_strdown(name, -1);
    const Columns *columns = g_hash_table_lookup(tracer->tables, table);
    TracedFields *fields = arena_list(tracer->arena);
    for (guint i = 0; columns && i <= columns->len; i++) {
        TracedField *field = traced_new(
            tracer->arena, i < columns->len ? ((const Column *)columns->pdata[i])->name : "_loaded_at");
        field->formula = arena_own(tracer->arena, g_strconcat(table, ".", field->name, NULL), g_free);
        g_hash_table_add(field->sources, (gpointer)field->formula);
        g_ptr_array_add(fields, field);
    }
    return fields;
}

static bool joins_on(const json_t *join, const TracedField *field)
{
    FOR_EACH_CHILD (name, join, "using_columns")
        if (tree_names_column(name, field->table, field->name))
            return true;
    return tree_is(join, "ref_type", "NATURAL");
}

static TracedFields *trace_from(Tracer *tracer, const json_t *table, const Scope *outer);

static TracedFields *trace_join(Tracer *tracer, const json_t *join, const Scope *outer)
{
    const TracedFields *left = trace_from(tracer, tree_child(join, "left"), outer);
    const TracedFields *right = trace_from(tracer, tree_child(join, "right"), &(Scope){left, .outer = outer});
    TracedFields *both = arena_list(tracer->arena);
    FOR_EACH (TracedField, field, left) {
        TracedField *other =
            !field->hidden && joins_on(join, field) ? traced_find(right, NULL, field->name) : NULL;
        if (other) {
            traced_absorb(tracer->arena, tracer->filters, field);
            traced_absorb(tracer->arena, tracer->filters, other);
        }
        bool from_both = other && tree_is(join, "join_type", "FULL");
        if (from_both || (other && tree_is(join, "join_type", "RIGHT"))) {
            TracedField *shared =
                from_both ? traced_merge(tracer->arena, field, other) : traced_alias(tracer->arena, other);
            shared->table = NULL;
            g_ptr_array_add(both, shared);
            field->hidden = true;
        }
        if (other)
            other->hidden = true;
        g_ptr_array_add(both, field);
    }
    guint left_count = both->len;
    g_ptr_array_extend(both, (TracedFields *)right, NULL, NULL);
    add_filter(tracer, &(Scope){both, .outer = outer}, tree_child(join, "condition"));
    if (tree_is(join, "join_type", "SEMI") || tree_is(join, "join_type", "ANTI"))
        g_ptr_array_set_size(both, (int)left_count);
    return both;
}

/* A table function, VALUES or a PIVOT: its columns are made from whatever it mentions. A PIVOT also passes on
 * those of its source, and an UNPIVOT names its own in strings. */
static TracedFields *trace_opaque(Tracer *tracer, const json_t *table, const Scope *outer)
{
    const json_t *source = tree_child(table, "source");
    TracedFields *fields = source ? trace_from(tracer, source, outer) : arena_list(tracer->arena);
    Gathering gathering = {tracer, &(Scope){fields, .outer = outer}, .into = traced_new(tracer->arena, NULL)};
    FOR_EACH_STRING (part, WORDS("function", "values", "aggregates", "pivots"))
        tree_walk(json_object_get(table, part), gather_node, &gathering);
    if (source && !tree_count(table, "aggregates"))
        traced_absorb_all(tracer->arena, gathering.into, fields);
    gathering.into->open = true;
    gathering.into->inexact = source != NULL;
    g_ptr_array_add(fields, gathering.into);
    return fields;
}

static TracedFields *trace_from(Tracer *tracer, const json_t *table, const Scope *outer)
{
    if (tree_is(table, "type", "JOIN"))
        return trace_join(tracer, table, outer);
    if (tree_is(table, "type", "EMPTY"))
        return arena_list(tracer->arena);
    const TracedFields *fields =
        tree_is(table, "type", "BASE_TABLE") ? trace_table(tracer, table)
        : tree_is(table, "type", "SUBQUERY")
            ? trace_query(tracer, tree_child(tree_child(table, "subquery"), "node"), outer)
            : trace_opaque(tracer, table, outer);
    const char *alias = tree_name(table, "alias");
    alias = alias ? alias : tree_name(table, "table_name");
    alias = alias ? alias : tree_name(tree_child(table, "function"), "function_name");
    return traced_as_table(tracer->arena, fields, alias, json_object_get(table, "column_name_alias"));
}

static void trace_clauses(Tracer *tracer, const json_t *query, const Scope *scope)
{
    FOR_EACH_STRING (clause, WORDS("where_clause", "group_expressions", "having", "qualify"))
        add_filter(tracer, scope, json_object_get(query, clause));
    FOR_EACH_CHILD (key, query, "group_expressions") {
        const json_t *literal = tree_child(key, "literal");
        guint64 position = tree_is(literal, "kind", "INTEGER")
                               ? g_ascii_strtoull(json_get_text(literal, "text"), NULL, 10)
                               : 0;
        if (position > 0 && position <= scope->outputs->len)
            traced_absorb(tracer->arena, tracer->filters, scope->outputs->pdata[position - 1]);
    }
    /* An ORDER BY alone decides nothing in a table. */
    FOR_EACH_CHILD (modifier, query, "modifiers") {
        if (!tree_is(modifier, "type", "ORDER_MODIFIER"))
            add_filter(tracer, scope, json_object_get(query, "modifiers"));
        if (tree_is(modifier, "type", "DISTINCT_MODIFIER") && !tree_count(modifier, "distinct_on_targets"))
            traced_absorb_all(tracer->arena, tracer->filters, scope->outputs);
    }
}

static TracedFields *trace_select(Tracer *tracer, const json_t *query, const Scope *outer)
{
    TracedFields *outputs = arena_list(tracer->arena);
    Scope scope = {trace_from(tracer, tree_child(query, "from_table"), outer), outputs, .outer = outer};
    FOR_EACH_CHILD (item, query, "select_list") {
        guint first = outputs->len;
        bool is_key = !trace_item(tracer, &scope, item, outputs) &&
                      tree_is(query, "aggregate_handling", "FORCE_AGGREGATES");
        for (guint i = first; is_key && i < outputs->len; i++)
            traced_absorb(tracer->arena, tracer->filters, outputs->pdata[i]);
    }
    trace_clauses(tracer, query, &scope);
    return outputs;
}

static TracedFields *trace_set_operation(Tracer *tracer, const json_t *query, const Scope *outer)
{
    TracedFields *result = NULL;
    bool is_union = g_str_has_prefix(json_get_text(query, "setop_type"), "UNION");
    FOR_EACH_CHILD (child, query, "children") {
        TracedFields *side = trace_query(tracer, child, outer);
        if (!is_union || !json_get_bool(query, "setop_all"))
            traced_absorb_all(tracer->arena, tracer->filters, side);
        result = !result    ? side
                 : is_union ? traced_unite(tracer->arena, result, side,
                                           tree_is(query, "setop_type", "UNION_BY_NAME"))
                            : result;
    }
    return result;
}

/* Goes round until a round brings no further source. */
static TracedFields *trace_recursion(Tracer *tracer, const json_t *query, const Scope *outer)
{
    const TracedFields *first = trace_query(tracer, tree_child(query, "left"), outer);
    NamedQuery self = {json_get_text(query, "cte_name"),
                       traced_as_table(tracer->arena, first, NULL, json_object_get(query, "aliases")),
                       tracer->ctes};
    Tracer inner = *tracer;
    inner.ctes = &self;
    for (guint known = G_MAXUINT; known != traced_count_sources(self.fields);) {
        known = traced_count_sources(self.fields);
        self.fields = traced_unite(tracer->arena, self.fields,
                                   trace_query(&inner, tree_child(query, "right"), outer), false);
    }
    return self.fields;
}

static TracedFields *trace_query(Tracer *tracer, const json_t *query, const Scope *outer)
{
    Tracer inner = *tracer;
    FOR_EACH_CHILD (entry, tree_child(query, "cte_map"), "map") {
        const json_t *value = tree_child(entry, "value");
        const TracedFields *body = trace_query(&inner, tree_child(value, "query_node"), outer);
        inner.ctes = ARENA_NEW(tracer->arena, NamedQuery, json_get_text(entry, "key"),
                               traced_as_table(tracer->arena, body, NULL, json_object_get(value, "aliases")),
                               inner.ctes);
    }
    if (tree_is(query, "type", "SELECT_NODE"))
        return trace_select(&inner, query, outer);
    if (tree_is(query, "type", "SET_OPERATION_NODE"))
        return trace_set_operation(&inner, query, outer);
    return trace_recursion(&inner, query, outer);
}

/* The fields without those that a table does not store, and so in the order of its columns unless one is
 * open. */
static TracedFields *stored_fields(Tracer *tracer, const TracedFields *fields, const Columns *result)
{
    TracedFields *stored = arena_list(tracer->arena);
    FOR_EACH (TracedField, field, fields)
        if (!field->name || field->open || columns_find(result, field->name))
            g_ptr_array_add(stored, field);
    return stored;
}

/* DuckDB names a column without an alias after its text, so that one is found by its place. */
static const TracedField *field_for(Tracer *tracer, const TracedFields *fields, const Columns *result,
                                    guint index)
{
    const TracedField *named = traced_find(fields, NULL, ((const Column *)result->pdata[index])->name);
    if (named)
        return named;
    if (fields->len == result->len && !((const TracedField *)fields->pdata[index])->name)
        return fields->pdata[index];
    TracedField *any = traced_new(tracer->arena, NULL);
    int candidates = 0;
    FOR_EACH (const TracedField, field, fields) {
        if (field->name && !field->open)
            continue;
        traced_absorb(tracer->arena, any, field);
        candidates++;
    }
    any->inexact |= candidates != 1;
    return any;
}

static void origin_free(gpointer data)
{
    ColumnOrigin *origin = data;
    g_strfreev(origin->sources);
    g_free(origin->formula);
    g_free(origin);
}

SelectLineage *select_lineage_new(const json_t *query, GHashTable *tables, const Columns *result)
{
    g_autoptr(Arena) arena = arena_new();
    Tracer tracer = {arena, .tables = tables};
    tracer.filters = traced_new(tracer.arena, NULL);
    const TracedFields *fields = stored_fields(&tracer, trace_query(&tracer, query, NULL), result);
    SelectLineage *lineage = g_new(SelectLineage, 1);
    *lineage =
        (SelectLineage){g_ptr_array_new_with_free_func(origin_free), sorted_keys(tracer.filters->sources)};
    for (guint i = 0; i < result->len; i++) {
        const TracedField *field = field_for(&tracer, fields, result, i);
        ColumnOrigin origin = {sorted_keys(field->sources), !field->inexact, g_strdup(field->formula)};
        g_ptr_array_add(lineage->origins, g_memdup2(&origin, sizeof origin));
    }
    return lineage;
}

void select_lineage_free(SelectLineage *lineage)
{
    g_ptr_array_unref(lineage->origins);
    g_strfreev(lineage->filters);
    g_free(lineage);
}
