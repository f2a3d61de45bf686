/* Through the stable C API, a table function can keep its order or use several threads, but not both. DuckDB
 * does both for its own tables. So a parallel scan reads a temp table of row numbers, and a scalar function
 * turns each run of those into structs. */
#include "duck/parallel_scan.h"

#include "duck/api.h"
#include "duck/statement.h"

/* Counted: the function, which lasts as long as the instance, holds it too. */
struct ParallelScan {
    char *sql;

    GMutex mutex;
    ScanTable table;
    Storage row;      /* a struct that borrows the table's columns */
    GHashTable *idle; /* cursors between two chunks, by their next row; NULL once the scan is freed */
};

static void parallel_scan_clear(void *data)
{
    ParallelScan *scan = data;
    g_mutex_clear(&scan->mutex);
    g_free(scan->sql);
}

static void parallel_scan_unref(void *scan)
{
    g_atomic_rc_box_release_full(scan, parallel_scan_clear);
}

void parallel_scan_free(ParallelScan *scan)
{
    g_mutex_lock(&scan->mutex);
    g_clear_pointer(&scan->idle, g_hash_table_unref);
    g_mutex_unlock(&scan->mutex);
    parallel_scan_unref(scan);
}

/* Anyone's SQL can call the function, at any time and with any numbers. Then it gets no cursor. */
static void *take_cursor(ParallelScan *scan, const int64_t *numbers, size_t rows)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scan->mutex);
    if (!scan->idle || numbers[0] < 0 || numbers[0] > scan->table.rows - (int64_t)rows)
        return NULL;
    for (size_t i = 1; i < rows; i++)
        if (numbers[i] != numbers[0] + (int64_t)i)
            return NULL;
    void *cursor = NULL;
    g_autofree void *key = NULL;
    g_hash_table_steal_extended(scan->idle, numbers, &key, &cursor);
    return cursor ? cursor : scan->table.open(scan->table.data, numbers[0]);
}

/* A thread reads a whole row group, so a cursor at the end of one has no future. */
static void release_cursor(ParallelScan *scan, void *cursor, int64_t next_row)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scan->mutex);
    if (next_row % ROW_GROUP_ROWS == 0)
        scan->table.close(cursor);
    else
        g_hash_table_insert(scan->idle, g_memdup2(&next_row, sizeof next_row), cursor);
}

static bool fill_structs(const ParallelScan *scan, void *cursor, duckdb_vector output, size_t rows,
                         GError **error)
{
    Vector structs;
    vector_init(&structs, &scan->row, output, rows);
    for (size_t row = 0; row < rows; row++)
        vector_set_valid(&structs, row);
    g_autofree Vector **vectors = g_new(Vector *, scan->row.members->len);
    for (guint column = 0; column < scan->row.members->len; column++)
        vectors[column] = &structs.members[column];

    size_t given = rows;
    bool filled = scan->table.fill(cursor, vectors, &given, error);
    g_assert(!filled || given == rows);
    vector_clear(&structs);
    return filled;
}

static void make_structs(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output)
{
    ParallelScan *scan = duckdb.scalar_function_get_extra_info(info);
    size_t rows = duckdb.data_chunk_get_size(input);
    const int64_t *numbers = duckdb.vector_get_data(duckdb.data_chunk_get_vector(input, 0));
    void *cursor = rows ? take_cursor(scan, numbers, rows) : NULL;
    g_autoptr(GError) error = NULL;
    if (!cursor) {
        duckdb.scalar_function_set_error(info, "there are no such rows");
    } else if (fill_structs(scan, cursor, output, rows, &error)) {
        release_cursor(scan, cursor, numbers[0] + (int64_t)rows);
    } else {
        scan->table.close(cursor);
        g_autofree char *text = duck_problem_text(error);
        duckdb.scalar_function_set_error(info, text);
    }
}

/* A function has one type of result, so each parallel scan has its own. If DuckDB refuses it, it refuses the
 * SQL. */
static void define(ParallelScan *scan, Db *db, const char *name)
{
    duckdb_logical_type number = duckdb.create_logical_type(DUCKDB_TYPE_BIGINT);
    duckdb_logical_type row = storage_logical_type(&scan->row);
    duckdb_scalar_function function = duckdb.create_scalar_function();
    duckdb.scalar_function_set_name(function, name);
    duckdb.scalar_function_add_parameter(function, number);
    duckdb.scalar_function_set_return_type(function, row);
    duckdb.scalar_function_set_volatile(function); /* or it would be called once for each column */
    duckdb.scalar_function_set_extra_info(function, g_atomic_rc_box_acquire(scan), parallel_scan_unref);
    duckdb.scalar_function_set_function(function, make_structs);
    duckdb.register_scalar_function(db->connection, function);
    duckdb.destroy_scalar_function(&function);
    duckdb.destroy_logical_type(&row);
    duckdb.destroy_logical_type(&number);
}

ParallelScan *parallel_scan_new(Db *db, const ScanTable *table, GError **error)
{
    g_autofree char *id = g_uuid_string_random();
    g_autofree char *name = g_strconcat("_croft_parallel_", id, NULL);
    if (!db_run(db, error, "CREATE TEMP TABLE %I AS FROM range(%D)", name, table->rows))
        return NULL;
    ParallelScan *scan = g_atomic_rc_box_new0(ParallelScan);
    g_mutex_init(&scan->mutex);
    scan->sql = sql_format("(SELECT r.* FROM (SELECT %I(range) AS r FROM %I))", name, name);
    scan->table = *table;
    scan->row = (Storage){STORAGE_STRUCT, .members = table->storages};
    scan->idle = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, table->close);
    define(scan, db, name);
    return scan;
}

const char *parallel_scan_sql(const ParallelScan *scan)
{
    return scan->sql;
}
