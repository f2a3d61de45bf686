#include "duck/row_counter.h"

#include "duck/api.h"
#include "duck/quote.h"

#define FUNCTION_NAME "_croft_count_row"

/* SQL names a counter by a number and not by its address, since anyone's SQL can call the function. */
typedef struct {
    GMutex mutex;
    GHashTable *counts; /* number to int64_t */
    int last_number;
} CounterRegistry;

struct RowCounter {
    CounterRegistry *registry;
    int number;
    int64_t count;
};

static void count_chunk(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output)
{
    idx_t size = duckdb.data_chunk_get_size(input);
    const int32_t *numbers = duckdb.vector_get_data(duckdb.data_chunk_get_vector(input, 0));
    const bool *values = duckdb.vector_get_data(duckdb.data_chunk_get_vector(input, 1));
    memcpy(duckdb.vector_get_data(output), values, size);
    int64_t found = 0;
    for (idx_t i = 0; i < size; i++)
        found += ((const uint8_t *)values)[i] != 0;

    CounterRegistry *registry = duckdb.scalar_function_get_extra_info(info);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&registry->mutex);
    int64_t *count = size ? g_hash_table_lookup(registry->counts, &numbers[0]) : NULL;
    if (count)
        *count += found;
}

static void registry_free(void *data)
{
    CounterRegistry *registry = data;
    g_hash_table_unref(registry->counts);
    g_mutex_clear(&registry->mutex);
    g_free(registry);
}

static void *define(Db *db)
{
    CounterRegistry *registry = g_new0(CounterRegistry, 1);
    g_mutex_init(&registry->mutex);
    registry->counts = g_hash_table_new(g_int_hash, g_int_equal);

    duckdb_logical_type integer = duckdb.create_logical_type(DUCKDB_TYPE_INTEGER);
    duckdb_logical_type boolean = duckdb.create_logical_type(DUCKDB_TYPE_BOOLEAN);
    duckdb_scalar_function function = duckdb.create_scalar_function();
    duckdb.scalar_function_set_name(function, FUNCTION_NAME);
    duckdb.scalar_function_add_parameter(function, integer);
    duckdb.scalar_function_add_parameter(function, boolean);
    duckdb.scalar_function_set_return_type(function, boolean);
    duckdb.scalar_function_set_volatile(function);
    duckdb.scalar_function_set_extra_info(function, registry, registry_free);
    duckdb.scalar_function_set_function(function, count_chunk);
    if (duckdb.register_scalar_function(db->connection, function) != DuckDBSuccess)
        registry = NULL; /* only an instance that has failed refuses, and then so does the SQL that counts */
    duckdb.destroy_scalar_function(&function);
    duckdb.destroy_logical_type(&integer);
    duckdb.destroy_logical_type(&boolean);
    return registry;
}

void row_counter_define(Db *db)
{
    duck_define(db, FUNCTION_NAME, define);
}

RowCounter *row_counter_new(Db *db)
{
    RowCounter *counter = g_new0(RowCounter, 1);
    CounterRegistry *registry = counter->registry = duck_define(db, FUNCTION_NAME, define);
    if (registry) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&registry->mutex);
        counter->number = ++registry->last_number;
        g_hash_table_insert(registry->counts, &counter->number, &counter->count);
    }
    return counter;
}

void row_counter_free(RowCounter *counter)
{
    if (counter->registry) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&counter->registry->mutex);
        g_hash_table_remove(counter->registry->counts, &counter->number);
    }
    g_free(counter);
}

char *row_counter_sql(const RowCounter *counter, const char *condition)
{
    return sql_format(FUNCTION_NAME "(%d, %s)", counter->number, condition);
}

int64_t row_counter_count(const RowCounter *counter)
{
    return counter->count;
}
