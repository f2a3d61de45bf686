/* `test`: runs the project's tests, and `new test`, which starts one. */
#pragma once

#include "api/operation.h"
#include "api/test/report.h"
#include "plan/selectors.h"

typedef struct {
    Selectors selectors; /* parts of test files' paths, or selectors of the assets that they name */
} TestRequest;

typedef struct {
    TestCounts counts;
    int64_t files;
    const char *printed; /* by the tests themselves */
} TestResult;

const TestResult *api_test(Operation *op, const TestRequest *request, GError **error);

typedef struct {
    const char *file;
    int64_t rows;    /* that were copied from real tables */
    bool unfinished; /* the rows to expect could not be computed */
} NewTestResult;

const NewTestResult *api_new_test(Operation *op, const char *asset, GError **error);
