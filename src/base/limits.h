/* Past any of these comes LIMIT_EXCEEDED. runtime/limits.ts has those that the worker enforces. */
#pragma once

enum {
    LIMIT_SOURCE_BYTES = 4 << 20,
    LIMIT_COLUMNS = 2000,
    LIMIT_ROW_BYTES = 64 << 20,
    LIMIT_NESTING = 256,

    /* A workbook may expand to so many times its size, and so many bytes more. Its shared texts are held in
     * memory. */
    LIMIT_EXPANSION = 200,
    LIMIT_EXPANSION_FREE_BYTES = 64 << 20,
    LIMIT_SHARED_TEXT_BYTES = 1 << 30,
};
