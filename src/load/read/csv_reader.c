/* The top of a CSV file or a sheet: its layout, its title lines and its header. Every record that is not
 * empty is a row, the header, a skipped line or an error. */
#include "base/words.h"
#include "load/read/csv_layout.h"
#include "load/read/csv_rows.h"
#include "load/read/csv_suspect.h"
#include "load/read/sheet_header.h"

enum {
    JSON_HEAD_BYTES = 200,
    TITLES_SHOWN = 3,
};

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
    for (int64_t i = 0; i < file->skip && csv_next_record(reader, reader->input, &rows->text, error); i++) {
        g_autofree char *excerpt = i < TITLES_SHOWN ? csv_record_excerpt(rows) : g_strdup("…");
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
    g_autofree char *excerpt = csv_record_excerpt(reader->format);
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
        if (!source_file_widen(file, cell->field, error) || !source_file_add_field(file, name, error))
            return false;
    }
    return source_file_widen(file, header->count, error);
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
    if (reader->profiling && !csv_fill_head(reader->input, &rows->text, error))
        return false;
    CsvHeaderSuspicions suspicions =
        reader->profiling ? csv_suspect_header(rows->text, options) : (CsvHeaderSuspicions){0};
    if (!csv_next_record(reader, reader->input, &rows->text, error))
        return !*error;
    rows->header_count = rows->text.count;
    rows->header_width = csv_width(&rows->text);
    if (options->header == CHOICE_OPEN && (suspicions.header_like_data || suspicions.header_like_title))
        return refuse_header(reader, suspicions, error);
    if (!reader->profiling)
        return true;
    if (suspicions.first_row_like_header)
        reader->next = csv_next_suspect_row;
    if (rows->text.sheet)
        return sheet_add_fields(reader->profiling, &rows->text, reader->place.line, error);
    (rows->header_count == 1 ? warn_of_single_column : warn_of_line_ends)(reader);
    if (rows->text.line > reader->place.line + 1)
        csv_warn_of_quote(reader, rows->header_count);
    return add_named_fields(reader->profiling, &rows->text, error);
}

bool csv_reader_start(Reader *reader, GError **error)
{
    if (!csv_rows_open(reader, error))
        return false;

    CsvRows *rows = reader->format;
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
        if (options->skip_footer > 0 && !csv_find_footer(reader, error))
            return false;
    }
    return skip_records(reader, file && !options->skip_given, layout.sure, error) &&
           (options->header == CHOICE_NO || read_header(reader, error));
}
