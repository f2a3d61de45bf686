#include "load/read/reader.h"

#include "base/file.h"
#include "base/limits.h"
#include "load/read/csv_doubt.h"

/* Spreadsheets save tab-delimited tables as .txt. */
static void doubt_text(const Reader *reader)
{
    char hidden = csv_find_hidden_delimiter(reader->input->at, reader->input->end);
    if (!hidden || reader->part->format_given)
        return;
    Problem *note =
        problems_add(reader->notes, SEVERITY_WARNING, PROBLEM_AMBIGUOUS_FORMAT,
                     "%s was loaded as one row of text, but looks like a table", reader->part->label);
    problem_hint(note, "Set `format: \"%s\"` if it is one, or `format: \"text\"` if not.",
                 hidden == '\t' ? "tsv" : "csv");
    problem_at(note, reader->part->label, 0, 0);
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
    if (reader->learning)
        doubt_text(reader);
    reader->count = 1;
    reader->place.line = 1;
    return true;
}

static bool text_reader_start(Reader *reader, GError **error)
{
    reader->next = next_text;
    return !reader->learning || part_add_field(reader->learning, "text", error);
}

Input *part_open_input(const Part *part, GError **error)
{
    g_autofree char *name = part_name(part);
    InputFile file = {
        .cancel = part->cancel,
        .path = part->path,
        .name = name,
        .encoding = part->format == FORMAT_SPOOL ? NULL : part->csv->encoding,
        .start = part->start,
        .length = part->length,
    };
    return input_open(&file, error);
}

bool blame_part(const Part *part, GError **error)
{
    if (problem_is(*error, PROBLEM_INTERRUPTED))
        return false;
    ProblemFields *fields = problem_fields(*error);
    bool lined = part->format != FORMAT_SPOOL;
    return problem_at(*error, part->label, lined ? fields->line : 0, lined ? fields->column : 0);
}

static bool start(Reader *reader, GError **error)
{
    reader->input = part_open_input(reader->part, error);
    if (!reader->input)
        return false;
    switch (reader->part->format) {
    case FORMAT_CSV:
    case FORMAT_TSV:
        return csv_reader_start(reader, error);
    case FORMAT_TEXT:
        return text_reader_start(reader, error);
    default:
        return json_reader_start(reader, error);
    }
}

static Reader *reader_new(const Part *part, Part *learning, Problems *notes, GError **error)
{
    g_autoptr(Reader) reader = g_new(Reader, 1);
    *reader = (Reader){
        .cells = g_new(Cell, LIMIT_COLUMNS),
        .place = {.source = part->number, .row = -1},
        .part = part,
        .learning = learning,
        .notes = notes,
        .tidied = g_string_new(NULL),
    };
    if (start(reader, error))
        return g_steal_pointer(&reader);
    blame_part(part, error);
    return NULL;
}

void reader_free(Reader *reader)
{
    if (reader->format)
        reader->free_format(reader->format);
    if (reader->input)
        input_free(reader->input);
    g_string_free(reader->tidied, TRUE);
    g_free(reader->cells);
    g_free(reader);
}

bool fail_changed(const Part *part, GError **error)
{
    g_autofree char *name = part_name(part);
    g_clear_error(error);
    fail(error, PROBLEM_FILE_UNREADABLE, "%s changed while it was being loaded", name);
    problem_hint(*error, "Run again once the file is completely written.");
    return problem_at(*error, part->label, 0, 0);
}

bool part_check_unchanged(const Part *part, GError **error)
{
    if (!part->identity)
        return true;
    g_autofree char *identity = file_identity(part->path);
    return g_strcmp0(identity, part->identity) == 0 || fail_changed(part, error);
}

Reader *reader_open(const Part *part, GError **error)
{
    return part_check_unchanged(part, error) ? reader_new(part, NULL, NULL, error) : NULL;
}

Reader *reader_open_to_learn(Part *part, Problems *notes, GError **error)
{
    return reader_new(part, part, notes, error);
}

Reader *reader_open_at(const Part *part, int64_t row, GError **error)
{
    g_autoptr(Reader) reader = reader_open(part, error);
    guint passed = part->marks->len;
    while (passed > 0 && g_array_index(part->marks, Mark, passed - 1).row > row)
        passed--;
    if (!reader ||
        (passed > 0 && !reader_go_to(reader, &g_array_index(part->marks, Mark, passed - 1), error)))
        return NULL;
    while (reader->place.row + 1 < row)
        if (!reader_next(reader, error))
            return NULL;
    return g_steal_pointer(&reader);
}

Mark reader_mark(const Reader *reader)
{
    return (Mark){reader->learning->rows, reader->input->line, input_offset(reader->input), reader->state};
}

bool reader_go_to(Reader *reader, const Mark *mark, GError **error)
{
    reader->place.row = mark->row - 1;
    reader->input->line = mark->line;
    reader->state = mark->state;
    return input_seek(reader->input, mark->offset, error);
}

bool reader_next(Reader *reader, GError **error)
{
    const Part *part = reader->part;
    if (++reader->place.row == part->rows) {
        part_check_unchanged(part, error);
        return false;
    }
    if (G_LIKELY(reader->next(reader, error)))
        return true;
    if (!*error)
        return fail_changed(part, error);
    return part_check_unchanged(part, error) && blame_part(part, error);
}

const Cell *reader_cell(const Reader *reader, const Field *field)
{
    for (int i = 0; i < reader->count; i++)
        if (reader->cells[i].field == field->index)
            return &reader->cells[i];
    return NULL;
}
