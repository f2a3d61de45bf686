/* A source once it has been read through: its fields, and what their values are like. */
#pragma once

#include "base/cancel.h"
#include "load/read/options.h"
#include "load/value/profile.h"

typedef struct {
    char *name; /* as the source spells it, but for a NUL */
    size_t length;
    int nth;   /* among the fields of this name in one row, from 0 */
    int index; /* in the part */
    Profile profile;
    bool unnamed; /* a CSV column without a name in the header */
    char *type;   /* in Parquet; then only the profile's count is set */
} Field;

/* Where a row starts, for a reading that is to begin there. */
typedef struct {
    int64_t row, line;
    int64_t offset; /* as input_offset gives it */
    int state;      /* the reader's */
} Mark;

enum {
    MARK_ROWS = 8 * 1024 /* from one mark to the next */
};

typedef struct {
    int number;
    char *path;
    char *label; /* NULL for rows from code */
    Format format;
    bool format_given; /* by an option, and not by the ending */
    bool sparse;       /* Source.sparse */
    const CsvOptions *csv;
    const Cancel *cancel;
    GHashTable *typed_fields; /* names of fields whose Spelling is of no interest; may be NULL */
    int64_t start, length;    /* in the file; a negative length is all the rest */
    int64_t rows_before;      /* that messages count */
    char *identity;           /* of a file, when it was first read */

    /* Of a CSV file, or of the one that a spool was mapped from. */
    char delimiter;
    int64_t skip; /* non-empty records above the header */

    GPtrArray *fields;
    GHashTable *fields_by_name; /* for each name, an array of its fields */
    int64_t rows;
    GArray *marks;       /* of Mark, rising; none if the text is zipped or in another encoding */
    int64_t longest_row; /* in bytes of its cells */
    int64_t first_row;   /* among those of all parts */
    bool blank;          /* JSON with nothing but white space */
    bool partial;        /* more rows follow the `rows` that are loaded */
} Part;

Part *part_new(const char *path, const char *label, Format format, const CsvOptions *csv);
void part_free(Part *part);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Part, part_free)

static inline Field *part_field(const Part *part, int index)
{
    return part->fields->pdata[index];
}

/* How many of the fields become columns: a delimiter that ends every line of a CSV file makes none. */
int part_width(const Part *part);

/* Adds a field, as the next of that name. Fails with LIMIT_EXCEEDED. */
Field *part_add_field(Part *part, const char *name, GError **error);

/* The nth field of that name, or NULL. */
Field *part_find_field(const Part *part, const char *name, int nth);

/* "files/a.csv", "the code's output". */
char *part_name(const Part *part);

/* "line 3 of files/a.csv", "row 2 of files/b.parquet". */
char *part_place(const Part *part, Place place);

/* Gives a problem the file and line of a place. Returns false. */
bool part_locate(const Part *part, Place place, Problem *problem);

/* Fails with LIMIT_EXCEEDED, for more columns than a table may have. */
bool fail_too_wide(GError **error, const char *what);
