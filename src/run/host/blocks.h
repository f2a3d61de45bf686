/* The file in which rows reach asset code, and which runtime/input/blocks.ts reads. It holds blocks of rows,
 * column by column, so that JavaScript parses nothing:
 *
 *     block    its size in bytes, its count of rows and of columns, and then each column
 *     column   the size of its text; a number for each row; a tag byte for each row; its text, in UTF-8
 *
 * Sizes, counts and numbers are doubles in the machine's byte order, and each part is padded to a multiple of
 * eight bytes. A tag tells NULL, false, true, a number and text apart. The number of a text is its length in
 * UTF-16 units. */
#pragma once

#include "duck/statement.h"

/* A column's type in the result: BOOLEAN, BIGINT, DOUBLE or VARCHAR. */
typedef enum {
    WIRE_BOOLEAN,
    WIRE_INTEGER, /* as text if it is beyond ±2^53 */
    WIRE_DOUBLE,
    WIRE_TEXT,
} WireType;

/* Writes all of the rows to a new file, and counts them. */
bool blocks_write(Rows *rows, const WireType *wire_types, const char *path, int64_t *count, GError **error);
