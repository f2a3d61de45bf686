#include "load/memory.h"

static const char *const AXES[AXIS_COUNT] = {"decimal", "order"};
static const char *const WAYS[AXIS_COUNT][2] = {{".", ","}, {"month", "day"}};

static Ways ways_from_json(const json_t *json, const char *name, Axis axis)
{
    g_auto(GStrv) ways = json_get_strings(json, name);
    return (strings_contain(STRINGS(ways), WAYS[axis][0]) ? WAY_USUAL : 0) |
           (strings_contain(STRINGS(ways), WAYS[axis][1]) ? WAY_OTHER : 0);
}

ColumnMemory memory_recall(const json_t *fields, const char *column)
{
    const json_t *json = json_object_get(json_object_get(fields, "columns"), column);
    const json_t *decimals = json_object_get(json, "decimals");
    ColumnMemory memory = {
        .field = g_strdup(json_get_text(json, "field")),
        .nth = (int)json_get_int(json, "nth"),
        .provisional = json_get_bool(json, "provisional"),
        .currency = (uint32_t)json_get_int(json, "currency"),
        .decimals = {decimals != NULL, (int)json_get_int(decimals, "fewest"),
                     (int)json_get_int(decimals, "mostPadded")},
    };
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        memory.shown[axis] = ways_from_json(json_object_get(json, AXES[axis]), "shown", axis);
        memory.guessed[axis] = ways_from_json(json_object_get(json, AXES[axis]), "guessed", axis);
    }
    return memory;
}

static json_t *ways_to_json(Ways ways, Axis axis)
{
    return ways ? json_pack("[s*, s*]", ways & WAY_USUAL ? WAYS[axis][0] : NULL,
                            ways & WAY_OTHER ? WAYS[axis][1] : NULL)
                : NULL;
}

void memory_keep(json_t *fields, const char *column, const ColumnMemory *memory)
{
    json_t *json = json_pack("{s:s*, s:o*, s:o*, s:o*}", "field", memory->field, "nth",
                             memory->nth ? json_integer(memory->nth) : NULL, "provisional",
                             memory->provisional ? json_true() : NULL, "currency",
                             memory->currency ? json_integer(memory->currency) : NULL);
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        if (memory->shown[axis] || memory->guessed[axis])
            json_object_set_new(json, AXES[axis],
                                json_pack("{s:o*, s:o*}", "shown", ways_to_json(memory->shown[axis], axis),
                                          "guessed", ways_to_json(memory->guessed[axis], axis)));
    if (memory->decimals.known)
        json_object_set_new(json, "decimals",
                            json_pack("{s:i, s:i}", "fewest", memory->decimals.fewest, "mostPadded",
                                      memory->decimals.most_padded));
    if (!json_object_get(fields, "columns"))
        json_object_set_new(fields, "columns", json_object());
    json_object_set_new(json_object_get(fields, "columns"), column, json);
}
