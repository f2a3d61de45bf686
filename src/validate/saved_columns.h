/* croft.columns.json: the columns of the ingests and transforms, for checking a project in which nothing is
 * built.
 *
 * It is {table: {column: type}}, with the tables by name and one column to a line. */
#pragma once

#include "plan/graph.h"
#include "project/project.h"

#define SAVED_COLUMNS_FILE "croft.columns.json"

/* An empty object when there is no such file. Fails with CONFIG_INVALID. */
json_t *saved_columns_load(const Project *project, GError **error);

/* NULL when it has none for the table. */
Columns *saved_columns_of(const json_t *saved, const char *table);

/* Writes the file with `known`, which has Columns by table. Other assets keep what the file has of them. */
bool saved_columns_write(const Project *project, const Graph *graph, GHashTable *known, GError **error);

/* After a run: brings the file up to date with the built tables, if there is one. */
void saved_columns_follow(const Project *project, const Graph *graph, Problems *warnings);

/* After a rename: gives the asset's entry its new name, if there is one. */
void saved_columns_rename(const Project *project, const char *from, const char *to, Problems *warnings);
