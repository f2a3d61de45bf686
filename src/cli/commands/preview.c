#include "run/preview.h"
#include "base/words.h"
#include "cli/asking.h"
#include "cli/terminal/sample_table.h"
#include "validate/row_types.h"

enum {
    DEFAULT_ROWS = 1000
};

static int64_t rows_built(const Step *step)
{
    return step->committed ? step->state->rows : 0;
}

static json_t *diff_to_json(const PreviewDiff *diff)
{
    const Step *step = diff->step;
    json_t *json = step_to_json(step);
    json_object_update_new(json,
                           json_pack("{s:I, s:I, s:I, s:b, s:{s:I, s:I, s:I, s:I}, s:o, s:O}",          //
                                     "rows", (json_int_t)rows_built(step),                              //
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

static void draw_part(Page *page, const PreviewDiff *diff, const char *name, int64_t count, Style style)
{
    const json_t *sample = json_object_get(diff->samples, name);
    if (!sample)
        return;
    g_autofree char *rows = count_of(count, "row");
    size_t shown = json_array_size(json_object_get(sample, "rows"));
    page_add(page, style, "%s %s", rows, name);
    page_line(page, STYLE_FAINT, "%s", (int64_t)shown < count ? ", among them:" : ":");
    sample_print(page, sample);
}

static void draw(Page *page, const PreviewDiff *diff)
{
    const Step *step = diff->step;
    g_autofree char *rows = count_of(rows_built(step), "row");
    g_autofree char *live = count_text(diff->live_rows);
    g_autofree char *unchanged = count_text(diff->unchanged);
    if (page->text->len)
        page_newline(page);
    page_add(page, STYLE_STRONG, "%s", step->asset->name);
    page_line(page, STYLE_PLAIN, ": %s in the preview, %s live, %s unchanged", rows, live, unchanged);
    if (diff->partial)
        page_wrap(page, STYLE_FAINT, 0,
                  "This is a part of the table, compared only on the rows that it has.");
    FOR_EACH_STRING (change, diff->column_changes)
        page_line(page, STYLE_WARNING, "column %s", change);
    if (diff->recreates)
        page_wrap(
            page, STYLE_WARNING, 0,
            "With other columns, a run makes the table anew: every row will count as new to its readers.");
    draw_part(page, diff, "added", diff->added, STYLE_GOOD);
    draw_part(page, diff, "changed", diff->changed, STYLE_WARNING);
    draw_part(page, diff, "removed", diff->removed, STYLE_BAD);
}

/* Whether the preview started over a table that a plain run would go on from. */
static bool rebuild_asks(const Preview *preview)
{
    FOR_EACH (const PreviewDiff, diff, preview->diffs)
        if (preview->plan->selection.rebuild && diff->step->named && diff->step->asset->incremental &&
            diff->live_rows > 0)
            return true;
    return false;
}

static void report(Invocation *call, const Preview *preview)
{
    json_t *assets = json_array();
    const char *last = NULL;
    FOR_EACH (const PreviewDiff, diff, preview->diffs) {
        json_array_append_new(assets, diff_to_json(diff));
        if (step_succeeded(diff->step) && diff->step->committed) {
            draw(call->out, diff);
            last = diff->step->asset->name;
        }
    }
    invocation_set(call, "assets", assets);
    problems_copy(call->problems, preview->run->problems);
    if (last && !problems_first_error(call->problems)) {
        g_autofree char *names = strings_join(STRINGS(call->arguments), " ");
        invocation_next(call, "look at the result", "croft query --preview \"FROM %s\"", last);
        if (rebuild_asks(preview))
            page_line(
                call->out, STYLE_PLAIN,
                "A plain run keeps the rows that are there. Only --rebuild makes this real, and it asks first.");
        else if (!strpbrk(names, GLOB_SIGNS))
            invocation_next(call, "make it real", "croft run %s", names);
    }
}

static bool preview(Invocation *call, GError **error)
{
    Project *project = invocation_project(call, PROJECT_TO_WRITE, error);
    g_autoptr(ProjectSnapshot) snapshot = project ? project_snapshot_to_write(project, error) : NULL;
    invocation_set(call, "assets", json_array());
    if (!snapshot)
        return false;
    g_auto(Asking) asking = asking_begin(call);
    RunFlags flags = {
        .preview = true,
        .preview_rows = invocation_count(call, "rows", DEFAULT_ROWS),
        .rebuild = invocation_flag(call, "rebuild"),
        .fresh = invocation_flag(call, "fresh"),
        .max_requests = -1,
    };
    if (flags.preview_rows == 0) {
        fail(error, PROBLEM_USAGE_ERROR, "--rows 0 would preview nothing");
        return problem_hint(*error, "Give the most rows that the code should get, as in --rows 20.");
    }
    Selection selection = {.selectors = STRINGS(call->arguments), .rebuild = flags.rebuild, .preview = true};
    g_autofree char *command = strings_join(STRINGS(call->words), " ");
    g_autoptr(Preview) result =
        preview_new(project, snapshot, &selection, &flags, &asking.consent, command, error);
    if (!result)
        return false;
    g_autoptr(GError) dropped = NULL;
    row_types_install(project, &dropped);
    report(call, result);
    return true;
}

const Command command_preview = {
    .name = "preview",
    .summary = "build assets apart, and compare them with the live tables",
    .about =
        "Nothing live changes and no position moves. Several assets are built as a chain. The responses that "
        "paid code gets are saved, so the run that follows does not pay for them again.",
    .arguments = ARGUMENTS({"ASSET", .kind = WORD_ASSET, .repeated = true}),
    .options = OPTIONS({"rows", "N", "give asset code at most N rows (default 1000)", .kind = WORD_COUNT},
                       {"rebuild", .help = "start from the first row, as `run --rebuild` would"},
                       {"fresh", .help = "send every request, and replay no saved response"}),
    .examples = WORDS("croft preview daily_sales", "croft preview labels --rebuild --rows 20"),
    .run = preview,
};
