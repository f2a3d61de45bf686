#include "project/sandbox.h"

#include "base/file.h"

Sandbox *sandbox_open(const Project *real, const char *folder, json_t *secrets, GError **error)
{
    g_autofree char *scratch = g_build_filename(folder, "scratch", NULL);
    if (!folder_make(scratch, error))
        return NULL;
    Sandbox *sandbox = g_new(Sandbox, 1);
    Project *project = &sandbox->project;
    *project = (Project){.use = PROJECT_TO_WRITE,
                         .root = real->root,
                         .config = real->config,
                         .library = real->library,
                         .duck = real->duck,
                         .policy = real->policy,
                         .cancel = real->cancel,
                         .sandboxed = true,
                         .state = g_strdup(folder),
                         .scratch = g_steal_pointer(&scratch),
                         .database = g_build_filename(folder, "none", NULL),
                         .trash = g_build_filename(folder, "trash", NULL),
                         .secrets = secrets_invent(secrets),
                         .ledger = ledger_open(NULL)};
    g_autofree char *lock = g_build_filename(folder, "lock", NULL);
    project->warehouse = warehouse_new(&(WarehouseSettings){
        "warehouse", project->database, lock, project->duck, .policy = &project->policy, .in_memory = true});
    return sandbox;
}

void sandbox_close(Sandbox *sandbox)
{
    Project *project = &sandbox->project;
    warehouse_free(project->warehouse);
    ledger_close(project->ledger);
    secrets_free(project->secrets);
    path_remove(project->state);
    g_free(project->trash);
    g_free(project->database);
    g_free(project->scratch);
    g_free(project->state);
    g_free(sandbox);
}
