/* A file or a range of a spool, once it has been profiled: its layout, its fields and their values. */
#pragma once

#include "load/read/declared.h"
#include "load/read/input.h"
#include "load/read/options.h"
#include "load/read/sheet.h"
#include "load/value/profile.h"

typedef struct {
    char *name; /* as the source spells it, but for a NUL */
    size_t length;
    int nth;   /* among the fields of this name in one row, from 0 */
    int index; /* in the file */
    Profile profile;
    bool unnamed;                  /* a CSV column without a name in the header */
    char *type;                    /* in Parquet; then only the profile's count is set */
    const DeclaredField *declared; /* in a database */

    /* For a partition, which the file's path names: the value of every row, unless its text is NULL. */
    bool is_partition;
    Cell partition;
} Field;

/* Where a row starts, for a reading that is to begin there. */
typedef struct {
    int64_t row, line;
    int64_t offset; /* as input_offset gives it */
    int state;      /* the reader's */
} SeekPoint;

enum {
    SEEK_POINT_ROWS = 8 * 1024 /* from one seek point to the next */
};

typedef struct {
    int number;
    char *path;
    char *label; /* NULL for rows from code */
    Format format;
    bool format_given; /* by an option, and not by the ending */
    bool sparse;       /* Source.sparse */
    const CsvOptions *csv;
    const DeclaredFields *declared; /* for FORMAT_COPY */
    const Cancel *cancel;
    GHashTable *pinned_fields; /* names of fields whose TextFormats is of no interest; may be NULL */
    int64_t start, length;     /* in the file; a negative length is all the rest */
    int64_t rows_before;       /* that messages count */
    char *identity;            /* of a file, when it was first read */

    /* Of a CSV file, or of the one that a spool was mapped from. */
    char delimiter;
    int64_t skip; /* non-empty records above the header */

    SheetMap *sheet; /* of a workbook, whose `path` is then that of the sheet's cells */

    GPtrArray *fields;
    int partitions;             /* so many of them, the last */
    GHashTable *fields_by_name; /* for each name, an array of its fields */
    int64_t rows;
    GArray *seek_points; /* of SeekPoint, rising; none if the text is zipped or in another encoding */
    int64_t longest_row; /* in bytes of its cells */
    int64_t first_row;   /* among those of all files */
    bool blank;          /* JSON with nothing but white space */
    bool partial;        /* more rows follow the `rows` that are loaded */
} SourceFile;

SourceFile *source_file_new(const char *path, const char *label, Format format, const CsvOptions *csv);
void source_file_free(SourceFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceFile, source_file_free)

static inline Field *source_file_field(const SourceFile *file, int index)
{
    return file->fields->pdata[index];
}

/* Whether the field becomes a column. One without a name or a value does not, in a sheet, or where a
 * delimiter that ends every line of a CSV file has made it. */
bool source_file_loads(const SourceFile *file, const Field *field);

/* Adds a field, as the next of that name. Fails with LIMIT_EXCEEDED. */
Field *source_file_add_field(SourceFile *file, const char *name, GError **error);

/* The same for a column that has no name. */
Field *source_file_add_unnamed(SourceFile *file, GError **error);

/* Adds unnamed fields until it has `count`. */
bool source_file_widen(SourceFile *file, int count, GError **error);

/* The nth field of that name, or NULL. */
Field *source_file_find_field(const SourceFile *file, const char *name, int nth);

/* "files/a.csv", "the code's output". */
char *source_file_name(const SourceFile *file);

/* "line 3 of files/a.csv", "row 2 of files/b.parquet". */
char *source_file_place(const SourceFile *file, RowLocation place);

/* Gives a problem the file and line of a place. Returns false. */
bool source_file_locate(const SourceFile *file, RowLocation place, Problem *problem);

/* Fails with LIMIT_EXCEEDED, for more columns than a table may have. */
bool fail_too_wide(GError **error, const char *what);

/* Opens the file's text once more, from the top. */
Input *source_file_open_input(const SourceFile *file, GError **error);

/* Gives a problem the file, and keeps its line if a user can look at that. Returns false. */
bool source_file_locate_error(const SourceFile *file, GError **error);

/* Whether the file is still the one that was profiled; if not, it fails as fail_changed does. */
bool source_file_check_unchanged(const SourceFile *file, GError **error);
bool fail_changed(const SourceFile *file, GError **error);
