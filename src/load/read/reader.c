#include "load/read/reader.h"

#include "base/limits.h"
#include "load/read/csv_suspect.h"

/* Spreadsheets save tab-delimited tables as .txt. */
static void warn_of_text(const Reader *reader)
{
    char hidden = csv_find_hidden_delimiter(reader->input->at, reader->input->end);
    if (!hidden || reader->file->format_given)
        return;
    Problem *note =
        problems_add(reader->notes, SEVERITY_WARNING, PROBLEM_AMBIGUOUS_FORMAT,
                     "%s was loaded as one row of text, but looks like a table", reader->file->label);
    problem_hint(note, "Set `format: \"%s\"` if it is one, or `format: \"text\"` if not.",
                 hidden == '\t' ? "tsv" : "csv");
    problem_at(note, reader->file->label, 0, 0);
}

/* The format `text`: the whole file is one row. */
static bool next_text(Reader *reader, GError **error)
{
    Input *input = reader->input;
    if (reader->place.row > 0)
        return false;
    while (!input->ended)
        if (!input_fill(input, error))
            return false;
    if (input->end - input->at > LIMIT_ROW_BYTES)
        return input_fail_row_size(input, 1, error);
    reader->cells[0] =
        (Cell){.text = input->at, .length = (uint32_t)(input->end - input->at), .kind = CELL_STRING};
    if (reader->profiling)
        warn_of_text(reader);
    reader->count = 1;
    reader->place.line = 1;
    return true;
}

static bool text_reader_start(Reader *reader, GError **error)
{
    reader->next = next_text;
    return !reader->profiling || source_file_add_field(reader->profiling, "text", error);
}

static bool start(Reader *reader, GError **error)
{
    reader->input = source_file_open_input(reader->file, error);
    if (!reader->input)
        return false;
    switch (reader->file->format) {
    case FORMAT_CSV:
    case FORMAT_TSV:
    case FORMAT_XLSX:
        return csv_reader_start(reader, error);
    case FORMAT_TEXT:
        return text_reader_start(reader, error);
    case FORMAT_COPY:
        return copy_reader_start(reader, error);
    default:
        return json_reader_start(reader, error);
    }
}

static Reader *reader_new(const SourceFile *file, SourceFile *profiling, Problems *notes, GError **error)
{
    g_autoptr(Reader) reader = g_new(Reader, 1);
    *reader = (Reader){
        .cells = g_new(Cell, LIMIT_COLUMNS),
        .place = {.source = file->number, .row = -1},
        .file = file,
        .profiling = profiling,
        .notes = notes,
        .unescaped = g_string_new(NULL),
    };
    if (start(reader, error))
        return g_steal_pointer(&reader);
    source_file_locate_error(file, error);
    return NULL;
}

void reader_free(Reader *reader)
{
    if (reader->format)
        reader->free_format(reader->format);
    if (reader->input)
        input_free(reader->input);
    g_string_free(reader->unescaped, TRUE);
    g_free(reader->cells);
    g_free(reader);
}

Reader *reader_open(const SourceFile *file, GError **error)
{
    return source_file_check_unchanged(file, error) ? reader_new(file, NULL, NULL, error) : NULL;
}

Reader *reader_open_to_profile(SourceFile *file, Problems *notes, GError **error)
{
    return reader_new(file, file, notes, error);
}

Reader *reader_open_at(const SourceFile *file, int64_t row, GError **error)
{
    g_autoptr(Reader) reader = reader_open(file, error);
    guint passed = file->seek_points->len;
    while (passed > 0 && g_array_index(file->seek_points, SeekPoint, passed - 1).row > row)
        passed--;
    if (!reader ||
        (passed > 0 && !reader_seek(reader, &g_array_index(file->seek_points, SeekPoint, passed - 1), error)))
        return NULL;
    while (reader->place.row + 1 < row)
        if (!reader_next(reader, error))
            return NULL;
    return g_steal_pointer(&reader);
}

SeekPoint reader_tell(const Reader *reader)
{
    return (SeekPoint){reader->profiling->rows, reader->input->line, input_offset(reader->input),
                       reader->state};
}

bool reader_seek(Reader *reader, const SeekPoint *point, GError **error)
{
    reader->place.row = point->row - 1;
    reader->input->line = point->line;
    reader->state = point->state;
    return input_seek(reader->input, point->offset, error);
}

static bool add_partitions(Reader *reader, GError **error)
{
    const SourceFile *file = reader->file;
    if (reader->count + file->partitions > (int)file->fields->len)
        return fail_changed(file, error);
    for (int i = (int)file->fields->len - file->partitions; i < (int)file->fields->len; i++)
        if (source_file_field(file, i)->partition.text)
            reader->cells[reader->count++] = source_file_field(file, i)->partition;
    return true;
}

bool reader_next(Reader *reader, GError **error)
{
    const SourceFile *file = reader->file;
    if (++reader->place.row == file->rows) {
        source_file_check_unchanged(file, error);
        return false;
    }
    if (G_LIKELY(reader->next(reader, error)))
        return G_LIKELY(!file->partitions) || add_partitions(reader, error);
    if (!*error)
        return fail_changed(file, error);
    return source_file_check_unchanged(file, error) && source_file_locate_error(file, error);
}

const Cell *reader_cell(const Reader *reader, const Field *field)
{
    for (int i = 0; i < reader->count; i++)
        if (reader->cells[i].field == field->index)
            return &reader->cells[i];
    return NULL;
}
