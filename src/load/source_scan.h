/* Presents the rows of all files to DuckDB as one relation. Cells are converted straight into DuckDB's
 * vectors, and Parquet files are joined on with SQL. */
#pragma once

#include "duck/db.h"
#include "load/column_plan.h"

typedef struct SourceScan SourceScan;

/* Columns of source_scan_cells_sql. */
#define CELLS_SOURCE "c0"
#define CELLS_ROW "c1"
#define CELLS_LINE "c2"
#define CELLS_FIRST "c4"

/* BOOLEAN[]: for each plan, true if the row has its field, and otherwise NULL. */
#define PRESENCE_SQL "\"#presence\""

/* The plans have their types. `raw` is one of them, or NULL. The scan keeps a reference to `plans`. */
SourceScan *source_scan_new(Db *db, GPtrArray *files, GPtrArray *plans, const ColumnPlan *raw,
                            GTimeZone *zone);
void source_scan_free(SourceScan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceScan, source_scan_free)

const GPtrArray *source_scan_plans(const SourceScan *scan);
const GPtrArray *source_scan_files(const SourceScan *scan);

/* Gives source_scan_sql the column PRESENCE_SQL. Call it before source_scan_parallelize. */
void source_scan_add_presence(SourceScan *scan);

/* Lets all of DuckDB's threads read the scan on this connection, if it has many rows and its files can be
 * read from any of them. */
bool source_scan_parallelize(SourceScan *scan, Db *db, GError **error);

/* Relation.source. */
char *source_scan_sql(const SourceScan *scan, bool labelled);

/* The files that are not Parquet, before any cast in SQL. */
const char *source_scan_cells_sql(const SourceScan *scan);
