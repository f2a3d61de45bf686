/* The rows of all parts as one relation. Cells are converted straight into DuckDB's vectors, and Parquet
 * files are joined on with SQL. */
#pragma once

#include "duck/db.h"
#include "load/draft.h"

typedef struct Feed Feed;

/* Columns of feed_cells_sql. */
#define CELLS_SOURCE "c0"
#define CELLS_ROW "c1"
#define CELLS_LINE "c2"
#define CELLS_FIRST "c4"

/* BOOLEAN[]: for each draft, true if the row has its field, and otherwise NULL. */
#define PRESENCE_SQL "\"#presence\""

/* The drafts have their types. `raw` is one of them, or NULL. The feed keeps a reference to `drafts`. */
Feed *feed_new(Db *db, GPtrArray *parts, GPtrArray *drafts, const Draft *raw, GTimeZone *zone);
void feed_free(Feed *feed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Feed, feed_free)

const GPtrArray *feed_drafts(const Feed *feed);
const GPtrArray *feed_parts(const Feed *feed);

/* Gives feed_sql the column PRESENCE_SQL. Call it before feed_spread. */
void feed_add_presence(Feed *feed);

/* Lets all of DuckDB's threads read the feed on this connection, if it has many rows and its parts can be
 * read from any of them. */
bool feed_spread(Feed *feed, Db *db, GError **error);

/* Relation.source. */
char *feed_sql(const Feed *feed, bool labelled);

/* The parts that are not Parquet, before any cast in SQL. */
const char *feed_cells_sql(const Feed *feed);
