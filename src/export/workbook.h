/* A query's rows as an .xlsx workbook of one sheet, which holds no formula.
 *
 * A spreadsheet has one kind of number, of 15 digits, and its times have milliseconds, no zone, and no day
 * before 1900. A column with any value beyond that is written as text, all of it, so that no digit is lost.
 */
#pragma once

#include "export/row_cursor.h"

/* Adds to `as_text` the columns of numbers or times that had to be text. Fails with PUBLISH_VALUE_UNFIT for
 * what a sheet cannot hold at all. */
bool workbook_write(const Query *query, const Columns *columns, const char *sheet, const char *path,
                    GStrv *as_text, GError **error);
