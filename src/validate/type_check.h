/* `validate --types`: the TypeScript compiler's view of the assets. */
#pragma once

#include "validate/validation.h"

/* Runs the project's tsc, or else croft's own, over the TypeScript assets that were asked about, with the
 * project's tsconfig.json if it has one. Adds a TYPE_ERROR for each of its errors. The row types must have
 * been written. */
bool type_check(Validation *validation, const Project *project, GError **error);
