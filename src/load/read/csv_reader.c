/* The rows of a CSV file or a sheet. Every record that is not empty is a row, the header, a skipped line or
 * an error. */
#include "base/limits.h"
#include "base/words.h"
#include "load/read/csv_layout.h"
#include "load/read/csv_suspect.h"
#include "load/read/reader.h"
#include "load/read/sheet_header.h"

enum {
    HEAD_LINES = 64,
    HEAD_BYTES = 8 << 20,
    JSON_HEAD_BYTES = 200,
    TITLES_SHOWN = 3,
};

typedef struct {
    CsvSplitter text;
    const char *start; /* of the current record */
    int header_count;  /* 0 without a header */
    int header_width;
    int64_t rows_left; /* above the footer; negative when there is none */
    Problem *last_row_warning;
    int64_t lone_rows; /* the last so many have one value each, as the lines of a footer do */
    bool quote_reported;
} CsvRows;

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

/* Widens the window until there is enough in it to judge by. */
static bool fill_head(Input *input, CsvSplitter *text, GError **error)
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

/* Moves to the next record that is not empty. */
static inline bool next_record(Reader *reader, Input *input, CsvSplitter *text, GError **error)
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

static char *record_excerpt(const CsvRows *rows)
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
    g_autofree char *excerpt = record_excerpt(reader->format);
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
static void warn_of_quote(Reader *reader, int columns)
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
    g_autofree char *excerpt = record_excerpt(rows);
    fail(error, PROBLEM_FILE_UNREADABLE, "%s has %d values, and the header has %d: %s", where,
         csv_width(&rows->text), rows->header_count, excerpt);
    problem_hint(
        *error,
        "Put quotes around values that contain `%s`. If lines above or below the table are not data, leave "
        "them out with `csv.skip` or `csv.skipFooter`; if the delimiter is another, set `csv.delimiter`.",
        rows->text.delimiter == '\t' ? "\\t" : (char[]){rows->text.delimiter, '\0'});
    return source_file_locate(reader->file, reader->place, *error);
}

static bool add_unnamed_fields(SourceFile *file, int count, GError **error)
{
    while ((int)file->fields->len < count)
        if (!source_file_add_unnamed(file, error))
            return false;
    return true;
}

static bool take_wide_row(Reader *reader, GError **error)
{
    const CsvRows *rows = reader->format;
    if (!reader->profiling)
        return fail_changed(reader->file, error);
    return rows->header_count ? refuse_wide_row(reader, error)
                              : add_unnamed_fields(reader->profiling, csv_width(&rows->text), error);
}

static bool next_row(Reader *reader, GError **error)
{
    CsvRows *rows = reader->format;
    if (rows->rows_left == 0 || !next_record(reader, reader->input, &rows->text, error)) {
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
        warn_of_quote(reader, (int)reader->file->fields->len);
    if (reader->profiling)
        watch_for_last_row(reader);
    reader->count = rows->text.filled;
    return true;
}

/* The first row, when it looks like part of the header. */
static bool next_suspect_row(Reader *reader, GError **error)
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
    if (!fill_head(input, text, error))
        return false;
    csv_take_sep_line(text);
    consume(input, text);
    return true;
}

static bool refuse_other_text(const SourceFile *file, const CsvSplitter *text, GError **error)
{
    static const char *const markup[] = {"<!doctype html", "<html", "<?xml", "<table"};
    const char *start = text->at + strspn(text->at, " \t\r\n");
    for (size_t i = 0; i < G_N_ELEMENTS(markup); i++) {
        if (g_ascii_strncasecmp(start, markup[i], strlen(markup[i])) == 0) {
            fail(error, PROBLEM_FILE_UNREADABLE, "%s is HTML or XML, not CSV", file->label);
            return problem_hint(
                *error, "If it is a spreadsheet, export the sheet as CSV. If it is a web page, use the "
                        "address of the raw file.");
        }
    }
    const char *line_end = start + strcspn(start, "\r\n");
    if (*line_end != '\0' || line_end == text->end)
        return true;
    fail(error, PROBLEM_FILE_UNREADABLE, "the first line of %s has NUL bytes, as UTF-16 text has",
         file->label);
    problem_hint(*error,
                 "Name the file's encoding, such as `csv: { encoding: \"utf-16le\" }`, or save it as UTF-8.");
    return problem_at(*error, NULL, 1, 0);
}

/* Such as an error that an API sent with the status 200. */
static void warn_of_json(const Reader *reader, const CsvSplitter *text)
{
    const char *start = text->at + strspn(text->at, " \t\r\n");
    if (reader->file->sheet || reader->file->csv->header == CHOICE_NO || !strchr("[{", *start))
        return;
    g_autofree char *head = g_strndup(start, MIN((size_t)(text->end - start), JSON_HEAD_BYTES));
    if (!g_regex_match_simple("^(\\[\\s*)?\\{\\s*\"[^\"]*\"\\s*:", head, G_REGEX_RAW, 0))
        return;
    Problem *note = problems_add(reader->notes, SEVERITY_WARNING, PROBLEM_AMBIGUOUS_FORMAT,
                                 "%s was read as CSV, but starts as JSON does", reader->file->label);
    problem_hint(
        note,
        "If it holds your rows, set `format: \"json\"`. A server may have sent an error in their place.");
    problem_at(note, reader->file->label, 1, 0);
}

static bool skip_records(Reader *reader, bool name_them, bool sure, GError **error)
{
    CsvRows *rows = reader->format;
    const SourceFile *file = reader->file;
    g_autoptr(GString) titles = g_string_new(NULL);
    RowLocation first = {0};
    for (int64_t i = 0; i < file->skip && next_record(reader, reader->input, &rows->text, error); i++) {
        g_autofree char *excerpt = i < TITLES_SHOWN ? record_excerpt(rows) : g_strdup("…");
        if (i <= TITLES_SHOWN)
            g_string_append_printf(titles, "%s%s", i ? ", " : "", excerpt);
        first = i ? first : reader->place;
    }
    if (*error || !name_them || file->skip == 0)
        return !*error;
    g_autofree char *lines = count_of(file->skip, file->sheet ? "row" : "line");
    Problem *note =
        problems_add(reader->notes, sure ? SEVERITY_INFO : SEVERITY_WARNING, PROBLEM_TITLE_LINES_SKIPPED,
                     "skipped %s above the header of %s: %s", lines, file->label, titles->str);
    problem_hint(
        note, "If that is wrong, set `csv.skip` to the number of lines above the header, empty ones aside.");
    source_file_locate(file, first, note);
    return true;
}

static bool refuse_header(const Reader *reader, CsvHeaderSuspicions suspicions, GError **error)
{
    g_autofree char *where = source_file_place(reader->file, reader->place);
    g_autofree char *excerpt = record_excerpt(reader->format);
    fail(error, PROBLEM_CSV_HEADER_AMBIGUOUS, "%s looks like %s, not like the names of columns: %s", where,
         suspicions.header_like_title ? "a title" : "data", excerpt);
    problem_hint(
        *error,
        "Set `csv: { header: true }` if it is the header, or `csv: { header: false }` if the file has "
        "none. `csv.skip` leaves out lines above the table.");
    return source_file_locate(reader->file, reader->place, *error);
}

static bool add_named_fields(SourceFile *file, const CsvSplitter *header, GError **error)
{
    for (const Cell *cell = header->cells; cell < header->cells + header->filled; cell++) {
        g_autofree char *name = g_strstrip(g_strndup(cell->text, cell->length));
        if (!add_unnamed_fields(file, cell->field, error) || !source_file_add_field(file, name, error))
            return false;
    }
    return add_unnamed_fields(file, header->count, error);
}

static void warn_of_single_column(const Reader *reader)
{
    const CsvRows *rows = reader->format;
    char hidden = csv_find_hidden_delimiter(rows->start, rows->text.end);
    if (!hidden || reader->file->csv->delimiter)
        return;
    g_autofree char *shown = cell_excerpt(&(Cell){.text = &hidden, .length = 1, .kind = CELL_STRING});
    Problem *note = problems_add(reader->notes, SEVERITY_WARNING, PROBLEM_AMBIGUOUS_FORMAT,
                                 "%s was loaded as one column, though each line has %s in it",
                                 reader->file->label, shown);
    problem_hint(
        note,
        *rows->start == '"'
            ? "Each whole line is in quotes. If %s parts its values, export it again, or split it in `map`."
            : "If that parts its values, set `csv: { delimiter: %s }`.",
        shown);
    source_file_locate(reader->file, reader->place, note);
}

/* A spreadsheet that took each line for one cell pads it with its own delimiter: a,b,c;; */
static void warn_of_line_ends(const Reader *reader)
{
    const CsvSplitter *header = &((const CsvRows *)reader->format)->text;
    const Cell *last = &header->cells[header->filled - 1];
    char end = last->text[last->length - 1];
    if ((end != ';' && end != ',') || end == header->delimiter || reader->file->csv->delimiter)
        return;
    Problem *note = problems_add(
        reader->notes, SEVERITY_WARNING, PROBLEM_AMBIGUOUS_FORMAT,
        "the header of %s ends in `%c`, which is not its delimiter, and so loads as part of the last column",
        reader->file->label, end);
    problem_hint(note, "Trim that column's values with `map`; `csv.delimiter` ends this warning.");
    source_file_locate(reader->file, reader->place, note);
}

static bool read_header(Reader *reader, GError **error)
{
    CsvRows *rows = reader->format;
    const CsvOptions *options = reader->file->csv;
    if (reader->profiling && !fill_head(reader->input, &rows->text, error))
        return false;
    CsvHeaderSuspicions suspicions =
        reader->profiling ? csv_suspect_header(rows->text, options) : (CsvHeaderSuspicions){0};
    if (!next_record(reader, reader->input, &rows->text, error))
        return !*error;
    rows->header_count = rows->text.count;
    rows->header_width = csv_width(&rows->text);
    if (options->header == CHOICE_OPEN && (suspicions.header_like_data || suspicions.header_like_title))
        return refuse_header(reader, suspicions, error);
    if (!reader->profiling)
        return true;
    if (suspicions.first_row_like_header)
        reader->next = next_suspect_row;
    if (rows->text.sheet)
        return sheet_add_fields(reader->profiling, &rows->text, reader->place.line, error);
    (rows->header_count == 1 ? warn_of_single_column : warn_of_line_ends)(reader);
    if (rows->text.line > reader->place.line + 1)
        warn_of_quote(reader, rows->header_count);
    return add_named_fields(reader->profiling, &rows->text, error);
}

/* Only a count of all the records tells where the footer starts. */
static bool find_footer(Reader *reader, GError **error)
{
    const SourceFile *file = reader->file;
    g_autoptr(Input) input = source_file_open_input(file, error);
    CsvSplitter text;
    if (!input || !open_text(reader, input, &text, error))
        return false;
    int64_t records = 0;
    while (next_record(reader, input, &text, error))
        records++;
    CsvRows *rows = reader->format;
    rows->rows_left =
        MAX(records - file->skip - (file->csv->header != CHOICE_NO) - file->csv->skip_footer, 0);
    return !*error;
}

bool csv_reader_start(Reader *reader, GError **error)
{
    CsvRows *rows = reader->format = g_new0(CsvRows, 1);
    reader->free_format = rows_free;
    reader->next = next_row;
    rows->rows_left = -1;
    if (!open_text(reader, reader->input, &rows->text, error))
        return false;

    SourceFile *file = reader->profiling;
    const CsvOptions *options = reader->file->csv;
    CsvLayout layout = {0};
    if (file) {
        if (!refuse_other_text(file, &rows->text, error))
            return false;
        warn_of_json(reader, &rows->text);
        char usual = file->format == FORMAT_TSV ? '\t' : options->decimal == ',' ? ';' : ',';
        layout = csv_find_layout(rows->text, options, usual);
        if (!file->sheet)
            file->delimiter = rows->text.delimiter = layout.delimiter;
        else if (!options->skip_given && options->header != CHOICE_NO)
            layout.skip = sheet_skip_to_names(rows->text, layout.skip);
        file->skip = layout.skip;
        if (options->skip_footer > 0 && !find_footer(reader, error))
            return false;
    }
    return skip_records(reader, file && !options->skip_given, layout.sure, error) &&
           (options->header == CHOICE_NO || read_header(reader, error));
}
