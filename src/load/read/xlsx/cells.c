#include "load/read/xlsx/cells.h"

#include "base/limits.h"
#include "load/read/xlsx/xml.h"

enum {
    LETTERS = 26,
    MOST_ROWS = 64 << 20, /* far more than a spreadsheet has, since libraries write more */
};

typedef enum {
    STORED_NUMBER,
    STORED_SHARED_TEXT,
    STORED_TEXT,
    STORED_BOOLEAN,
    STORED_ISO_DATE,
    STORED_ERROR,
} StoredType;

typedef struct {
    const Book *book;
    const BookSheet *sheet;
    SheetWriter *writer; /* NULL to stop at the first value */
    SheetGaps *gaps;
    bool found;
    bool in_data;

    /* The cell. Rows and cells may leave out their place, and then follow the last. */
    int row, column;
    int last_row, last_column; /* of the last that had a value */
    StoredType type;
    NumberStyle style;
    bool in_value, has_value, has_formula;
    RichText text;
    GString *value;
} CellReading;

char *cell_reference(int row, int column)
{
    GString *text = g_string_new(NULL);
    for (int rest = column + 1; rest > 0; rest = (rest - 1) / LETTERS)
        g_string_prepend_c(text, (char)('A' + (rest - 1) % LETTERS));
    g_string_append_printf(text, "%d", row);
    return g_string_free(text, FALSE);
}

static bool refuse_cell(const CellReading *reading, const char *fault, GError **error)
{
    g_autofree char *cell = cell_reference(reading->row, reading->column);
    return package_fail(reading->book->package, error, "the cell %s of `%s` %s", cell, reading->sheet->name,
                        fault);
}

/* Reads the digits that `*text` starts with, and moves past them. -1 if there are none, or far too many. */
static inline int read_index(const char **text)
{
    int64_t number = g_ascii_isdigit(**text) ? 0 : -1;
    for (; g_ascii_isdigit(**text); ++*text)
        number = MIN(number * 10 + (**text - '0'), G_MAXINT);
    return number == G_MAXINT ? -1 : (int)number;
}

/* The same for letters, of which A is 0. */
static inline int read_column(const char **text)
{
    int number = 0;
    for (; g_ascii_isalpha(**text); ++*text)
        number = MIN(number * LETTERS + (**text | 0x20) - 'a' + 1, SHEET_MOST_COLUMNS + 1);
    return number > SHEET_MOST_COLUMNS ? -1 : number - 1;
}

static inline StoredType stored_type(const char *name)
{
    switch (*name) {
    case 's':
        return name[1] ? STORED_TEXT : STORED_SHARED_TEXT; /* "str" is a formula's */
    case 'i':
        return STORED_TEXT;
    case 'b':
        return STORED_BOOLEAN;
    case 'd':
        return STORED_ISO_DATE;
    case 'e':
        return STORED_ERROR;
    default:
        return STORED_NUMBER;
    }
}

static bool open_cell(CellReading *reading, Strings attributes, GError **error)
{
    const GByteArray *styles = reading->book->styles;
    int style = 0;
    reading->column++;
    reading->type = STORED_NUMBER;
    for (; *attributes; attributes += 2) {
        const char *value = attributes[1];
        char name = attributes[0][1] ? '\0' : attributes[0][0];
        if (name == 'r')
            reading->column = read_column(&value);
        else if (name == 's')
            style = read_index(&value);
        else if (name == 't')
            reading->type = stored_type(value);
    }
    reading->style = (guint)style < styles->len ? styles->data[style] : SHOWN_AS_NUMBER;
    reading->has_value = reading->has_formula = false;
    g_string_truncate(reading->value, 0);
    return (reading->column >= 0 && reading->column < SHEET_MOST_COLUMNS) ||
           package_fail(reading->book->package, error, "a cell in row %d of `%s` is in no column",
                        reading->row, reading->sheet->name);
}

static bool open_row(CellReading *reading, Strings attributes, GError **error)
{
    const char *number = xml_attribute(attributes, "r");
    reading->row = number ? read_index(&number) : reading->row + 1;
    reading->column = -1;
    return (reading->row > 0 && reading->row <= MOST_ROWS) ||
           package_fail(reading->book->package, error, "a row of `%s` has no possible number",
                        reading->sheet->name);
}

/* Some writers give the text as a value too. */
static void open_inline_text(CellReading *reading)
{
    reading->type = STORED_TEXT;
    g_string_truncate(reading->value, 0);
}

static void add_merge(const CellReading *reading, const char *range)
{
    MergedRange merge = {0};
    merge.left = read_column(&range);
    merge.top = read_index(&range);
    range += *range == ':';
    merge.right = read_column(&range);
    merge.bottom = read_index(&range);
    sheet_writer_merge(reading->writer, merge);
}

static bool on_open(void *data, const char *element, Strings attributes, GError **error)
{
    CellReading *reading = data;
    if (!reading->in_data) {
        const char *range = g_str_equal(element, "mergeCell") ? xml_attribute(attributes, "ref") : NULL;
        if (range && reading->writer)
            add_merge(reading, range);
        reading->in_data = g_str_equal(element, "sheetData");
        return true;
    }
    switch (element[1] ? '\0' : element[0]) {
    case 'c':
        return open_cell(reading, attributes, error);
    case 'v':
        reading->in_value = !reading->has_value;
        return reading->has_value = true;
    case 'f':
        return reading->has_formula = true;
    default:
        if (g_str_equal(element, "is"))
            open_inline_text(reading);
        rich_text_follow(&reading->text, element, true);
        reading->has_value |= reading->text.in_run;
        return !g_str_equal(element, "row") || open_row(reading, attributes, error);
    }
}

static bool on_text(void *data, const char *text, size_t length, GError **error)
{
    CellReading *reading = data;
    if (reading->in_value || reading->text.in_run)
        g_string_append_len(reading->value, text, (gssize)length);
    return reading->value->len <= LIMIT_ROW_BYTES || refuse_cell(reading, "has no end", error);
}

static void count_cell(CellCount *cells, const CellReading *reading)
{
    if (cells->count++ == 0)
        *cells = (CellCount){1, reading->row, reading->column};
}

static bool find_shared_text(const CellReading *reading, Cell *cell)
{
    const GArray *ends = reading->book->text_ends;
    const char *digits = reading->value->str + strspn(reading->value->str, " \t\r\n");
    int index = read_index(&digits);
    if ((guint)index >= ends->len)
        return false;
    uint32_t start = index ? g_array_index(ends, uint32_t, index - 1) : 0;
    *cell = (Cell){.text = reading->book->texts->str + start,
                   .length = g_array_index(ends, uint32_t, index) - start,
                   .kind = CELL_STRING};
    return true;
}

/* The format tells a date from the midnight that starts it. */
static void tidy_iso_date(GString *value, NumberStyle style)
{
    enum {
        DATE_BYTES = sizeof "2026-01-31" - 1
    };
    if (g_str_has_suffix(value->str, "Z"))
        g_string_truncate(value, value->len - 1);
    if (style == SHOWN_AS_DATE && value->len > DATE_BYTES &&
        !value->str[DATE_BYTES + strspn(value->str + DATE_BYTES, "T0:.")])
        g_string_truncate(value, DATE_BYTES);
}

/* False if what is stored is not of the type that the cell declares. */
static bool read_value(CellReading *reading, Cell *cell)
{
    GString *value = reading->value;
    CellKind kind = CELL_STRING;
    switch (reading->type) {
    case STORED_SHARED_TEXT:
        return find_shared_text(reading, cell);
    case STORED_NUMBER:
        kind = spell_number(value, reading->style, reading->book->from_1904);
        break;
    case STORED_BOOLEAN:
        kind = strings_contain(WORDS("0", "1", "false", "true"), value->str) ? CELL_BOOLEAN : CELL_NULL;
        g_string_assign(value, *value->str == '1' || *value->str == 't' ? "true" : "false");
        break;
    case STORED_ISO_DATE:
        tidy_iso_date(value, reading->style);
        break;
    default:
        unescape_text(value, 0);
    }
    *cell = (Cell){.text = value->str, .length = (uint32_t)value->len, .kind = kind};
    return kind != CELL_NULL;
}

/* Returns whether the cell has a value. A formula may well give empty text, but no empty number. */
static bool note_gaps(CellReading *reading)
{
    SheetGaps *gaps = reading->gaps;
    bool empty = reading->value->len == 0;
    gaps->formulas += reading->has_formula;
    if (reading->type == STORED_ERROR && !empty)
        count_cell(&gaps->errors, reading);
    else if (reading->has_formula && empty && (!reading->has_value || reading->type != STORED_TEXT))
        count_cell(&gaps->unsaved, reading);
    else if (reading->has_formula && g_str_equal(reading->value->str, "0"))
        count_cell(&gaps->zeros, reading);
    return !empty && reading->type != STORED_ERROR;
}

static bool close_cell(CellReading *reading, GError **error)
{
    Cell cell;
    if (!note_gaps(reading))
        return true;
    if (reading->row == 0 || reading->column < 0 || reading->row < reading->last_row ||
        (reading->row == reading->last_row && reading->column <= reading->last_column))
        return refuse_cell(reading, "is out of order", error);
    if (!read_value(reading, &cell))
        return refuse_cell(reading, "does not hold what it declares", error);
    if (cell_trimmed(&cell).length == 0)
        return true;
    reading->found = true;
    reading->last_row = reading->row;
    reading->last_column = reading->column;
    bool of_clock = reading->type == STORED_ISO_DATE ||
                    (reading->type == STORED_NUMBER && reading->style == SHOWN_AS_TIME);
    bool is_time = of_clock && cell.length > 2 && cell.text[2] == ':';
    cell.field = (uint16_t)reading->column;
    return reading->writer && sheet_writer_add(reading->writer, reading->row, &cell, is_time, error) &&
           package_check_expansion(reading->book->package, sheet_writer_bytes(reading->writer), error);
}

static bool on_close(void *data, const char *element, GError **error)
{
    CellReading *reading = data;
    if (!reading->in_data)
        return true;
    switch (element[1] ? '\0' : element[0]) {
    case 'c':
        return close_cell(reading, error);
    case 'v':
        reading->in_value = false;
        return true;
    default:
        rich_text_follow(&reading->text, element, false);
        reading->in_data = !g_str_equal(element, "sheetData");
        return true;
    }
}

static bool parse(CellReading *reading, GError **error)
{
    static const XmlHandlers handlers = {on_open, on_close, on_text};
    g_autoptr(GString) value = reading->value = g_string_new(NULL);
    return xml_parse(reading->book->package, reading->sheet->part, &handlers, reading, error);
}

bool cells_read(const Book *book, const BookSheet *sheet, SheetWriter *writer, SheetGaps *gaps,
                GError **error)
{
    return parse(&(CellReading){.book = book, .sheet = sheet, .writer = writer, .gaps = gaps}, error);
}

bool cells_find_any(const Book *book, const BookSheet *sheet, bool *found, GError **error)
{
    SheetGaps gaps = {0};
    CellReading reading = {.book = book, .sheet = sheet, .gaps = &gaps};
    bool parsed = parse(&reading, error);
    *found = reading.found;
    return parsed;
}
