/* The columns of a table or a query. */
#pragma once

#include "duck/statement.h"

typedef struct {
    char *name;
    char *type; /* as DESCRIBE spells it: "TIMESTAMP WITH TIME ZONE", "DECIMAL(18,2)", "VARCHAR[]" */
} Column;

typedef GPtrArray Columns;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Columns, g_ptr_array_unref)

Columns *columns_new(void);
void columns_add(Columns *columns, const char *name, const char *type);
Columns *columns_copy(const Columns *columns);

/* Finds a name as DuckDB does, without regard to ASCII case; NULL when there is none. */
const Column *columns_find(const Columns *columns, const char *name);

/* The same names and types, in the same order. */
bool columns_equal(const Columns *a, const Columns *b);
GStrv columns_names(const Columns *columns);

/* The list for a CREATE TABLE: "id" BIGINT, "name" VARCHAR. */
char *columns_definition(const Columns *columns);

/* [{name, type}], and back. */
json_t *columns_to_json(const Columns *columns);
Columns *columns_from_json(const json_t *json);

/* From the result of a DESCRIBE. */
Columns *columns_from_description(Rows *rows);

/* Binds a query without running it. An error's `offset` counts from the start of `select`. */
Columns *db_describe(Db *db, const char *select, GError **error);
