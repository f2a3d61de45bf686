#include "run/small_steps.h"

enum {
    STREAK = 8 /* stopping and starting the threads costs about as much as one step */
};

bool small_steps_include(const Asset *asset, States *states)
{
    FOR_EACH_STRING (name, asset->inputs) {
        const TableState *input = states_built(states, name);
        if (!input || input->rows > ROW_GROUP_ROWS)
            return false;
    }
    return strings_count(STRINGS(asset->inputs)) > 0;
}

bool small_steps_must_drain(const SmallSteps *steps)
{
    return steps->streak == STREAK;
}

void small_steps_add(SmallSteps *steps)
{
    if (steps->streak++ == STREAK)
        duck_stop_threads(steps->duck);
}

void small_steps_end(SmallSteps *steps)
{
    if (steps->streak > STREAK)
        duck_resume_threads(steps->duck);
    steps->streak = 0;
}
