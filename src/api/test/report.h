/* Reading the JUnit report of `bun test`. */
#pragma once

#include "base/problem.h"

typedef struct {
    int64_t passed, failed, skipped;
} TestCounts;

/* Adds TEST_FAILED to `problems` for each failure, with what the test said in `details.output`. */
bool test_report_read(const char *path, TestCounts *counts, Problems *problems, GError **error);
