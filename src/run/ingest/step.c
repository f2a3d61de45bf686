#include "run/ingest/step.h"

#include "run/ingest/database.h"
#include "run/ingest/files.h"
#include "run/ingest/rows.h"

static bool check_from(const Ingest *ingest, GError **error)
{
    const char *name = ingest->asset->name;
    if (ingest->from && !ingest->code->cursor.field) {
        fail(error, PROBLEM_USAGE_ERROR, "--from needs a cursor, and %s keeps none", name);
        return problem_hint(*error, "Leave out --from: %s.",
                            ingest->code->files[0]
                                ? "a run reads the files that changed, and --rebuild all of them"
                                : "every run of this ingest fetches everything");
    }
    if (ingest->from && ingest->saved->mode == MODE_APPEND && ingest->saved->cursor.text) {
        fail(error, PROBLEM_USAGE_ERROR,
             "%s appends, so rows that --from fetches again would be stored twice", name);
        return problem_hint(*error, "Add --rebuild to load the table anew from there.");
    }
    return true;
}

/* Beside a baseline the state has no rows, so the guards look at the baseline's table, unless the step starts
 * that over. */
static bool meet_baseline(Ingest *ingest, GError **error)
{
    Step *step = ingest->step;
    g_autoptr(States) states = warehouse_states(step->target->baseline, error);
    const TableState *live = states ? states_built(states, ingest->asset->name) : NULL;
    if (!live || !json_object_size(step->state->source))
        return states != NULL;
    ingest->stored_rows = ingest->saved->known ? live->rows : 0;
    g_autoptr(IngestState) unchanged = ingest_state_for(ingest->asset, live, error);
    if (!unchanged)
        problem_effect(ingest_only_warn(step->result.problems, error),
                       "A run stops here. The preview shows what --rebuild would load.");
    return true;
}

/* Unlike --rebuild, starting over after another program's change is nobody's decision to lose the rows. */
static bool mends_own_table(const Step *step)
{
    return step->restart && !step->restart_needs_consent &&
           g_strcmp0(step->state->kind, asset_kind_name(ASSET_INGEST)) == 0;
}

static bool load(Ingest *ingest, GError **error)
{
    if (ingest->code->files[0])
        return ingest_files(ingest, error);
    return ingest->code->database ? ingest_database(ingest, error) : ingest_rows(ingest, error);
}

bool ingest_step_run(Step *step, GError **error)
{
    g_autoptr(IngestState) saved = ingest_state_for(step->asset, step->state, error);
    if (!saved)
        return false;
    const RunOptions *options = &step->run->options;
    Ingest ingest = {
        .step = step,
        .asset = step->asset,
        .code = step->asset->code,
        .key = strings_copy(asset_key(step->asset, step->state)),
        .saved = saved,
        .from = step->named ? options->from : NULL,
        .stored_rows = (saved->known && !step->restart) || mends_own_table(step) ? step->state->rows : 0,
        .allow_shrink = step->named && options->allow_shrink,
        .builds_on_rows = saved->known && !step->restart && !step->target->baseline,
    };
    bool done = check_from(&ingest, error) && (!step->target->baseline || meet_baseline(&ingest, error)) &&
                load(&ingest, error);
    g_clear_pointer(&ingest.loader, loader_free);
    g_strfreev(ingest.key);
    if (!done && step->state->built && !problem_fields(*error)->effect)
        problem_effect(*error, saved->cursor_field ? "The table and its cursor are as they were."
                                                   : "The table is as it was.");
    return done;
}
