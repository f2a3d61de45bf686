#include "duck/api.h"

#include "base/file.h"

#include <dlfcn.h>

DuckApi duckdb;

/* Returns why the library cannot be used, or NULL. */
static gpointer load(gpointer unused)
{
    (void)unused;
    g_autofree char *path = installed_path("libduckdb.so");
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return g_strdup(dlerror());
#define FUNCTION(name)                                               \
    if (!(*(void **)&duckdb.name = dlsym(library, "duckdb_" #name))) \
        return g_strdup(dlerror());
#include "duck/api.def"
#undef FUNCTION
    return NULL;
}

bool duck_api_load(GError **error)
{
    static GOnce once = G_ONCE_INIT;
    const char *reason = g_once(&once, load, NULL);
    return !reason || fail(error, PROBLEM_INSTALL_INCOMPLETE, "cannot load DuckDB: %s", reason);
}
