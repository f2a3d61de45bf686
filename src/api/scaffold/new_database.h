/* The text of a new database ingest, from what the source's catalog says of the table. */
#pragma once

#include "api/scaffold/new_asset.h"

/* `database` and `table` may be NULL: the first is then the only one that the project knows of, and the
 * second the asset's name. While there is no database to ask, the text is a plain one, and `new_asset` has
 * the secret to set or the file to bring. */
char *new_asset_database(NewAsset *new_asset, const char *database, const char *table, GError **error);
