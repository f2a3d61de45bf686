#include "load/read/source_file.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/words.h"

static void field_free(gpointer data)
{
    Field *field = data;
    profile_clear(&field->profile);
    g_free(field->name);
    g_free(field->type);
    g_free((char *)field->partition.text);
    g_free(field);
}

SourceFile *source_file_new(const char *path, const char *label, Format format, const CsvOptions *csv)
{
    SourceFile *file = g_new(SourceFile, 1);
    *file = (SourceFile){
        .path = g_strdup(path),
        .label = g_strdup(label),
        .format = format,
        .csv = csv,
        .length = -1,
        .seek_points = g_array_new(FALSE, FALSE, sizeof(SeekPoint)),
        .fields = g_ptr_array_new_with_free_func(field_free),
        .fields_by_name =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
    };
    return file;
}

void source_file_free(SourceFile *file)
{
    g_hash_table_unref(file->fields_by_name);
    g_ptr_array_unref(file->fields);
    g_array_unref(file->seek_points);
    g_clear_pointer(&file->sheet, sheet_map_free);
    g_free(file->path);
    g_free(file->label);
    g_free(file->identity);
    g_free(file);
}

bool source_file_loads(const SourceFile *file, const Field *field)
{
    int end =
        file->sheet || field->is_partition ? field->index + 1 : (int)file->fields->len - file->partitions;
    for (int i = field->index; i < end; i++)
        if (!source_file_field(file, i)->unnamed || source_file_field(file, i)->profile.count > 0)
            return true;
    return false;
}

bool fail_too_wide(GError **error, const char *what)
{
    g_autofree char *limit = count_of(LIMIT_COLUMNS, "column");
    fail(error, PROBLEM_LIMIT_EXCEEDED, "%s has more than %s", what, limit);
    return problem_hint(*error,
                        "Keep fewer fields, or put the rest in one object, which loads as a JSON column.");
}

Field *source_file_add_field(SourceFile *file, const char *name, GError **error)
{
    if (file->fields->len == LIMIT_COLUMNS) {
        g_autofree char *what = source_file_name(file);
        fail_too_wide(error, what);
        return NULL;
    }
    Field *field = g_new(Field, 1);
    *field = (Field){.name = g_strdup(name), .length = strlen(name), .index = (int)file->fields->len};
    if (file->pinned_fields && g_hash_table_contains(file->pinned_fields, name))
        field->profile.text_formats = (TextFormats){.no_numbers = true, .no_dates = true};
    field->profile.sums_numbers = file->sheet != NULL;
    g_ptr_array_add(file->fields, field);

    GPtrArray *same_named = g_hash_table_lookup(file->fields_by_name, name);
    if (!same_named)
        g_hash_table_insert(file->fields_by_name, field->name, same_named = g_ptr_array_new());
    field->nth = (int)same_named->len;
    g_ptr_array_add(same_named, field);
    return field;
}

Field *source_file_add_unnamed(SourceFile *file, GError **error)
{
    int position = (int)file->fields->len;
    g_autofree char *name =
        g_strdup_printf("column_%d", (file->sheet ? sheet_column(file->sheet, position) : position) + 1);
    Field *field = source_file_add_field(file, name, error);
    if (field)
        field->unnamed = true;
    return field;
}

bool source_file_widen(SourceFile *file, int count, GError **error)
{
    while ((int)file->fields->len < count)
        if (!source_file_add_unnamed(file, error))
            return false;
    return true;
}

Field *source_file_find_field(const SourceFile *file, const char *name, int nth)
{
    const GPtrArray *same_named = g_hash_table_lookup(file->fields_by_name, name);
    return same_named && (guint)nth < same_named->len ? same_named->pdata[nth] : NULL;
}

char *source_file_name(const SourceFile *file)
{
    if (!file->label)
        return g_strdup(file->declared ? "the source" : "the code's output");
    return file->format == FORMAT_SPOOL ? g_strdup_printf("%s after `map`", file->label)
                                        : g_strdup(file->label);
}

char *source_file_place(const SourceFile *file, RowLocation place)
{
    g_autofree char *name = source_file_name(file);
    if (place.line > 0)
        return g_strdup_printf("%s %" G_GINT64_FORMAT " of %s", file->sheet ? "row" : "line", place.line,
                               name);
    return g_strdup_printf("row %" G_GINT64_FORMAT " of %s", file->rows_before + place.row + 1, name);
}

bool source_file_locate(const SourceFile *file, RowLocation place, Problem *problem)
{
    if (place.line == 0 || file->sheet)
        problem_detail(problem, "row",
                       json_integer(place.line ? place.line : file->rows_before + place.row + 1));
    return problem_at(problem, file->label, file->sheet ? 0 : (int)MIN(place.line, G_MAXINT), 0);
}

Input *source_file_open_input(const SourceFile *file, GError **error)
{
    g_autofree char *name = source_file_name(file);
    InputFile input = {
        .cancel = file->cancel,
        .path = file->path,
        .name = name,
        .encoding = format_is_spooled(file->format) || file->sheet ? NULL : file->csv->encoding,
        .start = file->start,
        .length = file->length,
    };
    return input_open(&input, error);
}

bool source_file_locate_error(const SourceFile *file, GError **error)
{
    if (problem_is(*error, PROBLEM_INTERRUPTED))
        return false;
    ProblemFields *fields = problem_fields(*error);
    bool lined = !format_is_spooled(file->format) && !file->sheet;
    return problem_at(*error, file->label, lined ? fields->line : 0, lined ? fields->column : 0);
}

bool fail_changed(const SourceFile *file, GError **error)
{
    g_autofree char *name = source_file_name(file);
    g_clear_error(error);
    fail(error, PROBLEM_FILE_UNREADABLE, "%s changed while it was being loaded", name);
    problem_hint(*error, "Run again once the file is completely written.");
    return problem_at(*error, file->label, 0, 0);
}

bool source_file_check_unchanged(const SourceFile *file, GError **error)
{
    if (!file->identity)
        return true;
    g_autofree char *identity = file_identity(file->path);
    return g_strcmp0(identity, file->identity) == 0 || fail_changed(file, error);
}
