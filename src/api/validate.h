/* `validate`: every problem that shows without touching data. */
#pragma once

#include "api/operation.h"
#include "validate/validation.h"

typedef struct {
    ValidationScope scope;
    bool types; /* also run the TypeScript compiler */
    bool save;  /* write croft.columns.json */
} ValidateRequest;

/* `data.edits` is as column_graph_edits gives it, for all of the assets together. */
const Validation *api_validate(Operation *op, const ValidateRequest *request, GError **error);

enum {
    SHOWN_FIRINGS = 3
};

void validate_next_firings(Operation *op, const Schedule *schedule, int64_t firings_us[SHOWN_FIRINGS]);

/* For api/: sets `data.edits` for these nodes. `whole` is as for column_graph_new. */
bool validate_list_edits(Operation *op, const Facts *facts, const Validation *whole, const GPtrArray *nodes,
                         GError **error);
