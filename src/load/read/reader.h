/* Reads the rows of a source, one at a time, as cells: the one way in for CSV, JSON, text and spools.
 *
 * The first reading of a file finds its layout and fields, and takes notes for the user. Later ones change
 * nothing, so several may run at once, and fail if they do not meet the same rows. */
#pragma once

#include "load/read/source_file.h"

typedef struct Reader Reader;

struct Reader {
    /* The current row: its cells, which are valid until the next one, and its place. */
    Cell *cells;
    int count;
    RowLocation place;

    const SourceFile *file;
    SourceFile *profiling; /* the same file in its first reading; otherwise NULL */
    Problems *notes;       /* in the first reading */
    Input *input;
    GString *unescaped; /* holds the row's cells that had escapes */

    /* What a format provides. `next` sets cells, count and place.line, and goes on from wherever `input` and
     * `state` stand. */
    bool (*next)(Reader *reader, GError **error);
    bool (*has_field)(const Reader *reader, const Field *field); /* NULL where every row has every field */
    int state;
    void *format;
    GDestroyNotify free_format;
};

/* For load/read/profiler.h, which takes the rows from `next`. */
Reader *reader_open_to_profile(SourceFile *file, Problems *notes, GError **error);

/* Reads a file again, from its top or from a row. */
Reader *reader_open(const SourceFile *file, GError **error);
Reader *reader_open_at(const SourceFile *file, int64_t row, GError **error);
void reader_free(Reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, reader_free)

/* False at the end, and on an error. */
bool reader_next(Reader *reader, GError **error);

/* The current row's cell for a field; NULL for NULL. */
const Cell *reader_cell(const Reader *reader, const Field *field);

/* Whether the current row has the field, be its value NULL. */
static inline bool reader_has_field(const Reader *reader, const Field *field)
{
    return !reader->has_field || field->is_partition || reader->has_field(reader, field);
}

/* In a first reading: where the next row starts. */
SeekPoint reader_tell(const Reader *reader);
bool reader_seek(Reader *reader, const SeekPoint *point, GError **error);

/* For the formats: each sets itself up on a reader whose input is open. */
bool csv_reader_start(Reader *reader, GError **error);
bool json_reader_start(Reader *reader, GError **error);
bool copy_reader_start(Reader *reader, GError **error);
