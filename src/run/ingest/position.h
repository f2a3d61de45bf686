/* What an ingest remembers between runs, and what can be told from it without fetching. */
#pragma once

#include "project/asset.h"
#include "project/project.h"

/* For an asset with `local_files`: whether a run would read a file, or fail for want of one. `state` may be
 * NULL. Starts neither DuckDB nor Bun, and reads only files whose identity has changed since they were
 * hashed. */
bool ingest_files_changed(Project *project, const Asset *asset, const TableState *state);

/* The cursor or the loaded files in words, such as "updated_at is at 2026-01-01T12:00:00Z" or "3 files
 * loaded: a.csv, b.csv, c.csv". NULL when the table has neither. */
char *ingest_position_text(const TableState *state);

/* The same for programs: {cursor: {field, value} | null, files: [name]}. */
json_t *ingest_position_json(const TableState *state);
