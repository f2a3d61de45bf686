#include "api/doctor.h"
#include "cli/invocation.h"
#include "cli/terminal/grid.h"

static void draw_checks(Page *page, const json_t *checks)
{
    g_autoptr(Grid) grid = grid_new(page, GRID_PLAIN, 0);
    grid_column(grid, NULL, NULL, ALIGN_WHOLE);
    grid_column(grid, NULL, NULL, ALIGN_WHOLE);
    grid_column(grid, NULL, NULL, ALIGN_WRAP);
    FOR_EACH_JSON (check, checks) {
        const char *status = json_get_text(check, "status");
        Style style = g_str_equal(status, "ok")      ? STYLE_GOOD
                      : g_str_equal(status, "error") ? STYLE_BAD
                                                     : STYLE_WARNING;
        grid_cell(grid, style, "%s", status);
        grid_cell(grid, STYLE_STRONG, "%s", json_get_text(check, "name"));
        grid_cell(grid, STYLE_PLAIN, "%s", json_get_text(check, "detail"));
    }
    grid_draw(grid);
}

static bool examine(Invocation *call, GError **error)
{
    (void)error;
    draw_checks(call->out, api_doctor(call->op));
    return true;
}

const Command command_doctor = {
    .name = "doctor",
    .summary = "check the installation and, in a project, its database and locks",
    .about = "It starts DuckDB and Bun, opens the database, and names whatever is missing or in the way. It "
             "changes no table and waits for no run.",
    .run = examine,
};
