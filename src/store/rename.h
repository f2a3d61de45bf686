/* Giving a table another name, with its side tables, state, records and history, in one transaction. */
#pragma once

#include "store/session.h"

/* `states` are the warehouse's. Those that read the table follow it to its new name, which no table has. */
bool table_rename(Session *session, States *states, const char *old_name, const char *new_name,
                  GError **error);
