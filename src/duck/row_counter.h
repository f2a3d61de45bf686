/* Counts rows as they pass a filter, so that one scan can both keep a few rows and count the rest. */
#pragma once

#include "duck/db.h"

typedef struct RowCounter RowCounter;

/* Defines the function, once for each instance. A transaction that has already begun cannot see it. */
void row_counter_define(Db *db);

RowCounter *row_counter_new(Db *db);
void row_counter_free(RowCounter *counter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RowCounter, row_counter_free)

/* SQL with the value of `condition`, which must never be NULL. Each true is counted. */
char *row_counter_sql(const RowCounter *counter, const char *condition);
int64_t row_counter_count(const RowCounter *counter);
