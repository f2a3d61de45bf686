#include "cli/standing.h"

#include "base/words.h"
#include "cli/history.h"
#include "cli/terminal/units.h"

static const struct {
    const char *name, *word;
    Style style;
} STATUSES[] = {
    [STANDING_OK] = {"ok", "ok", STYLE_GOOD},
    [STANDING_FAILED] = {"failed", "failed", STYLE_BAD},
    [STANDING_RUNNING] = {"running", "running", STYLE_ACCENT},
    [STANDING_NEVER_RUN] = {"never_run", "never run", STYLE_WARNING},
    [STANDING_NO_ASSET_FILE] = {"no_asset_file", "no file", STYLE_FAINT},
};

static void standing_free(void *data)
{
    Standing *standing = data;
    g_free(standing->name);
    g_strfreev(standing->stale_reasons);
    g_clear_error(&standing->failure);
    g_ptr_array_unref(standing->problems);
    g_free(standing);
}

static Standing *standing_new(const Survey *survey, const char *name)
{
    Standing *standing = g_new0(Standing, 1);
    standing->name = g_strdup(name);
    standing->state = states_built(survey->facts.states, name);
    standing->problems = problems_new();
    return standing;
}

static void add_as_warning(Standing *standing, const Problem *problem)
{
    Problem *copy = g_error_copy(problem);
    if (problem_fields(copy)->severity == SEVERITY_ERROR)
        problem_fields(copy)->severity = SEVERITY_WARNING;
    problem_attribute(copy, standing->name, standing->node->asset->file);
    g_ptr_array_add(standing->problems, copy);
}

/* The error of a failed step, while it still tells of the table. It does not once the table has been written
 * since, or when the edit that caused it has been taken back and nothing is left to run. */
static Problem *lasting_failure(const Standing *standing, const json_t *step)
{
    const Asset *asset = standing->node->asset;
    bool always_fetched = asset->kind == ASSET_INGEST && !asset->local_files;
    if (!step || !(always_fetched || standing_is_stale(standing)) ||
        (standing->state && standing->state->success_us > json_get_int(step, "finishedUs")))
        return NULL;
    return history_step_error(step);
}

static void judge(Standing *standing, const Survey *survey, const json_t *failed_step)
{
    const Asset *asset = standing->node->asset;
    if (asset_is_broken(asset)) {
        standing->stale_reasons = strings_copy((const char *[]){"its file has an error", NULL});
        standing->failure = g_error_copy(problems_first_error(asset->problems));
        add_as_warning(standing, standing->failure);
        return;
    }
    g_autoptr(Verdict) verdict = verdict_new(&survey->facts, asset);
    standing->stale_reasons = strings_copy(verdict->action == ACTION_SKIP ? NULL : STRINGS(verdict->reasons));
    FOR_EACH (const Problem, problem, verdict->problems)
        add_as_warning(standing, problem);
    if (standing->state)
        warn_of_outdated_rows(standing->problems, asset, standing->state);
    const Problem *bar = problems_first_error(verdict->problems);
    standing->failure = bar ? g_error_copy(bar) : lasting_failure(standing, failed_step);
    standing->step_failed = standing->failure && !bar;
}

static Standing *asset_standing(Project *project, const Survey *survey, const Node *node,
                                const json_t *failures)
{
    Standing *standing = standing_new(survey, node->asset->name);
    standing->node = node;
    standing->kind = asset_kind_name(node->asset->kind);
    judge(standing, survey, json_object_get(failures, standing->name));
    standing->status = project_is_building(project, standing->name) ? STANDING_RUNNING
                       : standing->failure                          ? STANDING_FAILED
                       : standing->state                            ? STANDING_OK
                                                                    : STANDING_NEVER_RUN;
    return standing;
}

static Standing *orphan_standing(const Survey *survey, const char *name)
{
    Standing *standing = standing_new(survey, name);
    standing->kind = standing->state->kind;
    standing->status = STANDING_NO_ASSET_FILE;
    standing->stale_reasons = strings_copy(NULL);

    Problem *problem = problems_add(standing->problems, SEVERITY_WARNING, PROBLEM_ORPHAN_TABLE,
                                    "the table %s has no file in assets/", name);
    g_autofree char *rows = count_of(standing->state->rows, "row");
    problem_effect(problem, "The table keeps its %s, and nothing updates it.", rows);
    problem_hint(problem, "Put the file back, or move the table to the trash with `croft delete %s`.", name);
    problem_attribute(problem, name, NULL);
    return standing;
}

GPtrArray *standings_new(Project *project, Survey *survey)
{
    survey_files(survey, project);
    g_autoptr(json_t) failures = ledger_failures(project->ledger);
    GPtrArray *standings = g_ptr_array_new_with_free_func(standing_free);
    FOR_EACH (const Node, node, survey->graph->nodes)
        g_ptr_array_add(standings, asset_standing(project, survey, node, failures));
    g_auto(GStrv) orphans = facts_orphans(&survey->facts);
    FOR_EACH_STRING (name, orphans)
        g_ptr_array_add(standings, orphan_standing(survey, name));
    return standings;
}

bool standing_is_stale(const Standing *standing)
{
    return standing->stale_reasons[0] != NULL;
}

int64_t standing_failed_rows(const Standing *standing)
{
    return standing->state && standing->node ? standing->state->failed_rows : 0;
}

bool standing_is_healthy(const Standing *standing)
{
    return !standing->failure && !standing_is_stale(standing) && !standing_failed_rows(standing);
}

const char *standing_word(const Standing *standing)
{
    return standing->status == STANDING_OK && standing_is_stale(standing) ? "stale"
                                                                          : STATUSES[standing->status].word;
}

Style standing_style(const Standing *standing)
{
    bool flawed = standing->status == STANDING_OK && !standing_is_healthy(standing);
    return flawed ? STYLE_WARNING : STATUSES[standing->status].style;
}

char *standing_explain(const Standing *standing)
{
    if (standing->status == STANDING_FAILED && !standing->step_failed)
        return g_strdup(problem_code(standing->failure));
    if (standing->status == STANDING_FAILED)
        return g_strdup_printf("%s in its last run: %s", problem_code(standing->failure),
                               standing->failure->message);
    g_auto(GStrv) phrases = strings_copy(standing->state ? STRINGS(standing->stale_reasons) : NULL);
    g_autofree char *failed = count_of(standing_failed_rows(standing), "failed row");
    if (standing_failed_rows(standing))
        strings_add(&phrases, failed);
    return strings_join(STRINGS(phrases), "; ");
}

json_t *standing_to_json(const Standing *standing, const char *timezone)
{
    const TableState *state = standing->state;
    return json_pack("{s:o, s:o, s:s, s:o?, s:b, s:o, s:o, s:I, s:o, s:o?}",                 //
                     "asset", json_text(standing->name),                                     //
                     "kind", json_text(standing->kind),                                      //
                     "status", STATUSES[standing->status].name,                              //
                     "rows", state ? json_integer(state->rows) : NULL,                       //
                     "stale", standing_is_stale(standing),                                   //
                     "staleReasons", json_from_strings(STRINGS(standing->stale_reasons)),    //
                     "lastSuccessAt", time_to_json(state ? state->success_us : 0, timezone), //
                     "failedRows", (json_int_t)standing_failed_rows(standing),               //
                     "file", json_text(standing->node ? standing->node->asset->file : NULL), //
                     "failure", standing->failure ? problem_to_json(standing->failure) : NULL);
}

static GStrv node_names(const GPtrArray *nodes)
{
    GStrv names = g_new0(char *, nodes->len + 1);
    for (guint i = 0; i < nodes->len; i++)
        names[i] = g_strdup(((const Node *)nodes->pdata[i])->asset->name);
    return names;
}

GStrv standing_reads(const Standing *standing)
{
    return standing->node ? node_names(standing->node->needs) : strings_copy(NULL);
}

void standing_add_edges(const Standing *standing, json_t *json)
{
    g_auto(GStrv) reads = standing_reads(standing);
    g_auto(GStrv) read_by = standing->node ? node_names(standing->node->readers) : NULL;
    json_object_set_new(json, "reads", json_from_strings(STRINGS(reads)));
    json_object_set_new(json, "readBy", json_from_strings(STRINGS(read_by)));
}
