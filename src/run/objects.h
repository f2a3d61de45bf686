/* Objects in S3 or a store like it, which the worker reaches for a step: runtime/s3/objects.ts. Each call
 * starts one. */
#pragma once

#include "run/step.h"

/* Returns, for each s3:// URL or glob, {URL: ETag} of the objects that match it. */
json_t *objects_list(Step *step, Strings patterns, GError **error);

/* An entry of the array that objects_download takes. `etag` is the version that is wanted. */
json_t *object_transfer(const char *url, const char *path, const char *etag);
bool objects_download(Step *step, json_t *transfers, GError **error);

/* Replaces the object in one step. */
bool object_upload(Step *step, const char *path, const char *url, GError **error);
