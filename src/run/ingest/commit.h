/* What ingests from code, databases and files share: their context, and the way from loaded rows to a commit.
 */
#pragma once

#include "load/loader.h"
#include "run/ingest/state.h"
#include "run/step.h"

/* Beside the loader's ROW_SQL in a temp table: the row's cursor, in the type that it is compared as. */
#define RANK_SQL "\"#rank\""

typedef struct {
    Step *step;
    const Asset *asset;
    const CodeDefinition *code;
    GStrv key;              /* the asset's, or the one that a database has told */
    IngestState *saved;     /* the commit stores it as it then stands */
    Loader *loader;         /* NULL until ingest_begin_fetch */
    const char *from;       /* --from, if it applies to this step */
    int64_t stored_rows;    /* of the live table, in a preview too; 0 for --rebuild or another kind's */
    int64_t committed_rows; /* of those fetched, at checkpoints */
    bool allow_shrink;
    bool reconciles;     /* it fetches everything, and replaces a table into which it otherwise merges */
    bool builds_on_rows; /* the write meets stored rows: it is no first load, rebuild or preview */
    bool uses_staged;    /* the fetch is an earlier step's */
} Ingest;

static inline bool ingest_replaces(const Ingest *ingest)
{
    return ingest->saved->mode == MODE_REPLACE || ingest->reconciles;
}

/* Asks before a rebuild, and makes the loader. Call it once nothing but the fetch itself can fail. */
bool ingest_begin_fetch(Ingest *ingest, GError **error);

/* Writes the relation's rows into the transaction. It raises SHRINK_GUARD, with ingest_shrink, only after it
 * has written. It may be called twice. */
typedef bool IngestWriter(Ingest *ingest, Transaction *tx, const Relation *relation, const void *data,
                          GError **error);

/* Commits what the loader holds. A shrink that is allowed is asked about, and the table goes to the trash. */
bool ingest_commit(Ingest *ingest, IngestWriter *write, const void *data, GError **error);

/* relation_write, for the whole of an ingest's rows. */
TableWrite ingest_write_of(const Ingest *ingest, const Relation *relation, Transaction *tx);

/* The first few for a message: "`a`, `b` and `c`". */
char *ingest_columns_text(Strings columns);

/* SQL for a row's key in a message: "order_no = 1001, item = mug". */
char *ingest_key_text_sql(const Ingest *ingest);

/* Decorates SHRINK_GUARD with the number of rows at stake. Returns false. */
bool ingest_shrink(Problem *problem, int64_t rows);

/* Turns the error into a warning among `problems`, and returns that. */
Problem *ingest_only_warn(Problems *problems, GError **error);

/* A fetch that is done but could not be committed, for want of a person's answer or of the database, is
 * staged. This gives the note of one that the step can use in place of fetching, or NULL. */
json_t *ingest_find_staged(Ingest *ingest);

/* Stages the files, or drops what was staged, as the commit's outcome asks. `failure` may be NULL. */
void ingest_settle_staged(Ingest *ingest, const json_t *note, Strings files, Problem *failure);
