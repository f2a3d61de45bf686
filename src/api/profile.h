/* What the values in each column of a table are like. */
#pragma once

#include "api/operation.h"

/* Sets `rows`, `distinctExact`, and `columns` to [{name, type, nulls, distinct, min, max, bins, common}].
 * Numbers and times of many values have `bins`: the rows in equal parts of their range. Other columns have
 * `common`: [{value, rows}]. Values are as `query` gives them. */
bool api_profile(Operation *op, const char *asset, GError **error);
