#include "sql/inline.h"

#include "sql/select.h"
#include "sql/tree.h"

enum {
    MOST_NODES = 200 * 1000 /* macros that each use an argument twice double it at each level */
};

typedef struct {
    const Library *library;
    int nodes;
} Inliner;

/* One call whose body is being copied. */
typedef struct {
    const MacroOverload *overload;
    json_t *arguments; /* by the index of the parameter */
    bool inexact;
} Expansion;

static json_t *copy(Inliner *inliner, const json_t *node, Expansion *call, int levels);

static int find_parameter(const MacroOverload *overload, const char *name)
{
    FOR_EACH (const MacroParameter, parameter, overload->parameters)
        if (name && g_ascii_strcasecmp(parameter->name, name) == 0)
            return (int)parameter_index;
    return -1;
}

/* The call's arguments in the order of the parameters, with null for a default; NULL if they do not fit. */
static json_t *match(const MacroOverload *overload, const json_t *arguments)
{
    g_autoptr(json_t) values = json_array();
    for (guint i = 0; i < overload->parameters->len; i++)
        json_array_append_new(values, json_null());
    for (size_t i = 0; i < json_array_size(arguments); i++) {
        const json_t *argument = json_array_get(arguments, i);
        const char *name = tree_name(argument, "name");
        int index = name ? find_parameter(overload, name) : (int)i;
        if (index < 0 || json_array_set(values, (size_t)index, json_object_get(argument, "expression")) != 0)
            return NULL;
    }
    FOR_EACH (const MacroParameter, parameter, overload->parameters)
        if (json_is_null(json_array_get(values, parameter_index)) && !parameter->fallback.tree)
            return NULL;
    return g_steal_pointer(&values);
}

static json_t *arguments_of(const json_t *call)
{
    json_t *arguments = json_copy(json_object_get(call, "arguments"));
    json_t *path = tree_receiver(call);
    if (path)
        json_array_insert_new(arguments, 0,
                              json_pack("{s:{s:s, s:s, s:o}}", "expression", "class", "COLUMN_REF", "type",
                                        "COLUMN_REF", "column_names", path));
    return arguments;
}

typedef struct {
    const char *class;
    bool found;
} ClassSearch;

static bool find_class(const json_t *node, void *data)
{
    ClassSearch *search = data;
    search->found |= tree_is(node, "class", search->class);
    return !search->found;
}

static bool holds(const json_t *node, const char *class)
{
    ClassSearch search = {class, false};
    tree_walk(node, find_class, &search);
    return search.found;
}

/* What stands in the place of `reference`, which names a parameter and perhaps fields of it. */
static json_t *substitute(Inliner *inliner, const json_t *reference, int index, Expansion *call, int levels)
{
    const MacroParameter *parameter = call->overload->parameters->pdata[index];
    const json_t *given = json_array_get(call->arguments, (size_t)index);
    json_t *value = copy(inliner, json_is_null(given) ? parameter->fallback.tree : given, NULL, 0);
    json_object_del(value, "alias");
    bool from_outside = levels > 0 && holds(value, "COLUMN_REF");
    call->inexact |= holds(value, "STAR") || (levels > 0 && holds(value, "SUBQUERY"));
    if (parameter->typed || from_outside || tree_count(reference, "column_names") > 1)
        value = json_pack("{s:s, s:i, s:o}", "class", MACRO_ARGUMENT, "levels", levels, "child", value);
    const char *alias = tree_name(reference, "alias");
    json_object_set_new(value, "alias", json_text(alias ? alias : parameter->name));
    return value;
}

/* A bare column would lend the result its name, and a bare number could be taken for a position. */
static json_t *as_expression(json_t *body)
{
    if (!tree_is(body, "class", "COLUMN_REF") && !tree_is(body, "class", "CONSTANT"))
        return body;
    return json_pack("{s:s, s:s, s:[o]}", "class", "OPERATOR", "type", "OPERATOR_COALESCE", "children", body);
}

static json_t *mark_inexact(json_t *node, const Macro *macro)
{
    json_object_set_new(node, MACRO_INEXACT,
                        json_pack("s++", "croft does not follow its call of ", macro->name, "()"));
    return node;
}

/* `node` is a call, or what stands after FROM, with its arguments inlined. Takes it. */
static json_t *expand(Inliner *inliner, json_t *node, const Macro *macro)
{
    g_autoptr(json_t) arguments = arguments_of(macro->gives_table ? tree_child(node, "function") : node);
    Expansion call = {0};
    FOR_EACH (const MacroOverload, overload, macro->overloads) {
        g_autoptr(json_t) values = match(overload, arguments);
        call.inexact |= values && call.overload;
        if (values && !call.overload)
            call = (Expansion){overload, g_steal_pointer(&values), false};
    }
    g_autoptr(json_t) owned = call.arguments;
    if (!call.overload || inliner->nodes > MOST_NODES || tree_is(node, "class", "WINDOW") ||
        tree_is(node, "with_ordinality", "WITH_ORDINALITY")) {
        return mark_inexact(node, macro);
    }
    g_autoptr(json_t) replaced = node;
    json_t *body = copy(inliner, call.overload->body.tree, &call, 0);
    json_t *result = !macro->gives_table
                         ? as_expression(body)
                         : json_pack("{s:s, s:O, s:O, s:{s:o}}", "type", "SUBQUERY",                  //
                                     "sample", json_object_get(node, "sample"),                       //
                                     "column_name_alias", json_object_get(node, "column_name_alias"), //
                                     "subquery", "node", body);
    const char *alias = tree_name(node, "alias");
    json_object_set_new(result, "alias", json_string(alias ? alias : ""));
    return call.inexact ? mark_inexact(result, macro) : result;
}

static const Macro *macro_called(const Inliner *inliner, const json_t *node)
{
    bool after_from = tree_is(node, "type", "TABLE_FUNCTION");
    const json_t *call = after_from ? tree_child(node, "function") : node;
    const Macro *macro = library_macro(inliner->library, json_get_text(call, "function_name"));
    return macro && macro->gives_table == after_from ? macro : NULL;
}

/* `levels` counts the SELECTs of the body that lie around the node. */
static json_t *copy(Inliner *inliner, const json_t *node, Expansion *call, int levels)
{
    if (json_is_array(node)) {
        json_t *items = json_array();
        for (size_t i = 0; i < json_array_size(node); i++)
            json_array_append_new(items, copy(inliner, json_array_get(node, i), call, levels));
        return items;
    }
    if (!json_is_object(node))
        return json_copy((json_t *)node);
    inliner->nodes++;
    const char *first = json_string_value(json_array_get(json_object_get(node, "column_names"), 0));
    int index = call ? find_parameter(call->overload, first) : -1;
    if (index >= 0 && inliner->nodes <= MOST_NODES)
        return substitute(inliner, node, index, call, levels);
    if (call)
        call->inexact |= index >= 0;

    json_t *result = json_object();
    FOR_EACH_MEMBER (name, child, node)
        json_object_set_new(result, name,
                            copy(inliner, child, call, levels + tree_is(node, "type", "SELECT_NODE")));
    const Macro *macro = json_object_get(node, MACRO_INEXACT) ? NULL : macro_called(inliner, result);
    return macro ? expand(inliner, result, macro) : result;
}

json_t *tree_parse_inlined(Db *db, const Prelude *prelude, const char *text, GError **error)
{
    FOR_EACH_STRING (name, prelude->macros)
        if (!select_of_macro(prelude->library, library_macro(prelude->library, name), error))
            return NULL;
    g_autoptr(json_t) tree = tree_parse(db, text, error);
    if (!tree || !strings_count(STRINGS(prelude->macros)))
        return g_steal_pointer(&tree);
    return copy(&(Inliner){prelude->library, 0}, tree, NULL, 0);
}
