#include "sql/tree.h"

#include "base/hash.h"
#include "base/limits.h"
#include "sql/vocabulary.h"

Rows *trees_request(Db *db, Strings texts, GError **error)
{
    g_autoptr(GString) literals = g_string_new(NULL);
    FOR_EACH_STRING (text, texts)
        sql_item(literals, ", ", "%L", text);
    return db_query(db, error, "SELECT json_serialize_sql(unnest([%s]::VARCHAR[]))", literals->str);
}

json_t *tree_read(Rows *rows, GError **error)
{
    bool found = rows_next(rows);
    g_assert(found);
    size_t length = 0;
    const char *bytes = rows_bytes(rows, 0, &length);

    /* A node with no place has the offset 2^64 - 1, which Jansson can hold only as a real. */
    json_t *tree = json_parse(bytes, length, NUMBERS_AS_REALS);
    const char *refusal = json_get_text(tree, "error_message");
    if (tree && !(refusal && g_str_has_prefix(refusal, "Max expression depth")))
        return tree;
    json_decref(tree);
    fail(error, PROBLEM_LIMIT_EXCEEDED, "the SQL has more than %d levels of nesting", LIMIT_NESTING);
    problem_hint(*error, "Break the longest chain of operators, joins or subqueries into CTEs.");
    return NULL;
}

json_t *tree_parse(Db *db, const char *text, GError **error)
{
    g_autoptr(Rows) rows = trees_request(db, (const char *[]){text, NULL}, error);
    return rows ? tree_read(rows, error) : NULL;
}

int tree_offset(const json_t *node)
{
    const char *position = json_get_text(node, "position");
    if (position)
        return (int)g_ascii_strtoll(position, NULL, 10);
    const json_t *location = json_object_get(node, "query_location");
    return location && json_number_value(location) < G_MAXINT ? (int)json_number_value(location) : -1;
}

bool tree_is(const json_t *node, const char *field, const char *value)
{
    return g_strcmp0(json_get_text(node, field), value) == 0;
}

size_t tree_count(const json_t *node, const char *field)
{
    return json_array_size(json_object_get(node, field));
}

const json_t *tree_child(const json_t *node, const char *field)
{
    const json_t *child = json_object_get(node, field);
    return json_is_object(child) ? child : NULL;
}

const char *tree_name(const json_t *node, const char *field)
{
    const char *name = json_get_text(node, field);
    return name && *name ? name : NULL;
}

bool names_are_same(const char *a, const char *b)
{
    return a && b && g_ascii_strcasecmp(a, b) == 0;
}

bool tree_names_column(const json_t *entry, const char *table, const char *column)
{
    const char *qualifier = tree_name(entry, "table");
    return json_is_string(entry) ? names_are_same(json_string_value(entry), column)
                                 : names_are_same(tree_name(entry, "column"), column) &&
                                       (!qualifier || names_are_same(qualifier, table));
}

void tree_walk(const json_t *node, bool (*visit)(const json_t *node, void *data), void *data)
{
    for (size_t i = 0; i < json_array_size(node); i++)
        tree_walk(json_array_get(node, i), visit, data);
    if (!json_is_object(node) || !visit(node, data))
        return;
    FOR_EACH_MEMBER (name, child, node)
        tree_walk(child, visit, data);
}

json_t *tree_argument(const json_t *call, size_t n)
{
    return json_object_get(json_array_get(json_object_get(call, "arguments"), n), "expression");
}

const char *tree_literal(const json_t *expression)
{
    const json_t *literal = json_object_get(expression, "literal");
    return tree_is(literal, "kind", "STRING") ? json_get_text(literal, "text") : NULL;
}

static void fold_case(json_t *text)
{
    if (!json_is_string(text))
        return;
    g_autofree char *folded = g_ascii_strdown(json_string_value(text), -1);
    json_string_set_nocheck(text, folded);
}

/* Folds the words whose case DuckDB keeps and ignores. That of a column's name stays: it can name an output,
 * or a field of JSON. */
static void fold_words(json_t *node)
{
    static const char *const fields[] = {"type_name", "table_name",    "schema_name",
                                         "collation", "function_name", NULL};
    FOR_EACH_STRING (field, fields)
        fold_case(json_object_get(node, field));

    json_t *path = json_object_get(json_object_get(node, "qualified_name"), "path");
    for (size_t i = 0; i < json_array_size(path); i++)
        fold_case(json_array_get(path, i));

    json_t *column = json_array_get(json_object_get(node, "column_names"), 0);
    if (json_is_string(column) && word_is_value(json_string_value(column)))
        fold_case(column);
    if (tree_is(node, "kind", "NUMERIC"))
        fold_case(json_object_get(node, "text"));
    if (tree_is(node, "function_name", "date_part"))
        fold_case(json_object_get(json_object_get(tree_argument(node, 0), "literal"), "text"));
}

static void normalize(json_t *node)
{
    for (size_t i = 0; i < json_array_size(node); i++)
        normalize(json_array_get(node, i));
    if (!json_is_object(node))
        return;
    json_object_del(node, "query_location");
    json_object_del(node, "query_location_length");
    fold_words(node);
    FOR_EACH_MEMBER (name, child, node)
        normalize(child);
}

char *tree_fingerprint(json_t *tree)
{
    normalize(tree);
    g_autofree char *text = json_print(tree);
    return hash_text(text);
}

json_t *tree_receiver(const json_t *call)
{
    const char *schema = tree_name(call, "schema");
    if (!schema || strings_contain(WORDS("main", "temp"), schema))
        return NULL;
    json_t *path = json_copy(json_object_get(tree_child(call, "qualified_name"), "path"));
    json_array_remove(path, json_array_size(path) - 1);
    return path;
}
