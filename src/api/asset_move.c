#include "api/asset_move.h"

#include "base/file.h"
#include "project/discovery.h"
#include "run/engine/edits.h"
#include "store/history.h"
#include "store/rename.h"
#include "store/trash.h"
#include "validate/row_types.h"

static bool move_if_there(const char *from, const char *to, GError **error)
{
    if (!file_exists(from))
        return true;
    path_remove(to);
    return file_move(from, to, error);
}

/* An asset's file never takes the place of another. */
static bool move_file(const char *from, const char *to, GError **error)
{
    return file_exists(to) || move_if_there(from, to, error);
}

static bool move_files(Project *project, const char *old_name, const char *new_name, GError **error)
{
    for (AssetPath which = 0; which < ASSET_PATH_COUNT; which++) {
        g_autofree char *from = project_asset_path(project, which, old_name);
        g_autofree char *to = project_asset_path(project, which, new_name);
        if (!move_if_there(from, to, error))
            return false;
    }
    ledger_rename(project->ledger, old_name, new_name);
    row_types_remove(project, old_name);
    return trash_rename(project->trash, old_name, new_name, error);
}

static bool move_table(Project *project, const char *old_name, const char *new_name, GError **error)
{
    g_autoptr(Session) session = session_open(project->warehouse, ACCESS_WRITE, error);
    g_autoptr(States) states = session ? warehouse_states(project->warehouse, error) : NULL;
    if (!states)
        return false;
    const TableState *state = states_made(states, old_name);
    if (!state || states_built(states, new_name))
        return true;
    g_autoptr(GError) dropped = NULL;
    if (state->built)
        row_types_write(project, new_name, state->columns, STRINGS(state->key), &dropped);
    return table_rename(session, states, old_name, new_name, error);
}

/* Both names, and the readers, whose positions are renamed. */
static GPtrArray *lock_all(Project *project, const char *old_name, const char *new_name, GError **error)
{
    g_autoptr(States) states = warehouse_states(project->warehouse, error);
    if (!states)
        return NULL;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_add(names, (gpointer)old_name);
    g_hash_table_add(names, (gpointer)new_name);
    g_auto(GStrv) tables = sorted_keys(states);
    g_autofree char *history = history_name(old_name);
    FOR_EACH_STRING (name, tables) {
        const TableState *state = g_hash_table_lookup(states, name);
        if (json_object_get(state->inputs, old_name) || json_object_get(state->inputs, history))
            g_hash_table_add(names, state->name);
    }

    g_auto(GStrv) sorted = sorted_keys(names);
    return project_wait_for_assets(project, STRINGS(sorted), error);
}

/* What DuckDB refuses, as it does for a table with someone's index on it, no later run could finish. */
static bool is_refusal(const Problem *problem)
{
    return problem_is(problem, PROBLEM_QUERY_FAILED) || problem_is(problem, PROBLEM_SQL_INVALID);
}

/* The note is {from, to, fromFile, toFile}. */
static bool carry_out(Project *project, const json_t *note, const char *note_path, GError **error)
{
    const char *old_name = json_get_text(note, "from");
    const char *new_name = json_get_text(note, "to");
    g_autofree char *old_file = g_build_filename(project->root, json_get_text(note, "fromFile"), NULL);
    g_autofree char *new_file = g_build_filename(project->root, json_get_text(note, "toFile"), NULL);
    g_autoptr(GPtrArray) locks = lock_all(project, old_name, new_name, error);
    g_autofree char *text = json_print(note);
    /* A database that cannot be written is found out before anything has moved. */
    g_autoptr(Session) probe = locks ? session_open(project->warehouse, ACCESS_WRITE, error) : NULL;
    if (!probe)
        return false;
    g_clear_pointer(&probe, session_close);
    /* An engine goes before the note, or an outage would stop every later command that tried to finish it. */
    g_autoptr(States) states = warehouse_states(project->warehouse, error);
    if (!states || (!file_exists(note_path) &&
                    !engine_rename_table(project, states_built(states, old_name), new_name, error)))
        return problem_effect(*error, "Nothing was renamed.");
    if (!file_write(note_path, text, -1, 0666, error))
        return false;
    bool file_moved = move_file(old_file, new_file, error);
    if (!file_moved || !move_table(project, old_name, new_name, error) ||
        !move_files(project, old_name, new_name, error)) {
        g_autoptr(GError) second = NULL;
        bool undone = file_moved ? is_refusal(*error) && move_file(new_file, old_file, &second)
                                 : !file_exists(new_file);
        if (!undone)
            return problem_effect(*error, "The next run finishes renaming `%s` to `%s`.", old_name, new_name);
        path_remove(note_path);
        if (file_moved)
            problem_hint(*error, "Drop the index or key that another program put on `%s`.", old_name);
        return problem_effect(*error, "Nothing was renamed.");
    }
    path_remove(note_path);
    return true;
}

static Lock *lock_renaming(const Project *project, GError **error)
{
    g_autofree char *path = project_state_path(project, "locks/renaming");
    return lock_wait(path, &project->policy, "another rename to finish", error);
}

bool asset_move_resume(Project *project, GError **error)
{
    g_autofree char *path = project_state_path(project, "rename.json");
    if (!file_exists(path))
        return true;
    g_autoptr(Lock) lock = lock_renaming(project, error);
    g_autoptr(json_t) note = lock ? json_load_file(path, 0, NULL) : NULL;
    bool whole = json_get_text(note, "from") && json_get_text(note, "to") &&
                 json_get_text(note, "fromFile") && json_get_text(note, "toFile");
    return lock && (!whole || carry_out(project, note, path, error));
}

static bool require_free(const ProjectSnapshot *snapshot, const char *old_name, const char *new_name,
                         GError **error)
{
    const TableState *state = g_hash_table_lookup(snapshot->facts.states, new_name);
    /* An asset of another kind is not the old file under a new name, and would write over the table. */
    const Node *heir = graph_find(snapshot->graph, new_name);
    if (heir && (graph_find(snapshot->graph, old_name) ||
                 kind_changed(heir->asset, states_made(snapshot->facts.states, old_name)))) {
        fail(error, PROBLEM_NAME_CONFLICT, "there is an asset `%s` already", new_name);
        return problem_hint(*error, "Choose another name.");
    }
    if (state && (state->built || state_has_table(state))) {
        fail(error, PROBLEM_NAME_CONFLICT, "there is a table `%s` already", new_name);
        if (state->tamper == TAMPER_FOREIGN)
            return problem_hint(*error,
                                "Choose another name, or rename that table in the program that made it.");
        return problem_hint(*error, "Choose another name, or remove that table with `croft delete %s`.",
                            new_name);
    }
    return true;
}

bool asset_move(Project *project, const ProjectSnapshot *snapshot, const char *old_name, const char *new_name,
                char **file, GError **error)
{
    const Node *old = graph_find(snapshot->graph, old_name);
    const Node *new = graph_find(snapshot->graph, new_name);
    if (!old && !states_made(snapshot->facts.states, old_name))
        return graph_require(snapshot->graph, old_name, error);
    g_autofree char *old_history = history_name(old_name);
    g_autofree char *new_history = history_name(new_name);
    if (!asset_name_check(new_name, error) || !require_free(snapshot, old_name, new_name, error) ||
        (state_is_history(states_built(snapshot->facts.states, old_history)) &&
         !require_free(snapshot, old_history, new_history, error)))
        return false;

    /* A table whose asset has no file has none to move. */
    const char *present = old ? old->asset->file : new ? new->asset->file : NULL;
    g_autofree char *folder = present ? g_path_get_dirname(present) : NULL;
    *file = present ? g_strconcat(folder, "/", new_name, strrchr(present, '.'), NULL) : NULL;
    g_autoptr(json_t) note =
        json_pack("{s:s, s:s, s:o, s:o}", "from", old_name, "to", new_name, "fromFile",
                  json_text(present ? present : "."), "toFile", json_text(*file ? *file : "."));
    g_autofree char *path = project_state_path(project, "rename.json");
    g_autoptr(Lock) lock = lock_renaming(project, error);
    return lock && carry_out(project, note, path, error);
}
