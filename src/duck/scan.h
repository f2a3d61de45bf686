/* A table whose rows C code produces, each time that a statement reads it, in order and on one thread. */
#pragma once

#include "duck/db.h"
#include "duck/vector.h"

typedef struct {
    GPtrArray *storages; /* of Storage: the columns, each named by its label */
    int64_t rows;
    void *data;

    /* Starts a reading at a row, and returns its cursor. Several may be under way at once. */
    void *(*open)(void *data, int64_t row);
    void (*close)(void *cursor);

    /* Writes up to `*rows` rows and says how many; none ends the reading. A column that the statement does
     * not use has NULL for its vector. The error becomes the statement's. */
    bool (*fill)(void *cursor, Vector *const *vectors, size_t *rows, GError **error);
} ScanTable;

typedef struct Scan Scan;

/* Defines the table function, once for each instance. A transaction that has already begun cannot see it. */
void scan_define(Db *db);

/* The table can be read on any connection to the same instance, until the scan is freed. */
Scan *scan_new(Db *db, const ScanTable *table);
void scan_free(Scan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scan, scan_free)

/* What stands after FROM. */
const char *scan_sql(const Scan *scan);
