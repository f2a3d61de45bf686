/* An engine: a cluster that computes tables and keeps them, in one schema of its own. This is all that the
 * rest of croft knows of one; engine/trino/ does it for Trino and Iceberg, and alone knows their SQL.
 *
 * Invariants:
 * - Types are DuckDB's on this side. A value crosses exactly, or the call fails and names the column.
 * - Every table that is made here has _loaded_at as its last column, and a mark that says croft made it.
 * - A table changes in one step, or not at all. After a call that failed, it may be either.
 * - When a call is cancelled, or croft dies, its query is cancelled at the cluster.
 * - Rows pass through files, never through memory. */
#pragma once

#include "base/cancel.h"
#include "engine/config.h"
#include "sql/check.h"
#include "store/compare.h"
#include "store/transaction.h"

typedef struct {
    bool queued;
    int64_t rows, splits_done, splits;
} EngineProgress;

typedef struct {
    const EngineConfig *config;
    const char *url, *token; /* with secrets looked up */
    const char *root, *timezone;
    const char *scratch; /* a folder that DuckDB can reach */
    const char *asset;   /* whose queries these are, for engine_cancel_strays; may be NULL */
    int64_t timeout_ms;
    const Cancel *cancel;

    /* Both may be NULL. */
    void (*log)(void *data, const char *line);
    void (*progress)(void *data, const EngineProgress *progress);
    void *data;
} EngineSettings;

typedef struct Engine Engine;

/* Costs nothing until the first call. What the settings point to must outlive it. One thread uses it at a
 * time. Any call may fail with ENGINE_UNAVAILABLE, TIMEOUT or INTERRUPTED. */
Engine *engine_open(const EngineSettings *settings);
void engine_close(Engine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Engine, engine_close)

/* A table in the engine's schema. */
typedef struct {
    const char *name;
    const Columns *columns; /* without _loaded_at */
    Strings key;
} EngineTable;

/* Its full name, for people. */
char *engine_table_text(const EngineConfig *config, const char *table);

/* Binding. */

/* What plain names mean, where that is not the schema's table of the same name. Either may be NULL. */
typedef struct {
    GHashTable *tables; /* name to another table of the schema */
    GHashTable *shapes; /* name to Columns: a table without rows */
} EngineScope;

typedef struct {
    Columns *columns; /* as they are stored */
    char *sql;        /* the engine's own */
    int text_line;    /* the line of `sql` on which the user's text starts */
    const char *text;
} EngineSelect;

/* Reads no row. An error has its line and column in `text`, which must outlive the result. */
EngineSelect *engine_bind(Engine *engine, const char *text, const EngineScope *scope, GError **error);
void engine_select_free(EngineSelect *select);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EngineSelect, engine_select_free)

/* Those of a table that is there, _loaded_at included. `table` is a name as in EngineScan.outside. */
Columns *engine_columns(Engine *engine, const char *table, GError **error);

/* Versions. */

/* Fails with CONFIG_INVALID unless the catalog is there, and of a kind that can keep croft's tables. */
bool engine_require_catalog(Engine *engine, GError **error);

/* The schema's tables and views, as {name: whether croft made it}. */
json_t *engine_list(Engine *engine, GError **error);

/* {table: text that changes with each write to it, or null if it has none or is missing}. A table is a plain
 * name in the schema, or one of EngineScan.outside. It takes one statement if all have a version. */
json_t *engine_versions(Engine *engine, Strings tables, GError **error);

/* Staging and checking. */

bool engine_make_schema(Engine *engine, GError **error);

/* Makes or replaces a table with the rows of the SELECT, all of one stamp. */
bool engine_stage(Engine *engine, const EngineSelect *select, const char *table, int64_t stamp_us,
                  int64_t *rows, GError **error);

/* Each takes a check that is not CHECK_MIN_ROWS. The scope says what `table->name` stands for. */
bool engine_check_bind(Engine *engine, const EngineTable *table, const EngineScope *scope, const Check *check,
                       GError **error);

/* Counts the rows that break it. */
bool engine_check_count(Engine *engine, const EngineTable *table, const EngineScope *scope,
                        const Check *check, int64_t *count, GError **error);

/* Adds a few of the rows that were counted to `samples`, as text. */
bool engine_check_sample(Engine *engine, const EngineTable *table, const EngineScope *scope,
                         const Check *check, json_t *samples, GError **error);

/* Counts the rows that break each check, in one statement. A count stays as it was for CHECK_MIN_ROWS. A
 * check that cannot be applied may fail the call, and only engine_check_count says which. */
bool engine_count_offenders(Engine *engine, const EngineTable *table, const EngineScope *scope,
                            const GPtrArray *checks, int64_t *counts, GError **error);

/* Writing. */

typedef struct {
    const char *table; /* as engine_stage made it, with the same columns and a sound key */
    int64_t rows, stamp_us;
    bool float_tolerance; /* as in TableWrite */
} EngineStaged;

/* Gives the table the staged rows, and touches only those that differ. */
bool engine_merge(Engine *engine, const EngineTable *table, const EngineStaged *staged, WriteCounts *counts,
                  GError **error);

/* Whether a call failed because the table has more columns than the engine can compare. Nothing was written.
 */
bool engine_found_too_wide(const Problem *problem);

/* Makes the staged table the table, whatever columns that has. The staged one is gone afterwards. */
bool engine_replace(Engine *engine, const char *table, bool exists, const char *staged, GError **error);

bool engine_rename(Engine *engine, const char *table, const char *new_name, GError **error);
bool engine_drop(Engine *engine, const char *table, GError **error);

/* engine_drop for the end of work that has failed. It is tried even after Ctrl-C, briefly, and not at all if
 * the cluster has been out of reach. */
void engine_discard(Engine *engine, const char *table);

/* Merges small files, and removes the versions that are older than `keep_us`. The version changes. */
bool engine_maintain(Engine *engine, const char *table, int64_t keep_us, GError **error);

/* Ends the asset's queries that a machine which crashed has left running. */
bool engine_cancel_strays(Engine *engine, GError **error);

/* Reading. */

typedef struct {
    char *relation; /* for DuckDB, over a file in the scratch folder; the rows keep their order */
    int64_t count;
    bool more; /* there are rows past the limit */
} EngineRows;

void engine_rows_clear(EngineRows *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EngineRows, engine_rows_clear)

/* For a problem from a statement on such a relation: makes it ENGINE_VALUE_UNFIT if a value was to blame.
 * Returns false. */
bool engine_blame_value(Problem *problem);

/* A person's read-only statement, with `params` (an array of scalars, or NULL) for its question marks. A
 * type that DuckDB lacks comes as text. */
bool engine_query(Engine *engine, const char *text, const json_t *params, int64_t limit, EngineRows *rows,
                  GError **error);

/* Up to `limit` rows of the table's columns. */
bool engine_read(Engine *engine, const EngineTable *table, int64_t limit, EngineRows *rows, GError **error);

/* A further BOOLEAN column of changes. A keyed row that is gone stands for its key, and any other for one
 * row with these values. */
#define GONE_COLUMN "_croft_gone"

/* What has changed since a version, at which the table had the same columns and key. With `rows->more`, that
 * is over `limit` rows, and none was read. */
bool engine_read_changes(Engine *engine, const EngineTable *table, const char *version, int64_t limit,
                         EngineRows *rows, GError **error);

/* How a table differs from `live`, in whose place it would come; that may be NULL. A column that `live` lacks
 * counts as NULL there. The comparison's SELECTs have `sample_rows` rows at most. */
bool engine_compare(Engine *engine, const EngineTable *table, const EngineTable *live, bool float_tolerance,
                    int sample_rows, Comparison *comparison, GError **error);

/* Sending. */

/* Writes the rows of a DuckDB relation to a file, in the form that engine_import takes. It needs no cluster.
 */
bool engine_export(Db *db, const Columns *columns, const char *relation, const char *path, int64_t *count,
                   GError **error);

/* Makes or replaces a table with the rows of that file. `columns` has _loaded_at. */
bool engine_import(Engine *engine, const char *table, const Columns *columns, const char *path,
                   GError **error);

/* Applies an imported table of changes. Without a key, a row that is gone stands for all that equal it,
 * _loaded_at included. */
bool engine_apply(Engine *engine, const EngineTable *table, const char *changes, GError **error);
