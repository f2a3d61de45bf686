/* The text of an asset's file. */
#pragma once

#include "api/operation.h"

/* Sets `file` and `code`. */
bool api_asset_code(Operation *op, const char *asset, GError **error);
