/* JSON, NDJSON and spools. All are a series of objects, or of arrays of objects, however they are spread over
 * lines. A row that runs into the end of the window is scanned anew once there is more. */
#include "base/limits.h"
#include "load/read/reader.h"
#include "load/value/json_cursor.h"

enum {
    LONGEST_TOKEN = 16 /* of those that can be mistaken for broken when cut: words and escapes */
};

/* Reader.state. */
typedef enum {
    AT_TOP,
    AT_ARRAY_START,
    AFTER_ELEMENT,
} JsonState;

typedef struct {
    const Field *current; /* whose value is being scanned */

    /* Rows mostly have the fields of the row before, in the same order. Entry 0 is the guess for a row's
     * first field, and entry i + 1 for the one after field i. */
    const Field *guesses[LIMIT_COLUMNS + 1];

    /* The scan in which each field was last met, which tells a name that a row repeats. */
    uint32_t met[LIMIT_COLUMNS];
    uint32_t scans;
} JsonRows;

typedef enum {
    SCAN_ROW,
    SCAN_AGAIN, /* passed something that is no row */
    SCAN_END,
    SCAN_STOPPED, /* at bad JSON, or at the end of the window */
    SCAN_FAILED,
} JsonScanResult;

static char *name_of(Cell name)
{
    char *text = g_malloc(name.length + 1);
    if (name.has_escapes)
        json_cell_unescape(&name, text);
    else
        memcpy(text, name.text, name.length);
    for (uint32_t i = 0; i < name.length; i++)
        text[i] = text[i] ? text[i] : ' ';
    text[name.length] = '\0';
    return text;
}

static const Field *look_up(Reader *reader, const Cell *name, GError **error)
{
    const JsonRows *rows = reader->format;
    g_autofree char *text = name_of(*name);
    const Field *field = NULL;
    for (int nth = 0; (field = source_file_find_field(reader->file, text, nth)); nth++)
        if (rows->met[field->index] != rows->scans)
            return field;
    if (reader->profiling)
        return source_file_add_field(reader->profiling, text, error);
    fail_changed(reader->file, error);
    return NULL;
}

static inline const Field *field_named(Reader *reader, const Cell *name, int previous, GError **error)
{
    JsonRows *rows = reader->format;
    const Field *field = rows->guesses[previous + 1];
    if (!field || field->length != name->length || field->nth > 0 || name->has_escapes ||
        rows->met[field->index] == rows->scans || memcmp(field->name, name->text, name->length) != 0)
        field = rows->guesses[previous + 1] = look_up(reader, name, error);
    if (field)
        rows->met[field->index] = rows->scans;
    return field;
}

/* The cursor stands after the opening brace. */
static JsonScanResult scan_object(Reader *reader, JsonCursor *cursor, GError **error)
{
    JsonRows *rows = reader->format;
    if (++rows->scans == 0) {
        memset(rows->met, 0, sizeof rows->met);
        rows->scans = 1;
    }
    reader->count = 0;
    if (json_cursor_take(cursor, '}'))
        return SCAN_ROW;
    int previous = -1;
    do {
        Cell name;
        rows->current = NULL;
        if (!json_cursor_name(cursor, &name))
            return SCAN_STOPPED;
        const Field *field = rows->current = field_named(reader, &name, previous, error);
        if (!field)
            return SCAN_FAILED;
        Cell *cell = &reader->cells[reader->count];
        if (!json_cursor_value(cursor, 0, cell))
            return SCAN_STOPPED;
        cell->field = (uint16_t)(previous = field->index);
        reader->count += cell->kind != CELL_NULL;
    } while (json_cursor_take(cursor, ','));
    return json_cursor_expect(cursor, '}', "`,` or `}`") ? SCAN_ROW : SCAN_STOPPED;
}

static JsonScanResult refuse_value(Reader *reader, JsonCursor *cursor, GError **error)
{
    Cell value;
    if (!json_cursor_value(cursor, 0, &value) || (!reader->input->ended && cursor->at == reader->input->end))
        return SCAN_STOPPED;
    g_autofree char *excerpt = cell_excerpt(&value);
    g_autofree char *place = source_file_place(reader->file, reader->place);
    fail(error, PROBLEM_ROW_NOT_OBJECT, "%s has %s where a row should be", place, excerpt);
    problem_hint(*error,
                 "A JSON file holds an array of objects, and an NDJSON file one object on each line.");
    source_file_locate(reader->file, reader->place, *error);
    return SCAN_FAILED;
}

static JsonScanResult scan(Reader *reader, JsonCursor *cursor, JsonState *state, GError **error)
{
    if (*state == AT_TOP) {
        json_cursor_skip_space(cursor);
        if (cursor->at == reader->input->end)
            return reader->input->ended ? SCAN_END : SCAN_STOPPED;
        if (json_cursor_take(cursor, '[')) {
            *state = AT_ARRAY_START;
            return SCAN_AGAIN;
        }
    } else if (json_cursor_take(cursor, ']')) {
        *state = AT_TOP;
        return SCAN_AGAIN;
    } else if (*state == AFTER_ELEMENT && !json_cursor_expect(cursor, ',', "`,` or `]`")) {
        return SCAN_STOPPED;
    } else {
        *state = AFTER_ELEMENT;
    }
    bool object = json_cursor_take(cursor, '{');
    reader->place.line = cursor->spool ? 0 : cursor->line;
    if (!object)
        return refuse_value(reader, cursor, error);
    const char *start = cursor->at - 1;
    int64_t line = cursor->line;
    JsonScanResult result = scan_object(reader, cursor, error);
    if (result == SCAN_ROW && cursor->at - start > LIMIT_ROW_BYTES) {
        input_fail_row_size(reader->input, line, error);
        return SCAN_FAILED;
    }
    bool unended = result == SCAN_ROW && cursor->spool && !json_cursor_expect(cursor, '\n', "a line feed");
    return unended ? SCAN_STOPPED : result;
}

static bool refuse_row(const Reader *reader, const JsonCursor *cursor, GError **error)
{
    const JsonRows *rows = reader->format;
    const char *field = rows->current ? rows->current->name : "a name";
    g_autofree char *place = source_file_place(reader->file, reader->place);
    if (cursor->too_deep) {
        fail(error, PROBLEM_LIMIT_EXCEEDED, "`%s` in %s is nested more than %d levels deep", field, place,
             LIMIT_NESTING);
        problem_hint(*error, "Flatten the value, or turn it into text.");
    } else {
        fail(error, cursor->spool ? PROBLEM_UNSERIALIZABLE_VALUE : PROBLEM_FILE_UNREADABLE,
             "`%s` in %s has half of a character (%.6s), which UTF-8 cannot hold", field, place, cursor->at);
        problem_hint(*error,
                     "The text was probably cut in the middle of an emoji. Cut it between characters, or "
                     "mend it with toWellFormed().");
    }
    return source_file_locate(reader->file, reader->place, *error);
}

/* A line of NDJSON that is cut short shows only later: after a `:` or a `,`, the next row passes for a value.
 */
static bool is_line_cut(const Reader *reader, const JsonCursor *cursor)
{
    if (reader->file->format != FORMAT_NDJSON || reader->place.line == 0 ||
        cursor->line == reader->place.line)
        return false;
    const char *next = reader->input->at + strspn(reader->input->at, " \t\r\n");
    next += strcspn(next, "\r\n");
    next += strspn(next, " \t\r\n");
    return *next == '{' || next == reader->input->end;
}

static bool refuse_syntax(const Reader *reader, const JsonCursor *cursor, GError **error)
{
    const Input *input = reader->input;
    RowLocation place = reader->place;
    bool cut = is_line_cut(reader, cursor);
    place.line = cursor->spool ? 0 : cut ? place.line : cursor->line;
    g_autofree char *where = source_file_place(reader->file, place);
    if (cut) {
        fail(error, PROBLEM_FILE_UNREADABLE, "%s is not valid JSON: it ends in the middle of a row", where);
        problem_hint(*error, "The line is cut short; complete it, or export the file again.");
        return source_file_locate(reader->file, place, *error);
    }

    Cell rest = {.text = cursor->at, .length = (uint32_t)strcspn(cursor->at, "\r\n"), .kind = CELL_STRING};
    g_autofree char *found = cursor->at == input->end ? g_strdup("the end of the file")
                             : rest.length == 0 ? g_strdup(*cursor->at ? "the end of the line" : "a NUL")
                                                : cell_excerpt(&rest);
    fail(error, PROBLEM_FILE_UNREADABLE, "%s is not valid JSON: expected %s, found %s", where,
         cursor->expected, found);
    if (cursor->at == input->end)
        problem_hint(*error, "The file is cut short; export or download it again.");
    else if (!*cursor->at)
        problem_hint(*error, "If the file is UTF-16, set `csv: { encoding: \"utf-16le\" }`.");
    else
        problem_hint(
            *error,
            "Correct the file. JSON has no comments, no single quotes and no comma after the last item.");
    return source_file_locate(reader->file, place, *error);
}

/* The strings that `map` made of a CSV file's cells are still CSV cells. */
static void restore_csv_cells(Reader *reader)
{
    int kept = 0;
    for (int i = 0; i < reader->count; i++) {
        Cell cell = reader->cells[i];
        if (cell.kind == CELL_STRING)
            cell.kind = CELL_CSV;
        if (cell.kind != CELL_CSV || cell_trimmed(&cell).length > 0)
            reader->cells[kept++] = cell;
    }
    reader->count = kept;
}

static inline void finish_row(Reader *reader, size_t row_bytes)
{
    char *room = NULL;
    for (Cell *cell = reader->cells; cell < reader->cells + reader->count; cell++) {
        if (G_LIKELY(!cell->has_escapes))
            continue;
        if (!room)
            room = g_string_set_size(reader->unescaped, row_bytes)->str;
        json_cell_unescape(cell, room);
        room += cell->length;
    }
    if (reader->file->delimiter)
        restore_csv_cells(reader);
}

static bool next_row(Reader *reader, GError **error)
{
    Input *input = reader->input;
    for (;;) {
        JsonCursor cursor = {
            .at = input->at, .line = input->line, .spool = reader->file->format == FORMAT_SPOOL};
        JsonState state = (JsonState)reader->state;
        reader->place.line = 0;
        JsonScanResult result = scan(reader, &cursor, &state, error);
        if (result == SCAN_END || result == SCAN_FAILED)
            return false;
        if (result == SCAN_STOPPED) {
            if (input->ended || input->end - cursor.at > LONGEST_TOKEN)
                return cursor.too_deep || cursor.lone_surrogate ? refuse_row(reader, &cursor, error)
                                                                : refuse_syntax(reader, &cursor, error);
            if (!input_fill(input, error))
                return false;
            continue;
        }
        size_t scanned = (size_t)(cursor.at - input->at);
        input->at = cursor.at;
        input->line = cursor.line + cursor.spool;
        reader->state = (int)state;
        if (result == SCAN_ROW) {
            finish_row(reader, scanned);
            return true;
        }
    }
}

static bool has_field(const Reader *reader, const Field *field)
{
    const JsonRows *rows = reader->format;
    return rows->met[field->index] == rows->scans;
}

bool json_reader_start(Reader *reader, GError **error)
{
    reader->next = next_row;
    reader->has_field = has_field;
    reader->format = g_new0(JsonRows, 1);
    reader->free_format = g_free;
    Input *input = reader->input;
    if (!input_fill(input, error))
        return false;
    if (reader->profiling)
        reader->profiling->blank = input->ended && input->at + strspn(input->at, " \t\r\n") == input->end;
    return true;
}
