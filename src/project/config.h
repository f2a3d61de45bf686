/* Reads and checks croft.json, the settings of a project. */
#pragma once

#include "project/serve_config.h"

typedef enum {
    INCREMENTAL_AUTO,
    INCREMENTAL_ALWAYS,
    INCREMENTAL_NEVER,
} IncrementalSql;

typedef struct {
    char *database; /* as written: relative to the root, or absolute */
    char *timezone;
    char *memory_limit; /* NULL when not set */
    int threads;        /* 0 when not set */
    int concurrency;    /* steps at once; 8 when not set */
    char *webhook;      /* of `notify`: a URL or "$NAME"; NULL when not set */
    bool desktop;
    IncrementalSql incremental_sql;
    int64_t keep_changes_us;
    bool read_copy;
    ServeConfig serve;
    json_t *variables;  /* NULL when there is no `vars` */
    GPtrArray *engines; /* of EngineConfig; NULL when there is no `engines` */

    char *environment;       /* whose settings these are; NULL for the main ones */
    bool publish, schedules; /* an environment has neither unless it says so */
    GStrv databases;         /* of the main settings and of each environment, as absolute paths */
} Config;

/* The nearest folder at or above `folder` that holds croft.json, without links; else PROJECT_NOT_FOUND. */
char *config_find_root(const char *folder, GError **error);

/* With the settings of `environment` on top, unless that is NULL. Fails with CONFIG_INVALID, or with
 * USAGE_ERROR if there is no such environment. Starts no DuckDB. */
Config *config_load(const char *root, const char *environment, GError **error);
void config_free(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)

/* The NAME of a webhook that is written $NAME; else NULL. */
const char *config_webhook_secret(const Config *config);
