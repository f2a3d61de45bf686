#include "run/discard.h"

#include "base/file.h"
#include "base/words.h"
#include "store/tables.h"
#include "validate/row_types.h"

/* Asks, and returns a session in which the table's present version is safe in the trash. `successor` is the
 * version that is to be restored, or NULL for a delete. */
static Session *clear_for(Project *project, const TableState *state, const TrashEntry *successor,
                          Consent *consent, GError **error)
{
    const char *action = successor ? "restore" : "delete";
    g_autofree char *rows = count_of(state->rows, "row");
    g_autofree char *other_rows = count_of(successor ? successor->state->rows : 0, "row");
    g_autofree char *doing =
        successor ? g_strdup_printf("restoring a version of %s over", other_rows) : g_strdup("deleting");
    g_autofree char *summary =
        g_strdup_printf("%s `%s` moves its %s to the trash, for 30 days", doing, state->name, rows);
    Impact impact = {.asset = state->name, .action = action, .rows = state->rows, .summary = summary};
    bool agreed = state_has_table(state)
                      ? consent_obtain(consent, &impact, PROBLEM_CONFIRMATION_REQUIRED, error)
                      : !consent->grant || impact_gone(state->name, error);
    if (!agreed) {
        problem_attribute(*error, state->name, NULL);
        return NULL;
    }
    g_autoptr(Session) session = session_open(project->warehouse, ACCESS_WRITE, error);
    return session && trash_put(project->trash, session, state->name, action, error)
               ? g_steal_pointer(&session)
               : NULL;
}

/* What was noted about the table's last version is not true of its next. */
static void forget_notes(Project *project, const char *name)
{
    g_autofree char *staged = project_asset_path(project, ASSET_PATH_STAGED, name);
    path_remove(staged);
    ledger_put(project->ledger, NOTE_FAILED_ROWS, name, NULL);
    ledger_forget_failure(project->ledger, name);
}

static bool require_table(States *states, const char *name, const Consent *consent, GError **error)
{
    if (states_built(states, name))
        return true;
    if (consent->grant)
        return impact_gone(name, error);
    g_auto(GStrv) known = sorted_keys(states);
    g_auto(GStrv) built = NULL;
    FOR_EACH_STRING (other, known)
        if (states_built(states, other))
            strings_add(&built, other);
    fail(error, PROBLEM_USAGE_ERROR, "croft has built no table `%s`", name);
    problem_hint(*error, "`croft status` lists the tables.");
    return problem_suggest(*error, name, STRINGS(built));
}

bool asset_delete(Project *project, const char *name, Consent *consent, int64_t *rows, GError **error)
{
    g_autoptr(States) before = warehouse_states(project->warehouse, error);
    g_autoptr(Lock) lock = before && require_table(before, name, consent, error)
                               ? project_wait_for_asset(project, name, error)
                               : NULL;
    g_autoptr(States) states = lock ? warehouse_states(project->warehouse, error) : NULL;
    if (!states || !require_table(states, name, consent, error))
        return false;
    const TableState *state = states_built(states, name);
    g_autoptr(Session) session = clear_for(project, state, NULL, consent, error);
    if (!session || !table_drop(session, name, error))
        return false;
    *rows = state->rows;
    forget_notes(project, name);
    row_types_remove(project, name);
    return true;
}

bool asset_restore(Project *project, const TrashEntry *entry, Consent *consent, WriteCounts *counts,
                   GError **error)
{
    const char *name = entry->state->name;
    g_autoptr(Lock) lock = project_wait_for_asset(project, name, error);
    g_autoptr(States) states = lock ? warehouse_states(project->warehouse, error) : NULL;
    if (!states)
        return false;
    const TableState *stored = g_hash_table_lookup(states, name);
    g_autoptr(TableState) state = stored ? state_ref(stored) : state_new(name);
    g_autoptr(Session) session = clear_for(project, state, entry, consent, error);
    if (!session || !trash_restore(entry, session, counts, error))
        return false;
    forget_notes(project, name);
    g_autoptr(GError) dropped = NULL;
    row_types_write(project, name, entry->state->columns, STRINGS(entry->state->key), &dropped);
    return true;
}
