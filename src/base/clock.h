/* The clock that schedules and ages go by. CROFT_NOW, an ISO instant, stops it there, so that they can be
 * tested. Whatever stamps, expires or deletes goes by the system's clock instead. */
#pragma once

#include "base/problem.h"

/* Fails with USAGE_ERROR if CROFT_NOW is set to something that is no instant. */
bool clock_check(GError **error);

/* In microseconds since 1970. */
int64_t clock_now_us(void);
