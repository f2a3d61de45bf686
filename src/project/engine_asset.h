/* An SQL asset with `-- engine:` and its cluster, as the project's settings and secrets lead to it. */
#pragma once

#include "engine/engine.h"
#include "project/asset.h"
#include "project/project.h"

/* Gives the asset what its description leaves to the settings. `files` are all of the project's. */
void engine_asset_configure(Asset *asset, const json_t *description, const Config *config,
                            const GPtrArray *files);

/* Opens an engine, with all in `settings` that follows from the project and `settings.config` filled in.
 * Fails with SECRET_MISSING. */
Engine *project_engine(const Project *project, EngineSettings settings, GError **error);

/* For an UNKNOWN_COLUMN in the asset's SELECT: offers a column of the tables that it reads. `columns` has
 * those of its inputs that are not in the engine yet, and may be NULL. */
void engine_asset_explain(const Asset *asset, Engine *engine, GHashTable *columns, Problem *problem);
