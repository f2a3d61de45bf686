/* Rows from a database, in the text format of PostgreSQL's COPY, which that server writes itself: a line for
 * each row, \N for NULL, \000 for a NUL, and a backslash before a backslash or the letter of a control
 * character. A tab stands before every value, the first too, so that no text can pass for the start of a
 * zipped file.
 *
 * The fields are declared (load/read/declared.h). A boolean is `t` or `f`, and bytes are in base64. */
#include "base/limits.h"
#include "load/read/reader.h"

static char unescaped(char letter)
{
    static const char letters[] = "bfnrtv0", characters[] = "\b\f\n\r\t\v";
    const char *found = strchr(letters, letter);
    return (char)(found ? characters[found - letters] : letter);
}

/* Returns the room that is left. */
static char *unescape(Cell *cell, char *room)
{
    const char *end = cell->text + cell->length;
    char *to = room;
    for (const char *at = cell->text; at < end; at++) {
        bool escape = *at == '\\';
        *to++ = (char)(escape ? unescaped(*++at) : *at);
        at += escape && *at == '0' ? 2 : 0;
    }
    cell->text = room;
    cell->length = (uint32_t)(to - room);
    return to;
}

static inline void set_kind(Cell *cell, const DeclaredField *field)
{
    cell->kind = field->kind;
    if (field->tagged) {
        cell->kind = cell_kind_of_tag(*cell->text++);
        cell->length--;
    }
    if (cell->kind == CELL_BOOLEAN) {
        cell->text = *cell->text == 't' ? "true" : "false";
        cell->length = (uint32_t)strlen(cell->text);
    }
}

static void split_row(Reader *reader, const char *at, const char *end)
{
    size_t length = (size_t)(end - at);
    bool has_escapes = memchr(at, '\\', length) != NULL;
    char *room = has_escapes ? g_string_set_size(reader->unescaped, length)->str : NULL;
    reader->count = 0;
    FOR_EACH (const DeclaredField, field, reader->file->declared) {
        const char *start = MIN(at + 1, end);
        at = memchr(start, '\t', (size_t)(end - start));
        at = at ? at : end;
        Cell cell = {.text = start, .length = (uint32_t)(at - start), .field = (uint16_t)field_index};
        if (has_escapes && cell_is(&cell, "\\N"))
            continue;
        if (has_escapes && memchr(cell.text, '\\', cell.length))
            room = unescape(&cell, room);
        set_kind(&cell, field);
        reader->cells[reader->count++] = cell;
    }
}

static bool next_row(Reader *reader, GError **error)
{
    Input *input = reader->input;
    const char *end = NULL;
    while (!(end = memchr(input->at, '\n', (size_t)(input->end - input->at))))
        if (input->ended || !input_fill(input, error))
            return false;
    if (end - input->at > LIMIT_ROW_BYTES)
        return input_fail_row_size(input, input->line, error);
    split_row(reader, input->at, end);
    input->at = end + 1;
    input->line++;
    return true;
}

bool copy_reader_start(Reader *reader, GError **error)
{
    reader->next = next_row;
    for (guint i = 0; reader->profiling && i < reader->file->declared->len; i++) {
        const DeclaredField *declared = reader->file->declared->pdata[i];
        Field *field = source_file_add_field(reader->profiling, declared->name, error);
        if (!field)
            return false;
        field->declared = declared;
        if (!declared->tagged)
            field->profile.text_formats = (TextFormats){.no_numbers = true, .no_dates = true};
    }
    return input_fill(reader->input, error);
}
