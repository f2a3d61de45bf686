/* Keeping an engine's schema in order. Beside the tables of assets and the copies of their inputs, it has
 * temporary ones, whose names start as no asset's can. Those go with the command that made them, or else with
 * the next run. */
#pragma once

#include "project/engine_asset.h"
#include "run/step.h"

/* Where the next rows of a table wait until they are checked and merged. */
char *staged_table_name(const char *table);

/* What a preview of `asset` has in place of `table`: its own, or an input's. */
char *preview_table_name(const char *asset, const char *table);

/* The name of the state that tells of a local table's copy in an engine, and of the lock on that copy. */
char *copy_state_name(const char *table, const char *engine);

/* `listed` is from engine_list. Fails unless the name is free, or croft made the table. */
bool require_own_table(const EngineConfig *config, const json_t *listed, const char *table, GError **error);

/* The same, asked anew: staging may have taken hours. */
bool require_still_own(Engine *engine, const EngineConfig *config, const char *table, GError **error);

bool has_temporary_tables(json_t *listed);

/* Drops the temporary tables that a killed command has left. */
bool drop_leftovers(const Step *step, Engine *engine, json_t *listed, GError **error);

/* Maintains a table that has had enough writes since the last time, and then sets `writes` to 0. If the
 * cluster refuses, that only warns. */
bool maintain_if_due(Step *step, Engine *engine, const char *table, int64_t *writes, GError **error);
