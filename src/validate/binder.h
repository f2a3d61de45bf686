/* Connections on which empty tables stand for the inputs, so that SQL binds without any data. */
#pragma once

#include "project/asset.h"
#include "project/project.h"

typedef struct Binder Binder;

/* `columns` has the Columns of each table by name, and must outlive it. Starts no DuckDB. */
Binder *binder_new(const Project *project, GHashTable *columns);
void binder_free(Binder *binder);

/* A connection that has these tables, whose columns are known. It is the same at each call. */
Db *binder_connect(Binder *binder, Strings tables, GError **error);

/* Adds the columns of these SQL assets, whose inputs' are known, and binds many of them at once. One that
 * does not bind is left out, for the caller to ask why. */
void binder_add_all(Binder *binder, const GPtrArray *assets);
