#include "api/version.h"

#include "base/file.h"
#include "store/format.h"

const char *api_version(Operation *op)
{
    operation_set(op, "version", json_string(CROFT_VERSION));
    operation_set(op, "storeFormat", json_integer(STORE_FORMAT));
    g_autofree char *package = installed_path("package");
    operation_set(op, "package", json_text(package));
    return CROFT_VERSION;
}
