#include "base/words.h"
#include "cli/description.h"
#include "cli/history.h"
#include "cli/invocation.h"
#include "cli/terminal/sample_table.h"
#include "cli/terminal/units.h"

enum {
    LABEL_COLUMNS = 12
};

static const AssetStatus *require_standing(const GPtrArray *statuses, const Graph *graph, const char *name,
                                           GError **error)
{
    FOR_EACH (const AssetStatus, standing, statuses)
        if (g_str_equal(standing->name, name))
            return standing;
    const Node *node = graph_require(graph, name, error);
    return node ? statuses->pdata[node->index] : NULL;
}

static void draw_fact(Page *page, const char *label, const char *text)
{
    if (!text || !*text)
        return;
    page_add(page, STYLE_FAINT, "  %-*s", LABEL_COLUMNS - 2, label);
    page_wrap(page, STYLE_PLAIN, LABEL_COLUMNS, text);
}

static void draw_list(Page *page, const char *label, const json_t *data, const char *field,
                      const char *separator)
{
    g_auto(GStrv) items = json_get_strings(data, field);
    g_autofree char *text = strings_join(STRINGS(items), separator);
    draw_fact(page, label, text);
}

static void draw_state(Page *page, const AssetStatus *standing, const char *timezone)
{
    page_add(page, STYLE_FAINT, "  %-*s", LABEL_COLUMNS - 2, "state");
    page_add(page, asset_status_style(standing), "%s", asset_status_word(standing));
    g_autofree char *why = asset_status_explain(standing);
    page_add(page, STYLE_PLAIN, "%s", *why ? ": " : "");
    page_wrap(page, STYLE_PLAIN, LABEL_COLUMNS, why);
    if (!standing->state)
        return;
    g_autofree char *rows = count_text(standing->state->rows);
    g_autofree char *time = time_text(standing->state->success_us, timezone);
    g_autofree char *ago = ago_text(standing->state->success_us);
    g_autofree char *built = g_strdup_printf("%s (%s)", time, ago);
    draw_fact(page, "rows", rows);
    draw_fact(page, "built", standing->state->success_us ? built : NULL);
}

static void draw_facts(Page *page, const AssetStatus *standing, const json_t *data, const char *timezone)
{
    page_add(page, STYLE_STRONG, "%s", standing->name);
    page_line(page, STYLE_FAINT, " (%s, %s)", standing->kind ? standing->kind : "table",
              standing->node ? standing->node->asset->file : "no file");
    g_autofree char *description = g_strdup(json_get_text(data, "description"));
    for (char *rest = description ? g_strstrip(description) : NULL; rest;)
        page_wrap(page, STYLE_PLAIN, 0, g_strchomp(strsep(&rest, "\n")));
    page_newline(page);
    draw_state(page, standing, timezone);
    draw_fact(page, "behaviour", json_get_text(data, "behavior"));
    draw_list(page, "key", data, "key", ", ");
    draw_list(page, "reads", data, "reads", ", ");
    draw_list(page, "read by", data, "readBy", ", ");
    draw_list(page, "secrets", data, "secrets", ", ");
    draw_list(page, "position", data, "position", "; ");

    const json_t *checks = json_object_get(data, "checks");
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const json_t *check = json_array_get(checks, i);
        draw_fact(page, json_get_bool(check, "blocking") ? "check" : "warn", json_get_text(check, "rule"));
    }
}

static void draw_columns(Page *page, const json_t *columns)
{
    g_autoptr(Grid) grid = grid_new(page, GRID_PLAIN, 2);
    grid_column(grid, NULL, NULL, ALIGN_WRAP);
    grid_column(grid, NULL, NULL, ALIGN_WRAP);
    grid_column(grid, NULL, NULL, ALIGN_WRAP);
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const json_t *column = json_array_get(columns, i);
        g_auto(GStrv) keys = json_get_strings(column, "jsonKeys");
        g_autofree char *listed = strings_join(STRINGS(keys), ", ");
        grid_cell(grid, STYLE_PLAIN, "%s", json_get_text(column, "name"));
        grid_cell(grid, STYLE_FAINT, "%s", json_get_text(column, "type"));
        grid_cell(grid, STYLE_PLAIN, "%s%s", keys[0] ? "keys: " : "", listed);
    }
    grid_draw(grid);
}

static void draw_description(Invocation *call, const AssetStatus *standing)
{
    Page *page = call->out;
    const char *timezone = call->project->config->timezone;
    draw_facts(page, standing, call->data, timezone);

    const json_t *columns = json_object_get(call->data, "columns");
    if (json_array_size(columns)) {
        page_heading(page, standing->state ? "Columns" : "Columns, as last previewed");
        draw_columns(page, columns);
    }
    g_autoptr(json_t) writes = description_writes(call->project, standing->name);
    if (json_array_size(writes)) {
        page_heading(page, "Recent writes");
        history_draw_steps(page, writes, 2, timezone);
    }
    const json_t *sample = json_object_get(call->data, "sample");
    if (json_array_size(json_object_get(sample, "rows"))) {
        page_heading(page, "Sample rows");
        sample_print(page, sample);
    }
}

static bool describe(Invocation *call, GError **error)
{
    Project *project = invocation_project(call, PROJECT_TO_READ, error);
    g_autoptr(ProjectSnapshot) snapshot = project ? project_snapshot_new(project, error) : NULL;
    if (!snapshot)
        return false;
    g_autoptr(GPtrArray) statuses = asset_statuses_new(project, snapshot);
    const AssetStatus *standing = require_standing(statuses, snapshot->graph, call->arguments[0], error);
    if (!standing)
        return false;

    problems_copy(call->problems, standing->problems);
    json_object_update_new(call->data, description_new(project, standing, call->problems));
    draw_description(call, standing);
    if (standing->status == ASSET_STATE_NEVER_RUN) {
        invocation_next(call, "try it, and write nothing", "croft preview %s", standing->name);
        invocation_next(call, "build it", "croft run %s", standing->name);
    }
    return true;
}

const Command command_describe = {
    .name = "describe",
    .summary = "show an asset's columns, checks, position and a few rows",
    .about = "For a JSON column it lists the keys seen inside.",
    .arguments = ARGUMENTS({"ASSET", .kind = WORD_ASSET}),
    .examples = WORDS("croft describe example_sales"),
    .run = describe,
};
