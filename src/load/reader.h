/* The rows of a part, one at a time, as cells: the one way in for CSV, JSON, text and spools.
 *
 * The first reading of a part learns its layout and fields, and takes notes for the user. Later ones change
 * nothing, so several may run at once, and fail if they do not meet the same rows. */
#pragma once

#include "load/input.h"
#include "load/part.h"

typedef struct Reader Reader;

struct Reader {
    /* The current row: its cells, which are valid until the next one, and its place. */
    Cell *cells;
    int count;
    Place place;

    const Part *part;
    Part *learning;  /* the same part in its first reading; otherwise NULL */
    Problems *notes; /* in the first reading */
    Input *input;
    GString *tidied; /* holds the row's cells that had escapes */

    /* What a format provides. `next` sets cells, count and place.line. */
    bool (*next)(Reader *reader, GError **error);
    void *format;
    GDestroyNotify free_format;
};

/* Reads a part for the first time, and fills in its fields, their profiles and its rows. A `row_limit` of 0
 * is none. */
bool part_learn(Part *part, int64_t row_limit, Problems *notes, GError **error);

/* Reads it again. */
Reader *reader_open(const Part *part, GError **error);
void reader_free(Reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, reader_free)

/* False at the end, and on an error. */
bool reader_next(Reader *reader, GError **error);

/* The current row's cell for a field; NULL for NULL. */
const Cell *reader_cell(const Reader *reader, const Field *field);

/* Whether the part's file is no longer the one that was learnt; then it fails as fail_changed does. */
bool part_check_unchanged(const Part *part, GError **error);
bool fail_changed(const Part *part, GError **error);

/* For the formats: each sets itself up on a reader whose input is open. */
bool csv_reader_start(Reader *reader, GError **error);
bool json_reader_start(Reader *reader, GError **error);

/* Opens the part's text once more, from the top. */
Input *part_open_input(const Part *part, GError **error);
