/* An .xlsx workbook as a source. Its XML is parsed once, into the form of load/read/sheet.h, which the CSV
 * reader then reads: so titles, headers and totals are judged in one way for both. */
#pragma once

#include "load/read/source_file.h"

/* Writes one sheet to `copy`, which the file is read from after that. With `wanted` NULL, it is the first
 * visible one that has a value. */
bool xlsx_unpack(SourceFile *file, const char *wanted, const char *copy, Problems *notes, GError **error);
