/* `delete` and `restore`: sending a table to the trash, and bringing one back. Both wait for the asset's
 * lock, and ask before a table goes. */
#pragma once

#include "api/operation.h"

typedef struct {
    const char *asset;
    const char *where; /* a condition, as typed: only those rows go. May be NULL */
} DeleteRequest;

typedef struct {
    const char *asset;
    int64_t rows;
    const char *file;   /* the asset's, which stays; NULL if it has none */
    const char *run;    /* its number as a run; NULL if nothing was deleted */
    const char *engine; /* that the table was dropped from; NULL for one that went to the trash */
    const char *left;   /* its table there, if that was another environment's or schema's, and so stays */
    bool only_rows;
    bool may_return; /* the asset loads its whole source each time */
} DeleteResult;

const DeleteResult *api_delete(Operation *op, const DeleteRequest *request, GError **error);

/* Returns [{asset, trashedAt, rows, reason}], newest first. */
const json_t *api_list_trash(Operation *op, GError **error);

typedef struct {
    const char *asset;
    const char *at; /* as typed: the newest version from then or before is taken. May be NULL */
} RestoreRequest;

typedef struct {
    const char *asset;
    int64_t trashed_us;
    int64_t rows;
    WriteCounts counts;
} RestoreResult;

const RestoreResult *api_restore(Operation *op, const RestoreRequest *request, GError **error);
