/* An SQL asset's own part. Parsing its source gives a description, which is JSON and can be cached; the Asset
 * is made from the source and the description, without DuckDB. */
#pragma once

#include "project/asset.h"

struct SqlDefinition {
    bool aggregates; /* somewhere in it; its float sums may differ in their last bits */
    char *source;    /* the whole file, as source_read gives it */
    int key_line;
    Prelude prelude;

    /* On an engine. */
    GStrv outside;      /* the cluster's other tables that it or a check reads, as in EngineScan */
    int64_t timeout_ms; /* 0 when not stated */
};

/* An array with a description for each source. `error` is for what stops them all. */
json_t *sql_describe(Duck *duck, const Library *library, Strings sources, GError **error);

/* The asset, complete but for its checks. What is wrong with it is in its problems. */
Asset *sql_asset_new(const char *name, const char *file, const char *source, const Library *library,
                     const json_t *description);

/* Its checks and warnings as [{text, blocking, line}]: a new array, empty when there are none. */
json_t *sql_description_checks(const json_t *description);

/* The SELECT, bound against the tables that `db` sees. */
typedef struct {
    Columns *columns; /* as they are stored: without _loaded_at and _file */
    char *source;     /* a relation with those columns, for TableWrite.source */
} BoundSelect;

/* Errors have the asset's file, line and column. Also fails on repeated output columns, and on a key column
 * that the SELECT lacks. */
BoundSelect *sql_asset_bind(const Asset *asset, Db *db, GError **error);

/* The same, leaving the key out of it. */
BoundSelect *sql_asset_bind_select(const Asset *asset, Db *db, GError **error);
void bound_select_free(BoundSelect *bound);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BoundSelect, bound_select_free)

/* Places a value's failure, such as a cast's, in the asset's file. Its offset is in a statement of the
 * writer's, so this runs the SELECT once more, alone and for a moment at most. Call it outside a
 * transaction. */
void sql_asset_locate(const Asset *asset, Db *db, Problem *problem);
