/* Putting a user's text into a statement, and finding the place of an error in that text again. */
#pragma once

#include "engine/trino/client.h"

/* A WITH clause that gives plain names their meaning; "" if none needs it. */
char *scope_sql(const Engine *engine, const EngineScope *scope, GError **error);

/* The line on which what is appended to `sql` next will start. */
int next_line(const char *sql);

/* Moves the place of Trino's error from a statement to the `text` that starts on its line `text_line`. An
 * error without a place in the text gets that of its first word. Returns false. */
bool locate_in_text(Problem *problem, int text_line, const char *text);
