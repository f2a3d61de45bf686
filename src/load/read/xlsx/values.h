/* What a workbook's cells mean. A date is a number with a date's format, so the format has to be read. */
#pragma once

#include "load/value/cell.h"

typedef enum {
    SHOWN_AS_NUMBER,
    SHOWN_AS_DATE,
    SHOWN_AS_DATETIME,
    SHOWN_AS_TIME,
    SHOWN_AS_DURATION, /* [h]:mm */
} NumberStyle;

NumberStyle number_style_builtin(int64_t id);

/* Of a format's code, such as "yyyy-mm-dd" or "#,##0.00". */
NumberStyle number_style_of(const char *code);

/* Rewrites a stored number, in place, as the loader is to see it: with no more digits than tell its double
 * apart, or as an ISO 8601 date or time. What is no number stays as text. */
CellKind spell_number(GString *value, NumberStyle style, bool from_1904);

/* Undoes the _xHHHH_ that stand for characters which XML cannot hold, from `start` on. */
void unescape_text(GString *text, size_t start);
