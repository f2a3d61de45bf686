#include "cli/terminal/grid.h"

#include "base/words.h"

enum {
    /* A column narrower than this says too little to be worth its place. */
    NARROWEST_CUT = 12,
    /* Off a terminal nothing is cut, but one huge cell must not have every other row padded to its width. */
    WIDEST_PADDING = 120,
};

typedef struct {
    char *heading, *note;
    Align align;
    int width;
} GridColumn;

typedef struct {
    char *text;
    Style style;
} GridCell;

struct Grid {
    Page *page;
    GridLook look;
    int indent;
    GArray *columns;
    GArray *cells;
    guint shown; /* columns, counted from the left */
};

static void column_clear(void *data)
{
    GridColumn *column = data;
    g_free(column->heading);
    g_free(column->note);
}

static void cell_clear(void *data)
{
    g_free(((GridCell *)data)->text);
}

Grid *grid_new(Page *page, GridLook look, int indent)
{
    Grid *grid = g_new0(Grid, 1);
    *grid = (Grid){.page = page, .look = look, .indent = indent};
    grid->columns = g_array_new(FALSE, FALSE, sizeof(GridColumn));
    grid->cells = g_array_new(FALSE, FALSE, sizeof(GridCell));
    g_array_set_clear_func(grid->columns, column_clear);
    g_array_set_clear_func(grid->cells, cell_clear);
    return grid;
}

void grid_free(Grid *grid)
{
    g_array_unref(grid->columns);
    g_array_unref(grid->cells);
    g_free(grid);
}

static GridColumn *column_at(const Grid *grid, guint index)
{
    return &g_array_index(grid->columns, GridColumn, index);
}

void grid_column(Grid *grid, const char *heading, const char *note, Align align)
{
    g_assert(grid->cells->len == 0);
    GridColumn column = {.heading = page_clean(grid->page, heading ? heading : ""),
                         .note = page_clean(grid->page, note ? note : ""),
                         .align = align};
    column.width = MAX(text_width(column.heading), text_width(column.note));
    g_array_append_val(grid->columns, column);
}

void grid_cell(Grid *grid, Style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);

    GridCell cell = {page_clean(grid->page, text), style};
    GridColumn *column = column_at(grid, grid->cells->len % grid->columns->len);
    int width = text_width(cell.text);
    column->width = MAX(column->width, width);
    g_array_append_val(grid->cells, cell);
}

void grid_count(Grid *grid, int64_t count)
{
    g_autofree char *text = count_text(count);
    grid_cell(grid, STYLE_PLAIN, "%s", text);
}

static int capped_width(const GridColumn *column, int cap)
{
    bool whole = column->align == ALIGN_RIGHT || column->align == ALIGN_WHOLE;
    return whole ? column->width : MIN(column->width, cap);
}

/* Of a whole line, when the first `count` columns are shown and no text is wider than `cap`. */
static int line_width(const Grid *grid, guint count, int cap)
{
    int width = grid->indent + (grid->look == GRID_BOXED ? 1 + 3 * (int)count : 2 * ((int)count - 1));
    for (guint i = 0; i < count; i++)
        width += capped_width(column_at(grid, i), cap);
    return width;
}

/* Returns whether the window takes less than all of it. */
static bool fit(Grid *grid)
{
    int window = grid->page->width;
    int cap = window ? window : WIDEST_PADDING;
    bool too_wide = window && line_width(grid, grid->columns->len, G_MAXINT) > window;
    grid->shown = window ? 1 : grid->columns->len;
    while (grid->shown < grid->columns->len && line_width(grid, grid->shown + 1, NARROWEST_CUT) <= window)
        grid->shown++;
    while (window && cap > NARROWEST_CUT && line_width(grid, grid->shown, cap) > window)
        cap--;
    for (guint i = 0; i < grid->shown; i++)
        column_at(grid, i)->width = capped_width(column_at(grid, i), cap);
    return too_wide;
}

static void draw_border(const Grid *grid, const char *left, const char *joint, const char *right)
{
    if (grid->look != GRID_BOXED)
        return;
    g_autoptr(GString) border = g_string_new(left);
    for (guint i = 0; i < grid->shown; i++) {
        for (int n = column_at(grid, i)->width + 2; n > 0; n--)
            g_string_append(border, "─");
        g_string_append(border, i + 1 < grid->shown ? joint : right);
    }
    page_pad(grid->page, grid->indent);
    page_put(grid->page, STYLE_FAINT, border->str);
    page_newline(grid->page);
}

/* Draws what fits of `*rest`, and leaves it at what is for the next line. */
static void draw_cell(Page *page, const GridColumn *column, Style style, const char **rest)
{
    bool wraps = page->width && column->align == ALIGN_WRAP;
    size_t length = wraps ? text_break(*rest, column->width) : strlen(*rest);
    g_autoptr(GString) text = g_string_new_len(*rest, (gssize)length);
    *rest += length + strspn(*rest + length, " ");
    if (page->width)
        text_clip(text, column->width);

    int padding = column->width - text_width(text->str);
    page_pad(page, column->align == ALIGN_RIGHT ? padding : 0);
    page_put(page, style, text->str);
    page_pad(page, column->align == ALIGN_RIGHT ? 0 : padding);
}

/* Returns whether a cell has text left. */
static bool draw_line(const Grid *grid, const GridCell *cells, const char **rests)
{
    Page *page = grid->page;
    bool boxed = grid->look == GRID_BOXED;
    bool more = false;
    page_pad(page, grid->indent);
    for (guint i = 0; i < grid->shown; i++) {
        if (boxed)
            page_put(page, STYLE_FAINT, i ? " │ " : "│ ");
        else
            page_pad(page, i ? 2 : 0);
        draw_cell(page, column_at(grid, i), cells[i].style, &rests[i]);
        more = more || *rests[i];
    }
    if (boxed)
        page_put(page, STYLE_FAINT, " │");
    while (page->text->len && page->text->str[page->text->len - 1] == ' ')
        g_string_truncate(page->text, page->text->len - 1);
    page_newline(page);
    return more;
}

static void draw_row(const Grid *grid, const GridCell *cells)
{
    g_autofree const char **rests = g_new0(const char *, grid->shown);
    for (guint i = 0; i < grid->shown; i++)
        rests[i] = cells[i].text;
    while (draw_line(grid, cells, rests))
        continue;
}

/* Draws the headings or the notes; false when there are none. */
static bool draw_head(const Grid *grid, bool notes)
{
    g_autofree GridCell *cells = g_new0(GridCell, grid->shown);
    bool any = false;
    for (guint i = 0; i < grid->shown; i++) {
        const GridColumn *column = column_at(grid, i);
        cells[i] = notes ? (GridCell){column->note, STYLE_FAINT} : (GridCell){column->heading, STYLE_STRONG};
        any = any || *cells[i].text;
    }
    if (any)
        draw_row(grid, cells);
    return any;
}

static void name_hidden_columns(const Grid *grid)
{
    g_autofree char *count = count_of(grid->columns->len - grid->shown, "more column");
    g_autoptr(GString) line = g_string_new(count);
    for (guint i = grid->shown; i < grid->columns->len; i++)
        if (*column_at(grid, i)->heading)
            g_string_append_printf(line, "%s %s", i == grid->shown ? ":" : ",", column_at(grid, i)->heading);
    text_clip(line, grid->page->width - grid->indent);
    page_pad(grid->page, grid->indent);
    page_put(grid->page, STYLE_FAINT, line->str);
    page_newline(grid->page);
}

bool grid_draw(Grid *grid)
{
    guint count = grid->columns->len;
    g_assert(count > 0 && grid->cells->len % count == 0);
    bool cut = fit(grid);

    draw_border(grid, "┌", "┬", "┐");
    bool headings = draw_head(grid, false);
    bool notes = draw_head(grid, true);
    if ((headings || notes) && grid->cells->len)
        draw_border(grid, "├", "┼", "┤");
    for (guint at = 0; at < grid->cells->len; at += count)
        draw_row(grid, &g_array_index(grid->cells, GridCell, at));
    draw_border(grid, "└", "┴", "┘");
    if (grid->shown < count)
        name_hidden_columns(grid);
    return cut;
}
