#include "cli/terminal/sample_table.h"

#include "export/value_sql.h"

enum {
    TYPE_WIDTH = 24,
    SAMPLE_CHARACTERS = 120, /* even off a terminal: one document or embedding would bury the rest */
};

/* A long type, such as a struct's, is no reason for a wide column. */
static char *type_note(const char *type)
{
    GString *note = g_string_new(type);
    g_string_replace(note, " WITH TIME ZONE", "TZ", 0);
    if (note->len > TYPE_WIDTH && strchr(note->str, '('))
        g_string_append(g_string_truncate(note, strcspn(note->str, "(")),
                        g_str_has_suffix(type, "]") ? "(…)[]" : "(…)");
    return g_string_free(g_string_ascii_down(note), FALSE);
}

/* A time that is cut says as little as a number that is. */
static Align type_align(const Type *type)
{
    if (value_kind(type) == VALUE_NUMBER)
        return ALIGN_RIGHT;
    return type->shape == TYPE_SCALAR && g_str_has_prefix(type->name, "TIME") ? ALIGN_WHOLE : ALIGN_LEFT;
}

Grid *values_grid_new(Page *page, const Columns *columns)
{
    Grid *grid = grid_new(page, GRID_BOXED, 0);
    FOR_EACH (const Column, column, columns) {
        g_autoptr(Type) type = type_parse(column->type);
        g_autofree char *note = type_note(column->type);
        grid_column(grid, column->name, note, type_align(type));
    }
    return grid;
}

char *value_spelt(const char *text, size_t length)
{
    GString *spelt = g_string_sized_new(length);
    for (size_t i = 0; i < length; i++) {
        if (text[i])
            g_string_append_c(spelt, text[i]);
        else
            g_string_append(spelt, "\\x00");
    }
    return g_string_free(spelt, FALSE);
}

void values_grid_cell(Grid *grid, const char *text, size_t length)
{
    g_autofree char *spelt = text ? value_spelt(text, length) : NULL;
    grid_cell(grid, spelt ? STYLE_PLAIN : STYLE_FAINT, "%s", spelt ? spelt : "NULL");
}

/* NULL for null. */
static char *cell_text(const json_t *value)
{
    if (!value || json_is_null(value))
        return NULL;
    g_autofree char *text = json_is_string(value)
                                ? value_spelt(json_string_value(value), json_string_length(value))
                                : json_print_brief(value);
    if (g_utf8_strlen(text, -1) <= SAMPLE_CHARACTERS)
        return g_steal_pointer(&text);
    return g_strdup_printf("%.*s…", (int)(g_utf8_offset_to_pointer(text, SAMPLE_CHARACTERS - 1) - text),
                           text);
}

static void json_cell(Grid *grid, const json_t *value)
{
    g_autofree char *text = cell_text(value);
    values_grid_cell(grid, text, text ? strlen(text) : 0);
}

void sample_print(Page *page, const json_t *sample)
{
    g_autoptr(Columns) columns = columns_from_json(json_object_get(sample, "columns"));
    g_autoptr(Grid) grid = values_grid_new(page, columns);
    FOR_EACH_JSON (row, json_object_get(sample, "rows"))
        FOR_EACH (const Column, column, columns)
            json_cell(grid, json_object_get(row, column->name));
    grid_draw(grid);
}

static void change_cell(Grid *grid, const json_t *before, const json_t *after)
{
    g_autofree char *old = cell_text(before);
    g_autofree char *new = cell_text(after);
    if (json_equal(before, after) || (!old && !new))
        json_cell(grid, after);
    else
        grid_cell(grid, STYLE_WARNING, "%s → %s", old ? old : "NULL", new ? new : "NULL");
}

void sample_print_changes(Page *page, const json_t *before, const json_t *after, Strings names)
{
    g_autoptr(Columns) all = columns_from_json(json_object_get(after, "columns"));
    g_autoptr(Columns) columns = columns_new();
    FOR_EACH_STRING (name, names)
        if (columns_find(all, name))
            columns_add(columns, columns_find(all, name)->name, columns_find(all, name)->type);
    g_autoptr(Grid) grid = values_grid_new(page, columns);
    const json_t *old = json_object_get(before, "rows"), *new = json_object_get(after, "rows");
    FOR_EACH_JSON (item, new)
        FOR_EACH (const Column, column, columns)
            change_cell(grid, json_object_get(json_array_get(old, item_index), column->name),
                        json_object_get(item, column->name));
    grid_draw(grid);
}
