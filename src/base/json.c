#include "base/json.h"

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
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            list[count++] = g_strdup(json_string_value(json_array_get(array, i)));
    return list;
}

char *json_print(const json_t *json)
{
    return json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY);
}
