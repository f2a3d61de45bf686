#include "cli/terminal/row_table.h"

#include "cli/terminal/sample_table.h"

enum {
    TABLE_CELLS = 200 * 1000,
    TABLE_BYTES = 8 << 20,
};

static void table_begin(RowWriter *writer)
{
    RowTable *table = (RowTable *)writer;
    table->grid = values_grid_new(table->page, writer->columns);
    table->cells = table->bytes = 0;
}

static void table_end(RowWriter *writer)
{
    RowTable *table = (RowTable *)writer;
    table->cut |= grid_draw(table->grid);
    g_clear_pointer(&table->grid, grid_free);
    g_string_append(writer->out, table->page->text->str);
    g_string_truncate(table->page->text, 0);
}

static void table_row(RowWriter *writer)
{
    RowTable *table = (RowTable *)writer;
    if (table->cells >= TABLE_CELLS || table->bytes >= TABLE_BYTES) {
        table_end(writer);
        table_begin(writer);
    }
    for (int i = 0; i < (int)writer->columns->len; i++) {
        const GString *cell = row_cursor_cell(writer->cursor, i);
        values_grid_cell(table->grid, cell ? cell->str : NULL, cell ? cell->len : 0);
        table->cells++;
        table->bytes += cell ? cell->len : 0;
    }
}

RowTable row_table_new(Page *page)
{
    return (RowTable){{.cells = CELLS_TEXT, .begin = table_begin, .row = table_row, .end = table_end},
                      .page = page};
}
