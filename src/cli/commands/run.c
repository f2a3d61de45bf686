#include "cli/commands/run.h"

#include "api/due.h"
#include "base/units.h"
#include "base/words.h"
#include "cli/terminal/grid.h"

static char *estimate_text(const json_t *estimate)
{
    if (!json_get_int(estimate, "rows")) /* which says nothing of rows that this run may yet load */
        return NULL;
    g_autofree char *rows = count_of(json_get_int(estimate, "rows"), "row");
    g_autofree char *spend = spend_text(estimate);
    return g_strdup_printf("%s, about %s", rows, spend);
}

static void draw_forecast(Page *page, const json_t *steps)
{
    g_autoptr(Grid) grid = grid_new(page, GRID_PLAIN, 0);
    FOR_EACH_STRING (heading, WORDS("asset", "action", "why"))
        grid_column(grid, heading, NULL, heading_at[1] ? ALIGN_LEFT : ALIGN_WRAP);
    FOR_EACH_JSON (step, steps) {
        const char *action = json_get_text(step, "action");
        grid_cell(grid, STYLE_STRONG, "%s", json_get_text(step, "asset"));
        grid_cell(grid, g_str_equal(action, "skip") ? STYLE_FAINT : STYLE_WARNING, "%s", action);
        g_autofree char *cost = estimate_text(json_object_get(step, "estimate"));
        const char *how = cost ? cost : json_get_text(json_object_get(step, "incremental"), "reason");
        grid_cell(grid, STYLE_PLAIN, "%s%s%s", json_get_text(step, "reason"), how ? "; " : "",
                  how ? how : "");
    }
    grid_draw(grid);
}

void run_draw(const Invocation *call, const RunResult *result)
{
    if (result->steps->len == 0) {
        page_line(call->out, STYLE_PLAIN, "There is nothing in assets/ yet.");
        return;
    }
    int built = 0, sent = 0, failed = 0, skipped = 0, current = 0, disabled = 0;
    FOR_EACH (const StepResult, step, result->steps) {
        *(step->asset->kind == ASSET_PUBLISH ? &sent : &built) += step->status == STEP_OK;
        failed += step->status == STEP_FAILED;
        *(step->asset->disabled  ? &disabled
          : step_succeeded(step) ? &current
                                 : &skipped) += step->status == STEP_SKIPPED;
    }
    const struct {
        int count;
        const char *words;
        Style style;
    } parts[] = {
        {built, "built", STYLE_GOOD},         {sent, "sent", STYLE_GOOD},
        {failed, "failed", STYLE_BAD},        {skipped, "skipped", STYLE_WARNING},
        {current, "up to date", STYLE_PLAIN}, {disabled, "not published from this environment", STYLE_PLAIN}};
    const char *separator = "";
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (parts[i].count) {
            page_add(call->out, STYLE_PLAIN, "%s", separator);
            page_add(call->out, parts[i].style, "%d %s", parts[i].count, parts[i].words);
            separator = ", ";
        }
    }
    g_autofree char *elapsed = elapsed_text((g_get_monotonic_time() - call->op->started_us) / 1000);
    page_line(call->out, STYLE_FAINT, " (%s)", elapsed);
}

static Cap read_cap(const Invocation *call, const char *name)
{
    const char *text = invocation_text(call, name);
    return (Cap){text != NULL, text ? g_ascii_strtod(text, NULL) : 0};
}

static bool run(Invocation *call, GError **error)
{
    RunRequest request = {
        .selectors = invocation_selectors(call),
        .upstream = invocation_flag(call, "upstream"),
        .only = invocation_flag(call, "only"),
        .no_wait = invocation_flag(call, "no-wait"),
        .options = {.rebuild = invocation_flag(call, "rebuild"),
                    .allow_shrink = invocation_flag(call, "allow-shrink"),
                    .reconcile = invocation_flag(call, "reconcile"),
                    .fresh = invocation_flag(call, "fresh"),
                    .from = invocation_text(call, "from"),
                    .redo = invocation_text(call, "redo"),
                    .max_requests = invocation_count(call, "max-requests", -1),
                    .max_tokens = read_cap(call, "max-tokens"),
                    .max_dollars = read_cap(call, "max-dollars")},
        .command = call->line,
    };
    bool due = invocation_flag(call, "due");
    if (invocation_flag(call, "dry-run")) {
        const json_t *steps = (due ? api_dry_run_due : api_dry_run)(call->op, &request, error);
        if (steps && due && !json_array_size(steps))
            page_line(call->out, STYLE_PLAIN, "Nothing is due.");
        else if (steps)
            draw_forecast(call->out, steps);
        return steps != NULL;
    }
    call->quiet = invocation_flag(call, "quiet");
    if (call->quiet)
        progress_silence(call->progress);
    const RunResult *result = (due ? api_run_due : api_run)(call->op, &request, error);
    if (!result || call->quiet)
        return result != NULL;
    if (due && !result->steps->len)
        page_line(call->out, STYLE_PLAIN, "%s", result->paused ? "Schedules are paused." : "Nothing is due.");
    else
        run_draw(call, result);
    return true;
}

const Command command_run = {
    .name = "run",
    .summary = "fetch the ingests, and update whatever is stale",
    .about =
        "With names or globs, it runs those assets and the stale ones that read them. A named ingest is always "
        "fetched; a named transform that is up to date is skipped. Inputs that were never built are built first. "
        "+NAME adds all that is upstream, NAME+ all that is downstream, and FOLDER/ names the assets in a folder.",
    .arguments = ARGUMENTS({"ASSET", .kind = WORD_ASSET, .optional = true, .repeated = true}),
    .options = OPTIONS(
        {"upstream", .help = "refresh the inputs of the named assets first"},
        {"only", .help = "leave out the assets that read the named ones"}, EXCLUDE_OPTION,
        {"due", .help = "run what the schedules call for, and never ask"},
        {"dry-run", .help = "show what would run and why, and change nothing"},
        {"rebuild", .help = "start the named assets over; asks before rows go to the trash"},
        {"redo", "CONDITION", .help = "process the input rows that match again, in place"},
        {"from", "WHEN", .help = "fetch again from a date, or from a time ago such as -90d"},
        {"reconcile", .help = "fetch everything, and mend what the cursors have missed"},
        {"allow-shrink", .help = "ask, instead of failing, when an ingest would lose most of its rows"},
        {"max-requests", "N", "stop the transforms after N requests", .kind = WORD_COUNT},
        {"max-tokens", "N", "stop them once their answers have reported N tokens", .kind = WORD_COUNT},
        {"max-dollars", "N", "stop them once they have cost N dollars, by their `price`",
         .kind = WORD_AMOUNT},
        {"fresh", .help = "send every request, and replay no saved response"},
        {"quiet", .help = "print problems only"},
        {"no-wait", .help = "exit 4 instead of waiting for another run or program"}),
    .examples = WORDS("croft run", "croft run 'orders_*' --upstream", "croft run marts/ --exclude forecast",
                      "croft run labels --redo \"state = 'open'\""),
    .run = run,
};
