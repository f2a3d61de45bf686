#include "load/column_state.h"

static const char *const SETTING_NAMES[SETTING_COUNT] = {"decimal", "order"};
static const char *const CONVENTION_NAMES[SETTING_COUNT][2] = {{".", ","}, {"month", "day"}};

static Conventions conventions_from_json(const json_t *json, const char *name, LocaleSetting setting)
{
    g_auto(GStrv) conventions = json_get_strings(json, name);
    return (strings_contain(STRINGS(conventions), CONVENTION_NAMES[setting][0]) ? CONVENTION_USUAL : 0) |
           (strings_contain(STRINGS(conventions), CONVENTION_NAMES[setting][1]) ? CONVENTION_OTHER : 0);
}

ColumnState column_state_read(const json_t *fields, const char *column)
{
    const json_t *json = json_object_get(json_object_get(fields, "columns"), column);
    const json_t *decimals = json_object_get(json, "decimals");
    ColumnState state = {
        .field = g_strdup(json_get_text(json, "field")),
        .nth = (int)json_get_int(json, "nth"),
        .provisional = json_get_bool(json, "provisional"),
        .currency = (uint32_t)json_get_int(json, "currency"),
        .decimals = {decimals != NULL, (int)json_get_int(decimals, "fewest"),
                     (int)json_get_int(decimals, "mostPadded")},
    };
    for (LocaleSetting setting = 0; setting < SETTING_COUNT; setting++) {
        state.shown[setting] =
            conventions_from_json(json_object_get(json, SETTING_NAMES[setting]), "shown", setting);
        state.guessed[setting] =
            conventions_from_json(json_object_get(json, SETTING_NAMES[setting]), "guessed", setting);
    }
    return state;
}

static json_t *conventions_to_json(Conventions conventions, LocaleSetting setting)
{
    return conventions
               ? json_pack("[s*, s*]", conventions & CONVENTION_USUAL ? CONVENTION_NAMES[setting][0] : NULL,
                           conventions & CONVENTION_OTHER ? CONVENTION_NAMES[setting][1] : NULL)
               : NULL;
}

void column_state_write(json_t *fields, const char *column, const ColumnState *state)
{
    json_t *json = json_pack("{s:s*, s:o*, s:o*, s:o*}", "field", state->field, "nth",
                             state->nth ? json_integer(state->nth) : NULL, "provisional",
                             state->provisional ? json_true() : NULL, "currency",
                             state->currency ? json_integer(state->currency) : NULL);
    for (LocaleSetting setting = 0; setting < SETTING_COUNT; setting++)
        if (state->shown[setting] || state->guessed[setting])
            json_object_set_new(json, SETTING_NAMES[setting],
                                json_pack("{s:o*, s:o*}", "shown",
                                          conventions_to_json(state->shown[setting], setting), "guessed",
                                          conventions_to_json(state->guessed[setting], setting)));
    if (state->decimals.known)
        json_object_set_new(json, "decimals",
                            json_pack("{s:i, s:i}", "fewest", state->decimals.fewest, "mostPadded",
                                      state->decimals.most_padded));
    if (!json_object_get(fields, "columns"))
        json_object_set_new(fields, "columns", json_object());
    json_object_set_new(json_object_get(fields, "columns"), column, json);
}
