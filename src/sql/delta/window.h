/* Windows that only look back, such as a row's number or a running total. A row that comes at the end of its
 * partition changes no other. */
#pragma once

#include "sql/delta/model.h"

/* Of a window function over the rows of `from`. It has no term unless that is certain. */
WindowOrder window_order(const Names *names, const Operator *from, const json_t *window);

bool window_orders_equal(WindowOrder a, WindowOrder b);
