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
    FOR_EACH_JSON (step, json_object_get(copy, "steps"))
        replace_time(step, "finishedUs", "finishedAt", timezone);
    return copy;
}

json_t *history_list_to_json(const json_t *entries, const char *timezone)
{
    json_t *list = json_array();
    FOR_EACH_JSON (entry, entries)
        json_array_append_new(list, history_to_json(entry, timezone));
    return list;
}

Problem *history_step_error(const json_t *step)
{
    FOR_EACH_JSON (problem, json_object_get(step, "problems"))
        if (g_strcmp0(json_get_text(problem, "severity"), "error") == 0)
            return problem_from_json(problem);
    return NULL;
}
