/* The one way that names and values get into SQL text. A format takes:
 *
 *   %I  an identifier, quoted          %L  a string literal, quoted; NULL gives NULL
 *   %N  Strings, as "a", "b"           %s  SQL, as it is
 *   %d  an int                         %D  an int64_t
 *   %%  a per cent sign */
#pragma once

#include "base/collections.h"

char *sql_format(const char *format, ...);
void sql_append(GString *sql, const char *format, ...);
void sql_append_va(GString *sql, const char *format, va_list args);

/* Appends one item of a list: `separator` goes before it unless `sql` is empty. */
void sql_item(GString *sql, const char *separator, const char *format, ...);
