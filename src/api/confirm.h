/* `confirm`: carries out the request that a token stands for. */
#pragma once

#include "api/run.h"
#include "api/trash.h"
#include "api/undo.h"

typedef struct {
    const char *token;
} ConfirmRequest;

/* One of these is set. */
typedef struct {
    const RunResult *run;
    const DeleteResult *deleted;
    const RestoreResult *restored;
    const UndoResult *undone;
} ConfirmResult;

const ConfirmResult *api_confirm(Operation *op, const ConfirmRequest *request, GError **error);
