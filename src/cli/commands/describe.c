#include "api/describe.h"
#include "base/units.h"
#include "cli/invocation.h"
#include "cli/terminal/grid.h"
#include "cli/terminal/history.h"
#include "cli/terminal/sample_table.h"
#include "cli/terminal/status_style.h"
#include "project/placement.h"

enum {
    LABEL_COLUMNS = 12
};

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

static void draw_state(Page *page, const AssetStatus *status, const char *timezone)
{
    page_add(page, STYLE_FAINT, "  %-*s", LABEL_COLUMNS - 2, "state");
    page_add(page, status_style(status), "%s", asset_status_word(status));
    g_autofree char *why = asset_status_explain(status);
    page_add(page, STYLE_PLAIN, "%s", *why ? ": " : "");
    page_wrap(page, STYLE_PLAIN, LABEL_COLUMNS, why);
    if (!status->table)
        return;
    g_autofree char *rows = count_text(state_total_rows(status->table));
    g_autofree char *time = time_text(status->table->success_us, timezone);
    g_autofree char *ago = ago_text(status->table->success_us);
    g_autofree char *built = g_strdup_printf("%s (%s)", time, ago);
    draw_fact(page, "rows", rows);
    draw_fact(page, "built", status->table->success_us ? built : NULL);
}

static void draw_spend(Page *page, const json_t *spend)
{
    if (!json_get_int(json_object_get(spend, "total"), "requests"))
        return;
    static const char *const PERIODS[][2] = {
        {"today", "today"}, {"month", "this month"}, {"total", "in all"}};
    for (size_t i = 0; i < G_N_ELEMENTS(PERIODS); i++) {
        g_autofree char *amounts = spend_text(json_object_get(spend, PERIODS[i][0]));
        g_autofree char *text = g_strdup_printf("%s: %s", PERIODS[i][1], amounts);
        draw_fact(page, i ? "" : "spent", text);
    }
}

static void draw_facts(Page *page, const AssetStatus *status, const json_t *data, const char *timezone)
{
    page_add(page, STYLE_STRONG, "%s", status->name);
    page_line(page, STYLE_FAINT, " (%s, %s)", status->kind ? status->kind : "table",
              status->node ? status->node->asset->file : "no file");
    g_autofree char *description = g_strdup(json_get_text(data, "description"));
    for (char *rest = description ? g_strstrip(description) : NULL; rest;)
        page_wrap(page, STYLE_PLAIN, 0, g_strchomp(strsep(&rest, "\n")));
    page_newline(page);
    draw_state(page, status, timezone);
    draw_fact(page, "engine", json_get_text(data, "engine"));
    draw_fact(page, "behaviour", json_get_text(data, "behavior"));
    draw_fact(page, "updates", json_get_text(json_object_get(data, "incremental"), "reason"));
    draw_fact(page, "history", json_get_text(data, "history"));
    draw_list(page, "key", data, "key", ", ");
    draw_list(page, "reads", data, "reads", ", ");
    draw_list(page, "read by", data, "readBy", ", ");
    draw_list(page, "secrets", data, "secrets", ", ");
    draw_list(page, "position", data, "position", "; ");

    draw_spend(page, json_object_get(data, "spend"));

    FOR_EACH_JSON (check, json_object_get(data, "checks"))
        draw_fact(page, json_get_bool(check, "blocking") ? "check" : "warn", json_get_text(check, "rule"));
}

static void append_list(GString *text, const char *label, const json_t *column, const char *field)
{
    g_auto(GStrv) items = json_get_strings(column, field);
    g_autofree char *listed = strings_join(STRINGS(items), ", ");
    if (items[0])
        g_string_append_printf(text, "%s%s %s", text->len ? "; " : "", label, listed);
}

static void draw_columns(Page *page, const json_t *columns)
{
    g_autoptr(Grid) grid = grid_new(page, GRID_PLAIN, 2);
    grid_column(grid, NULL, NULL, ALIGN_WRAP);
    grid_column(grid, NULL, NULL, ALIGN_WRAP);
    grid_column(grid, NULL, NULL, ALIGN_WRAP);
    FOR_EACH_JSON (column, columns) {
        g_autoptr(GString) notes = g_string_new(json_get_text(column, "description"));
        append_list(notes, "keys:", column, "jsonKeys");
        append_list(notes, json_get_bool(column, "fromExact") ? "from" : "from some of", column, "from");
        grid_cell(grid, STYLE_PLAIN, "%s", json_get_text(column, "name"));
        grid_cell(grid, STYLE_FAINT, "%s", json_get_text(column, "type"));
        grid_cell(grid, STYLE_PLAIN, "%s", notes->str);
    }
    grid_draw(grid);
}

static void draw_description(Page *page, const DescribeResult *result, const char *timezone)
{
    const AssetStatus *status = result->status;
    draw_facts(page, status, result->description, timezone);

    const json_t *columns = json_object_get(result->description, "columns");
    if (json_array_size(columns)) {
        page_heading(page, status->table ? "Columns" : "Columns, as last previewed");
        draw_columns(page, columns);
        if (g_strcmp0(status->kind, "transform") == 0)
            page_line(page, STYLE_FAINT,
                      "  Which input columns they come from is not known inside TypeScript.");
    }
    if (json_array_size(result->writes)) {
        page_heading(page, "Recent writes");
        history_draw_steps(page, result->writes, 2, timezone);
    }
    const json_t *sample = json_object_get(result->description, "sample");
    if (json_array_size(json_object_get(sample, "rows"))) {
        page_heading(page, "Sample rows");
        sample_print(page, sample);
    }
}

static bool describe(Invocation *call, GError **error)
{
    const DescribeResult *result = api_describe(call->op, &(DescribeRequest){call->arguments[0]}, error);
    if (result)
        draw_description(call->out, result, call->timezone);
    return result != NULL;
}

const Command command_describe = {
    .name = "describe",
    .summary = "show an asset's columns, checks, position and a few rows",
    .about =
        "For a JSON column it lists the keys seen inside, and for a SQL asset what each column is made from.",
    .arguments = ARGUMENTS({"ASSET", .kind = WORD_ASSET}),
    .examples = WORDS("croft describe example_sales"),
    .run = describe,
};
