/* Counts rows as they pass a filter, so that one scan can both keep a few rows and count the rest. */
#pragma once

#include "duck/db.h"

typedef struct Tally Tally;

/* Defines the function, once for each instance. A transaction that has already begun cannot see it. */
void tally_define(Db *db);

Tally *tally_new(Db *db);
void tally_free(Tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, tally_free)

/* SQL with the value of `condition`, which must never be NULL. Each true is counted. */
char *tally_sql(const Tally *tally, const char *condition);
int64_t tally_count(const Tally *tally);
