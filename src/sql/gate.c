/* The walk visits every object of the tree, whatever field holds it, so that nothing hides in a clause that
 * croft has not heard of. It tells three kinds of object by their fields: a query has `cte_map`, an
 * expression has `class`, and what stands after FROM has `sample`. Of the first and the last, only known
 * types pass. */
#include "sql/gate.h"

#include "sql/paths.h"
#include "sql/place.h"
#include "sql/tree.h"
#include "sql/vocabulary.h"

enum {
    MOST_FAULTS = 20
};

typedef struct {
    SqlUse use;
    const char *root;
    Select *select;
    GPtrArray *ctes; /* the names in scope, borrowed from the tree */
    GError **error;  /* of the node at hand, on its way to `faults` */
    Problems *faults;
} GateWalk;

static void visit(GateWalk *walk, json_t *node);

ProblemCode gate_refusal(SqlUse use)
{
    return use == SQL_IN_ASSET ? PROBLEM_SQL_NOT_SELECT : PROBLEM_QUERY_NOT_SELECT;
}

static bool at(GateWalk *walk, const json_t *node)
{
    return problem_offset(*walk->error, tree_offset(node));
}

static bool is_cte(const GateWalk *walk, const char *name)
{
    for (guint i = walk->ctes->len; i > 0; i--)
        if (g_ascii_strcasecmp(walk->ctes->pdata[i - 1], name) == 0)
            return true;
    return false;
}

/* Keeps the tables in the order of the text, which is not always that of the tree. */
static void note_table(Select *select, const char *name, int offset)
{
    g_autofree char *table = g_ascii_strdown(name, -1);
    strings_add(&select->tables, table);
    guint i = (guint)strings_index(STRINGS(select->tables), table);
    if (i == select->offsets->len)
        g_array_append_val(select->offsets, offset);
    int *offsets = &g_array_index(select->offsets, int, 0);
    offset = MIN(offset, offsets[i]);
    char *kept = select->tables[i];
    for (; i > 0 && offsets[i - 1] > offset; i--) {
        offsets[i] = offsets[i - 1];
        select->tables[i] = select->tables[i - 1];
    }
    offsets[i] = offset;
    select->tables[i] = kept;
}

static void note_volatile(Select *select, const char *name, const char *suffix, int offset)
{
    if (select->volatile_call)
        return;
    select->volatile_call = g_strconcat(name, suffix, NULL);
    select->volatile_offset = offset;
}

void gate_add_call(Select *select, const Select *macro, int offset)
{
    FOR_EACH_STRING (table, macro->tables)
        note_table(select, table, offset);
    if (macro->volatile_call)
        note_volatile(select, macro->volatile_call, "", offset);
    select->aggregates |= macro->aggregates;
    prelude_merge(&select->prelude, &macro->prelude);
}

/* Returns whether it is a macro's name. One that is broken may be of either kind. */
static bool note_call(Select *select, const char *name, bool gives_table, int offset)
{
    Macro *macro = library_macro(select->prelude.library, name);
    if (!macro || (macro->gives_table != gives_table && macro->end))
        return false;
    for (guint i = 0; i < select->calls->len; i++)
        if (g_array_index(select->calls, MacroCall, i).macro == macro)
            return true;
    g_array_append_vals(select->calls, &(MacroCall){macro, offset}, 1);
    return true;
}

/* A name that is computed may be any. */
static bool check_variable(GateWalk *walk, const json_t *call)
{
    Prelude *prelude = &walk->select->prelude;
    if (!prelude->library || !prelude->library->variables)
        return true;
    const json_t *argument = tree_argument(call, 0);
    const char *name = tree_literal(argument);
    if (name && !library_variable(prelude->library, name))
        return library_refuse_variable(prelude->library, name, walk->error) || at(walk, argument);
    FOR_EACH_MEMBER (key, value, prelude->library->variables)
        if (!name || g_ascii_strcasecmp(key, name) == 0)
            strings_add(&prelude->variables, key);
    return true;
}

/* `what` is a path, or a function that would read one. */
static bool refuse_file(GateWalk *walk, const json_t *node, const char *what)
{
    if (walk->use == SQL_IN_CODE) {
        fail(walk->error, PROBLEM_QUERY_PATH_DENIED, "query() reads tables, and `%s` is outside them", what);
        problem_hint(*walk->error, "Load the file with an ingest, and list that in `inputs`.");
    } else {
        fail(walk->error, PROBLEM_SQL_READS_FILES,
             "`%s` reads a file, and croft could not tell when it changes", what);
    }
    return at(walk, node);
}

static bool check_path(GateWalk *walk, const json_t *node, const char *path)
{
    if (walk->use != SQL_IN_QUERY)
        return refuse_file(walk, node, path);
    int offset = tree_offset(node);
    if (offset >= 0 && !g_path_is_absolute(path)) {
        walk->select->paths =
            walk->select->paths ? walk->select->paths : g_array_new(FALSE, FALSE, sizeof(int));
        g_array_append_val(walk->select->paths, offset);
    }
    return path_check_readable(walk->root, path, walk->error) || at(walk, node);
}

static bool check_path_argument(GateWalk *walk, const json_t *table, const json_t *argument)
{
    if (tree_is(argument, "function_name", "list_value")) {
        for (size_t i = 0; tree_argument(argument, i); i++)
            if (!check_path_argument(walk, table, tree_argument(argument, i)))
                return false;
        return true;
    }
    /* DuckDB also takes a path in double quotes, which parses as a column. */
    const json_t *names = json_object_get(argument, "column_names");
    const char *path =
        json_array_size(names) == 1 ? json_string_value(json_array_get(names, 0)) : tree_literal(argument);
    if (path)
        return check_path(walk, argument, path);
    fail(walk->error, PROBLEM_QUERY_PATH_DENIED, "croft cannot tell which file this reads");
    problem_hint(*walk->error, "Write the path out: 'files/a.csv', 'files/*.csv', or a list of such.");
    return at(walk, table);
}

static bool check_table_function(GateWalk *walk, const json_t *table)
{
    const json_t *call = json_object_get(table, "function");
    const char *name = json_get_text(call, "function_name");
    name = name ? name : "this function";
    if (note_call(walk->select, name, true, tree_offset(table)))
        return true;
    TableFunctionKind kind = table_function_kind(name);
    bool in_query = walk->use == SQL_IN_QUERY;
    if (kind == TABLE_FUNCTION_PURE || (kind == TABLE_FUNCTION_CATALOG && in_query))
        return true;
    if (kind == TABLE_FUNCTION_FILES && in_query)
        return check_path_argument(walk, table, tree_argument(call, 0));
    if (kind >= TABLE_FUNCTION_FILES && !in_query)
        return refuse_file(walk, table, name);

    fail(walk->error, kind == TABLE_FUNCTION_FOREIGN ? PROBLEM_QUERY_PATH_DENIED : gate_refusal(walk->use),
         "`%s` is not among the table functions that croft allows here", name);
    problem_hint(*walk->error, "%s",
                 kind == TABLE_FUNCTION_CATALOG
                     ? "What it tells can change when no input does. Use it in `croft query`."
                     : "Name tables plainly after FROM. `croft docs sql` lists the table functions.");
    static const char *const common[] = {"range",     "generate_series", "unnest",
                                         "json_each", "json_tree",       "read_csv",
                                         "read_json", "read_parquet",    NULL};
    const Library *library = walk->select->prelude.library;
    g_auto(GStrv) known = library ? sorted_keys(library->macros) : NULL;
    FOR_EACH_STRING (function, common)
        strings_add(&known, function);
    if (library_macro(library, name))
        problem_hint(*walk->error, "That macro gives a value. One that gives rows is defined `AS TABLE`.");
    else
        problem_suggest(*walk->error, name, STRINGS(known));
    return at(walk, table);
}

/* DuckDB reads a name as a file when no table has it, so a name that could be one is judged as one. */
static bool check_named_table(GateWalk *walk, const json_t *table)
{
    g_auto(GStrv) parts = json_get_strings(json_object_get(table, "qualified_name"), "path");
    int count = strings_count(STRINGS(parts));
    if (count == 0)
        return true;
    g_autofree char *whole = g_strjoinv(".", parts);
    const char *name = parts[count - 1];
    bool plain = count == 1 || (count == 2 && g_ascii_strcasecmp(parts[0], "main") == 0);
    bool recurring = count == 2 && g_ascii_strcasecmp(parts[0], "recurring") == 0;

    if ((count == 1 || recurring) && is_cte(walk, name))
        return true;
    if (strpbrk(whole, "/\\?") || strchr(name, '.') || (!plain && word_is_file_ending(name)))
        return check_path(walk, table, whole);
    if (plain)
        note_table(walk->select, name, tree_offset(table));
    if (plain || walk->use == SQL_IN_QUERY)
        return true;
    fail(walk->error, PROBLEM_CATALOG_PREFIX, "`%s` has a prefix, and the project's tables have none", whole);
    problem_hint(*walk->error, "Use the table's plain name: `%s`.", name);
    return at(walk, table);
}

static bool check_table(GateWalk *walk, const json_t *table)
{
    static const char *const containers[] = {"EMPTY", "EXPRESSION_LIST", "JOIN", "PIVOT", "SUBQUERY", NULL};
    const char *type = json_get_text(table, "type");
    if (strings_contain(containers, type))
        return true;
    if (tree_is(table, "type", "TABLE_FUNCTION"))
        return check_table_function(walk, table);
    if (tree_is(table, "type", "BASE_TABLE"))
        return check_named_table(walk, table);
    if (!tree_is(table, "type", "SHOW_REF")) {
        fail(walk->error, gate_refusal(walk->use), "croft does not know what %s reads", type);
        return at(walk, table);
    }
    if (walk->use == SQL_IN_QUERY)
        return !tree_is(table, "show_type", "SHOW") || check_named_table(walk, table);
    fail(walk->error, gate_refusal(walk->use), "DESCRIBE, SUMMARIZE and SHOW are not a SELECT");
    problem_hint(*walk->error, "Use them in `croft query`.");
    return at(walk, table);
}

static bool check_expression(GateWalk *walk, const json_t *expression)
{
    bool takes_parameters = walk->use == SQL_IN_CODE || walk->use == SQL_IN_QUERY;
    if (tree_is(expression, "class", "PARAMETER") && !takes_parameters) {
        fail(walk->error, PROBLEM_SQL_SYNTAX, "nothing gives this parameter a value");
        problem_hint(*walk->error, "Write the value in its place.");
        return at(walk, expression);
    }

    const json_t *names = json_object_get(expression, "column_names");
    const char *word = json_array_size(names) == 1 ? json_string_value(json_array_get(names, 0)) : NULL;
    if (word && word_is_clock(word))
        note_volatile(walk->select, word, "", tree_offset(expression));

    const char *function = json_get_text(expression, "function_name");
    if (!function)
        return true;
    if (function_has_effects(function)) {
        fail(walk->error, gate_refusal(walk->use), "`%s` does more than compute a value", function);
        return at(walk, expression);
    }
    if (function_is_volatile(function, json_array_size(json_object_get(expression, "arguments"))))
        note_volatile(walk->select, function, "()", tree_offset(expression));
    walk->select->aggregates |= function_is_aggregate(function);
    note_call(walk->select, function, false, tree_offset(expression));
    return g_ascii_strcasecmp(function, "getvariable") != 0 || check_variable(walk, expression);
}

static bool check_query_type(GateWalk *walk, const json_t *query)
{
    static const char *const reading[] = {"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", NULL};
    const char *type = json_get_text(query, "type");
    return strings_contain(reading, type) ||
           fail(walk->error, PROBLEM_QUERY_NOT_SELECT, "this SELECT holds a statement that writes: %.*s",
                (int)strcspn(type, "_"), type);
}

/* A CTE sees those before it. Only the second half of a recursive one sees itself. */
static void visit_query(GateWalk *walk, json_t *query)
{
    guint outer = walk->ctes->len;
    json_t *ctes = json_object_get(json_object_get(query, "cte_map"), "map");
    for (size_t i = 0; i < json_array_size(ctes); i++) {
        visit(walk, json_array_get(ctes, i));
        g_ptr_array_add(walk->ctes, (gpointer)json_get_text(json_array_get(ctes, i), "key"));
    }
    bool recursive = tree_is(query, "type", "RECURSIVE_CTE_NODE");
    FOR_EACH_MEMBER (name, child, query) {
        guint inner = walk->ctes->len;
        if (recursive && g_str_equal(name, "right"))
            g_ptr_array_add(walk->ctes, (gpointer)json_get_text(query, "cte_name"));
        if (!g_str_equal(name, "cte_map"))
            visit(walk, child);
        g_ptr_array_set_size(walk->ctes, (int)inner);
    }
    g_ptr_array_set_size(walk->ctes, (int)outer);
}

static bool check_node(GateWalk *walk, const json_t *node)
{
    if (json_object_get(node, "cte_map"))
        return check_query_type(walk, node);
    return (!json_object_get(node, "class") || check_expression(walk, node)) &&
           (!json_object_get(node, "sample") || check_table(walk, node));
}

/* What a refused node holds is not judged: it goes when the node does. */
static void visit(GateWalk *walk, json_t *node)
{
    for (size_t i = 0; i < json_array_size(node); i++)
        visit(walk, json_array_get(node, i));
    if (!json_is_object(node) || walk->faults->len >= MOST_FAULTS)
        return;

    if (json_get_int(json_object_get(node, "sample"), "seed") < 0)
        note_volatile(walk->select, "a sample with no seed", "", tree_offset(node));
    if (!check_node(walk, node)) {
        problems_take(walk->faults, walk->error);
    } else if (json_object_get(node, "cte_map")) {
        visit_query(walk, node);
    } else {
        FOR_EACH_MEMBER (name, child, node)
            visit(walk, child);
    }
}

Problems *gate_judge(json_t *tree, SqlUse use, const char *root, Select *select)
{
    g_autoptr(GPtrArray) ctes = g_ptr_array_new();
    GError *error = NULL;
    Problems *faults = problems_new();
    visit(&(GateWalk){use, root, select, ctes, &error, faults}, tree);
    return faults;
}
