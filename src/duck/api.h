/* DuckDB's C API, for this folder alone. The library is loaded on first use, because linking it costs more
 * than a whole run with nothing to do. */
#pragma once

#include "base/problem.h"

#include <duckdb.h>

typedef struct {
#define FUNCTION(name) __typeof__(&duckdb_##name) name; /* NOLINT(bugprone-macro-parentheses) */
#include "duck/api.def"
#undef FUNCTION
} DuckApi;

/* Filled once by duck_api_load, and constant from then on. */
extern DuckApi duckdb;
bool duck_api_load(GError **error);

struct Db {
    struct Duck *duck;
    duckdb_connection connection;
    _Atomic int64_t busy_since_us; /* 0 between statements */
    _Atomic int64_t deadline_us;
};

/* The error text by which a function that croft defines raises a whole problem. */
char *duck_problem_text(const Problem *problem);

/* Raises the problem that stands for one of DuckDB's error texts. */
bool duck_fail(GError **error, const char *text);

/* Makes sure that the instance has a function: `define` runs once for each `name`, and what it returns is
 * given back by this and every later call. */
void *duck_define(struct Db *db, const char *name, void *(*define)(struct Db *db));
