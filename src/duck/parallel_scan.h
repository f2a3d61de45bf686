/* A scan's table, read on all of DuckDB's threads and still in order. */
#pragma once

#include "duck/scan.h"

typedef struct ParallelScan ParallelScan;

/* For this connection alone, and undone by a rollback. Every column is produced, used or not. The table's
 * count of rows must be exact, and each fill must give all the rows that it is asked for. */
ParallelScan *parallel_scan_new(Db *db, const ScanTable *table, GError **error);
void parallel_scan_free(ParallelScan *scan);

/* What stands after FROM. */
const char *parallel_scan_sql(const ParallelScan *scan);
