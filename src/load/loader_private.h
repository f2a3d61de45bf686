/* The inside of a Loader, shared by loader.c and relation.c. */
#pragma once

#include "duck/columns.h"
#include "load/read/source_file.h"

typedef struct {
    char delimiter; /* 0 unless it is CSV */
    int64_t rows;
    Problems *suspects; /* its SUSPECT_ROW notes */
} Unpacked;

struct Loader {
    Duck *duck;
    Db *db; /* for Parquet; NULL until then */
    char *scratch;
    const LoadOptions *options;

    GHashTable *pinned_fields; /* the names of those that have a pin */

    GPtrArray *files;
    int64_t rows;
    Problems *notes;
    Columns *file_columns; /* types that a format fixes, and that hold after `map` too */

    /* What the files that were unpacked for `map` pass on to its output. */
    GHashTable *unpacked; /* of Unpacked, by label */
    bool unpacked_partly;

    int copies; /* of Parquet files and sheets, made so far */
    bool partitions_noted;
};
