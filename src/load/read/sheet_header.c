#include "load/read/sheet_header.h"

static const MergedRange *merge_at(const SheetMap *map, int64_t row, int column)
{
    for (guint i = 0; i < map->merges->len; i++) {
        const MergedRange *merge = &g_array_index(map->merges, MergedRange, i);
        if (row >= merge->top && row <= merge->bottom && column >= merge->left && column <= merge->right)
            return merge;
    }
    return NULL;
}

/* The row names groups of columns, beside a name that reaches further down. */
static bool names_groups(const SheetMap *map, int64_t row)
{
    bool group = false, tall = false;
    for (guint i = 0; i < map->merges->len; i++) {
        const MergedRange *merge = &g_array_index(map->merges, MergedRange, i);
        group |= merge->bottom == row && merge->right > merge->left;
        tall |= merge->top <= row && merge->bottom > row;
    }
    return group && tall;
}

int64_t sheet_skip_to_names(CsvSplitter text, int64_t skip)
{
    for (int64_t record = 0; record <= skip && csv_split(&text) == SPLIT_RECORD; record += text.filled > 0)
        skip += record == skip && text.filled > 0 && names_groups(text.sheet, text.line - 1);
    return skip;
}

/* NULL for a position without one. */
static GPtrArray *own_names(const SheetMap *map, const CsvSplitter *header, int64_t row)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(names, header->count);
    for (const Cell *cell = header->cells; cell < header->cells + header->filled; cell++)
        names->pdata[cell->field] = g_strstrip(g_strndup(cell->text, cell->length));
    for (int position = 0; position < header->count; position++) {
        const MergedRange *merge =
            names->pdata[position] ? NULL : merge_at(map, row, sheet_column(map, position));
        if (merge && merge->left == sheet_column(map, position))
            names->pdata[position] = g_strdup(merge->text);
    }
    return names;
}

static bool is_repeated(const GPtrArray *names, guint position)
{
    for (guint i = 0; i < names->len; i++)
        if (i != position && g_strcmp0(names->pdata[i], names->pdata[position]) == 0)
            return true;
    return false;
}

bool sheet_add_fields(SourceFile *file, const CsvSplitter *header, int64_t row, GError **error)
{
    const SheetMap *map = file->sheet;
    g_autoptr(GPtrArray) names = own_names(map, header, row);
    for (guint position = 0; position < names->len; position++) {
        const char *name = names->pdata[position];
        const MergedRange *above = name && is_repeated(names, position)
                                       ? merge_at(map, row - 1, sheet_column(map, (int)position))
                                       : NULL;
        bool is_group = above && above->bottom < row && above->right - above->left + 1 < (int)names->len;
        g_autofree char *whole = is_group ? g_strconcat(above->text, " ", name, NULL) : g_strdup(name);
        if (!(whole ? source_file_add_field(file, whole, error) : source_file_add_unnamed(file, error)))
            return false;
    }
    return true;
}
