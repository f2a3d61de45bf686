#include "sql/delta/names.h"

#include "sql/token.h"
#include "sql/tree.h"
#include "sql/vocabulary.h"

static Attribute *add_attribute(Arena *arena, Attributes *columns, Attribute attribute)
{
    Attribute *added = arena_own(arena, g_memdup2(&attribute, sizeof attribute), g_free);
    g_ptr_array_add(columns, added);
    return added;
}

Attributes *attributes_unknown(Arena *arena, const char *table)
{
    Attributes *columns = arena_list(arena);
    add_attribute(arena, columns, (Attribute){.table = table, .unknown = true});
    return columns;
}

bool attributes_are_known(const Attributes *columns)
{
    FOR_EACH (const Attribute, column, columns)
        if (column->unknown)
            return false;
    return true;
}

const Attribute *attributes_at(const Attributes *columns, size_t index)
{
    FOR_EACH (const Attribute, column, columns)
        if (column->unknown || column_index == index)
            return column->unknown ? NULL : column;
    return NULL;
}

/* Counts the columns of this name: in one table or, with `table` NULL, among all that are not hidden. */
static int search(const Attributes *columns, const char *table, const char *name, Attribute **found)
{
    int count = 0;
    FOR_EACH (Attribute, column, columns) {
        if (names_are_same(column->name, name) &&
            (table ? names_are_same(column->table, table) : !column->hidden)) {
            *found = column;
            count++;
        }
    }
    return count;
}

Attribute *attributes_find(const Attributes *columns, const char *name)
{
    Attribute *found = NULL;
    return search(columns, NULL, name, &found) == 1 ? found : NULL;
}

static bool has_table(const Attributes *columns, const char *table)
{
    FOR_EACH (const Attribute, column, columns)
        if (names_are_same(column->table, table))
            return true;
    return false;
}

/* Of two columns with one name, DuckDB renames the second: `id` to `id_1`, or on if that is taken. So a name
 * is certain only if no column before it could have had it. */
Attributes *attributes_rename(Arena *arena, const Attributes *columns, const char *table,
                              const json_t *aliases)
{
    Attributes *renamed = arena_list(arena);
    bool unknown = false, repeated = false, unnamed = false;
    FOR_EACH (const Attribute, column, columns) {
        const char *alias = json_string_value(json_array_get(aliases, column_index));
        const char *name = alias ? alias : column->name;
        Attribute *earlier = NULL;
        bool repeats = name && search(renamed, NULL, name, &earlier) > 0;
        bool uncertain = repeats || (name && repeated && g_regex_match_simple("_\\d+$", name, 0, 0)) ||
                         (name && unnamed && !g_regex_match_simple("^[A-Za-z_]\\w*$", name, 0, 0));
        unknown |= column->unknown;
        repeated |= repeats;
        unnamed |= !name;
        add_attribute(arena, renamed,
                      unknown || uncertain ? (Attribute){.table = table, .unknown = true}
                                           : (Attribute){.table = table, .name = name, .term = column->term});
    }
    return renamed;
}

/* A column comes before an alias, and that before the outer query's column. If a column of an unknown name
 * were the same as a known one, the query would not bind. */
static const Term *resolve(const void *data, const json_t *parts, size_t *used)
{
    const Names *names = data;
    const char *first = json_string_value(json_array_get(parts, 0));
    const char *second = json_string_value(json_array_get(parts, 1));
    Attribute *column = NULL;
    if (second && has_table(names->columns, first)) {
        *used = 2;
        return search(names->columns, first, second, &column) == 1 ? column->term : NULL;
    }

    *used = 1;
    Attribute *output = NULL;
    int columns = search(names->columns, NULL, first, &column);
    int outputs = names->outputs ? search(names->outputs, NULL, first, &output) : 0;
    bool outputs_known = !names->outputs || attributes_are_known(names->outputs);
    if (columns == 1 && names->outputs_compete &&
        (!outputs_known || outputs > 1 || (outputs && !terms_equal(output->term, column->term))))
        return NULL;
    if (columns > 0)
        return columns == 1 && !(second && names_are_same(first, "main")) ? column->term : NULL;
    if (has_table(names->columns, first))
        return NULL;
    bool qualified = second && names->outer && has_table(names->outer->columns, first);
    if (!qualified && (!outputs_known || !attributes_are_known(names->columns)))
        return NULL;
    if (outputs > 0)
        return outputs == 1 && !names->outer && !second ? output->term : NULL;
    return names->outer && attributes_are_known(names->columns) ? resolve(names->outer, parts, used) : NULL;
}

const Term *names_term(const Names *names, const json_t *expression)
{
    return term_from_tree(names->arena, expression, resolve, names);
}

const Term *names_unnested(const Names *names, const json_t *expression)
{
    bool plain = tree_is(expression, "function_name", "unnest") && !tree_name(expression, "schema") &&
                 tree_count(expression, "arguments") == 1;
    return plain ? names_term(names, tree_argument(expression, 0)) : NULL;
}

const Term *names_key(const Names *names, const json_t *expression)
{
    const json_t *literal = tree_child(expression, "literal");
    if (!tree_is(literal, "kind", "INTEGER"))
        return names_term(names, expression);
    const Attribute *output =
        attributes_at(names->outputs, g_ascii_strtoull(json_get_text(literal, "text"), NULL, 10) - 1);
    return output ? output->term : NULL;
}

static void add_from_star(const Names *names, Attributes *outputs, const json_t *star,
                          const Attribute *column)
{
    FOR_EACH_CHILD (name, star, "exclude_list")
        if (tree_names_column(name, column->table, column->name))
            return;
    FOR_EACH_CHILD (name, star, "qualified_exclude_list")
        if (tree_names_column(name, column->table, column->name))
            return;
    Attribute output = {.name = column->name, .term = column->term, .unknown = column->unknown};
    FOR_EACH_CHILD (entry, star, "replace_list")
        if (tree_names_column(json_object_get(entry, "key"), column->table, column->name))
            output.term = names_term(names, tree_child(entry, "value"));
    FOR_EACH_CHILD (entry, star, "rename_list")
        if (tree_names_column(json_object_get(entry, "key"), column->table, column->name))
            output.name = json_get_text(entry, "value");
    add_attribute(names->arena, outputs, output);
}

/* What EXCLUDE and REPLACE do to a column that USING has merged, or that two tables have, is not followed. */
static bool expand_star(const Names *names, Attributes *outputs, const json_t *star)
{
    const char *table = tree_name(star, "relation_name");
    bool any_hidden = false;
    FOR_EACH (const Attribute, column, names->columns)
        any_hidden |= column->hidden;
    FOR_EACH_CHILD (entry, star, "replace_list")
        if (!table && !attributes_find(names->columns, json_get_text(entry, "key")))
            return false;
    if (json_get_bool(star, "columns") || tree_child(star, "expr") || tree_name(star, "alias") ||
        (table && !has_table(names->columns, table)) ||
        (any_hidden && tree_count(star, "qualified_exclude_list") + tree_count(star, "rename_list") > 0))
        return false;
    FOR_EACH (const Attribute, column, names->columns)
        if (table ? names_are_same(column->table, table) : !column->hidden)
            add_from_star(names, outputs, star, column);
    return true;
}

/* unnest() makes a column of each field of a struct. */
static bool is_list(const Names *names, const json_t *expression)
{
    const Term *term = names_term(names, expression);
    const char *function = json_get_text(expression, "function_name");
    return (term && term->type && g_str_has_suffix(term->type, "]")) ||
           tree_is(tree_child(expression, "type_expr"), "type_name", "list") ||
           tree_is(expression, "class", "LAMBDA") || tree_is(expression, "function_name", "->>") ||
           (function &&
            token_is(token_first(function),
                     "generate_series json_extract json_extract_string json_keys list_apply list_distinct "
                     "list_filter list_sort list_transform list_value map_keys map_values range "
                     "regexp_extract_all regexp_split_to_array split str_split string_split "
                     "string_split_regex string_to_array"));
}

typedef struct {
    const Names *names;
    bool several;
} WidthWalk;

/* A star anywhere in an item, as in COLUMNS(*) or `* LIKE 'a%'`, may repeat it. */
static bool find_width(const json_t *node, void *data)
{
    WidthWalk *walk = data;
    const char *function = json_get_text(node, "function_name");
    bool unnests = function && function_gives_rows(function) && g_ascii_strncasecmp(function, "un", 2) == 0;
    walk->several |= tree_is(node, "class", "STAR") ||
                     (unnests && (tree_count(node, "arguments") != 1 || tree_name(node, "schema") ||
                                  !is_list(walk->names, tree_argument(node, 0))));
    return !tree_is(node, "class", "SUBQUERY");
}

static Attribute output_of(const Names *names, const json_t *item)
{
    const json_t *parts = json_object_get(item, "column_names");
    const char *alias = tree_name(item, "alias");
    WidthWalk walk = {names, false};
    tree_walk(item, find_width, &walk);
    bool borrows_name =
        tree_is(item, "class", "POSITIONAL_REFERENCE") || tree_is(item, "type", "STRUCT_EXTRACT");
    if (walk.several || (borrows_name && !alias))
        return (Attribute){.unknown = true};
    return (Attribute){.name = alias ? alias
                                     : json_string_value(json_array_get(parts, json_array_size(parts) - 1)),
                       .term = term_as_column(names->arena, names_term(names, item)),
                       .list = names_unnested(names, item)};
}

Attributes *names_select(const Names *names, const json_t *query)
{
    Attributes *outputs = arena_list(names->arena);
    Names lateral = *names;
    lateral.outputs = outputs;
    FOR_EACH_CHILD (item, query, "select_list")
        if (!tree_is(item, "class", "STAR") || !expand_star(&lateral, outputs, item))
            add_attribute(names->arena, outputs, output_of(&lateral, item));
    return outputs;
}
