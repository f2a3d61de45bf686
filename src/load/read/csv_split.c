#include "load/read/csv_split.h"

#include "base/limits.h"
#include "load/read/input.h"
#include "load/value/word.h"

enum {
    END_OF_DOS_FILE = 0x1A
};

typedef struct {
    const char *at;
    int64_t line;
} CsvCursor;

static inline bool is_padding(const CsvSplitter *splitter, char c)
{
    return (c == ' ' || c == '\t') && c != splitter->delimiter;
}

static inline bool ends_value(const CsvSplitter *splitter, const char *at)
{
    return *at == splitter->delimiter || *at == '\n' || *at == '\r' || at == splitter->end;
}

static inline const char *skip_padding(const CsvSplitter *splitter, const char *at)
{
    while (is_padding(splitter, *at))
        at++;
    return at;
}

/* Exports write ="02134" so that a spreadsheet keeps the zeros. */
static inline Cell unwrapped(const char *start, const char *end)
{
    if (G_UNLIKELY(*start == '=') && end - start >= 3 && start[1] == '"' &&
        memchr(start + 2, '"', (size_t)(end - start - 2)) == end - 1) {
        start += 2;
        end--;
    }
    return (Cell){.text = start, .length = (uint32_t)(end - start), .kind = CELL_CSV};
}

G_ALWAYS_INLINE static inline void split_bare(const CsvSplitter *splitter, CsvCursor *cursor, Cell *cell)
{
    const char *start = cursor->at;
    const char *end = word_find(start, splitter->delimiter, splitter->delimiter, '\r' + 1);
    while (G_UNLIKELY(!ends_value(splitter, end)))
        end = word_find(end + 1, splitter->delimiter, splitter->delimiter, '\r' + 1);
    cursor->at = end;
    while (end > start && G_UNLIKELY(is_padding(splitter, end[-1])))
        end--;
    *cell = unwrapped(start, end);
}

/* Whether the first quote inside the value closes a quotation and the last one opens another: "Big" or
 * "Small". */
static bool has_two_quotations(const Cell *cell)
{
    const char *first = memchr(cell->text + 1, '"', cell->length - 1);
    const char *last = memrchr(cell->text, '"', cell->length - 1);
    return first < last && first[-1] != ' ' && last[-1] == ' ';
}

/* A value whose quotes were not doubled, such as "12" pipe" or "Big" Joe, is clear enough if they hide no
 * delimiter and no line end. */
static SplitResult split_stray(const CsvSplitter *splitter, const char *closing, CsvCursor *cursor,
                               Cell *cell)
{
    for (const char *at = cursor->at; at < closing; at++)
        if (ends_value(splitter, at))
            return SPLIT_STRAY;
    split_bare(splitter, cursor, cell);
    if (cursor->at == splitter->end && !splitter->ended)
        return SPLIT_MORE;
    if (cell->text[cell->length - 1] == '"' && !has_two_quotations(cell)) {
        cell->text++;
        cell->length -= 2;
        return SPLIT_RECORD;
    }
    int quotes = 0;
    for (uint32_t i = 0; i < cell->length; i++)
        quotes += cell->text[i] == '"';
    return quotes % 2 == 0 ? SPLIT_RECORD : SPLIT_STRAY;
}

/* Reads a value whose quotes are escaped as databases do it, "a 5\" disk". SPLIT_STRAY if it is not one. */
static SplitResult split_escaped(CsvSplitter *splitter, CsvCursor *cursor, Cell *cell)
{
    const char *start = cursor->at + 1;
    const char *at = start;
    bool escaped = false;
    for (; at < splitter->end && *at != '"'; at++) {
        if (*at == '\\' && (at[1] == '"' || at[1] == '\\'))
            escaped |= *++at == '"';
    }
    if (at == splitter->end)
        return splitter->ended ? SPLIT_STRAY : SPLIT_MORE;
    const char *after = skip_padding(splitter, at + 1);
    if (!escaped || !ends_value(splitter, after))
        return SPLIT_STRAY;
    *cell = (Cell){.text = start, .length = (uint32_t)(at - start), .kind = CELL_CSV, .has_escapes = true};
    splitter->has_escapes = true;
    *cursor = (CsvCursor){after, cursor->line + count_line_ends(start, at)};
    return SPLIT_RECORD;
}

/* A value that doubled quotes do not explain. `closing` is where they would end it, if anywhere. */
static SplitResult split_irregular(CsvSplitter *splitter, const char *closing, CsvCursor *cursor, Cell *cell)
{
    SplitResult result = split_escaped(splitter, cursor, cell);
    if (result != SPLIT_STRAY)
        return result;
    return closing ? split_stray(splitter, closing, cursor, cell) : SPLIT_UNCLOSED;
}

static inline SplitResult split_quoted(CsvSplitter *splitter, CsvCursor *cursor, Cell *cell)
{
    splitter->quote_line = cursor->line;
    const char *start = cursor->at + 1;
    const char *at = start;
    bool doubled = false;
    int64_t line = cursor->line;
    for (;; at++) {
        at = word_find(at, '"', '"', '\r' + 1);
        if (at == splitter->end)
            return splitter->ended ? split_irregular(splitter, NULL, cursor, cell) : SPLIT_MORE;
        if (*at != '"') {
            line += *at == '\n' || (*at == '\r' && at[1] != '\n');
        } else if (at[1] == '"') {
            doubled = true;
            at++;
        } else {
            break;
        }
    }
    const char *after = skip_padding(splitter, at + 1);
    if (G_UNLIKELY(!ends_value(splitter, after)))
        return split_irregular(splitter, at, cursor, cell);

    bool blank = skip_padding(splitter, start) == at;
    *cell = (Cell){.text = start,
                   .length = blank ? 0 : (uint32_t)(at - start),
                   .kind = CELL_CSV,
                   .has_escapes = doubled};
    splitter->has_escapes |= doubled;
    *cursor = (CsvCursor){after, line};
    return SPLIT_RECORD;
}

static SplitResult split_sheet(CsvSplitter *splitter)
{
    int filled = sheet_split_row(splitter->sheet, &splitter->at, splitter->end, splitter->cells);
    if (filled < 0)
        return splitter->ended ? SPLIT_END : SPLIT_MORE;
    splitter->filled = filled;
    splitter->count = (int)splitter->sheet->columns->len;
    splitter->line++;
    return SPLIT_RECORD;
}

SplitResult csv_split(CsvSplitter *splitter)
{
    if (splitter->sheet)
        return split_sheet(splitter);
    CsvCursor cursor = {splitter->at, splitter->line};
    if (splitter->end - cursor.at <= (*cursor.at == END_OF_DOS_FILE))
        return splitter->ended ? SPLIT_END : SPLIT_MORE;

    splitter->has_escapes = false;
    int filled = 0, position = 0;
    for (;; position++, cursor.at++) {
        Cell cell;
        cursor.at = skip_padding(splitter, cursor.at);
        if (*cursor.at == '"') {
            SplitResult result = split_quoted(splitter, &cursor, &cell);
            if (result != SPLIT_RECORD)
                return result;
        } else {
            split_bare(splitter, &cursor, &cell);
        }
        if (cell.length > 0) {
            if (position >= LIMIT_COLUMNS)
                return SPLIT_TOO_WIDE;
            cell.field = (uint16_t)position;
            splitter->cells[filled++] = cell;
        }
        if (*cursor.at != splitter->delimiter)
            break;
    }

    /* A CR may be the first half of a CRLF. */
    if (!splitter->ended && cursor.at + (*cursor.at == '\r') >= splitter->end)
        return SPLIT_MORE;
    if (cursor.at < splitter->end)
        cursor.at += cursor.at[0] == '\r' && cursor.at[1] == '\n' ? 2 : 1;
    splitter->filled = filled;
    splitter->count = MIN(position + 1, LIMIT_COLUMNS);
    splitter->at = cursor.at;
    splitter->line = cursor.line + 1;
    return SPLIT_RECORD;
}

/* Copies a value without its escapes. Its first quote tells their kind: an escaped one stands alone. */
static char *copy_unescaped(const Cell *cell, char *to)
{
    const char *end = cell->text + cell->length;
    const char *quote = memchr(cell->text, '"', cell->length);
    char escape = quote + 1 < end && quote[1] == '"' ? '"' : '\\';
    for (const char *at = cell->text; at < end; at++) {
        at += *at == escape && (at[1] == '"' || at[1] == escape);
        *to++ = *at;
    }
    return to;
}

void csv_unescape(CsvSplitter *splitter, GString *room)
{
    size_t bytes = 0;
    for (int i = 0; i < splitter->filled; i++)
        bytes += splitter->cells[i].has_escapes ? splitter->cells[i].length : 0;
    char *to = g_string_set_size(room, bytes)->str;

    int kept = 0;
    for (int i = 0; i < splitter->filled; i++) {
        Cell cell = splitter->cells[i];
        if (cell.has_escapes) {
            const char *start = to;
            to = copy_unescaped(&cell, to);
            cell = unwrapped(start, to);
            cell.field = splitter->cells[i].field;
        }
        if (cell.length > 0)
            splitter->cells[kept++] = cell;
    }
    splitter->filled = kept;
}

static bool is_listed(const Cell *cell, Strings nulls)
{
    Cell bare = cell_trimmed(cell);
    FOR_EACH_STRING (text, nulls)
        if (cell_is(&bare, text) || cell_is(cell, text))
            return true;
    return false;
}

void csv_drop_nulls(CsvSplitter *splitter, Strings nulls)
{
    int kept = 0;
    for (int i = 0; i < splitter->filled; i++)
        if (!is_listed(&splitter->cells[i], nulls))
            splitter->cells[kept++] = splitter->cells[i];
    splitter->filled = kept;
}
