/* The settings of the server: `serve` in croft.json. */
#pragma once

#include "base/problem.h"

enum {
    HIGHEST_PORT = 65535
};

typedef struct {
    char *host;
    int64_t port;
    int64_t query_timeout_ms;
    int64_t max_concurrent;
    int64_t max_rows, max_bytes; /* of one answer */
    GStrv allow_origins;         /* "https://app.example.com", in lower case; or "*" */
    GStrv allow_hosts;           /* names without a port, in lower case */
} ServeConfig;

/* Fills in the defaults. */
void serve_config_init(ServeConfig *config);
void serve_config_clear(ServeConfig *config);

/* Fails with CONFIG_INVALID. */
bool serve_config_read(ServeConfig *config, const json_t *json, GError **error);
