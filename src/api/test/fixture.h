/* A fixture: the rows that a test gives for one input, in a spool. As JSON it is {path, fields}, where
 * `fields` names the spool's field for each of the real table's columns, or is null if those are not known.
 */
#pragma once

#include "duck/columns.h"
#include "project/sandbox.h"

/* `columns` may be NULL. Fails with UNKNOWN_COLUMN unless they have each name that the test has `given`. */
json_t *fixture_new(const char *path, const char *table, const Columns *columns, Strings given,
                    GError **error);

/* Makes the table in a sandbox, with the real one's types, and with `key` unless that is NULL. */
bool fixture_load(Sandbox *sandbox, const json_t *fixture, const char *table, const Columns *columns,
                  Strings key, GError **error);
