/* An open project: its settings, and handles on its stores. Opening one starts neither DuckDB nor Bun. */
#pragma once

#include "project/config.h"
#include "project/secrets.h"
#include "sql/library.h"
#include "store/lock.h"
#include "store/session.h"

typedef enum {
    PROJECT_TO_READ,    /* SQL reaches the databases, files/ and the scratch folder */
    PROJECT_TO_COMPARE, /* as for reading, with the trash in place of files/ */
    PROJECT_TO_WRITE,   /* SQL reaches both, and staged work too */
    PROJECT_TO_SERVE,   /* not files/; a session may stay open, since it reads a replica */
} ProjectUse;

/* Which project is meant, and which of its environments. */
typedef struct {
    const char *folder;      /* the project is at or above it */
    const char *environment; /* NULL for the main one */
} ProjectAddress;

typedef struct {
    ProjectUse use;
    char *root;
    char *state;    /* the folder of this environment's working files */
    char *shared;   /* and that of what all environments share: .croft/ */
    char *database; /* the warehouse's absolute path */
    char *trash;    /* the trash's folder */
    Config *config;
    Secrets *secrets;
    Library *library; /* NULL until the assets have loaded */

    /* This process's own folder. It goes when the project closes or, after a kill, with the next run. */
    char *scratch;
    Lock *scratch_lock;

    /* For unattended work, which loads no other code: {asset: its definition, or true for any}. Else NULL.
     */
    const json_t *loadable;

    Ledger *ledger;
    Duck *duck;
    Warehouse *warehouse;
    Warehouse *preview; /* an overlay on the warehouse */
    WaitPolicy policy;
    const Cancel *cancel; /* the policy's */
} Project;

/* Opens it for one operation. */
Project *project_open(const ProjectAddress *address, ProjectUse use, const WaitPolicy *policy,
                      GError **error);
void project_close(Project *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Project, project_close)

/* project_close for a process that is about to end, which need not wait for DuckDB to free its memory. */
void project_abandon(Project *project);

/* secrets_spare_name for these tables and their columns. Call it once the assets have loaded. */
void project_spare_names(Project *project, States *states);

/* For the end of an operation that may have written: brings the read copy up to date, or warns, and removes
 * the replicas that nobody needs. */
void project_update_replicas(Project *project, Problems *warnings);

/* Removes the scratch folders of commands that were killed. */
void project_tidy_scratch(const Project *project);

/* The paths of the scratch folders that are in use, in any environment. */
GStrv project_live_scratch(const Project *project);

/* ".croft", or the folder in it that an environment has to itself. The layout is in docs/reference/format.md.
 */
char *project_state_folder(const char *environment);

/* The absolute path of something in that folder. */
char *project_state_path(const Project *project, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The same in .croft/ itself, for what all environments share. */
char *project_shared_path(const Project *project, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Why nothing may be written to this path, whose links are resolved; NULL if it is not one of croft's own. */
const char *project_reserves(const Project *project, const char *path);

/* What .croft/ has for each asset, beside its trash and its row type. */
typedef enum {
    ASSET_PATH_LOG,         /* a file */
    ASSET_PATH_PREVIEW_LOG, /* a file */
    ASSET_PATH_STAGED,      /* a folder of staged work that outlives a run */
    ASSET_PATH_RESPONSES,   /* a folder of saved responses */
    ASSET_PATH_SPEND,       /* a folder with its record of spending */
    ASSET_PATH_COUNT,
} AssetPath;

/* The absolute path of one of these; with `asset` NULL, of the folder that has it for every asset. */
char *project_asset_path(const Project *project, AssetPath which, const char *asset);

/* The lock that a preview holds, for project_state_path. */
#define PREVIEW_LOCK "locks/previewing"

/* The lock that is held while an asset is built: NULL without an error when another run has it. */
Lock *project_try_asset(const Project *project, const char *asset, GError **error);
Lock *project_wait_for_asset(const Project *project, const char *asset, GError **error);

/* An array of Lock. The names are sorted, as for all who wait for several, so that none can deadlock. */
GPtrArray *project_wait_for_assets(const Project *project, Strings sorted, GError **error);
bool project_is_building(const Project *project, const char *asset);
