/* Files and spools to a typed relation that the writer takes. Every value loads exactly, or the load fails
 * and names it.
 *
 *     g_autoptr(Loader) loader = loader_new(duck, scratch, &options);
 *     loader_add(loader, &(Source){…}, error);                            once for each source; no session
 *     g_autoptr(Relation) relation = loader_relation(loader, session, tx->state, &(LoadSpec){…}, error);
 *     TableWrite write = relation_write(relation, tx);                    then set scope and precedence
 *
 * A source is read when it is added, and again by each statement that reads the relation, so it must stay in
 * place until then. One that changes meanwhile fails the statement.
 *
 * A spool is how rows leave asset code: UTF-8, one object on each line, as JSON.stringify writes it, with a
 * line feed after each. What JSON cannot say is a bare word in a value's place, at any depth. No string can
 * be mistaken for one:
 *
 *     123n  -0.5n                  exactly these digits, as of a bigint. Without the `n`, a JavaScript number
 *     NaN  Infinity  -Infinity  -0
 *     b"aGk="                      bytes, in padded base64: a BLOB, or inside a JSON value that text
 *
 * A missing field is NULL. An empty spool has no rows. A spool, or a range of one, that does not end in a
 * line feed was cut short, and fails the load: after a crash, load only up to an offset that was reported. */
#pragma once

#include "load/read/declared.h"
#include "load/read/options.h"
#include "store/writer.h"

typedef struct {
    const char *path; /* where the bytes are; gzip is recognised by itself */

    /* The file's path in the project, or its URL: what problems name, and each row's _file. NULL for rows
     * from code. Either all of a loader's sources have one or none does. */
    const char *label;

    /* FORMAT_NONE takes the `format` option, or else the ending of the label (a URL's query left out). */
    Format format;

    /* Of a spool: a range of bytes that starts and ends at a line's edge. Without `ranged`, all of it. */
    bool ranged;
    int64_t start, end;

    const DeclaredFields
        *declared; /* for FORMAT_COPY, which is read as a spool is; must outlive the loader */

    /* Of a spool: it holds what `map` made of the rows that loader_unpack gave for this label. */
    bool mapped;

    bool sparse; /* for loader_unpack: a field that a JSON row lacks is left out, and not written as null */

    int64_t rows_before; /* of a spool: messages count its rows on from here */
    int64_t row_limit;   /* load only the first so many rows; 0 for all */
} Source;

typedef struct Loader Loader;

/* `scratch` is a folder that DuckDB can reach. `options` must outlive the loader. DuckDB starts in the
 * background, while the sources are read. One thread uses a loader at a time. */
Loader *loader_new(Duck *duck, const char *scratch, const LoadOptions *options);
void loader_free(Loader *loader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Loader, loader_free)

/* Reads a source through and profiles its values. Sources are numbered from 0 as they are added.
 * Ranges of a spool may be added while the rest is still being written. After a failure, only free the
 * loader.
 */
bool loader_add(Loader *loader, const Source *source, GError **error);

int64_t loader_rows(const Loader *loader);

/* Whether a source's row_limit left rows out. */
bool loader_is_partial(const Loader *loader);

/* Writes a file's rows for `map` to `path`, as plain NDJSON under the file's own field names. CSV cells are
 * text, and null where empty; integers keep all their digits. It adds no source: add the output of `map` as a
 * `mapped` spool with the same label, and its values are typed as the file's would be. */
bool loader_unpack(Loader *loader, const Source *source, const char *path, GError **error);

typedef enum {
    /* Stored columns stay, new ones are added, and types widen if no value changes: ingests and incremental
     * transforms. */
    SHAPE_EVOLVE,

    /* The rows alone decide, but for what they cannot: with no row the columns stay, and so does the type of
     * a column with no value. Whole-table transforms, and any step that restarts its table. */
    SHAPE_AFRESH,
} Shape;

typedef struct {
    Shape shape;
    bool continues;        /* the state's columns count even if its table is not there, but in a baseline */
    Strings key;           /* these columns exist even with no rows */
    const Columns *inputs; /* a transform's inputs' columns, first input first: their types pass through */
    Strings input_tables; /* their names: a scalar passes through as JSON only if the input has such values */
    const char *raw;      /* the column for RAW_SQL; may be NULL */
    bool presence;        /* relation_has_sql will be asked */
} LoadSpec;

/* Further columns of a relation's source, as SQL. No field can get these names. */
#define SOURCE_SQL "\"#source\"" /* BIGINT: the number of the row's source */
#define ROW_SQL "\"#row\""       /* BIGINT: counts from 0 through all sources, in order */
#define RAW_SQL "\"#raw\""       /* VARCHAR: LoadSpec.raw as its source sent it, as a JSON string or number */

typedef struct {
    /* What can stand after FROM in that session, while the relation and its loader live. Its rows come in the
     * sources' order. It has all of `columns`, the absent ones as NULL. Each statement on it may parse the
     * sources again, so copy it to a temp table to read it more than twice. */
    char *source;

    Columns *columns; /* the table's, after the write; _file is last, if the sources have labels */
    GStrv absent;     /* of those, the ones that no source has a field for */
    int64_t rows;
    bool reshapes; /* the table is new, or `columns` differ from the stored ones */

    /* For relation_write. */
    bool evolve;
    GHashTable *conversions;
    json_t *fields;
    Problems *warnings;

    struct SourceScan *scan;
} Relation;

/* Decides the columns against the table as `state` has it, and makes sure that every arriving and stored
 * value fits: else TYPE_CONFLICT or TYPE_PIN_VIOLATION. An arriving value that violates a pin may instead
 * fail the statement that reads it. It changes no table, and may be called again. With no source at all, it
 * applies edited pins to the stored table. */
Relation *loader_relation(Loader *loader, Session *session, const TableState *stored, const LoadSpec *spec,
                          GError **error);
void relation_free(Relation *relation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Relation, relation_free)

/* Fails with `code` (KEY_NULL, say) if a row has no value in the column, naming the first such row's place.
 * When no source has the field at all, the hint offers a near name. */
bool relation_require(const Relation *relation, const char *column, ProblemCode code, GError **error);

/* A condition on a row of the source: that it has a field for the column, be its value NULL. */
char *relation_has_sql(const Relation *relation, const char *column);

/* How many rows have no value in the column. */
int64_t relation_nulls(const Relation *relation, const char *column);

/* Puts the relation's field mapping and its warnings into the transaction, and returns a write with
 * source, columns, evolve, conversions, label and json_unordered set. An ingest that merges also sets
 * `absent`. */
TableWrite relation_write(const Relation *relation, Transaction *tx);
