#include "api/version.h"
#include "cli/invocation.h"

static bool show_version(Invocation *call, GError **error)
{
    (void)error;
    page_line(call->out, STYLE_PLAIN, "croft %s", api_version(call->op));
    return true;
}

const Command command_version = {
    .name = "version",
    .summary = "print croft's version",
    .about = "`croft doctor` also gives the versions of DuckDB and Bun.",
    .run = show_version,
};
