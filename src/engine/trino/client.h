/* Running statements on Trino, through a worker that speaks its protocol (runtime/engine/). Formats are those
 * of duck/quote.h, since Trino quotes names and text as DuckDB does.
 *
 * Trino's own error arrives as a problem with its line and column in the statement, and the details `trino`
 * (its name for the error) and `queryId`. */
#pragma once

#include "duck/quote.h"
#include "engine/engine.h"

#define TABLE_MARK "Made by croft, which overwrites any other change."

typedef struct {
    const char *sql;
    bool to_file;  /* the rows go to the result's `path`, as a JSON array on each line */
    int64_t limit; /* with `to_file`: the query is cancelled once it has given more */
    bool nameless; /* it does not count as the asset's */
    bool parting;  /* as for engine_discard */
} TrinoRequest;

/* Returns {columns: [{name, typeSignature}], rows or path, count, more, longestLine}. Each number
 * in a row or a type is a string of its digits. */
json_t *trino_request(Engine *engine, const TrinoRequest *request, GError **error);

/* Returns the rows, which must be few. */
json_t *trino_rows(Engine *engine, GError **error, const char *format, ...);
bool trino_run(Engine *engine, GError **error, const char *format, ...);

/* For a statement whose first value is an integer: a count, or the rows that a write touched. */
bool trino_count(Engine *engine, int64_t *count, GError **error, const char *format, ...);

/* A value of such a row, as text or as an integer. */
const char *trino_text(const json_t *row, size_t column);
int64_t trino_int(const json_t *row, size_t column);

/* Whether the problem is Trino's answer to a statement, and would be the same next time. */
bool trino_refused(const Problem *problem);

const EngineConfig *trino_config(const Engine *engine);

/* What Trino lists as the `source` of the asset's queries. */
const char *trino_source(const Engine *engine);

/* The full SQL name of a table in the engine's schema. */
char *trino_table(const Engine *engine, const char *table);

/* An instant, as a literal of the type of _loaded_at. */
char *trino_instant(int64_t us);
