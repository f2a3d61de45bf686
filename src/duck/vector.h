/* Writing values straight into DuckDB's vectors. */
#pragma once

#include "duck/type.h"

typedef enum {
    STORAGE_BOOLEAN,
    STORAGE_INTEGER,
    STORAGE_DECIMAL,
    STORAGE_FLOAT,
    STORAGE_DOUBLE,
    STORAGE_DATE,        /* days since 1970 */
    STORAGE_TIMESTAMP,   /* units of 10^-scale seconds since 1970 */
    STORAGE_TIMESTAMPTZ, /* the same, in UTC */
    STORAGE_VARCHAR,
    STORAGE_JSON,
    STORAGE_BLOB,
    STORAGE_LIST,
    STORAGE_ARRAY,
    STORAGE_MAP, /* a list of structs with a key and a value */
    STORAGE_STRUCT,
    STORAGE_TEXT_TO_CAST, /* any other type: a VARCHAR, for SQL to cast */
} StorageKind;

/* How a vector holds the values of a type. */
typedef struct {
    StorageKind kind;
    int bytes; /* of a value that is a whole number underneath */
    bool is_unsigned;
    int precision, scale;
    int size;           /* of an array */
    char *label;        /* as a member of a struct */
    GPtrArray *members; /* of Storage */
    bool spelled;       /* it or a member at any depth is STORAGE_TEXT_TO_CAST */
    int id;             /* DuckDB's */
} Storage;

/* `type` is spelled as DESCRIBE does. */
Storage *storage_of(const char *type);
void storage_free(Storage *storage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Storage, storage_free)

static inline const Storage *storage_member(const Storage *storage, guint index)
{
    return storage->members->pdata[index];
}

/* Every row is NULL until it is set. */
typedef struct Vector {
    const Storage *storage;
    void *values;
    uint64_t *validity;
    struct Vector *members; /* one for each of the storage's */
    size_t rows;            /* that there is room for */
    size_t used;            /* of a list: the rows of its member that are taken */
    void *handle;
} Vector;

/* All that a struct or an array needs: its members are set apart. Row r of an array has its member's rows
 * from r × size on. */
static inline void vector_set_valid(Vector *vector, size_t row)
{
    vector->validity[row / 64] |= UINT64_C(1) << (row % 64);
}

/* For whatever has `bytes`. The value must be in range. */
static inline void vector_set_whole(Vector *vector, size_t row, __int128 value)
{
    vector_set_valid(vector, row);
    switch (vector->storage->bytes) {
    case sizeof(int64_t):
        ((uint64_t *)vector->values)[row] = (uint64_t)value;
        break;
    case sizeof(int32_t):
        ((uint32_t *)vector->values)[row] = (uint32_t)value;
        break;
    case sizeof(int16_t):
        ((uint16_t *)vector->values)[row] = (uint16_t)value;
        break;
    case sizeof(int8_t):
        ((uint8_t *)vector->values)[row] = (uint8_t)value;
        break;
    default:
        ((uint64_t *)vector->values)[2 * row] = (uint64_t)value;
        ((uint64_t *)vector->values)[2 * row + 1] = (uint64_t)((unsigned __int128)value >> 64);
    }
}

static inline void vector_set_real(Vector *vector, size_t row, double value)
{
    vector_set_valid(vector, row);
    if (vector->storage->kind == STORAGE_FLOAT)
        ((float *)vector->values)[row] = (float)value;
    else
        ((double *)vector->values)[row] = value;
}

/* Copies the bytes, which are UTF-8 unless it is a BLOB. */
void vector_set_bytes(Vector *vector, size_t row, const char *bytes, size_t length);

/* Makes the row a list of so many NULLs, and returns the row of its member at which they start. */
size_t vector_set_list(Vector *vector, size_t row, size_t length);

/* For this folder: a vector over a duckdb_vector, and a storage's duckdb_logical_type. */
void vector_init(Vector *vector, const Storage *storage, void *handle, size_t rows);
void vector_clear(Vector *vector);
void *storage_logical_type(const Storage *storage);
