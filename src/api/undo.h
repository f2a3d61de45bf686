/* `undo`: makes the ingests and transforms that a run wrote what they were before it, in one transaction. */
#pragma once

#include "api/operation.h"

typedef struct {
    const char *run; /* as typed */
} UndoRequest;

typedef struct {
    const char *asset;
    bool removed; /* the run had made the table */
    int64_t rows;
    WriteCounts counts;
} UndoneTable;

typedef struct {
    int64_t undone;
    const char *run;   /* its own number */
    GPtrArray *tables; /* of UndoneTable */
} UndoResult;

const UndoResult *api_undo(Operation *op, const UndoRequest *request, GError **error);
