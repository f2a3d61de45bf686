/* One entry of `engines` in croft.json. */
#pragma once

#include <stdint.h>

typedef struct {
    char *name;
    char *url;   /* as written: a URL, or $ and the name of a secret */
    char *token; /* the name of a secret; may be NULL */
    char *catalog, *schema;
    int64_t max_copy_rows;
    int64_t timeout_ms; /* for one statement */
} EngineConfig;
