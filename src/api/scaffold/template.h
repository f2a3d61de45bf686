/* The files of templates/, with their {{blanks}} filled in. */
#pragma once

#include "base/problem.h"

/* `path` is a template's embedded path. `values` holds each blank's name and then its text; it may name
 * blanks that the template lacks. */
char *template_fill(const char *path, Strings values);

/* Creates a file, and the folders above it, unless something of that name is there. */
bool template_write(const char *path, const char *text, int mode, bool *created, GError **error);

/* A literal on one line, with nothing in it that could end a comment or a string. */
char *typescript_string(const char *text);
