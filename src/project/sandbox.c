#include "project/sandbox.h"

#include "base/file.h"

Sandbox *sandbox_open(const Project *real, const char *folder, json_t *secrets, GError **error)
{
    g_autofree char *scratch = g_build_filename(folder, "scratch", NULL);
    if (!folder_make(scratch, error))
        return NULL;
    Sandbox *sandbox = g_new(Sandbox, 1);
    *sandbox = (Sandbox){.use = PROJECT_TO_WRITE,
                         .root = real->root,
                         .config = real->config,
                         .library = real->library,
                         .duck = real->duck,
                         .policy = real->policy,
                         .cancel = real->cancel,
                         .shared = g_strdup(folder),
                         .state = g_strdup(folder),
                         .scratch = g_steal_pointer(&scratch),
                         .database = g_build_filename(folder, "none", NULL),
                         .trash = g_build_filename(folder, "trash", NULL),
                         .secrets = secrets_invent(secrets),
                         .ledger = ledger_open(NULL)};
    g_autofree char *lock = g_build_filename(folder, "lock", NULL);
    sandbox->warehouse = warehouse_new(&(WarehouseSettings){
        "warehouse", sandbox->database, lock, sandbox->duck, .policy = &sandbox->policy, .in_memory = true});
    return sandbox;
}

void sandbox_close(Sandbox *sandbox)
{
    warehouse_free(sandbox->warehouse);
    ledger_close(sandbox->ledger);
    secrets_free(sandbox->secrets);
    path_remove(sandbox->state);
    g_free(sandbox->trash);
    g_free(sandbox->database);
    g_free(sandbox->scratch);
    g_free(sandbox->shared);
    g_free(sandbox->state);
    g_free(sandbox);
}
