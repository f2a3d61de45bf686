#include "api/history.h"

#include "base/units.h"

static void replace_time(json_t *entry, const char *stored, const char *shown, const char *timezone)
{
    if (!json_object_get(entry, stored))
        return;
    json_object_set_new(entry, shown, time_to_json(json_get_int(entry, stored), timezone));
    json_object_del(entry, stored);
}

json_t *history_to_json(const json_t *entry, const char *timezone)
{
    json_t *copy = json_deep_copy(entry);
    replace_time(copy, "startedUs", "startedAt", timezone);
    replace_time(copy, "finishedUs", "finishedAt", timezone);
    const json_t *steps = json_object_get(copy, "steps");
    for (size_t i = 0; i < json_array_size(steps); i++)
        replace_time(json_array_get(steps, i), "finishedUs", "finishedAt", timezone);
    return copy;
}

Problem *history_step_error(const json_t *step)
{
    const json_t *problems = json_object_get(step, "problems");
    for (size_t i = 0; i < json_array_size(problems); i++)
        if (g_strcmp0(json_get_text(json_array_get(problems, i), "severity"), "error") == 0)
            return problem_from_json(json_array_get(problems, i));
    return NULL;
}
