#include "base/json.h"

#include <float.h>

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string_nocheck(valid);
}

json_t *json_from_strings(Strings list)
{
    json_t *array = json_array();
    FOR_EACH_STRING (text, list)
        json_array_append_new(array, json_text(text));
    return array;
}

json_t *json_from_id(int64_t id)
{
    return json_sprintf("%" G_GINT64_FORMAT, id);
}

const char *json_get_text(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

int64_t json_get_int(const json_t *object, const char *name)
{
    const json_t *value = json_object_get(object, name);
    return json_is_real(value) ? (int64_t)json_real_value(value) : json_integer_value(value);
}

bool json_get_bool(const json_t *object, const char *name)
{
    return json_is_true(json_object_get(object, name));
}

GStrv json_get_strings(const json_t *object, const char *name)
{
    const json_t *array = json_object_get(object, name);
    GStrv list = g_new0(char *, json_array_size(array) + 1);
    size_t count = 0;
    FOR_EACH_JSON (item, array)
        if (json_is_string(item))
            list[count++] = g_strdup(json_string_value(item));
    return list;
}

char *json_print(const json_t *json)
{
    return json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY);
}

static bool needs_all_digits(const json_t *json)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (json_is_real(json))
        return g_ascii_strtod(
                   g_ascii_formatd(text, sizeof text, "%." G_STRINGIFY(DBL_DIG) "g", json_real_value(json)),
                   NULL) != json_real_value(json);
    FOR_EACH_JSON (item, json)
        if (needs_all_digits(item))
            return true;
    FOR_EACH_MEMBER (name, value, json)
        if (needs_all_digits(value))
            return true;
    return false;
}

char *json_print_brief(const json_t *json)
{
    return needs_all_digits(json)
               ? json_print(json)
               : json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(DBL_DIG));
}

static bool is_empty(const json_t *value)
{
    return json_is_false(value) || (json_is_integer(value) && json_integer_value(value) == 0) ||
           (json_is_object(value) && json_object_size(value) == 0) ||
           (json_is_array(value) && json_array_size(value) == 0);
}

json_t *json_drop_empty(json_t *object)
{
    const char *name = NULL;
    json_t *value = NULL;
    void *next = NULL;
    json_object_foreach_safe (object, next, name, value)
        if (is_empty(value))
            json_object_del(object, name);
    return object;
}

bool json_rename(json_t *object, const char *old_name, const char *new_name)
{
    bool dropped = json_object_del(object, new_name) == 0;
    json_t *entry = json_object_get(object, old_name);
    if (entry) {
        json_object_set(object, new_name, entry);
        json_object_del(object, old_name);
    }
    return dropped || entry;
}

json_t *json_diff(json_t *from, json_t *to)
{
    json_t *patch = json_object();
    FOR_EACH_MEMBER (name, value, from)
        if (!json_object_get(to, name))
            json_object_set_new(patch, name, json_null());
    FOR_EACH_MEMBER (name, value, to) {
        json_t *old = json_object_get(from, name);
        if (!json_equal(old, value))
            json_object_set_new(patch, name,
                                json_is_object(old) && json_is_object(value) ? json_diff(old, value)
                                                                             : json_deep_copy(value));
    }
    return patch;
}

void json_apply(json_t *object, json_t *patch)
{
    FOR_EACH_MEMBER (name, value, patch) {
        json_t *old = json_object_get(object, name);
        if (json_is_null(value))
            json_object_del(object, name);
        else if (json_is_object(old) && json_is_object(value))
            json_apply(old, value);
        else
            json_object_set_new(object, name, json_deep_copy(value));
    }
}
