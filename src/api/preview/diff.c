#include "api/preview/diff.h"

#include "api/query/sample.h"
#include "project/placement.h"
#include "project/sql_asset.h"
#include "run/engine/preview.h"
#include "store/compare.h"
#include "store/shape.h"

enum {
    SAMPLE_ROWS = 5,
    CHOSEN_ROWS = 50, /* under --where, these are the rows that a person has come to see */
};

PreviewDiff *preview_diff_new(const Step *step)
{
    PreviewDiff diff = {
        .step = &step->result,
        .partial = step->coverage.partial || step->coverage.extends,
        .rows = step->result.committed ? step->result.rows : 0,
        .samples = json_object(),
    };
    return g_memdup2(&diff, sizeof diff);
}

void preview_diff_free(PreviewDiff *diff)
{
    g_strfreev(diff->column_changes);
    json_decref(diff->samples);
    g_free(diff);
}

static GStrv column_changes(const Columns *trial, const Columns *live, bool partial)
{
    g_autoptr(GPtrArray) changes = g_ptr_array_new();
    FOR_EACH (const Column, column, trial) {
        const Column *old = columns_find(live, column->name);
        if (!old)
            g_ptr_array_add(changes, g_strdup_printf("+ %s %s", column->name, column->type));
        else if (!g_str_equal(old->type, column->type))
            g_ptr_array_add(changes, g_strdup_printf("%s %s -> %s", column->name, old->type, column->type));
    }
    FOR_EACH (const Column, column, live)
        if (!partial && !columns_find(trial, column->name))
            g_ptr_array_add(changes, g_strdup_printf("- %s", column->name));
    g_ptr_array_add(changes, NULL);
    return (GStrv)g_ptr_array_steal(changes, NULL);
}

static bool add_sample(PreviewDiff *diff, const Step *step, Db *db, const char *name, const char *select,
                       GError **error)
{
    if (!select)
        return true;
    json_t *sample = sample_take(db, select, step->coverage.chosen ? CHOSEN_ROWS : SAMPLE_ROWS,
                                 step->project->secrets, error);
    return sample && json_object_set_new(diff->samples, name, sample) == 0;
}

bool preview_diff_compare(PreviewDiff *diff, const Step *step, States *live_states, GError **error)
{
    const Asset *asset = step->asset;
    const TableState *live = states_built(live_states, asset->name);
    live = live && live->tamper <= TAMPER_ROWS && (asset->engine || !live->remote) ? live : NULL;
    diff->live_rows = !live ? 0 : asset->engine ? state_total_rows(live) : live->rows;
    if (!step_succeeded(&step->result) || !step->state->built)
        return true;

    Tolerance tolerance = {.float_tolerance = asset->kind == ASSET_SQL && asset->sql->aggregates,
                           .json_unordered = asset->kind != ASSET_SQL};
    g_auto(Comparison) comparison = {0};
    if (asset->engine && !engine_preview_compare(step, live, SAMPLE_ROWS, &comparison, error))
        return false;
    g_autoptr(Session) session = session_open(step->project->preview, ACCESS_READ, error);
    if (!session || (!asset->engine && !tables_compare(session, step->state, live, diff->partial, tolerance,
                                                       &comparison, error)))
        return false;
    diff->added = comparison.added;
    diff->removed = diff->partial ? 0 : comparison.removed;
    diff->changed = comparison.changed;
    diff->unchanged = comparison.unchanged;
    bool columns_follow_code = asset_is_sql(asset) || (asset->kind == ASSET_TRANSFORM &&
                                                       !asset->incremental && !step->coverage.partial);
    diff->recreates = live && columns_follow_code && !shapes_match(step->state->columns, live->columns);
    diff->column_changes = live ? column_changes(step->state->columns, live->columns, diff->partial) : NULL;
    return add_sample(diff, step, session->db, "added", comparison.added_rows, error) &&
           add_sample(diff, step, session->db, "changed", comparison.changed_rows, error) &&
           add_sample(diff, step, session->db, "removed", diff->removed ? comparison.removed_rows : NULL,
                      error);
}

json_t *preview_diff_to_json(const PreviewDiff *diff)
{
    const StepResult *step = diff->step;
    json_t *json = step_to_json(step);
    json_object_update_new(json,
                           json_pack("{s:I, s:I, s:I, s:b, s:{s:I, s:I, s:I, s:I}, s:o, s:O}",          //
                                     "rows", (json_int_t)diff->rows,                                    //
                                     "rowsIn", (json_int_t)step->metrics.rows_in,                       //
                                     "liveRows", (json_int_t)diff->live_rows,                           //
                                     "partial", diff->partial,                                          //
                                     "diff",                                                            //
                                     "added", (json_int_t)diff->added,                                  //
                                     "removed", (json_int_t)diff->removed,                              //
                                     "changed", (json_int_t)diff->changed,                              //
                                     "unchanged", (json_int_t)diff->unchanged,                          //
                                     "columnChanges", json_from_strings(STRINGS(diff->column_changes)), //
                                     "samples", diff->samples));
    return json;
}
