/* Side tables hold the state of a table that has a row for each key, such as a transform's queue. They stand
 * in the schema _croft as "TABLE:PART"; no asset's name has a colon. Their user creates them, inside a
 * transaction, and they go with their table through trash, restore, rename and rebuild. */
#pragma once

#include "store/session.h"

/* Its name within the schema. */
char *side_table_name(const char *table, const char *part);

/* Its full SQL name. */
char *side_table_sql(Session *session, const char *table, const char *part);

bool side_table_exists(Session *session, const char *table, const char *part);

/* The parts of all of a table's side tables. */
GStrv side_table_parts(Session *session, const char *table, GError **error);
