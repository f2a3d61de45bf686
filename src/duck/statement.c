#include "duck/statement.h"

#include "duck/api.h"

#include <stdatomic.h>

enum {
    INLINED_BYTES = 12
};

typedef struct {
    duckdb_type type;
    const void *values;
    const uint64_t *validity;
} ResultColumn;

struct Rows {
    Db *db;
    duckdb_prepared_statement statement;
    duckdb_result result;
    duckdb_data_chunk chunk;
    ResultColumn *vectors;
    idx_t row, size;
};

static Rows *rows_begin(Db *db)
{
    Rows *rows = g_new0(Rows, 1);
    rows->db = db;
    atomic_store(&db->busy_since_us, g_get_monotonic_time());
    return rows;
}

/* Dropping a stream waits for its running tasks, so until then it can still be interrupted. */
void rows_free(Rows *rows)
{
    duckdb.destroy_data_chunk(&rows->chunk);
    duckdb.destroy_result(&rows->result);
    duckdb.destroy_prepare(&rows->statement);
    atomic_store(&rows->db->busy_since_us, 0);
    g_free(rows->vectors);
    g_free(rows);
}

static Rows *query_va(Db *db, GError **error, const char *format, va_list args)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    sql_append_va(sql, format, args);
    g_autoptr(Rows) rows = rows_begin(db);
    if (duckdb.query(db->connection, sql->str, &rows->result) != DuckDBSuccess) {
        duck_fail(error, duckdb.result_error(&rows->result));
        return NULL;
    }
    atomic_store(&db->busy_since_us, 0);
    return g_steal_pointer(&rows);
}

Rows *db_query(Db *db, GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    Rows *rows = query_va(db, error, format, args);
    va_end(args);
    return rows;
}

bool db_run(Db *db, GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autoptr(Rows) rows = query_va(db, error, format, args);
    va_end(args);
    return rows != NULL;
}

void db_rollback(Db *db)
{
    g_autoptr(GError) none_open = NULL;
    db_run(db, &none_open, "ROLLBACK");
}

bool db_count(Db *db, int64_t *count, GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autoptr(Rows) rows = query_va(db, error, format, args);
    va_end(args);
    *count = rows && rows_next(rows) ? rows_int(rows, 0) : 0;
    return rows != NULL;
}

static void bind_param(duckdb_prepared_statement statement, idx_t number, const json_t *value)
{
    if (json_is_string(value))
        duckdb.bind_varchar_length(statement, number, json_string_value(value), json_string_length(value));
    else if (json_is_integer(value))
        duckdb.bind_int64(statement, number, json_integer_value(value));
    else if (json_is_real(value))
        duckdb.bind_double(statement, number, json_real_value(value));
    else if (json_is_boolean(value))
        duckdb.bind_boolean(statement, number, json_is_true(value));
    else
        duckdb.bind_null(statement, number);
}

static bool prepare(Rows *rows, const char *sql, const json_t *params, GError **error)
{
    if (duckdb.prepare(rows->db->connection, sql, &rows->statement) != DuckDBSuccess)
        return duck_fail(error, duckdb.prepare_error(rows->statement));
    size_t wanted = duckdb.nparams(rows->statement);
    if (wanted != json_array_size(params)) {
        fail(error, PROBLEM_SQL_INVALID, "the SQL takes %zu parameter%s, and got %zu", wanted,
             wanted == 1 ? "" : "s", json_array_size(params));
        return problem_hint(*error, "Pass one value for each of $1, $2 and so on.");
    }
    for (size_t i = 0; i < wanted; i++)
        bind_param(rows->statement, i + 1, json_array_get(params, i));
    return true;
}

Rows *db_stream(Db *db, const char *sql, const json_t *params, GError **error)
{
    g_autoptr(Rows) rows = rows_begin(db);
    if (!prepare(rows, sql, params, error))
        return NULL;
    if (duckdb.execute_prepared_streaming(rows->statement, &rows->result) != DuckDBSuccess) {
        duck_fail(error, duckdb.result_error(&rows->result));
        return NULL;
    }
    return g_steal_pointer(&rows);
}

static bool next_chunk(Rows *rows)
{
    duckdb.destroy_data_chunk(&rows->chunk);
    rows->chunk = duckdb.fetch_chunk(rows->result);
    rows->row = 0;
    rows->size = rows->chunk ? duckdb.data_chunk_get_size(rows->chunk) : 0;
    if (rows->size == 0)
        return false;

    int width = rows_width(rows);
    rows->vectors = g_renew(ResultColumn, rows->vectors, width);
    for (int i = 0; i < width; i++) {
        duckdb_vector vector = duckdb.data_chunk_get_vector(rows->chunk, i);
        rows->vectors[i] = (ResultColumn){duckdb.column_type(&rows->result, i),
                                          duckdb.vector_get_data(vector), duckdb.vector_get_validity(vector)};
    }
    return true;
}

bool rows_next(Rows *rows)
{
    return ++rows->row < rows->size || next_chunk(rows);
}

bool rows_finish(Rows *rows, GError **error)
{
    const char *reason = duckdb.result_error(&rows->result);
    return !reason || duck_fail(error, reason);
}

int rows_width(Rows *rows)
{
    return (int)duckdb.column_count(&rows->result);
}

bool rows_is_null(const Rows *rows, int column)
{
    const uint64_t *validity = rows->vectors[column].validity;
    return validity && !(validity[rows->row / 64] >> (rows->row % 64) & 1);
}

int64_t rows_int(const Rows *rows, int column)
{
    const ResultColumn *vector = &rows->vectors[column];
    if (rows_is_null(rows, column))
        return 0;
    if (vector->type == DUCKDB_TYPE_BOOLEAN)
        return ((const bool *)vector->values)[rows->row];
    if (vector->type == DUCKDB_TYPE_INTEGER)
        return ((const int32_t *)vector->values)[rows->row];
    g_assert(vector->type == DUCKDB_TYPE_BIGINT);
    return ((const int64_t *)vector->values)[rows->row];
}

uint64_t rows_hash(const Rows *rows, int column)
{
    const ResultColumn *vector = &rows->vectors[column];
    g_assert(vector->type == DUCKDB_TYPE_UBIGINT);
    return ((const uint64_t *)vector->values)[rows->row];
}

double rows_real(const Rows *rows, int column)
{
    const ResultColumn *vector = &rows->vectors[column];
    g_assert(vector->type == DUCKDB_TYPE_DOUBLE);
    return rows_is_null(rows, column) ? 0 : ((const double *)vector->values)[rows->row];
}

const char *rows_bytes(const Rows *rows, int column, size_t *length)
{
    const ResultColumn *vector = &rows->vectors[column];
    *length = 0;
    if (rows_is_null(rows, column))
        return NULL;
    g_assert(vector->type == DUCKDB_TYPE_VARCHAR || vector->type == DUCKDB_TYPE_BLOB);
    const duckdb_string_t *text = (const duckdb_string_t *)vector->values + rows->row;
    *length = text->value.inlined.length;
    return *length <= INLINED_BYTES ? text->value.inlined.inlined : text->value.pointer.ptr;
}

char *rows_text(const Rows *rows, int column)
{
    size_t length = 0;
    const char *bytes = rows_bytes(rows, column, &length);
    return g_strndup(bytes, length);
}
