#include "api/validate.h"
#include "base/units.h"
#include "cli/invocation.h"
#include "cli/terminal/column_uses.h"
#include "cli/terminal/grid.h"

static void show_columns(Page *page, const Validation *validation)
{
    FOR_EACH (const Node, node, validation->nodes) {
        const Columns *columns = g_hash_table_lookup(validation->columns, node->asset->name);
        if (!columns)
            continue;
        page_line(page, STYLE_STRONG, "%s", node->asset->name);
        g_autoptr(Grid) grid = grid_new(page, GRID_PLAIN, 2);
        grid_column(grid, NULL, NULL, ALIGN_LEFT);
        grid_column(grid, NULL, NULL, ALIGN_LEFT);
        FOR_EACH (const Column, column, columns) {
            grid_cell(grid, STYLE_PLAIN, "%s", column->name);
            grid_cell(grid, STYLE_FAINT, "%s", column->type);
        }
        grid_draw(grid);
        page_newline(page);
    }
}

static void show_schedules(const Invocation *call, const Validation *validation)
{
    FOR_EACH (const Node, node, validation->nodes) {
        const Schedule *schedule = node->asset->schedule;
        if (!schedule)
            continue;
        int64_t firings_us[SHOWN_FIRINGS];
        validate_next_firings(call->op, schedule, firings_us);
        page_add(call->out, STYLE_STRONG, "%s", node->asset->name);
        page_add(call->out, STYLE_PLAIN, " is fetched at");
        for (int i = 0; i < SHOWN_FIRINGS; i++) {
            g_autofree char *time = firing_text(firings_us[i], call->timezone);
            page_add(call->out, STYLE_PLAIN, " %s,", time);
        }
        page_line(call->out, STYLE_PLAIN, " …");
    }
}

static void show_summary(Page *page, const Validation *validation)
{
    int64_t counts[SEVERITY_INFO + 1] = {0};
    FOR_EACH (const Problem, problem, validation->problems)
        counts[problem_fields(problem)->severity]++;
    g_autofree char *assets = count_of(validation->nodes->len, "asset");
    g_autofree char *errors = count_of(counts[SEVERITY_ERROR], "error");
    g_autofree char *warnings = count_of(counts[SEVERITY_WARNING], "warning");
    page_add(page, STYLE_PLAIN, "Checked %s: ", assets);
    page_add(page, counts[SEVERITY_ERROR] ? STYLE_BAD : STYLE_GOOD, "%s",
             counts[SEVERITY_ERROR] ? errors : "no errors");
    if (counts[SEVERITY_WARNING])
        page_add(page, STYLE_WARNING, ", %s", warnings);
    page_line(page, STYLE_PLAIN, ".");
}

static bool validate(Invocation *call, GError **error)
{
    ValidateRequest request = {{invocation_selectors(call), .strict = invocation_flag(call, "strict")},
                               invocation_flag(call, "types"),
                               invocation_flag(call, "save")};
    const Validation *validation = api_validate(call->op, &request, error);
    if (!validation)
        return false;
    if (strings_count(request.scope.selectors.include))
        show_columns(call->out, validation);
    show_schedules(call, validation);
    column_uses_draw_edits(call->out, json_object_get(call->op->data, "edits"));
    if (json_get_text(call->op->data, "saved"))
        page_line(call->out, STYLE_PLAIN, "Saved the columns in %s. Commit it; runs keep it current.",
                  json_get_text(call->op->data, "saved"));
    g_auto(GStrv) unsaved = json_get_strings(call->op->data, "unsaved");
    g_autofree char *names = strings_join(STRINGS(unsaved), ", ");
    if (*names)
        page_line(call->out, STYLE_WARNING, "It has none yet for %s: only a run shows them.", names);
    show_summary(call->out, validation);
    return true;
}

const Command command_validate = {
    .name = "validate",
    .summary = "find every problem that shows without touching data",
    .about =
        "Looks at headers, options, checks and secrets, and binds each SQL asset against the columns that its "
        "inputs' code gives now, so a column renamed upstream is reported before anything is built. With "
        "names, it checks those assets and what they need, and lists their columns. It reads no rows, makes "
        "no request, and never waits for a run.",
    .arguments = ARGUMENTS({"ASSET", .kind = WORD_ASSET, .optional = true, .repeated = true}),
    .options = OPTIONS(
        {"types", .help = "also run the TypeScript compiler, with each input's row type"},
        {"strict", .help = "fail on whatever could not be checked, and on any warning about the code"},
        {"save", .help = "write the columns of ingests and transforms to croft.columns.json"},
        EXCLUDE_OPTION),
    .examples = WORDS("croft validate", "croft validate daily_sales", "croft validate --strict --types"),
    .run = validate,
};
