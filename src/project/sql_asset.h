/* An SQL asset's own part. */
#pragma once

#include "project/asset.h"

struct SqlDefinition {
    bool aggregates; /* somewhere in it; its float sums may differ in their last bits */
};

/* The SELECT, bound against the tables that `db` sees. */
typedef struct {
    Columns *columns; /* as they are stored: without _loaded_at and _file */
    char *source;     /* a relation with those columns, for TableWrite.source */
} BoundSelect;

/* Errors have the asset's file, line and column. Also fails on repeated output columns, and on a key column
 * that the SELECT lacks. */
BoundSelect *sql_asset_bind(const Asset *asset, Db *db, GError **error);
void bound_select_free(BoundSelect *bound);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BoundSelect, bound_select_free)
