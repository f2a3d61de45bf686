/* Numbers as they stand in messages. */
#pragma once

#include "base/collections.h"

/* 1234567 is "1,234,567". */
char *count_text(int64_t count);

/* "1 row", "1,200 rows". */
char *count_of(int64_t count, const char *noun);
