/* Turns the names of fields into the names of columns. */
#pragma once

#include "base/collections.h"

/* Letters, digits and underscores of any script stay; each run of other characters becomes `_`, or nothing at
 * the ends. The result may be empty. */
char *name_clean(const char *field);

/* The same, or else "column_3" for the field at the index 2. */
char *name_of_field(const char *field, int index);

/* What two names have in common when they differ only in case or in how their accents are encoded. */
char *name_fold(const char *name);
