/* A scan's table, read on all of DuckDB's threads and still in order. */
#pragma once

#include "duck/scan.h"

typedef struct Spread Spread;

/* For this connection alone, and undone by a rollback. Every column is produced, used or not. The table's
 * count of rows must be exact, and each fill must give all the rows that it is asked for. */
Spread *spread_new(Db *db, const ScanTable *table, GError **error);
void spread_free(Spread *spread);

/* What stands after FROM. */
const char *spread_sql(const Spread *spread);
