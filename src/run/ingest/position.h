/* What an ingest remembers between runs, and what can be told from it without fetching. */
#pragma once

#include "project/asset.h"
#include "project/project.h"

/* For an asset with `local_files`: whether a run would read a file, or fail for want of one. `state` may be
 * NULL. Starts neither DuckDB nor Bun, and reads only files whose identity has changed since they were
 * hashed. */
bool ingest_files_changed(Project *project, const Asset *asset, const TableState *state);

/* Sets `cursor` ({field, value} or null), `files`, and `position`, which has them in words: "updated_at is at
 * 2026-01-01T12:00:00Z", "3 files loaded: a.csv, b.csv, c.csv". */
void ingest_describe_position(const TableState *state, json_t *description);

/* Fails with INGEST_CONFIG_CHANGED. */
bool ingest_check_config(const Asset *asset, const TableState *state, GError **error);
