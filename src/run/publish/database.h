/* A table of PostgreSQL, MySQL or SQLite as a destination. runtime/database/publish.ts writes it.
 *
 * Each send gives the copy a new random version, which commits with its rows and is the receipt. Changes are
 * applied only to the version that they start from. Any other copy gets all rows: one that a crash left ahead
 * of the receipt, one that was restored from a backup, or none at all. */
#pragma once

#include "run/publish/destination.h"

extern const Destination DATABASE_DESTINATION;
