/* What a publish says of its input and of where the copy goes. */
#pragma once

#include "project/code_options.h"

#define PUBLISH_OPTIONS "input", "file", "raw"

typedef enum {
    EXPORT_CSV,
    EXPORT_NDJSON,
    EXPORT_PARQUET,
    EXPORT_XLSX,
} ExportFormat;

typedef struct {
    char *file; /* as written */
    ExportFormat format;
    bool raw; /* CSV text that looks like a formula stays as it is */
} PublishOptions;

/* Also gives the asset its input. */
void publish_options_read(PublishOptions *publish, const Options *options);
void publish_options_clear(PublishOptions *publish);

/* Whether two publishes would write over each other. */
bool publish_options_collide(const PublishOptions *a, const PublishOptions *b);
