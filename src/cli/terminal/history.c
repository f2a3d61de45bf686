#include "cli/terminal/history.h"

#include "api/history.h"
#include "base/units.h"
#include "base/words.h"
#include "cli/terminal/grid.h"
#include "cli/terminal/progress.h"

static bool has_status(const json_t *step, const char *status)
{
    return g_strcmp0(json_get_text(step, "status"), status) == 0;
}

static char *step_text(const json_t *step)
{
    g_autoptr(GError) error = history_step_error(step);
    if (error)
        return g_strdup_printf("%s: %s", problem_code(error), error->message);
    if (!has_status(step, "ok"))
        return g_strconcat("", json_get_text(step, "reason"), NULL);

    const json_t *rows = json_object_get(step, "rows");
    WriteCounts counts = {.added = json_get_int(rows, "added"),
                          .updated = json_get_int(rows, "updated"),
                          .deleted = json_get_int(rows, "deleted")};
    g_autofree char *written = counts_text(&counts, json_get_int(rows, "total"));
    g_autofree char *requests = count_of(json_get_int(step, "requests"), "request");
    return g_strconcat(written, json_get_int(step, "requests") ? ", " : NULL, requests, NULL);
}

static void add_time(Grid *grid, int64_t time_us, const char *timezone)
{
    g_autofree char *time = time_text(time_us, timezone);
    grid_cell(grid, STYLE_PLAIN, "%s", time);
}

static void add_duration(Grid *grid, const json_t *entry)
{
    g_autofree char *elapsed = elapsed_text(json_get_int(entry, "durationMs"));
    grid_cell(grid, STYLE_FAINT, "%s", json_object_get(entry, "durationMs") ? elapsed : "");
}

void history_draw_steps(Page *page, const json_t *steps, int indent, const char *timezone)
{
    g_autoptr(Grid) grid = grid_new(page, GRID_PLAIN, indent);
    grid_column(grid, NULL, NULL, ALIGN_WHOLE);
    grid_column(grid, NULL, NULL, ALIGN_LEFT);
    grid_column(grid, NULL, NULL, ALIGN_RIGHT);
    grid_column(grid, NULL, NULL, ALIGN_WRAP);
    FOR_EACH_JSON (step, steps) {
        g_autofree char *text = step_text(step);
        Style style = has_status(step, "ok")       ? STYLE_GOOD
                      : has_status(step, "failed") ? STYLE_BAD
                                                   : STYLE_FAINT;
        add_time(grid, json_get_int(step, "finishedUs"), timezone);
        grid_cell(grid, style, "%s", json_get_text(step, "status"));
        add_duration(grid, step);
        grid_cell(grid, STYLE_PLAIN, "%s%s", json_get_bool(step, "preview") ? "preview: " : "", text);
    }
    grid_draw(grid);
}

/* "3 built, labels: HTTP_ERROR". */
static char *run_text(const json_t *run)
{
    const json_t *steps = json_object_get(run, "steps");
    GString *text = g_string_new(NULL);
    int built = 0;
    FOR_EACH_JSON (step, steps)
        built += has_status(step, "ok");
    if (built)
        g_string_printf(text, "%d built", built);
    FOR_EACH_JSON (step, steps) {
        g_autoptr(GError) error = history_step_error(step);
        if (error)
            text_item(text, ", ", "%s: %s", json_get_text(step, "asset"), problem_code(error));
    }
    if (!json_object_get(run, "exit"))
        text_item(text, ", ", "running, or killed");
    else if (!text->len)
        g_string_append(text, "none built");
    return g_string_free(text, FALSE);
}

void history_draw_runs(Page *page, const json_t *runs, const char *timezone)
{
    g_autoptr(Grid) grid = grid_new(page, GRID_PLAIN, 0);
    grid_column(grid, "run", NULL, ALIGN_RIGHT);
    grid_column(grid, "started", NULL, ALIGN_WHOLE);
    grid_column(grid, "took", NULL, ALIGN_RIGHT);
    grid_column(grid, "exit", NULL, ALIGN_RIGHT);
    grid_column(grid, "command", NULL, ALIGN_WRAP);
    grid_column(grid, "steps", NULL, ALIGN_WRAP);
    FOR_EACH_JSON (run, runs) {
        g_autofree char *text = run_text(run);
        int status = (int)json_get_int(run, "exit");
        grid_cell(grid, STYLE_FAINT, "%s", json_get_text(run, "runId"));
        add_time(grid, json_get_int(run, "startedUs"), timezone);
        add_duration(grid, run);
        if (json_object_get(run, "exit"))
            grid_cell(grid, status ? STYLE_BAD : STYLE_GOOD, "%d", status);
        else
            grid_cell(grid, STYLE_FAINT, "-");
        grid_cell(grid, STYLE_PLAIN, "%s", json_get_text(run, "command"));
        grid_cell(grid, STYLE_PLAIN, "%s", text);
    }
    grid_draw(grid);
}
