#include "api/copies.h"

#include "project/placement.h"

static bool is_outdated(const TableState *state)
{
    return state && !state->remote && !state_is_local(state);
}

bool copies_any_outdated(States *states)
{
    g_auto(GStrv) tables = sorted_keys(states);
    FOR_EACH_STRING (table, tables)
        if (is_outdated(states_built(states, table)))
            return true;
    return false;
}

void copies_warn_of_outdated(Problems *problems, States *states, Strings tables)
{
    FOR_EACH_STRING (table, tables) {
        const TableState *state = states_built(states, table);
        if (!is_outdated(state))
            continue;
        problem_hint(problems_add(problems, SEVERITY_WARNING, PROBLEM_COPY_OUTDATED,
                                  "`%s` has changed in the engine `%s` since it was copied here", table,
                                  state_engine(state)),
                     "Ask the cluster with `croft query --engine %s`, or copy it with `croft run %s`.",
                     state_engine(state), table);
    }
}
