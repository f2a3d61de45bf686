/* Changes to whole tables. Each is one transaction of a write session, with side tables and state. */
#pragma once

#include "store/session.h"

/* The table's version and stamp stay, so that its readers notice whatever takes its place. */
bool table_drop(Session *session, const char *table, GError **error);

/* `states` are the warehouse's. Those that read the table follow it to its new name, which no table has. */
bool table_rename(Session *session, States *states, const char *old_name, const char *new_name,
                  GError **error);
