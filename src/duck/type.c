#include "duck/type.h"

static Type *read_type(const char **at);

static Type *type_new(TypeShape shape)
{
    Type *type = g_new0(Type, 1);
    type->shape = shape;
    type->members = g_ptr_array_new_with_free_func((GDestroyNotify)type_free);
    return type;
}

void type_free(Type *type)
{
    g_free(type->name);
    g_free(type->label);
    g_ptr_array_unref(type->members);
    g_free(type);
}

static bool skip(const char **at, char wanted)
{
    bool found = **at == wanted;
    *at += found;
    return found;
}

/* Reads what stands between two quotes, where a doubled quote is one. */
static char *read_quoted(const char **at)
{
    char quote = *(*at)++;
    GString *text = g_string_new(NULL);
    while (**at && (!skip(at, quote) || **at == quote))
        g_string_append_c(text, *(*at)++);
    return g_string_free(text, FALSE);
}

static char *read_name(const char **at, const char *stops)
{
    if (**at == '"')
        return read_quoted(at);
    size_t length = strcspn(*at, stops);
    *at += length;
    return g_strndup(*at - length, length);
}

static void read_arguments(Type *type, const char **at)
{
    char *end = NULL;
    type->precision = (int)g_ascii_strtoll(*at, &end, 10);
    type->scale = *end == ',' ? (int)g_ascii_strtoll(end + 1, NULL, 10) : 0;
    while (**at && !skip(at, ')')) {
        if (**at == '\'')
            g_free(read_quoted(at));
        else
            ++*at;
    }
}

static void read_members(Type *type, const char **at)
{
    bool labelled = type->shape == TYPE_STRUCT || type->shape == TYPE_UNION;
    do {
        skip(at, ' ');
        char *label = labelled ? read_name(at, " ") : NULL;
        skip(at, ' ');
        Type *member = read_type(at);
        member->label = label;
        g_ptr_array_add(type->members, member);
    } while (skip(at, ','));
    skip(at, ')');
}

static TypeShape shape_of(const char *name)
{
    static const char *const nested[] = {"MAP", "STRUCT", "TUPLE", "UNION", NULL};
    int index = strings_index(nested, name);
    return index < 0 ? TYPE_SCALAR : (TypeShape)(TYPE_MAP + index);
}

static Type *read_type(const char **at)
{
    char *name = read_name(at, "([,)");
    char *collation = strstr(name, " COLLATE ");
    if (collation)
        *collation = '\0';
    Type *type = type_new(shape_of(name));
    type->name = name;

    if (skip(at, '(')) {
        if (type->shape == TYPE_SCALAR)
            read_arguments(type, at);
        else
            read_members(type, at);
    }
    while (skip(at, '[')) {
        Type *list = type_new(TYPE_LIST);
        list->size = (int)g_ascii_strtoll(*at, NULL, 10);
        *at += strcspn(*at, "]");
        skip(at, ']');
        g_ptr_array_add(list->members, type);
        type = list;
    }
    return type;
}

Type *type_parse(const char *text)
{
    return read_type(&text);
}

bool type_is_float(const char *type)
{
    return type && strings_contain(WORDS("FLOAT", "DOUBLE"), type);
}
