/* Past any of these comes LIMIT_EXCEEDED. */
#pragma once

enum {
    LIMIT_SOURCE_BYTES = 4 << 20,
    LIMIT_COLUMNS = 2000,
    LIMIT_ROW_BYTES = 64 << 20,
    LIMIT_NESTING = 256,
    LIMIT_RESPONSE_BYTES = 256 << 20,
};
