/* One table function serves all scans, and finds each by its number. */
#include "duck/scan.h"

#include "duck/api.h"
#include "duck/quote.h"

#define FUNCTION_NAME "_croft_scan"

typedef struct {
    GMutex mutex;
    GHashTable *scans;
    int64_t last_number;
} ScanRegistry;

struct Scan {
    ScanTable table;
    ScanRegistry *registry;
    int64_t number;
    char *sql;
};

typedef struct {
    void *cursor;
    void (*close)(void *cursor);
    idx_t *columns; /* that the statement uses, in the order of its vectors */
    idx_t width;
} ScanCursor;

static void registry_free(void *data)
{
    ScanRegistry *registry = data;
    g_hash_table_unref(registry->scans);
    g_mutex_clear(&registry->mutex);
    g_free(registry);
}

static Scan *scan_numbered(ScanRegistry *registry, int64_t number)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&registry->mutex);
    return g_hash_table_lookup(registry->scans, &number);
}

static void bind(duckdb_bind_info info)
{
    duckdb_value number = duckdb.bind_get_parameter(info, 0);
    Scan *scan = scan_numbered(duckdb.bind_get_extra_info(info), duckdb.get_int64(number));
    duckdb.destroy_value(&number);
    if (!scan) {
        duckdb.bind_set_error(info, "there is no such scan");
        return;
    }
    FOR_EACH (const Storage, storage, scan->table.storages) {
        duckdb_logical_type type = storage_logical_type(storage);
        duckdb.bind_add_result_column(info, storage->label, type);
        duckdb.destroy_logical_type(&type);
    }
    duckdb.bind_set_cardinality(info, (idx_t)scan->table.rows, true);
    duckdb.bind_set_bind_data(info, scan, NULL);
}

static void reading_free(void *data)
{
    ScanCursor *reading = data;
    reading->close(reading->cursor);
    g_free(reading->columns);
    g_free(reading);
}

static void start_reading(duckdb_init_info info)
{
    const Scan *scan = duckdb.init_get_bind_data(info);
    ScanCursor *reading = g_new(ScanCursor, 1);
    idx_t width = duckdb.init_get_column_count(info);
    *reading =
        (ScanCursor){scan->table.open(scan->table.data, 0), scan->table.close, g_new(idx_t, width), width};
    for (idx_t i = 0; i < width; i++)
        reading->columns[i] = duckdb.init_get_column_index(info, i);
    duckdb.init_set_init_data(info, reading, reading_free);
    duckdb.init_set_max_threads(info, 1);
}

static void read_chunk(duckdb_function_info info, duckdb_data_chunk chunk)
{
    const ScanTable *table = &((const Scan *)duckdb.function_get_bind_data(info))->table;
    const ScanCursor *reading = duckdb.function_get_init_data(info);
    g_autofree Vector *used = g_new(Vector, table->storages->len);
    g_autofree Vector **vectors = g_new0(Vector *, table->storages->len);
    size_t rows = duckdb.vector_size();
    for (idx_t i = 0; i < reading->width; i++) {
        idx_t column = reading->columns[i];
        if (column < table->storages->len)
            vector_init(vectors[column] = &used[column], table->storages->pdata[column],
                        duckdb.data_chunk_get_vector(chunk, i), rows);
    }

    g_autoptr(GError) error = NULL;
    bool filled = table->fill(reading->cursor, vectors, &rows, &error);
    for (guint column = 0; column < table->storages->len; column++)
        if (vectors[column])
            vector_clear(vectors[column]);
    duckdb.data_chunk_set_size(chunk, filled ? rows : 0);
    g_autofree char *text = filled ? NULL : duck_problem_text(error);
    if (text)
        duckdb.function_set_error(info, text);
}

static void *define(Db *db)
{
    ScanRegistry *registry = g_new0(ScanRegistry, 1);
    g_mutex_init(&registry->mutex);
    registry->scans = g_hash_table_new(g_int64_hash, g_int64_equal);

    duckdb_table_function function = duckdb.create_table_function();
    duckdb_logical_type number = duckdb.create_logical_type(DUCKDB_TYPE_BIGINT);
    duckdb.table_function_set_name(function, FUNCTION_NAME);
    duckdb.table_function_add_parameter(function, number);
    duckdb.table_function_set_extra_info(function, registry, registry_free);
    duckdb.table_function_set_bind(function, bind);
    duckdb.table_function_set_init(function, start_reading);
    duckdb.table_function_set_function(function, read_chunk);
    duckdb.table_function_supports_projection_pushdown(function, true);
    duckdb_state registered = duckdb.register_table_function(db->connection, function);
    g_assert(registered == DuckDBSuccess);
    duckdb.destroy_logical_type(&number);
    duckdb.destroy_table_function(&function);
    return registry;
}

void scan_define(Db *db)
{
    duck_define(db, FUNCTION_NAME, define);
}

Scan *scan_new(Db *db, const ScanTable *table)
{
    ScanRegistry *registry = duck_define(db, FUNCTION_NAME, define);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&registry->mutex);
    Scan *scan = g_new(Scan, 1);
    int64_t number = ++registry->last_number;
    *scan = (Scan){*table, registry, number, sql_format(FUNCTION_NAME "(%D)", number)};
    g_hash_table_insert(registry->scans, &scan->number, scan);
    return scan;
}

void scan_free(Scan *scan)
{
    g_mutex_lock(&scan->registry->mutex);
    g_hash_table_remove(scan->registry->scans, &scan->number);
    g_mutex_unlock(&scan->registry->mutex);
    g_free(scan->sql);
    g_free(scan);
}

const char *scan_sql(const Scan *scan)
{
    return scan->sql;
}
