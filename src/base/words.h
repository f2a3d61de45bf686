/* Small pieces of text: numbers, lists and words as they stand in messages. */
#pragma once

#include "base/collections.h"

/* 1234567 is "1,234,567". */
char *count_text(int64_t count);

/* "1 row", "1,200 rows". */
char *count_of(int64_t count, const char *noun);

/* Appends one item of a list: `separator` goes before it unless the list is empty. */
void text_item(GString *list, const char *separator, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* "$1,250.00", "$0.25", "$0.0004": at least two digits that are not zero. */
char *dollars_text(double dollars);

/* The word as a shell command has it: in quotes only if it needs them. */
char *shell_word(const char *word);

/* The text past its byte order mark, if it has one. */
const char *skip_byte_order_mark(const char *text);
