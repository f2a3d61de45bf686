#include "load/read/csv_rows.h"

#include "base/limits.h"
#include "base/words.h"
#include "load/read/csv_layout.h"
#include "load/read/csv_suspect.h"

enum {
    HEAD_LINES = 64,
    HEAD_BYTES = 8 << 20,
};

static void rows_free(gpointer data)
{
    CsvRows *rows = data;
    g_clear_error(&rows->last_row_warning);
    g_free(rows);
}

static inline void take_window(CsvSplitter *text, const Input *input)
{
    text->at = input->at;
    text->line = input->line;
    text->end = input->end;
    text->ended = input->ended;
}

static inline void consume(Input *input, const CsvSplitter *text)
{
    input->at = text->at;
    input->line = text->line;
}

static bool refill(Input *input, CsvSplitter *text, GError **error)
{
    consume(input, text);
    bool filled = input_fill(input, error);
    take_window(text, input);
    return filled;
}

bool csv_fill_head(Input *input, CsvSplitter *text, GError **error)
{
    enum {
        PLENTY_BYTES = 16 << 10
    };
    while (!text->ended && text->end - text->at < HEAD_BYTES &&
           count_line_ends(text->at, MIN(text->end, text->at + PLENTY_BYTES)) < HEAD_LINES &&
           count_line_ends(text->at, text->end) < HEAD_LINES)
        if (!refill(input, text, error))
            return false;
    return true;
}

static bool refuse_record(const SourceFile *file, const CsvSplitter *text, SplitResult result, GError **error)
{
    RowLocation place = {.line = result == SPLIT_TOO_WIDE ? text->line : text->quote_line};
    g_autofree char *where = source_file_place(file, place);
    if (result == SPLIT_TOO_WIDE) {
        fail_too_wide(error, where);
    } else {
        fail(error, PROBLEM_FILE_UNREADABLE, "%s opens a quote that is %s", where,
             result == SPLIT_UNCLOSED ? "never closed" : "not closed at the end of a value");
        problem_hint(*error,
                     "Close the quote. A quote inside a quoted value is written twice: \"a 5\"\" disk\".");
    }
    return source_file_locate(file, place, *error);
}

/* Without the delimiters that pad it, and its line end. */
static const char *record_end(const char *start, const CsvSplitter *text)
{
    const char *end = text->at;
    while (end > start && (g_ascii_isspace(end[-1]) || end[-1] == text->delimiter))
        end--;
    return end;
}

inline bool csv_next_record(Reader *reader, Input *input, CsvSplitter *text, GError **error)
{
    CsvRows *rows = reader->format;
    take_window(text, input);
    for (;;) {
        rows->start = text->at;
        reader->place.line = text->line;
        SplitResult result = csv_split(text);
        if (G_LIKELY(result == SPLIT_RECORD)) {
            consume(input, text);
            if (G_UNLIKELY(text->at - rows->start > LIMIT_ROW_BYTES) &&
                record_end(rows->start, text) - rows->start > LIMIT_ROW_BYTES)
                return input_fail_row_size(input, reader->place.line, error);
            if (text->has_escapes)
                csv_unescape(text, reader->unescaped);
            if (text->filled > 0)
                return true;
        } else if (result != SPLIT_MORE) {
            return result != SPLIT_END && refuse_record(reader->file, text, result, error);
        } else if (!refill(input, text, error)) {
            return false;
        }
    }
}

static char *sheet_row_excerpt(const CsvSplitter *row)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const Cell *cell = row->cells; cell < row->cells + row->filled; cell++)
        g_string_append_len(g_string_append(text, text->len ? " | " : ""), cell->text, cell->length);
    return cell_excerpt(&(Cell){.text = text->str, .length = (uint32_t)text->len, .kind = CELL_CSV});
}

char *csv_record_excerpt(const CsvRows *rows)
{
    if (rows->text.sheet)
        return sheet_row_excerpt(&rows->text);
    const char *end = record_end(rows->start, &rows->text);
    Cell record = {.text = rows->start, .length = (uint32_t)(end - rows->start), .kind = CELL_CSV};
    return cell_excerpt(rows->text.filled == 1 ? &rows->text.cells[0] : &record);
}

static Problem *suspect_row_warning(const Reader *reader, const char *looks, const char *hint)
{
    g_autofree char *where = source_file_place(reader->file, reader->place);
    g_autofree char *excerpt = csv_record_excerpt(reader->format);
    Problem *warning = NULL;
    fail(&warning, PROBLEM_SUSPECT_ROW, "%s was loaded as %s, but looks like %s: %s", where,
         reader->place.row < 0 ? "the header" : "a row", looks, excerpt);
    problem_fields(warning)->severity = SEVERITY_WARNING;
    problem_hint(warning, "%s", hint);
    source_file_locate(reader->file, reader->place, warning);
    return warning;
}

/* Whether the window has another row, or the start of one. */
static inline bool more_follows(const CsvSplitter *text)
{
    for (const char *at = text->at; at < text->end; at++)
        if ((unsigned char)*at > ' ' && *at != text->delimiter && *at != '"')
            return true;
    return false;
}

/* A row can be judged only while it is in the window, so each that may prove to be the last one is. */
static void watch_for_last_row(Reader *reader)
{
    CsvRows *rows = reader->format;
    g_clear_error(&rows->last_row_warning);
    rows->lone_rows = rows->text.filled == 1 && rows->header_width > 1 ? rows->lone_rows + 1 : 0;
    if (reader->place.row == 0 || rows->text.filled == 0 ||
        (rows->rows_left != 0 && more_follows(&rows->text)))
        return;
    const char *looks = csv_suspect_last_row(&rows->text, rows->header_width, reader->file);
    if (!looks)
        return;
    int64_t lines = rows->lone_rows > MIN(reader->place.row, HEAD_LINES) ? 1 : MAX(rows->lone_rows, 1);
    g_autofree char *count = count_of(lines, "row");
    g_autofree char *hint = g_strdup_printf(
        "If it is not data, `csv: { skipFooter: %" G_GINT64_FORMAT " }` leaves out the last %s.",
        reader->file->csv->skip_footer + lines, lines > 1 ? count : "row");
    rows->last_row_warning = suspect_row_warning(reader, looks, hint);
}

/* A quote that opens a value by mistake takes in the rows down to the next one that ends a value. */
void csv_warn_of_quote(Reader *reader, int columns)
{
    CsvRows *rows = reader->format;
    if (rows->quote_reported || !csv_spans_rows(rows->start, &rows->text, columns))
        return;
    rows->quote_reported = true;
    g_ptr_array_add(
        reader->notes,
        suspect_row_warning(
            reader, "several rows between two stray quotes",
            "If they are rows, put each value that has a quote in quotes, and write that quote twice."));
}

static bool refuse_wide_row(const Reader *reader, GError **error)
{
    const CsvRows *rows = reader->format;
    g_autofree char *where = source_file_place(reader->file, reader->place);
    g_autofree char *excerpt = csv_record_excerpt(rows);
    fail(error, PROBLEM_FILE_UNREADABLE, "%s has %d values, and the header has %d: %s", where,
         csv_width(&rows->text), rows->header_count, excerpt);
    problem_hint(
        *error,
        "Put quotes around values that contain `%s`. If lines above or below the table are not data, leave "
        "them out with `csv.skip` or `csv.skipFooter`; if the delimiter is another, set `csv.delimiter`.",
        rows->text.delimiter == '\t' ? "\\t" : (char[]){rows->text.delimiter, '\0'});
    return source_file_locate(reader->file, reader->place, *error);
}

static bool take_wide_row(Reader *reader, GError **error)
{
    const CsvRows *rows = reader->format;
    if (!reader->profiling)
        return fail_changed(reader->file, error);
    return rows->header_count ? refuse_wide_row(reader, error)
                              : source_file_widen(reader->profiling, csv_width(&rows->text), error);
}

static bool next_row(Reader *reader, GError **error)
{
    CsvRows *rows = reader->format;
    if (rows->rows_left == 0 || !csv_next_record(reader, reader->input, &rows->text, error)) {
        if (rows->last_row_warning && !*error)
            g_ptr_array_add(reader->notes, g_steal_pointer(&rows->last_row_warning));
        return false;
    }
    rows->rows_left -= rows->rows_left > 0;
    if (G_UNLIKELY(csv_width(&rows->text) > (int)reader->file->fields->len) && !take_wide_row(reader, error))
        return false;
    if (reader->file->csv->nulls)
        csv_drop_nulls(&rows->text, STRINGS(reader->file->csv->nulls));
    if (G_UNLIKELY(rows->text.line > reader->place.line + 1) && reader->profiling)
        csv_warn_of_quote(reader, (int)reader->file->fields->len);
    if (reader->profiling)
        watch_for_last_row(reader);
    reader->count = rows->text.filled;
    return true;
}

bool csv_next_suspect_row(Reader *reader, GError **error)
{
    reader->next = next_row;
    if (!next_row(reader, error))
        return false;
    g_ptr_array_add(
        reader->notes,
        suspect_row_warning(
            reader, "units or a second header",
            "If it is not data, have `map` return null for it, or make it the header with `csv.skip`."));
    return true;
}

static bool open_text(const Reader *reader, Input *input, CsvSplitter *text, GError **error)
{
    const SourceFile *file = reader->file;
    *text = (CsvSplitter){
        .at = input->at, .end = input->end, .line = 1, .sheet = file->sheet, .cells = reader->cells};
    text->delimiter = file->sheet ? '\t' : file->csv->delimiter ? file->csv->delimiter[0] : file->delimiter;
    if (!csv_fill_head(input, text, error))
        return false;
    csv_take_sep_line(text);
    consume(input, text);
    return true;
}

bool csv_rows_open(Reader *reader, GError **error)
{
    CsvRows *rows = reader->format = g_new0(CsvRows, 1);
    reader->free_format = rows_free;
    reader->next = next_row;
    rows->rows_left = -1;
    return open_text(reader, reader->input, &rows->text, error);
}

/* Only a count of all the records tells where the footer starts. */
bool csv_find_footer(Reader *reader, GError **error)
{
    const SourceFile *file = reader->file;
    g_autoptr(Input) input = source_file_open_input(file, error);
    CsvSplitter text;
    if (!input || !open_text(reader, input, &text, error))
        return false;
    int64_t records = 0;
    while (csv_next_record(reader, input, &text, error))
        records++;
    CsvRows *rows = reader->format;
    rows->rows_left =
        MAX(records - file->skip - (file->csv->header != CHOICE_NO) - file->csv->skip_footer, 0);
    return !*error;
}
