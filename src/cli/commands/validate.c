#include "cli/invocation.h"

#include "api/snapshot.h"
#include "base/words.h"
#include "cli/terminal/grid.h"
#include "run/ingest/state.h"
#include "validate/type_check.h"

static json_t *asset_to_json(const Validation *validation, const Asset *asset)
{
    const Columns *columns = g_hash_table_lookup(validation->columns, asset->name);
    return json_pack("{s:o, s:o, s:s, s:o, s:o}",                         //
                     "name", json_text(asset->name),                      //
                     "file", json_text(asset->file),                      //
                     "kind", asset_kind_name(asset->kind),                //
                     "inputs", json_from_strings(STRINGS(asset->inputs)), //
                     "outputColumns", columns ? columns_to_json(columns) : json_null());
}

static void set_data(Invocation *call, const Validation *validation)
{
    json_t *order = json_array();
    json_t *assets = json_array();
    FOR_EACH (const Node, node, validation->nodes) {
        const Columns *columns = g_hash_table_lookup(validation->columns, node->asset->name);
        if (columns)
            secrets_spare_columns(call->project->secrets, columns);
        json_array_append_new(order, json_text(node->asset->name));
        json_array_append_new(assets, asset_to_json(validation, node->asset));
    }
    invocation_set(call, "order", order);
    invocation_set(call, "assets", assets);
}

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

static void suggest_next(Invocation *call, const Validation *validation)
{
    g_autofree char *names = strings_join(STRINGS(call->arguments), " ");
    if (problems_first_error(validation->problems))
        return;
    if (!validation->nodes->len)
        invocation_next(call, "write a first asset", "croft new file NAME");
    else if (*names)
        invocation_next(call, "see what would change", "croft preview %s", names);
    else
        invocation_next(call, "see what a run would do", "croft run --dry-run");
}

static void check_ingests(Validation *validation, States *states)
{
    FOR_EACH (const Node, node, validation->nodes) {
        const Asset *asset = node->asset;
        const TableState *state = states_built(states, asset->name);
        if (asset->kind != ASSET_INGEST || !state || asset_is_broken(asset))
            continue;
        g_autoptr(GError) change = NULL;
        g_autoptr(IngestState) memory = ingest_state_for(asset, state, &change);
        if (!memory)
            problem_attribute(problems_take(validation->problems, &change), asset->name, asset->file);
    }
}

static bool check_types(Invocation *call, Validation *validation, const Project *project, GError **error)
{
    if (invocation_flag(call, "types"))
        return validation_write_types(validation, project, error) && type_check(validation, project, error);
    /* Here they only serve an editor, and a folder that cannot be written is no fault of the project. */
    g_autoptr(GError) ignored = NULL;
    validation_write_types(validation, project, &ignored);
    return true;
}

static bool validate(Invocation *call, GError **error)
{
    Project *project = invocation_project(call, PROJECT_TO_READ, error);
    g_autoptr(ProjectSnapshot) snapshot = project ? project_snapshot_new(project, error) : NULL;
    g_autoptr(Validation) validation =
        snapshot ? validation_new(project, &snapshot->facts, STRINGS(call->arguments), error) : NULL;
    if (!validation)
        return false;
    check_ingests(validation, snapshot->facts.states);
    bool finished = check_types(call, validation, project, error);
    problems_copy(call->problems, validation->problems);
    set_data(call, validation);
    if (!finished)
        return false;
    if (strings_count(STRINGS(call->arguments)))
        show_columns(call->out, validation);
    show_summary(call->out, validation);
    suggest_next(call, validation);
    return true;
}

const Command command_validate = {
    .name = "validate",
    .summary = "find every problem that shows without touching data",
    .about =
        "Checks headers, options, rules and secrets, and binds each SQL asset against the columns that its "
        "inputs' code gives now, so a column renamed upstream is reported before anything is built. With "
        "names, it checks those assets and what they need, and lists their columns. It reads no rows, makes "
        "no request, and never waits for a run.",
    .arguments = ARGUMENTS({"ASSET", .kind = WORD_ASSET, .optional = true, .repeated = true}),
    .options = OPTIONS({"types", .help = "also run the TypeScript compiler, with each input's row type"}),
    .examples = WORDS("croft validate", "croft validate daily_sales", "croft validate --types"),
    .run = validate,
};
