/* The cells of a sheet in a file of croft's own, which is split into records as CSV is, but keeps their
 * types.
 *
 * Each row of the sheet ends in a line feed, so a record's line is its row. A cell is its column, a letter
 * for its CellKind, its length, a colon, its text and a tab: `2e5:hello`. */
#pragma once

#include "base/problem.h"
#include "load/value/cell.h"

enum {
    SHEET_MOST_COLUMNS = 16384
};

/* Rows count from 1, and columns from 0. */
typedef struct {
    int top, left, bottom, right;
    const char *text; /* of its first cell */
} MergedRange;

/* What only the whole of a sheet tells. A record has a position for each column that holds a value, and no
 * others. */
typedef struct {
    GArray *columns; /* of int, by position */
    uint16_t positions[SHEET_MOST_COLUMNS];
    int64_t times[SHEET_MOST_COLUMNS]; /* how many of a column's values are times of day */
    GArray *merges;                    /* of MergedRange: those with a text, as far down as a header can be */
    GHashTable *top_texts;
} SheetMap;

void sheet_map_free(SheetMap *map);

static inline int sheet_column(const SheetMap *map, int position)
{
    return g_array_index(map->columns, int, position);
}

typedef struct SheetWriter SheetWriter;

/* `name` is for messages, and must outlive the writer. */
SheetWriter *sheet_writer_new(const char *path, const char *name, GError **error);
void sheet_writer_free(SheetWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SheetWriter, sheet_writer_free)

/* Cells come in the order of reading, each with its column as `field`. */
bool sheet_writer_add(SheetWriter *writer, int row, const Cell *cell, bool is_time, GError **error);
void sheet_writer_merge(SheetWriter *writer, MergedRange merge);
uint64_t sheet_writer_bytes(const SheetWriter *writer);
SheetMap *sheet_writer_finish(SheetWriter *writer, GError **error);

/* Reads the row at `*at` into `cells`, each with its position as `field`, and moves past it. Returns how many
 * there are, or -1 if the row does not end before `end`. The text must be followed by a NUL. */
int sheet_split_row(const SheetMap *map, const char **at, const char *end, Cell *cells);
