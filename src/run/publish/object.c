#include "run/publish/object.h"

#include "run/host/host.h"
#include "run/objects.h"
#include "run/publish/export_file.h"

static bool prepare(Publication *publication, Session *session, GError **error)
{
    return host_check_secrets(publication->step, error) && export_file_write(publication, session, error);
}

/* An upload whose answer was lost may have arrived. */
static bool deliver(Publication *publication, GError **error)
{
    g_autofree char *made = export_file_path(publication);
    if (!object_upload(publication->step, made, publication->options->file, error))
        return problem_effect(*error,
                              "No object was left half written, and the next run sends the copy again.");
    step_log(publication->step, "replaced %s", publication->options->file);
    return true;
}

const Destination OBJECT_DESTINATION = {.prepare = prepare, .deliver = deliver};
