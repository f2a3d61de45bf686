#include "cli/invocation.h"

static bool show_version(Invocation *call, GError **error)
{
    (void)error;
    invocation_set(call, "version", json_string(CROFT_VERSION));
    invocation_set(call, "storeFormat", json_integer(STORE_FORMAT));
    page_line(call->out, STYLE_PLAIN, "croft %s", CROFT_VERSION);
    return true;
}

const Command command_version = {
    .name = "version",
    .summary = "print croft's version",
    .about = "`croft doctor` also gives the versions of DuckDB and Bun.",
    .run = show_version,
};
