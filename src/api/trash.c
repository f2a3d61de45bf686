#include "api/trash.h"

#include "api/delete_rows.h"
#include "api/edit.h"
#include "api/recover.h"
#include "base/units.h"
#include "base/words.h"
#include "load/time_argument.h"
#include "project/engines.h"
#include "project/placement.h"
#include "run/engine/edits.h"
#include "store/revert.h"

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

/* The full name of a table that is in an engine's schema which is not this environment's; else NULL. */
static char *table_elsewhere(const Project *project, const TableState *state)
{
    Placement placement = placement_of(state);
    return placement.engine && !state_is_in(state, engines_find(project->config->engines, placement.engine))
               ? g_strjoin(".", placement.catalog, placement.schema, state->name, NULL)
               : NULL;
}

/* A table in an engine has no trash to go to. */
static Session *drop_from_engine(Project *project, const TableState *state, Consent *consent, GError **error)
{
    g_autofree char *rows = count_of(placement_of(state).rows, "row");
    g_autofree char *elsewhere = table_elsewhere(project, state);
    g_autofree char *summary =
        elsewhere
            ? g_strdup_printf("deleting `%s` forgets its %s here, and leaves %s as it is", state->name, rows,
                              elsewhere)
            : g_strdup_printf("deleting `%s` drops its %s from the engine `%s`, where there is no trash",
                              state->name, rows, state_engine(state));
    Impact impact = {
        .asset = state->name, .action = "delete", .rows = placement_of(state).rows, .summary = summary};
    g_autoptr(Session) session = consent_obtain(consent, &impact, PROBLEM_CONFIRMATION_REQUIRED, error) &&
                                         engine_delete_table(project, state, error)
                                     ? session_open(project->warehouse, ACCESS_WRITE, error)
                                     : NULL;
    if (!session)
        problem_attribute(*error, state->name, NULL);
    bool foreign = session && state->tamper == TAMPER_FOREIGN;
    return foreign && !trash_put(project->trash, session, state->name, "delete", error)
               ? NULL
               : g_steal_pointer(&session);
}

static bool delete_table(Operation *op, const char *name, int64_t *rows, GError **error)
{
    Project *project = op->project;
    g_autoptr(Lock) lock = project_wait_for_asset(project, name, error);
    g_autoptr(States) states = lock ? warehouse_states(project->warehouse, error) : NULL;
    const TableState *state = states ? edit_require_table(op, states, name, error) : NULL;
    g_autoptr(Session) session = !state                ? NULL
                                 : state_engine(state) ? drop_from_engine(project, state, &op->consent, error)
                                                       : clear_for(project, state, NULL, &op->consent, error);
    g_autoptr(Transaction) tx = session ? transaction_begin(session, name, error) : NULL;
    if (!tx)
        return false;
    Recording recording = edit_begin(op, "delete %s", name);
    recording.trash = state_engine(state) ? NULL : recording.trash;
    record_begin(tx, &recording);
    if (!edit_end(op, &recording, revert_to_nothing(tx, error) && record_commit(tx, &recording, error)))
        return false;
    *rows = state_total_rows(state);
    edit_forget_notes(project, tx->state);
    return true;
}

static bool copy_in(Operation *op, Session *session, const TrashEntry *entry, WriteCounts *counts,
                    GError **error)
{
    g_autoptr(TableVersion) version = trash_open(entry, session->db, error);
    g_autoptr(Transaction) tx = version ? transaction_begin(session, entry->state->name, error) : NULL;
    if (!tx)
        return false;
    Recording recording = edit_begin(op, "restore %s", entry->state->name);
    record_begin(tx, &recording);
    if (!edit_end(op, &recording,
                  revert_to_trashed(tx, entry, version, error) && record_commit(tx, &recording, error)))
        return false;
    *counts = tx->counts;
    edit_forget_notes(op->project, tx->state);
    return true;
}

static bool restore_table(Operation *op, const TrashEntry *entry, WriteCounts *counts, GError **error)
{
    Project *project = op->project;
    const char *name = entry->state->name;
    g_autoptr(Lock) lock = project_wait_for_asset(project, name, error);
    g_autoptr(States) states = lock ? warehouse_states(project->warehouse, error) : NULL;
    if (!states)
        return false;
    const TableState *stored = g_hash_table_lookup(states, name);
    g_autoptr(TableState) state = stored ? state_ref(stored) : state_new(name);
    g_autoptr(Session) session = clear_for(project, state, entry, &op->consent, error);
    if (!session)
        return false;
    bool restored = copy_in(op, session, entry, counts, error);
    trash_close(entry, session->db, *error);
    return restored;
}

const DeleteResult *api_delete(Operation *op, const DeleteRequest *request, GError **error)
{
    ProjectSnapshot *snapshot = edit_snapshot(op, error);
    op->request = json_pack("{s:s, s:o, s:o}", "operation", "delete", "asset", json_text(request->asset),
                            "where", json_text(request->where));
    if (!snapshot || !edit_require_table(op, snapshot->facts.states, request->asset, error))
        return NULL;
    const Node *node = graph_find(snapshot->graph, request->asset);
    const Asset *asset = node ? node->asset : NULL;
    DeleteResult *result = OPERATION_RESULT(op, DeleteResult);
    *result = (DeleteResult){.asset = request->asset,
                             .file = asset ? asset->file : NULL,
                             .engine = state_engine(states_built(snapshot->facts.states, request->asset)),
                             .only_rows = request->where,
                             .may_return = asset && !asset->incremental};
    result->left = OPERATION_OWN(
        op, table_elsewhere(op->project, states_built(snapshot->facts.states, request->asset)), g_free);
    if (request->where ? !delete_rows(op, request->asset, asset, request->where, &result->rows, error)
                       : !delete_table(op, request->asset, &result->rows, error))
        return NULL;
    if (!request->where)
        engines_drop_copies(op->project, snapshot->facts.states, request->asset, op->problems);
    result->run = json_get_text(op->data, "runId");
    operation_set(op, "asset", json_text(request->asset));
    operation_set(op, "rows", json_integer(result->rows));
    return result;
}

static json_t *entry_to_json(const TrashEntry *entry, const char *timezone)
{
    return json_pack("{s:o, s:o, s:I, s:s}", "asset", json_text(entry->state->name), "trashedAt",
                     time_to_json(entry->trashed_us, timezone), "rows", (json_int_t)entry->state->rows,
                     "reason", entry->reason);
}

const json_t *api_list_trash(Operation *op, GError **error)
{
    Project *project = operation_project(op, PROJECT_TO_READ, error);
    if (!project)
        return NULL;
    g_autoptr(GPtrArray) entries = trash_list(project->trash, NULL);
    json_t *list = json_array();
    FOR_EACH (const TrashEntry, entry, entries)
        json_array_append_new(list, entry_to_json(entry, project->config->timezone));
    operation_set(op, "trash", list);
    return list;
}

static const TrashEntry *choose(const RestoreRequest *request, const GPtrArray *entries, const char *timezone,
                                GError **error)
{
    const char *name = request->asset;
    const char *at = request->at;
    TimeRange range = {.last_us = G_MAXINT64};
    if (at && !time_argument_parse(at, timezone, &range)) {
        fail(error, PROBLEM_USAGE_ERROR, "--at takes a date or a time, and `%s` is neither", at);
        problem_hint(
            *error,
            "Copy a time from the list that `croft restore` prints, or give one like 2026-03-01T09:30 or -1h.");
        return NULL;
    }
    g_auto(GStrv) names = NULL;
    FOR_EACH (const TrashEntry, entry, entries) {
        if (g_str_equal(entry->state->name, name) && entry->trashed_us <= range.last_us)
            return entry;
        strings_add(&names, entry->state->name);
    }
    if (strings_contain(STRINGS(names), name))
        fail(error, PROBLEM_NOT_IN_TRASH, "every version of `%s` in the trash went there after %s", name, at);
    else
        fail(error, PROBLEM_NOT_IN_TRASH, "the trash has no table `%s`", name);
    problem_suggest(*error, name, STRINGS(names));
    return NULL;
}

const RestoreResult *api_restore(Operation *op, const RestoreRequest *request, GError **error)
{
    Project *project = operation_project(op, PROJECT_TO_WRITE, error);
    if (!project || !recover_project(project, error))
        return NULL;
    g_autoptr(GPtrArray) entries = trash_list(project->trash, NULL);
    const TrashEntry *entry = choose(request, entries, project->config->timezone, error);
    if (!entry)
        return NULL;

    g_autoptr(json_t) chosen = entry_to_json(entry, project->config->timezone);
    /* A token is for this version, whatever goes to the trash before it is used. */
    op->request = json_pack("{s:s, s:o, s:O}", "operation", "restore", "asset", json_text(request->asset),
                            "at", json_object_get(chosen, "trashedAt"));
    RestoreResult *result = OPERATION_RESULT(op, RestoreResult);
    *result =
        (RestoreResult){.asset = request->asset, .trashed_us = entry->trashed_us, .rows = entry->state->rows};
    if (!restore_table(op, entry, &result->counts, error))
        return NULL;
    json_object_update(op->data, chosen);
    operation_next(op, "see what is stale now", "croft status");
    return result;
}
