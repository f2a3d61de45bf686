/* Through the stable C API, a table function can keep its order or use several threads, but not both. DuckDB
 * does both for its own tables. So a spread reads a temp table of row numbers, and a scalar function turns
 * each run of those into structs. */
#include "duck/spread.h"

#include "duck/api.h"
#include "duck/statement.h"

/* Counted: the function, which lasts as long as the instance, holds it too. */
struct Spread {
    char *sql;

    GMutex mutex;
    ScanTable table;
    Storage row;         /* a struct that borrows the table's columns */
    GHashTable *resting; /* cursors between two chunks, by their next row; NULL once the spread is freed */
};

static void spread_clear(void *data)
{
    Spread *spread = data;
    g_mutex_clear(&spread->mutex);
    g_free(spread->sql);
}

static void spread_unref(void *spread)
{
    g_atomic_rc_box_release_full(spread, spread_clear);
}

void spread_free(Spread *spread)
{
    g_mutex_lock(&spread->mutex);
    g_clear_pointer(&spread->resting, g_hash_table_unref);
    g_mutex_unlock(&spread->mutex);
    spread_unref(spread);
}

/* Anyone's SQL can call the function, at any time and with any numbers. Then it gets no cursor. */
static void *take_cursor(Spread *spread, const int64_t *numbers, size_t rows)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&spread->mutex);
    if (!spread->resting || numbers[0] < 0 || numbers[0] > spread->table.rows - (int64_t)rows)
        return NULL;
    for (size_t i = 1; i < rows; i++)
        if (numbers[i] != numbers[0] + (int64_t)i)
            return NULL;
    void *cursor = NULL;
    g_autofree void *key = NULL;
    g_hash_table_steal_extended(spread->resting, numbers, &key, &cursor);
    return cursor ? cursor : spread->table.open(spread->table.data, numbers[0]);
}

/* A thread reads a whole row group, so a cursor at the end of one has no future. */
static void rest_cursor(Spread *spread, void *cursor, int64_t next_row)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&spread->mutex);
    if (next_row % ROW_GROUP_ROWS == 0)
        spread->table.close(cursor);
    else
        g_hash_table_insert(spread->resting, g_memdup2(&next_row, sizeof next_row), cursor);
}

static bool fill_structs(const Spread *spread, void *cursor, duckdb_vector output, size_t rows,
                         GError **error)
{
    Vector structs;
    vector_init(&structs, &spread->row, output, rows);
    for (size_t row = 0; row < rows; row++)
        vector_set_valid(&structs, row);
    g_autofree Vector **vectors = g_new(Vector *, spread->row.members->len);
    for (guint column = 0; column < spread->row.members->len; column++)
        vectors[column] = &structs.members[column];

    size_t given = rows;
    bool filled = spread->table.fill(cursor, vectors, &given, error);
    g_assert(!filled || given == rows);
    vector_clear(&structs);
    return filled;
}

static void make_structs(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output)
{
    Spread *spread = duckdb.scalar_function_get_extra_info(info);
    size_t rows = duckdb.data_chunk_get_size(input);
    const int64_t *numbers = duckdb.vector_get_data(duckdb.data_chunk_get_vector(input, 0));
    void *cursor = rows ? take_cursor(spread, numbers, rows) : NULL;
    g_autoptr(GError) error = NULL;
    if (!cursor) {
        duckdb.scalar_function_set_error(info, "there are no such rows");
    } else if (fill_structs(spread, cursor, output, rows, &error)) {
        rest_cursor(spread, cursor, numbers[0] + (int64_t)rows);
    } else {
        spread->table.close(cursor);
        g_autofree char *text = duck_problem_text(error);
        duckdb.scalar_function_set_error(info, text);
    }
}

/* A function has one type of result, so each spread has its own. If DuckDB refuses it, it refuses the SQL. */
static void define(Spread *spread, Db *db, const char *name)
{
    duckdb_logical_type number = duckdb.create_logical_type(DUCKDB_TYPE_BIGINT);
    duckdb_logical_type row = storage_logical_type(&spread->row);
    duckdb_scalar_function function = duckdb.create_scalar_function();
    duckdb.scalar_function_set_name(function, name);
    duckdb.scalar_function_add_parameter(function, number);
    duckdb.scalar_function_set_return_type(function, row);
    duckdb.scalar_function_set_volatile(function); /* or it would be called once for each column */
    duckdb.scalar_function_set_extra_info(function, g_atomic_rc_box_acquire(spread), spread_unref);
    duckdb.scalar_function_set_function(function, make_structs);
    duckdb.register_scalar_function(db->connection, function);
    duckdb.destroy_scalar_function(&function);
    duckdb.destroy_logical_type(&row);
    duckdb.destroy_logical_type(&number);
}

Spread *spread_new(Db *db, const ScanTable *table, GError **error)
{
    g_autofree char *id = g_uuid_string_random();
    g_autofree char *name = g_strconcat("_croft_spread_", id, NULL);
    if (!db_run(db, error, "CREATE TEMP TABLE %I AS FROM range(%D)", name, table->rows))
        return NULL;
    Spread *spread = g_atomic_rc_box_new0(Spread);
    g_mutex_init(&spread->mutex);
    spread->sql = sql_format("(SELECT r.* FROM (SELECT %I(range) AS r FROM %I))", name, name);
    spread->table = *table;
    spread->row = (Storage){HELD_STRUCT, .members = table->storages};
    spread->resting = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, table->close);
    define(spread, db, name);
    return spread;
}

const char *spread_sql(const Spread *spread)
{
    return spread->sql;
}
