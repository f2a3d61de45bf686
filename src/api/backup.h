/* `backup`: one consistent copy of the database, made while runs go on. */
#pragma once

#include "api/operation.h"

typedef struct {
    const char *file;
} BackupRequest;

typedef struct {
    const char *path;
    int64_t bytes;
} BackupResult;

const BackupResult *api_backup(Operation *op, const BackupRequest *request, GError **error);

/* For api/: copies the database of `project` to a new file at `draft`, and returns its size; -1 on failure.
 */
int64_t backup_draft(const Project *project, const char *draft, GError **error);
