/* What a publish says of its input and of where the copy goes. */
#pragma once

#include "project/database_option.h"

#define PUBLISH_OPTIONS "input", "file", "raw", "database", "table"

typedef enum {
    EXPORT_CSV,
    EXPORT_NDJSON,
    EXPORT_PARQUET,
    EXPORT_XLSX,
} ExportFormat;

typedef struct {
    DatabaseOption *database; /* in place of the rest; may be NULL */
    char *file;               /* as written */
    ExportFormat format;
    bool raw; /* CSV text that looks like a formula stays as it is */
} PublishOptions;

/* Also gives the asset its input. */
void publish_options_read(PublishOptions *publish, const Options *options);
void publish_options_clear(PublishOptions *publish);

/* Whether two publishes would write over each other. */
bool publish_options_collide(const PublishOptions *a, const PublishOptions *b);
