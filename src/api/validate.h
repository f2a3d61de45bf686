/* `validate`: every problem that shows without touching data. */
#pragma once

#include "api/operation.h"
#include "validate/validation.h"

typedef struct {
    Strings assets; /* none means all */
    bool types;     /* also run the TypeScript compiler */
} ValidateRequest;

const Validation *api_validate(Operation *op, const ValidateRequest *request, GError **error);

enum {
    SHOWN_FIRINGS = 3
};

void validate_next_firings(Operation *op, const Schedule *schedule, int64_t firings_us[SHOWN_FIRINGS]);
