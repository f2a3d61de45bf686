#include "load/read/part.h"

#include "base/limits.h"
#include "base/words.h"

static void field_free(gpointer data)
{
    Field *field = data;
    profile_clear(&field->profile);
    g_free(field->name);
    g_free(field->type);
    g_free(field);
}

Part *part_new(const char *path, const char *label, Format format, const CsvOptions *csv)
{
    Part *part = g_new(Part, 1);
    *part = (Part){
        .path = g_strdup(path),
        .label = g_strdup(label),
        .format = format,
        .csv = csv,
        .length = -1,
        .marks = g_array_new(FALSE, FALSE, sizeof(Mark)),
        .fields = g_ptr_array_new_with_free_func(field_free),
        .fields_by_name =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
    };
    return part;
}

void part_free(Part *part)
{
    g_hash_table_unref(part->fields_by_name);
    g_ptr_array_unref(part->fields);
    g_array_unref(part->marks);
    g_free(part->path);
    g_free(part->label);
    g_free(part->identity);
    g_free(part);
}

int part_width(const Part *part)
{
    int width = (int)part->fields->len;
    while (width > 0 && part_field(part, width - 1)->unnamed &&
           part_field(part, width - 1)->profile.count == 0)
        width--;
    return width;
}

bool fail_too_wide(GError **error, const char *what)
{
    g_autofree char *limit = count_of(LIMIT_COLUMNS, "column");
    fail(error, PROBLEM_LIMIT_EXCEEDED, "%s has more than %s", what, limit);
    return problem_hint(*error,
                        "Keep fewer fields, or put the rest in one object, which loads as a JSON column.");
}

Field *part_add_field(Part *part, const char *name, GError **error)
{
    if (part->fields->len == LIMIT_COLUMNS) {
        g_autofree char *what = part_name(part);
        fail_too_wide(error, what);
        return NULL;
    }
    Field *field = g_new(Field, 1);
    *field = (Field){.name = g_strdup(name), .length = strlen(name), .index = (int)part->fields->len};
    if (part->typed_fields && g_hash_table_contains(part->typed_fields, name))
        field->profile.spelling = (Spelling){.no_numbers = true, .no_dates = true};
    g_ptr_array_add(part->fields, field);

    GPtrArray *namesakes = g_hash_table_lookup(part->fields_by_name, name);
    if (!namesakes)
        g_hash_table_insert(part->fields_by_name, field->name, namesakes = g_ptr_array_new());
    field->nth = (int)namesakes->len;
    g_ptr_array_add(namesakes, field);
    return field;
}

Field *part_find_field(const Part *part, const char *name, int nth)
{
    const GPtrArray *namesakes = g_hash_table_lookup(part->fields_by_name, name);
    return namesakes && (guint)nth < namesakes->len ? namesakes->pdata[nth] : NULL;
}

char *part_name(const Part *part)
{
    if (!part->label)
        return g_strdup("the code's output");
    return part->format == FORMAT_SPOOL ? g_strdup_printf("%s after `map`", part->label)
                                        : g_strdup(part->label);
}

char *part_place(const Part *part, Place place)
{
    g_autofree char *name = part_name(part);
    if (place.line > 0)
        return g_strdup_printf("line %" G_GINT64_FORMAT " of %s", place.line, name);
    return g_strdup_printf("row %" G_GINT64_FORMAT " of %s", part->rows_before + place.row + 1, name);
}

bool part_locate(const Part *part, Place place, Problem *problem)
{
    if (place.line == 0)
        problem_detail(problem, "row", json_integer(part->rows_before + place.row + 1));
    return problem_at(problem, part->label, (int)MIN(place.line, G_MAXINT), 0);
}
