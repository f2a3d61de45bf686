/* An asset: one file in assets/, understood. Constant once the project has loaded. */
#pragma once

#include "duck/columns.h"
#include "engine/config.h"
#include "project/schedule.h"
#include "sql/check.h"
#include "sql/place.h"
#include "store/state.h"

typedef enum {
    ASSET_INGEST,
    ASSET_SQL,
    ASSET_TRANSFORM,
    ASSET_PUBLISH, /* makes no table */
    ASSET_ENGINE,  /* SQL that a cluster computes and keeps */
} AssetKind;

enum {
    DEFAULT_RETRIES = 2
};

typedef struct SqlDefinition SqlDefinition;   /* project/sql_asset.h */
typedef struct CodeDefinition CodeDefinition; /* project/code_asset.h */

/* What an asset says of one of its columns. */
typedef struct {
    char *column, *description;
    int line;
} ColumnNote;

typedef struct {
    char *name;
    char *file; /* relative to the project */
    AssetKind kind;

    /* What is wrong with it, warnings included. With an error among them the asset is broken: it cannot run,
     * and only its name, file, kind and problems need mean anything. The lists below are never NULL all the
     * same. */
    Problems *problems;

    char *description;       /* may be NULL */
    GPtrArray *column_notes; /* of ColumnNote */
    GStrv key;
    bool key_from_source; /* it states none, and takes that of the table that it loads: see asset_key */
    GPtrArray *checks;    /* of Check */
    GStrv inputs;         /* the tables that its rows come from */
    GStrv secrets;

    /* A table's name to the Place where the file first reads it, as an input or in a check, if known. */
    GHashTable *read_at;

    /* Of the code that makes its rows. Comments, formatting, the file's name, the description and the checks
     * are not part of it. */
    char *fingerprint;

    /* The same with its checks and options: what a person must have run before a schedule may. NULL if its
     * file does not parse. */
    char *definition;
    bool unloaded; /* see Project.loadable. Only its kind, and a schedule, inputs and secrets that are
                      literals, are known */

    Schedule *schedule; /* may be NULL */
    int64_t max_age_ms; /* 0 when not stated */
    int retries;

    bool disabled; /* a publish, in an environment that publishes nothing */

    bool incremental; /* a run adds to the table, where it would otherwise replace the contents */
    bool requests;    /* its code makes requests, and so may cost money */
    bool history;     /* it keeps every version of its rows in NAME_history */
    bool uses_s3;     /* its `file` has an s3:// URL */
    bool local_files; /* an ingest that reads nothing but local files */

    const EngineConfig *engine; /* for ASSET_ENGINE, unless it is broken */

    SqlDefinition *sql;   /* for ASSET_SQL and ASSET_ENGINE */
    CodeDefinition *code; /* for the others */
    GDestroyNotify free_definition;
} Asset;

Asset *asset_new(const char *name, const char *file, AssetKind kind);
void asset_free(Asset *asset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Asset, asset_free)

/* Notes where the file reads a table, unless that is known already. */
void asset_note_read(Asset *asset, const char *table, Place place);

/* A second description of a column goes on from the first. */
void asset_describe_column(Asset *asset, const char *column, const char *description, int line);

/* NULL when it has none. */
const char *asset_column_description(const Asset *asset, const char *column);

/* {column: description} for those of `columns` that have one. */
json_t *asset_comments(const Asset *asset, const Columns *columns);

/* The key that the asset states, or else the one that its table took from the source. `state` may be NULL. */
Strings asset_key(const Asset *asset, const TableState *state);

/* "ingest", "sql", "transform" or "publish". SQL is SQL wherever it runs. */
const char *asset_kind_name(AssetKind kind);
/* The other tables that its checks read; NULL for none. */
GStrv asset_checked_tables(const Asset *asset);

/* Those, after its inputs. */
GStrv asset_tables_read(const Asset *asset);

/* For `history: true` on that line of its file, once it has its key. */
void asset_keep_history(Asset *asset, int line);

/* Whether its table follows from its code and inputs alone, and costs nothing to compute again. */
bool asset_is_derived(const Asset *asset);

/* Whether it is written in SQL, even if its file cannot be read. */
bool asset_is_sql(const Asset *asset);

/* Whether only a look outside the project tells if it is stale. A run that names it, or none, takes that
 * look.
 */
bool asset_has_sources(const Asset *asset);

bool asset_is_broken(const Asset *asset);

/* Adds an array of problems in their JSON shape, which may be NULL. */
void asset_add_problems(Asset *asset, const json_t *problems);
