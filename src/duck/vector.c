#include "duck/vector.h"

#include "duck/api.h"

static const struct {
    const char *name;
    Storage storage;
} SCALARS[] = {
    {"BIGINT", {STORAGE_INTEGER, .bytes = 8, .id = DUCKDB_TYPE_BIGINT}},
    {"VARCHAR", {STORAGE_VARCHAR, .id = DUCKDB_TYPE_VARCHAR}},
    {"DOUBLE", {STORAGE_DOUBLE, .id = DUCKDB_TYPE_DOUBLE}},
    {"BOOLEAN", {STORAGE_BOOLEAN, .bytes = 1, .id = DUCKDB_TYPE_BOOLEAN}},
    {"JSON", {STORAGE_JSON, .id = DUCKDB_TYPE_VARCHAR}},
    {"DATE", {STORAGE_DATE, .bytes = 4, .id = DUCKDB_TYPE_DATE}},
    {"TIMESTAMP", {STORAGE_TIMESTAMP, .bytes = 8, .scale = 6, .id = DUCKDB_TYPE_TIMESTAMP}},
    {"TIMESTAMP WITH TIME ZONE",
     {STORAGE_TIMESTAMPTZ, .bytes = 8, .scale = 6, .id = DUCKDB_TYPE_TIMESTAMP_TZ}},
    {"TIMESTAMP_S", {STORAGE_TIMESTAMP, .bytes = 8, .scale = 0, .id = DUCKDB_TYPE_TIMESTAMP_S}},
    {"TIMESTAMP_MS", {STORAGE_TIMESTAMP, .bytes = 8, .scale = 3, .id = DUCKDB_TYPE_TIMESTAMP_MS}},
    {"TIMESTAMP_NS", {STORAGE_TIMESTAMP, .bytes = 8, .scale = 9, .id = DUCKDB_TYPE_TIMESTAMP_NS}},
    {"DECIMAL", {STORAGE_DECIMAL, .id = DUCKDB_TYPE_DECIMAL}},
    {"FLOAT", {STORAGE_FLOAT, .id = DUCKDB_TYPE_FLOAT}},
    {"BLOB", {STORAGE_BLOB, .id = DUCKDB_TYPE_BLOB}},
    {"TINYINT", {STORAGE_INTEGER, .bytes = 1, .id = DUCKDB_TYPE_TINYINT}},
    {"SMALLINT", {STORAGE_INTEGER, .bytes = 2, .id = DUCKDB_TYPE_SMALLINT}},
    {"INTEGER", {STORAGE_INTEGER, .bytes = 4, .id = DUCKDB_TYPE_INTEGER}},
    {"HUGEINT", {STORAGE_INTEGER, .bytes = 16, .id = DUCKDB_TYPE_HUGEINT}},
    {"UTINYINT", {STORAGE_INTEGER, .bytes = 1, .is_unsigned = true, .id = DUCKDB_TYPE_UTINYINT}},
    {"USMALLINT", {STORAGE_INTEGER, .bytes = 2, .is_unsigned = true, .id = DUCKDB_TYPE_USMALLINT}},
    {"UINTEGER", {STORAGE_INTEGER, .bytes = 4, .is_unsigned = true, .id = DUCKDB_TYPE_UINTEGER}},
    {"UBIGINT", {STORAGE_INTEGER, .bytes = 8, .is_unsigned = true, .id = DUCKDB_TYPE_UBIGINT}},
};

static Storage *storage_new(Storage storage)
{
    storage.members = g_ptr_array_new_with_free_func((GDestroyNotify)storage_free);
    return g_memdup2(&storage, sizeof storage);
}

void storage_free(Storage *storage)
{
    g_ptr_array_unref(storage->members);
    g_free(storage->label);
    g_free(storage);
}

static Storage scalar_storage(const Type *type)
{
    for (size_t i = 0; i < G_N_ELEMENTS(SCALARS); i++) {
        if (g_strcmp0(type->name, SCALARS[i].name) != 0)
            continue;
        Storage storage = SCALARS[i].storage;
        if (storage.kind == STORAGE_DECIMAL) {
            storage.precision = type->precision;
            storage.scale = type->scale;
            storage.bytes = type->precision <= 4    ? 2
                            : type->precision <= 9  ? 4
                            : type->precision <= 18 ? 8
                                                    : 16;
        }
        return storage;
    }
    return (Storage){STORAGE_TEXT_TO_CAST, .spelled = true, .id = DUCKDB_TYPE_VARCHAR};
}

static void add_member(Storage *storage, Storage *member)
{
    g_ptr_array_add(storage->members, member);
    storage->spelled |= member->spelled;
}

static Storage *storage_from(const Type *type)
{
    if (type->shape != TYPE_LIST && type->shape != TYPE_MAP && type->shape != TYPE_STRUCT)
        return storage_new(scalar_storage(type));

    StorageKind kind = type->shape != TYPE_LIST ? STORAGE_STRUCT : type->size ? STORAGE_ARRAY : STORAGE_LIST;
    Storage *storage = storage_new((Storage){kind, .size = type->size});
    FOR_EACH (const Type, member_type, type->members) {
        Storage *member = storage_from(member_type);
        member->label = g_strdup(member_type->label);
        add_member(storage, member);
    }
    if (type->shape != TYPE_MAP)
        return storage;
    Storage *map = storage_new((Storage){.kind = STORAGE_MAP});
    add_member(map, storage);
    return map;
}

Storage *storage_of(const char *type)
{
    g_autoptr(Type) tree = type_parse(type);
    return storage_from(tree);
}

static duckdb_logical_type nested_type(const Storage *storage)
{
    const GPtrArray *members =
        storage->kind == STORAGE_MAP ? storage_member(storage, 0)->members : storage->members;
    g_autofree duckdb_logical_type *types = g_new0(duckdb_logical_type, members->len + 2);
    g_autofree const char **labels = g_new(const char *, members->len);
    FOR_EACH (const Storage, member, members) {
        types[member_index] = storage_logical_type(member);
        labels[member_index] = member->label;
    }
    duckdb_logical_type type =
        storage->kind == STORAGE_LIST    ? duckdb.create_list_type(types[0])
        : storage->kind == STORAGE_ARRAY ? duckdb.create_array_type(types[0], (idx_t)storage->size)
        : storage->kind == STORAGE_MAP   ? duckdb.create_map_type(types[0], types[1])
                                         : duckdb.create_struct_type(types, labels, members->len);
    for (guint i = 0; i < members->len; i++)
        duckdb.destroy_logical_type(&types[i]);
    return type;
}

void *storage_logical_type(const Storage *storage)
{
    if (storage->members->len > 0)
        return nested_type(storage);
    if (storage->kind == STORAGE_DECIMAL)
        return duckdb.create_decimal_type((uint8_t)storage->precision, (uint8_t)storage->scale);
    duckdb_logical_type type = duckdb.create_logical_type((duckdb_type)storage->id);
    if (storage->kind == STORAGE_JSON)
        duckdb.logical_type_set_alias(type, "JSON");
    return type;
}

static bool is_list(const Storage *storage)
{
    return storage->kind == STORAGE_LIST || storage->kind == STORAGE_MAP;
}

/* Takes the vector's buffers anew, since DuckDB moves them to grow, and makes the new rows NULL. */
static void vector_grow(Vector *vector, size_t rows)
{
    const Storage *storage = vector->storage;
    bool has_values = storage->kind != STORAGE_STRUCT && storage->kind != STORAGE_ARRAY;
    duckdb.vector_ensure_validity_writable(vector->handle);
    vector->validity = duckdb.vector_get_validity(vector->handle);
    vector->values = has_values ? duckdb.vector_get_data(vector->handle) : NULL;

    size_t known_words = (vector->rows + 63) / 64;
    if (rows > known_words * 64)
        memset(vector->validity + known_words, 0, ((rows + 63) / 64 - known_words) * sizeof(uint64_t));
    vector->rows = rows;
    for (guint i = 0; i < storage->members->len && !has_values; i++)
        vector_grow(&vector->members[i], rows * (size_t)MAX(storage->size, 1));
}

static void vector_attach(Vector *vector, const Storage *storage, duckdb_vector handle)
{
    *vector = (Vector){.storage = storage, .handle = handle, .members = g_new(Vector, storage->members->len)};
    FOR_EACH (const Storage, member, storage->members)
        vector_attach(&vector->members[member_index], member,
                      is_list(storage) ? duckdb.list_vector_get_child(handle)
                      : storage->kind == STORAGE_ARRAY
                          ? duckdb.array_vector_get_child(handle)
                          : duckdb.struct_vector_get_child(handle, member_index));
}

void vector_init(Vector *vector, const Storage *storage, void *handle, size_t rows)
{
    vector_attach(vector, storage, handle);
    vector_grow(vector, rows);
}

void vector_clear(Vector *vector)
{
    if (is_list(vector->storage))
        duckdb.list_vector_set_size(vector->handle, vector->used);
    for (guint i = 0; i < vector->storage->members->len; i++)
        vector_clear(&vector->members[i]);
    g_free(vector->members);
}

void vector_set_bytes(Vector *vector, size_t row, const char *bytes, size_t length)
{
    vector_set_valid(vector, row);
    duckdb_string_t text = {.value.inlined.length = (uint32_t)length};
    if (length > sizeof text.value.inlined.inlined) {
        duckdb.vector_assign_string_element_len(vector->handle, row, bytes, length);
        return;
    }
    for (size_t i = 0; i < length; i++)
        text.value.inlined.inlined[i] = bytes[i];
    ((duckdb_string_t *)vector->values)[row] = text;
}

size_t vector_set_list(Vector *vector, size_t row, size_t length)
{
    size_t start = vector->used;
    vector->used += length;
    if (vector->used > vector->members->rows) {
        size_t rows = (MAX(vector->used, 2 * vector->members->rows) + 63) / 64 * 64;
        duckdb.list_vector_set_size(vector->handle, start);
        duckdb.list_vector_reserve(vector->handle, rows);
        vector_grow(vector->members, rows);
    }
    vector_set_valid(vector, row);
    ((duckdb_list_entry *)vector->values)[row] = (duckdb_list_entry){start, length};
    return start;
}
