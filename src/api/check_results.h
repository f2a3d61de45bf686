/* An asset's checks, applied to its table as it is now. */
#pragma once

#include "api/operation.h"

/* Sets `checks` to [{rule, blocking, line, holds, count, sample, error}]. `count` is of the rows that break
 * the check, and `sample` has some. `holds` is null without a table, and where `error` says why the check
 * cannot be applied. */
bool api_check_results(Operation *op, const char *asset, GError **error);
