/* ctx.query() in an ingest, which reads its own table as last committed. Until it has rows, and in a
 * rebuild, an empty table with any column that is asked for stands in, so the same code serves every run. */
#pragma once

#include "run/host/host.h"
#include "run/ingest/commit.h"

typedef struct OwnTable OwnTable;

OwnTable *own_table_new(const Ingest *ingest);
void own_table_free(OwnTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OwnTable, own_table_free)

/* A failure goes to the code that asked. */
void own_table_answer(OwnTable *table, Host *host, const json_t *question);
