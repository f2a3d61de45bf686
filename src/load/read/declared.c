#include "load/read/declared.h"

CellKind cell_kind_of_tag(char tag)
{
    switch (tag) {
    case 'b':
        return CELL_BOOLEAN;
    case 'n':
        return CELL_NUMBER;
    case 'd':
        return CELL_JS_NUMBER;
    case 'j':
        return CELL_NESTED;
    case 'x':
        return CELL_BYTES;
    default:
        return CELL_STRING;
    }
}

static void declared_field_free(gpointer data)
{
    DeclaredField *field = data;
    g_free(field->name);
    g_strfreev(field->types);
    g_free(field);
}

DeclaredFields *declared_fields_from_json(const json_t *list)
{
    DeclaredFields *fields = g_ptr_array_new_with_free_func(declared_field_free);
    FOR_EACH_JSON (item, list) {
        const char *tag = json_get_text(item, "tag");
        DeclaredField field = {
            .name = g_strdup(json_get_text(item, "name")),
            .types = json_get_strings(item, "types"),
            .tagged = !tag,
            .kind = tag ? cell_kind_of_tag(*tag) : CELL_NULL,
        };
        g_ptr_array_add(fields, g_memdup2(&field, sizeof field));
    }
    return fields;
}
