#include "api/version.h"

#include "store/format.h"

const char *api_version(Operation *op)
{
    operation_set(op, "version", json_string(CROFT_VERSION));
    operation_set(op, "storeFormat", json_integer(STORE_FORMAT));
    return CROFT_VERSION;
}
