/* Binds assets on their engines. Tables without rows stand for the inputs there too, so nothing need be
 * built, and nothing is written. */
#pragma once

#include "project/engine_asset.h"

typedef struct EngineBinder EngineBinder;

/* `columns` has the Columns of each table by name, and must outlive it. */
EngineBinder *engine_binder_new(const Project *project, GHashTable *columns);
void engine_binder_free(EngineBinder *binder);

/* The columns of an asset whose inputs' are known. Otherwise NULL, and `problems` has the fault, or a warning
 * that the engine could not be asked. */
Columns *engine_binder_select(EngineBinder *binder, const Asset *asset, Problems *problems);

/* For a check of an asset that has bound, when the columns of all that it reads are known. */
bool engine_binder_check(EngineBinder *binder, const Asset *asset, const Check *check, GError **error);
