#include "load/value/cell.h"

enum {
    EXCERPT_BYTES = 60
};

static const char NO_BREAK_SPACE[] = "\u00a0";

Cell cell_trimmed(const Cell *cell)
{
    const char *start = cell->text;
    const char *end = start + cell->length;
    while (start < end) {
        if (*start == ' ' || *start == '\t')
            start++;
        else if (end - start >= 2 && memcmp(start, NO_BREAK_SPACE, 2) == 0)
            start += 2;
        else
            break;
    }
    while (start < end) {
        if (end[-1] == ' ' || end[-1] == '\t')
            end--;
        else if (end - start >= 2 && memcmp(end - 2, NO_BREAK_SPACE, 2) == 0)
            end -= 2;
        else
            break;
    }
    return (Cell){.text = start, .length = (uint32_t)(end - start), .field = cell->field, .kind = cell->kind};
}

/* An embedding, say, of which the length is what a reader wants to know. */
static bool is_flat_array(const Cell *cell)
{
    return cell->kind == CELL_NESTED && cell->text[0] == '[' &&
           !memchr(cell->text + 1, '[', cell->length - 1) && !memchr(cell->text, '"', cell->length);
}

static size_t count_commas(const Cell *cell)
{
    size_t count = 0;
    for (size_t i = 0; i < cell->length; i++)
        count += cell->text[i] == ',';
    return count;
}

char *cell_excerpt(const Cell *cell)
{
    size_t length = cell->length;
    if (length > EXCERPT_BYTES)
        length = (size_t)(g_utf8_find_prev_char(cell->text, cell->text + EXCERPT_BYTES + 1) - cell->text);

    GString *excerpt = g_string_new(NULL);
    if (cell->kind == CELL_STRING || cell->kind == CELL_CSV)
        append_json_string(excerpt, cell->text, length);
    else
        g_string_append_len(excerpt, cell->text, (gssize)length);
    if (length < cell->length)
        g_string_append(excerpt, "…");
    if (length < cell->length && is_flat_array(cell))
        g_string_append_printf(excerpt, "] of %zu values", count_commas(cell) + 1);
    if (cell->kind == CELL_BYTES)
        g_string_append(excerpt, " (bytes, in base64)");
    return g_string_free(excerpt, FALSE);
}

void append_json_string(GString *json, const char *text, size_t length)
{
    g_string_append_c(json, '"');
    size_t copied = 0;
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)text[i];
        if (byte >= ' ' && byte != '"' && byte != '\\')
            continue;
        g_string_append_len(json, text + copied, (gssize)(i - copied));
        copied = i + 1;
        if (byte >= ' ')
            g_string_append_c(g_string_append_c(json, '\\'), (char)byte);
        else if (byte == '\n' || byte == '\r' || byte == '\t')
            g_string_append(json, byte == '\n' ? "\\n" : byte == '\r' ? "\\r" : "\\t");
        else
            g_string_append_printf(json, "\\u%04x", byte);
    }
    g_string_append_len(json, text + copied, (gssize)(length - copied));
    g_string_append_c(json, '"');
}
