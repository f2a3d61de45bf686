#include "api/preview.h"
#include "cli/invocation.h"
#include "cli/terminal/column_uses.h"
#include "cli/terminal/sample_table.h"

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
    const StepResult *step = diff->step;
    g_autofree char *rows = count_of(diff->rows, "row");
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

static bool preview(Invocation *call, GError **error)
{
    PreviewRequest request = {
        .selectors = invocation_selectors(call),
        .rows = invocation_count(call, "rows", -1),
        .rebuild = invocation_flag(call, "rebuild"),
        .fresh = invocation_flag(call, "fresh"),
        .where = invocation_text(call, "where"),
        .command = call->line,
    };
    progress_hide_changes(call->progress);
    const PreviewResult *result = api_preview(call->op, &request, error);
    if (!result)
        return false;
    FOR_EACH (const PreviewDiff, diff, result->diffs)
        if (step_succeeded(diff->step) && diff->step->committed)
            draw(call->out, diff);
    const json_t *edits = json_object_get(call->op->data, "edits");
    if (json_array_size(edits))
        page_newline(call->out);
    column_uses_draw_edits(call->out, edits);
    if (result->needs_rebuild)
        page_wrap(call->out, STYLE_PLAIN, 0,
                  "A plain run keeps the rows that are there. To make this real, use --redo or --rebuild.");
    return true;
}

const Command command_preview = {
    .name = "preview",
    .summary = "build assets apart, and compare them with the live tables",
    .about =
        "Nothing live changes and no position moves. Several assets are built as a chain. The responses that "
        "paid code gets are saved, so the run that follows does not pay for them again.",
    .arguments = ARGUMENTS({"ASSET", .kind = WORD_ASSET, .repeated = true}),
    .options = OPTIONS(
        EXCLUDE_OPTION, {"rows", "N", "give asset code at most N rows (default 1000)", .kind = WORD_COUNT},
        {"where", "CONDITION", .help = "give a transform the input rows that match, built already or not"},
        {"rebuild", .help = "start from the first row, as `run --rebuild` would"},
        {"fresh", .help = "send every request, and replay no saved response"}),
    .examples = WORDS("croft preview daily_sales", "croft preview labels --rebuild --rows 20",
                      "croft preview labels --where \"state = 'open'\""),
    .run = preview,
};
