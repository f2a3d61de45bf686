/* Fault points: one stands before every durable step, and after it where the gap matters.
 *
 * A build with CROFT_FAULTS counts the points it passes. With CROFT_FAULT=kill:N it dies at the Nth, and with
 * CROFT_FAULT=io:N the Nth fails as a full disk does. CROFT_FAULT_LOG names a file that gets a line for each
 * point passed. In any other build a fault point is the constant true. */
#pragma once

#include "base/problem.h"

#ifdef CROFT_FAULTS
#define CHECKED_BUILD true /* it also has the sanitizers, and looks for leaks at exit */
bool fault_point(const char *name, GError **error);
#else
#define CHECKED_BUILD false
#define fault_point(name, error) ((void)(name), (void)(error), true)
#endif
