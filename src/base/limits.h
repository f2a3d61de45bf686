/* Past any of these comes LIMIT_EXCEEDED. runtime/limits.ts has those that the worker enforces. */
#pragma once

enum {
    LIMIT_SOURCE_BYTES = 4 << 20,
    LIMIT_COLUMNS = 2000,
    LIMIT_ROW_BYTES = 64 << 20,
    LIMIT_NESTING = 256,
};
