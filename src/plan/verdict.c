#include "plan/verdict.h"

#include "project/code_asset.h"
#include "project/placement.h"
#include "store/audit.h"
#include "store/history.h"
#include "store/writer.h"

/* The action that makes this asset's rows. */
static Action work_of(const Asset *asset)
{
    if (asset->kind == ASSET_INGEST)
        return ACTION_FETCH;
    return asset->incremental || asset->kind == ASSET_PUBLISH ? ACTION_UPDATE : ACTION_REBUILD;
}

void verdict_because(Verdict *verdict, Action action, const char *format, ...)
{
    if (verdict->final)
        return;
    va_list args;
    va_start(args, format);
    g_autofree char *reason = g_strdup_vprintf(format, args);
    va_end(args);
    strings_add(&verdict->reasons, reason);
    verdict->action = MAX(verdict->action, action);
}

char *verdict_reason(const Verdict *verdict)
{
    return verdict->reasons[0] ? strings_join(STRINGS(verdict->reasons), ", ") : g_strdup("up to date");
}

void verdict_demand_work(Verdict *verdict, const Asset *asset, const char *reason)
{
    verdict_because(verdict, work_of(asset), "%s", reason);
}

/* Whether making the table again loses nothing and costs nothing. */
static bool is_free_to_rebuild(const Asset *asset)
{
    return asset->kind == ASSET_INGEST ? !asset->incremental : !asset->requests;
}

static bool has_same_inputs(const Asset *asset, const TableState *state)
{
    bool same = (int)json_object_size(state->inputs) == strings_count(STRINGS(asset->inputs));
    FOR_EACH_STRING (input, asset->inputs)
        same &= json_object_get(state->inputs, input) != NULL;
    return same;
}

/* For a file that was edited as well as renamed. A wrong guess costs less than the answers or the history,
 * and --rebuild overrules it. */
static bool resembles(const Asset *asset, const TableState *state)
{
    if (!asset->incremental || !strings_equal(asset_key(asset, state), STRINGS(state->key)))
        return false;
    if (asset->kind == ASSET_TRANSFORM)
        return asset->requests && json_object_size(state->positions) && has_same_inputs(asset, state);
    const char *field = json_get_text(json_object_get(state->source, "cursor"), "field");
    return field && g_strcmp0(field, asset->code->cursor.field) == 0;
}

/* The latest orphan with the same code, or else the latest that resembles it. */
static const TableState *find_renamed_from(const Facts *facts, const Asset *asset)
{
    const TableState *same = NULL, *alike = NULL;
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, facts->states);
    for (const TableState *state; g_hash_table_iter_next(&iter, NULL, (gpointer *)&state);) {
        if (!state->built || graph_find(facts->graph, state->name))
            continue;
        bool same_code = g_strcmp0(state->fingerprint, asset->fingerprint) == 0;
        const TableState **best = same_code ? &same : &alike;
        if ((same_code || resembles(asset, state)) && (!*best || state->success_us > (*best)->success_us))
            *best = state;
    }
    return same ? same : alike;
}

/* Whether a table that is built anew in this one's place would make paid code start over. */
static bool feeds_paid_code(const Facts *facts, const char *table)
{
    FOR_EACH (const Asset, asset, facts->graph->assets) {
        const TableState *state = states_built(facts->states, asset->name);
        if (asset->requests && state && json_object_get(state->positions, table))
            return true;
    }
    return false;
}

static void judge_unbuilt(Verdict *verdict, const Facts *facts, const Asset *asset)
{
    verdict_demand_work(verdict, asset, "never built");
    const TableState *former = find_renamed_from(facts, asset);
    if (!former)
        return;
    bool harmless = asset->kind != ASSET_INGEST && !asset->requests && !feeds_paid_code(facts, former->name);
    Problem *problem =
        problems_add(verdict->problems, harmless ? SEVERITY_WARNING : SEVERITY_ERROR, PROBLEM_ASSET_RENAMED,
                     "`%s` looks like a new name for `%s`, whose file is gone", asset->name, former->name);
    if (harmless) {
        problem_hint(problem, "A run builds it anew; `croft delete %s` then removes the old table.",
                     former->name);
        return;
    }
    problem_hint(problem,
                 "`croft rename %s %s` moves the table and its state to the new name. If it is another asset,"
                 " start it with `croft run %s --rebuild`.",
                 former->name, asset->name, asset->name);
    problem_effect(problem, "Nothing was fetched or paid for again.");
}

static void judge_tampered(Verdict *verdict, const Asset *asset, Tamper tamper)
{
    Problem *problem = problems_add(verdict->problems, SEVERITY_WARNING, PROBLEM_OUT_OF_BAND_CHANGE,
                                    "another program %s the table `%s`", tamper_verb(tamper), asset->name);
    /* An incremental file ingest may hold the rows of files that are gone, but not once it is dropped. */
    if (tamper != TAMPER_FOREIGN &&
        (is_free_to_rebuild(asset) || (asset->local_files && tamper == TAMPER_DROPPED))) {
        verdict->restart = true;
        verdict_demand_work(verdict, asset, "changed by another program");
        problem_effect(problem, "A run builds it again%s.",
                       tamper == TAMPER_DROPPED ? "" : ", and puts what it finds in the trash");
    } else if (tamper == TAMPER_ROWS) {
        verdict_because(verdict, ACTION_CHECK, "changed by another program");
        problem_effect(
            problem,
            "It cannot be made again for free, so a run checks the rows and keeps them as they are.");
    } else {
        verdict_demand_work(verdict, asset, "changed by another program");
        problem_fields(problem)->severity = SEVERITY_ERROR;
        problem_effect(problem, "The table was not touched.");
        problem_hint(problem, "%s, or start over with `croft run %s --rebuild`.",
                     tamper == TAMPER_FOREIGN ? "Give the asset or that table another name"
                                              : "Undo the change, bring a version back with `croft restore`",
                     asset->name);
    }
}

bool kind_changed(const Asset *asset, const TableState *state)
{
    return g_strcmp0(state->kind, asset_kind_name(asset->kind)) != 0 ||
           (state_engine(state) != NULL) != (asset->kind == ASSET_ENGINE) ||
           (json_object_size(state->positions) && !asset->incremental);
}

static void warn_of_edit(Problems *problems, const Asset *asset, const char *when)
{
    Problem *problem = problems_add(problems, SEVERITY_WARNING, PROBLEM_EDITED_SINCE_LAST_RUN,
                                    "the code of `%s` was edited %s", asset->name, when);
    problem_effect(problem,
                   "Rows already in the table stay as they are; only new input rows get the new code.");
    problem_hint(problem, "To apply it to earlier rows too, use `croft run %s --redo CONDITION`.",
                 asset->name);
    problem_attribute(problem, asset->name, asset->file);
}

void warn_of_outdated_rows(Problems *problems, const Asset *asset, const TableState *state)
{
    bool outdated = false;
    FOR_EACH_MEMBER (input, position, state->positions)
        outdated |= json_get_int(position, "editedUs") && strings_contain(STRINGS(asset->inputs), input);
    if (outdated && g_strcmp0(state->fingerprint, asset->fingerprint) == 0)
        warn_of_edit(problems, asset, "after some of its rows were made");
}

/* Nothing is dropped from a cluster without a person's word. */
static void note_table_left_behind(Verdict *verdict, const Asset *asset, const TableState *state)
{
    Placement placement = placement_of(state);
    Problem *note = problems_add(verdict->problems, SEVERITY_INFO, PROBLEM_ORPHAN_TABLE,
                                 "`%s` has left the engine `%s`, and its table stays there", asset->name,
                                 placement.engine);
    problem_hint(note, "Drop %s.%s.%s at the cluster once nothing reads it.", placement.catalog,
                 placement.schema, asset->name);
}

static void judge_code(Verdict *verdict, const Facts *facts, const Asset *asset, const TableState *state)
{
    if (state_engine(state) && asset->kind != ASSET_ENGINE)
        note_table_left_behind(verdict, asset, state);
    if (asset->kind == ASSET_ENGINE && g_strcmp0(state->kind, "sql") == 0 &&
        !state_is_in(state, asset->engine)) {
        verdict_because(verdict, ACTION_REBUILD, "never built in %s.%s", asset->engine->catalog,
                        asset->engine->schema);
    } else if (kind_changed(asset, state)) {
        verdict->restart = state_engine(state) || g_strcmp0(state->kind, "sql") != 0 || asset->incremental ||
                           asset->kind == ASSET_INGEST;
        verdict->pays_again =
            asset->kind == ASSET_TRANSFORM && asset->requests && json_object_size(state->positions) > 0;
        verdict_demand_work(verdict, asset,
                            verdict->pays_again ? "it is no longer incremental"
                                                : "it is another kind of asset now");
    } else if (asset->local_files) {
        if (facts->changed_files && g_hash_table_contains(facts->changed_files, asset->name))
            verdict_demand_work(verdict, asset, "files or options changed");
    } else if (g_strcmp0(state->fingerprint, asset->fingerprint) == 0) {
        return;
    } else if (work_of(asset) != ACTION_UPDATE) {
        verdict_demand_work(verdict, asset, asset_is_sql(asset) ? "SQL changed" : "code changed");
    } else {
        bool edited = code_was_edited(asset, state->fingerprint);
        if (edited)
            warn_of_edit(verdict->problems, asset, "since it last ran");
        if (asset->code->prune)
            verdict_demand_work(verdict, asset, edited ? "prune may be new" : "prune was turned on");
    }
}

/* Its position in an input that it still follows, as run/transform/position.h has it; else NULL. */
static const json_t *position_in(const Asset *asset, const TableState *state, const char *input)
{
    bool follows =
        state && asset->kind == ASSET_TRANSFORM && asset->incremental && code_may_follow(asset->code, input);
    return follows ? json_object_get(state->positions, input) : NULL;
}

int64_t rows_due_us(const Asset *asset, const TableState *state)
{
    int64_t first_us = G_MAXINT64;
    FOR_EACH_STRING (input, asset->inputs) {
        const json_t *position = position_in(asset, state, input);
        int64_t due_us = json_get_int(position, "dueUs");
        int64_t oldest_us = json_get_int(position, "oldestUs");
        if (due_us)
            first_us = MIN(first_us, due_us);
        if (oldest_us && asset->code->refresh_ms)
            first_us = MIN(first_us, oldest_us + asset->code->refresh_ms * 1000);
    }
    return first_us == G_MAXINT64 ? 0 : first_us;
}

int64_t rows_waiting(const Asset *asset, const TableState *state)
{
    int64_t count = 0;
    FOR_EACH_STRING (input, asset->inputs)
        count += json_get_int(position_in(asset, state, input), "waiting");
    return count;
}

/* What `watch` and `refresh` go by has to be noted before the input changes. */
static void judge_positions(Verdict *verdict, const Facts *facts, const Asset *asset, const TableState *state)
{
    FOR_EACH_STRING (input, asset->inputs) {
        const json_t *position = position_in(asset, state, input);
        if (position && asset->code->watch && !json_object_get(position, "digest"))
            verdict_demand_work(verdict, asset, "`watch` is new");
        if (position && asset->code->refresh_ms && !json_object_get(position, "oldestUs"))
            verdict_demand_work(verdict, asset, "`refresh` is new");
    }
    int64_t due_us = rows_due_us(asset, state);
    if (due_us && due_us <= facts->now_us)
        verdict_demand_work(verdict, asset, "rows are due again");
}

static void judge_inputs(Verdict *verdict, const Facts *facts, const Asset *asset, const TableState *state)
{
    FOR_EACH_STRING (name, asset->inputs) {
        const TableState *input = states_built(facts->states, name);
        if (!input || input->version != json_get_int(state->inputs, name))
            verdict_because(verdict, work_of(asset), "input %s %s", name, input ? "changed" : "is not built");
    }
    if (work_of(asset) == ACTION_REBUILD && is_free_to_rebuild(asset) &&
        g_strcmp0(state->timezone, facts->timezone) != 0)
        verdict_demand_work(verdict, asset, "time zone changed");
    if (state->unfinished)
        verdict_demand_work(verdict, asset,
                            asset->kind == ASSET_INGEST   ? "its last fetch stopped part-way"
                            : asset->kind == ASSET_ENGINE ? "its last write stopped part-way"
                                                          : "rows are waiting");
}

bool descriptions_changed(const Asset *asset, const TableState *state)
{
    g_autoptr(json_t) comments = asset_comments(asset, state->columns);
    return state_has_table(state) && !json_equal(comments, state->comments);
}

bool checks_changed(const Asset *asset, const TableState *state)
{
    g_autofree char *checks = checks_fingerprint(asset_key(asset, state), asset->checks);
    return g_strcmp0(checks, state->checks) != 0;
}

/* A state that has no version for a table is judged by which of the two was written last. */
static void judge_checked_tables(Verdict *verdict, const Facts *facts, const Asset *asset,
                                 const TableState *state)
{
    g_auto(GStrv) tables = asset_checked_tables(asset);
    FOR_EACH_STRING (name, tables) {
        const TableState *table = states_built(facts->states, name);
        const json_t *version = json_object_get(state->checked, name);
        bool same = table && (version ? table->version == json_integer_value(version)
                                      : table->success_us <= state->success_us);
        if (same)
            continue;
        verdict->recheck = true;
        if (!strings_contain(STRINGS(asset->inputs), name))
            verdict_because(verdict, ACTION_CHECK, "%s, which a check reads, changed", name);
    }
}

/* Any write brings the history up to date, also one that only checks the rows. */
static void judge_history(Verdict *verdict, const Facts *facts, const Asset *asset, const TableState *state)
{
    if (!asset->history && !state->history)
        return;
    g_autofree char *name = history_name(asset->name);
    const TableState *history = states_built(facts->states, name);
    if (asset->history && state->history && history && history->tamper == TAMPER_NONE &&
        json_get_int(history->inputs, asset->name) == state->version)
        return;
    verdict->recheck = true;
    verdict_because(verdict, ACTION_CHECK,
                    asset->history ? "its history is to be kept" : "history was turned off");
}

bool is_read_locally(const Node *node)
{
    FOR_EACH (const Node, reader, node->readers)
        if (reader->asset->engine != node->asset->engine && !asset_is_broken(reader->asset))
            return true;
    return false;
}

/* Only its own step can check a table in an engine. */
static void judge_engine(Verdict *verdict, const Facts *facts, const Asset *asset, const TableState *state)
{
    if (verdict->action == ACTION_CHECK)
        verdict->action = ACTION_UPDATE;
    if (verdict->action < ACTION_REBUILD && !state_is_local(state) &&
        is_read_locally(graph_find(facts->graph, asset->name)))
        verdict_because(verdict, ACTION_UPDATE, "its rows are yet to be copied down");
}

static void judge_publish(Verdict *verdict, const Facts *facts, const Asset *asset, const TableState *state)
{
    if (!state || !state_is_published(state)) {
        verdict_demand_work(verdict, asset, "never published");
        return;
    }
    if (g_strcmp0(state->fingerprint, asset->fingerprint) != 0)
        verdict_demand_work(verdict, asset,
                            g_str_has_prefix(asset->fingerprint, state->fingerprint)
                                ? "never published from this environment"
                                : "options changed");
    else if (strings_contain(facts->lost_copies, asset->name))
        verdict_demand_work(verdict, asset, "its copy was removed or altered");
    if (g_strcmp0(state->timezone, facts->timezone) != 0)
        verdict_demand_work(verdict, asset, "time zone changed");
    judge_inputs(verdict, facts, asset, state);
}

Verdict *verdict_new(const Facts *facts, const Asset *asset)
{
    Verdict *verdict = g_new(Verdict, 1);
    *verdict = (Verdict){.reasons = strings_copy(NULL), .problems = problems_new()};
    const TableState *state = g_hash_table_lookup(facts->states, asset->name);

    if (asset_is_broken(asset)) {
        verdict_demand_work(verdict, asset, "its file has errors");
    } else if (asset->disabled) {
        verdict_because(verdict, ACTION_SKIP, DISABLED_REASON);
        verdict->final = true;
    } else if (asset->kind == ASSET_PUBLISH) {
        judge_publish(verdict, facts, asset, state);
    } else if (state && state->tamper == TAMPER_FOREIGN) {
        judge_tampered(verdict, asset, state->tamper);
    } else if (!state || !state->built) {
        judge_unbuilt(verdict, facts, asset);
    } else {
        judge_code(verdict, facts, asset, state);
        judge_inputs(verdict, facts, asset, state);
        judge_positions(verdict, facts, asset, state);
        if (state->tamper != TAMPER_NONE)
            judge_tampered(verdict, asset, state->tamper);
        if (!strings_equal(asset_key(asset, state), STRINGS(state->key)))
            verdict_because(verdict, asset->kind == ASSET_INGEST ? ACTION_FETCH : ACTION_CHECK,
                            "key changed");
        else if (checks_changed(asset, state))
            verdict_because(verdict, ACTION_CHECK, "checks changed");
        else
            judge_checked_tables(verdict, facts, asset, state);
        judge_history(verdict, facts, asset, state);
        if (verdict->action == ACTION_SKIP && descriptions_changed(asset, state))
            verdict_because(verdict, ACTION_CHECK, "descriptions changed");
        if (asset->kind == ASSET_ENGINE)
            judge_engine(verdict, facts, asset, state);
    }
    FOR_EACH (Problem, problem, verdict->problems)
        problem_attribute(problem, asset->name, asset->file);
    return verdict;
}

void verdict_free(Verdict *verdict)
{
    g_strfreev(verdict->reasons);
    g_ptr_array_unref(verdict->problems);
    g_free(verdict);
}

const char *action_name(Action action)
{
    static const char *const names[] = {[ACTION_SKIP] = "skip",
                                        [ACTION_CHECK] = "update",
                                        [ACTION_FETCH] = "fetch",
                                        [ACTION_UPDATE] = "update",
                                        [ACTION_REBUILD] = "rebuild"};
    return names[action];
}

GStrv facts_orphans(const Facts *facts)
{
    g_auto(GStrv) names = sorted_keys(facts->states);
    g_autoptr(GStrvBuilder) orphans = g_strv_builder_new();
    FOR_EACH_STRING (name, names) {
        const TableState *state = states_built(facts->states, name);
        if (state && (state_has_table(state) || state->remote) && !graph_find_maker(facts->graph, name))
            g_strv_builder_add(orphans, name);
    }
    return g_strv_builder_end(orphans);
}
