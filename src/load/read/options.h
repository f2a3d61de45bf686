/* The options of an asset that say how its rows are read and typed: `columns`, `csv`, `format`, `sheet` and
 * `partitions`. */
#pragma once

#include "base/problem.h"

typedef enum {
    FORMAT_NONE, /* not given, or not known */
    FORMAT_CSV,
    FORMAT_TSV,
    FORMAT_JSON,
    FORMAT_NDJSON,
    FORMAT_PARQUET,
    FORMAT_TEXT,
    FORMAT_XLSX,
    FORMAT_SPOOL, /* rows from asset code: see load/loader.h */
    FORMAT_COPY,  /* rows from a database: see load/read/copy_reader.c */
} Format;

/* Whether a worker of croft's wrote it, and no user would look at its lines. */
static inline bool format_is_spooled(Format format)
{
    return format == FORMAT_SPOOL || format == FORMAT_COPY;
}

typedef enum {
    CHOICE_OPEN, /* the file decides */
    CHOICE_YES,
    CHOICE_NO,
} Choice;

typedef struct {
    char *delimiter; /* one character; NULL lets the file decide */
    Choice header;
    bool skip_given; /* otherwise title lines are looked for */
    int64_t skip;
    int64_t skip_footer;
    char *encoding; /* NULL for UTF-8 */
    char decimal;   /* '.' or ','; 0 lets the values decide */
    Choice day_first;
    GStrv nulls; /* may be NULL */
} CsvOptions;

typedef struct {
    char *column;
    char *type;   /* as DESCRIBE spells it, unless it is a type that only DuckDB can parse */
    char *format; /* for strptime; may be NULL */
} Pin;

/* All zeros is an asset that sets none of them. */
typedef struct {
    Format format;
    CsvOptions csv;
    char *sheet;       /* NULL for the first visible one that has a value */
    Choice partitions; /* left open, they get a note */
    Pin *pins;
    int pin_count;
} LoadOptions;

/* Reads those of an asset's options, and looks at no other key. Needs no DuckDB.
 * Fails with ASSET_INVALID, whose detail `option` is the path of the option at fault, such as "csv.skip".
 * Clear the options whether or not it succeeds. */
bool load_options_parse(LoadOptions *options, const json_t *asset_options, GError **error);
void load_options_clear(LoadOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LoadOptions, load_options_clear)

/* The format that a file's ending stands for, with or without `.gz`; FORMAT_NONE when it tells nothing. */
Format format_of_name(const char *name);
