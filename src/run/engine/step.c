#include "run/engine/step.h"

#include "base/fault.h"
#include "base/words.h"
#include "project/sql_asset.h"
#include "run/engine/checks.h"
#include "run/engine/copy_down.h"
#include "run/engine/copy_up.h"
#include "run/engine/tables.h"
#include "run/engine/versions.h"
#include "sql/explain.h"

typedef struct {
    Step *step;
    const Asset *asset;
    Engine *engine;
    TableState *before; /* as the step found it, for what the outcome points to */

    json_t *listed;
    json_t *versions;  /* of its own table, and of the outside ones */
    GHashTable *moved; /* as in EngineScope */

    EngineOutcome outcome;
    char *table; /* the outcome's */
    Columns *columns;
    json_t *key, *outside;
    WriteCounts counts;
    Problems *warnings; /* for the step, if all goes well */
    bool may_have_written;
} EngineStep;

static void engine_step_clear(EngineStep *work)
{
    g_clear_pointer(&work->engine, engine_close);
    state_unref(work->before);
    json_decref(work->listed);
    json_decref(work->versions);
    g_hash_table_unref(work->moved);
    json_decref(work->outcome.inputs);
    g_free(work->table);
    g_clear_pointer(&work->columns, g_ptr_array_unref);
    json_decref(work->key);
    json_decref(work->outside);
    g_ptr_array_unref(work->warnings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EngineStep, engine_step_clear)

static void log_query(void *step, const char *line)
{
    step_log(step, "%s", line);
}

static void show_progress(void *data, const EngineProgress *progress)
{
    Metrics *metrics = &((Step *)data)->result.metrics;
    metrics->queued = progress->queued;
    metrics->rows_in = progress->rows;
    metrics->splits_done = progress->splits_done;
    metrics->splits = progress->splits;
}

/* One that is only `watching` leaves the log of the last step that did something. */
static Engine *open_engine(Step *step, bool watching, GError **error)
{
    const Asset *asset = step->asset;
    if (!watching && !step_scratch(step, error))
        return NULL;
    return project_engine(step->project,
                          (EngineSettings){.config = asset->engine,
                                           .scratch = step->scratch,
                                           .asset = asset->name,
                                           .timeout_ms = asset->sql->timeout_ms,
                                           .log = watching ? NULL : log_query,
                                           .progress = show_progress,
                                           .data = step},
                          error);
}

/* A copy outlasts a reader whose file is broken or gone for now: a new one would have new stamps. */
static bool wants_copy(const Step *step, States *states)
{
    const Node *node = graph_find(step->run->graph, step->asset->name);
    if (!step->target->durable) {
        FOR_EACH (const Node, reader, node->readers)
            if (reader->asset->engine != step->asset->engine &&
                plan_includes(step->run->plan, reader->asset->name))
                return true;
        return false;
    }
    g_autoptr(GList) all = state_has_table(step->state) ? g_hash_table_get_values(states) : NULL;
    for (const GList *at = all; at; at = at->next) {
        const TableState *reader = at->data;
        if (json_object_get(reader->inputs, step->asset->name) && !state_engine(reader))
            return true;
    }
    return is_read_locally(node);
}

static bool has_nothing_to_do(Step *step, bool copied, bool *idle, GError **error)
{
    if (step->action != ACTION_FETCH || (!copied && !step->state->remote))
        return true;
    g_autoptr(Engine) engine = open_engine(step, true, error);
    return engine && versions_are_unchanged(step, engine, idle, error);
}

static bool look(EngineStep *work, GError **error)
{
    const Asset *asset = work->asset;
    if (!(work->listed = engine_list(work->engine, error)) ||
        !require_own_table(asset->engine, work->listed, asset->name, error) ||
        !engine_cancel_strays(work->engine, error) ||
        !drop_leftovers(work->step, work->engine, work->listed, error))
        return false;
    g_auto(GStrv) tables = strings_copy(STRINGS(asset->sql->outside));
    if (json_object_get(work->listed, asset->name))
        strings_add(&tables, asset->name);
    if (!(work->versions = engine_versions(work->engine, STRINGS(tables), error)))
        return false;
    FOR_EACH_STRING (table, asset->sql->outside)
        json_object_set(work->outside, table, json_object_get(work->versions, table));
    return true;
}

static bool is_as_left(const EngineStep *work)
{
    const char *version = work->outcome.placement.version;
    return version && g_strcmp0(version, json_get_text(work->versions, work->asset->name)) == 0;
}

/* The verdict could know nothing of the cluster. */
static void explain_work(EngineStep *work)
{
    Step *step = work->step;
    const Placement *placement = &work->outcome.placement;
    g_autoptr(GString) reason = g_string_new(step->action == ACTION_FETCH ? NULL : step->result.reason);
    FOR_EACH_STRING (table, step->action < ACTION_REBUILD ? work->asset->sql->outside : NULL) {
        const char *version = json_get_text(work->versions, table);
        if (!version || g_strcmp0(version, json_get_text(placement->outside, table)) != 0)
            text_item(reason, ", ", version ? "%s changed" : "%s has no snapshots, and is read on every run",
                      table);
    }
    if (placement->version && !is_as_left(work) && !step->state->unfinished && step->target->durable) {
        g_autofree char *name = engine_table_text(work->asset->engine, work->asset->name);
        Problem *warning = problems_add(
            work->warnings, SEVERITY_WARNING, PROBLEM_OUT_OF_BAND_CHANGE, "another program %s the table %s",
            json_object_get(work->listed, work->asset->name) ? "wrote to" : "dropped", name);
        problem_effect(warning, "It has the rows of its SELECT again.");
        problem_hint(warning,
                     "Let only this project write there: any other needs an engine `schema` of its own.");
        text_item(reason, ", ", "changed by another program");
    }
    string_set(&step->result.reason, reason->str);
}

/* Without _loaded_at; NULL without an error if the table does not end in that. */
static Columns *stored_columns(EngineStep *work, GError **error)
{
    g_autoptr(Columns) columns = engine_columns(work->engine, work->asset->name, error);
    if (!columns || columns_find(columns, STAMP_COLUMN) != columns->pdata[columns->len - 1])
        return NULL;
    g_ptr_array_set_size(columns, (int)columns->len - 1);
    return g_steal_pointer(&columns);
}

static bool require_key(const Asset *asset, const Columns *columns, GError **error)
{
    return columns_require(columns, STRINGS(asset->key), "the key", error) ||
           problem_at(*error, asset->file, asset->sql->key_line, 0);
}

static bool check(EngineStep *work, const char *table, int64_t rows, GError **error)
{
    g_hash_table_insert(work->moved, g_strdup(work->asset->name), g_strdup(table));
    return engine_enforce_checks(work->step, work->engine, &(EngineScope){.tables = work->moved},
                                 work->columns, rows, work->warnings, error);
}

/* A merge by key counts on the stored keys being unique. */
static bool can_merge(EngineStep *work, bool *possible, GError **error)
{
    g_autoptr(Columns) stored =
        json_object_get(work->listed, work->asset->name) ? stored_columns(work, error) : NULL;
    *possible = stored && columns_equal(stored, work->columns);
    bool key_is_known = is_as_left(work) && json_equal(work->outcome.placement.key, work->key);
    return *possible && !key_is_known ? engine_key_holds(work->engine, &work->outcome.table, possible, error)
                                      : !*error;
}

/* Clears `*merged`, and writes nothing, if the table has to be replaced after all. */
static bool merge(EngineStep *work, const EngineStaged *staged, bool *merged, GError **error)
{
    *merged = engine_merge(work->engine, &work->outcome.table, staged, &work->counts, error);
    if (*merged || !engine_found_too_wide(*error))
        return *merged;
    g_clear_error(error);
    Problem *warning = problems_add(work->warnings, SEVERITY_WARNING, PROBLEM_LIMIT_EXCEEDED,
                                    "`%s` has more columns than the engine can merge", work->asset->name);
    problem_effect(warning, "The table was replaced, so every row has a new " STAMP_COLUMN ".");
    problem_hint(warning, "To have only the changes written, give it fewer columns.");
    return true;
}

static bool write_table(EngineStep *work, const EngineStaged *staged, GError **error)
{
    Placement *placement = &work->outcome.placement;
    bool exists = json_object_get(work->listed, work->asset->name) != NULL, merges = false;
    if ((exists && !require_still_own(work->engine, work->asset->engine, work->table, error)) ||
        !can_merge(work, &merges, error) || !engine_record_intent(work->step, error) ||
        !fault_point("engine.commit", error))
        return false;
    work->may_have_written = true;
    work->counts = (WriteCounts){.added = staged->rows, .deleted = exists ? placement->rows : 0};
    if ((merges && !merge(work, staged, &merges, error)) ||
        (!merges && !engine_replace(work->engine, work->table, exists, staged->table, error)) ||
        !fault_point("engine.committed", error))
        return false;
    if (merges)
        engine_discard(work->engine, staged->table);
    if (merges && is_as_left(work) && work->counts.unchanged == staged->rows && !work->counts.deleted)
        return true;
    placement->changed_us = staged->stamp_us;
    placement->writes++;
    g_autoptr(json_t) after =
        maintain_if_due(work->step, work->engine, work->table, &placement->writes, error)
            ? engine_versions(work->engine, WORDS(work->table), error)
            : NULL;
    return after && json_object_update(work->versions, after) == 0;
}

static bool compute(EngineStep *work, GError **error)
{
    Step *step = work->step;
    const Asset *asset = work->asset;
    Placement *placement = &work->outcome.placement;
    if ((!json_object_size(work->listed) && !engine_make_schema(work->engine, error)) ||
        !copy_inputs_up(step, work->engine, work->listed, work->moved, error))
        return false;
    g_autoptr(EngineSelect) select =
        engine_bind(work->engine, asset->sql->source, &(EngineScope){.tables = work->moved}, error);
    if (!select)
        engine_asset_explain(asset, work->engine, NULL, *error);
    if (!select || !require_key(asset, select->columns, error))
        return false;
    work->outcome.table.columns = work->columns = g_ptr_array_ref(select->columns);

    g_autofree char *table = step->target->durable ? staged_table_name(asset->name) : g_strdup(work->table);
    EngineStaged staged = {table, .stamp_us = MAX(g_get_real_time(), placement->changed_us + 1),
                           .float_tolerance = asset->sql->aggregates};
    bool written = engine_stage(work->engine, select, table, staged.stamp_us, &staged.rows, error) &&
                   fault_point("engine.staged", error) && check(work, table, staged.rows, error) &&
                   (!step->target->durable || write_table(work, &staged, error));
    if (!written)
        engine_discard(work->engine, table);
    if (!step->target->durable)
        placement->changed_us = staged.stamp_us;
    placement->rows = staged.rows;
    step->result.computed = "whole";
    return written;
}

/* Its rows are current, and all that may have changed is what they are held to. */
static bool check_stored_rows(EngineStep *work, GError **error)
{
    Step *step = work->step;
    int64_t rows = work->counts.unchanged = work->outcome.placement.rows;
    if (!(work->outcome.table.columns = work->columns = stored_columns(work, error)))
        return !*error && compute(work, error);
    return (step->action != ACTION_UPDATE && json_equal(step->checked, step->state->checked)) ||
           (require_key(work->asset, work->columns, error) &&
            copy_inputs_up(step, work->engine, work->listed, work->moved, error) &&
            check(work, work->table, rows, error));
}

/* A table that cannot come down is still built. It is its readers that fail. */
static bool copy_down(EngineStep *work, GError **error)
{
    if (engine_copy_down(work->step, work->engine, &work->outcome, error) ||
        (!problem_is(*error, PROBLEM_LIMIT_EXCEEDED) && !problem_is(*error, PROBLEM_ENGINE_VALUE_UNFIT)))
        return !*error ||
               problem_effect(*error, "The table in the engine is up to date; the next run copies it down.");
    if (problem_is(*error, PROBLEM_ENGINE_VALUE_UNFIT))
        problem_reword(*error, "`%s` cannot be copied from the engine: %s", work->asset->name,
                       (*error)->message);
    step_log(work->step, "no local copy: %s", (*error)->message);
    g_autoptr(json_t) problem = problem_to_json(*error);
    g_clear_error(error);
    EngineOutcome outcome = work->outcome;
    outcome.placement.copy_problem = problem;
    return engine_record(work->step, &outcome, true, error);
}

static bool finish(EngineStep *work, bool copied, GError **error)
{
    Step *step = work->step;
    Placement *placement = &work->outcome.placement;
    placement->version = json_get_text(work->versions, work->asset->name);
    placement->outside = work->outside;
    if (!json_equal(placement->key, work->key) || !step->target->durable)
        placement->copied_us = 0;
    placement->key = work->key;
    placement->copy_problem = NULL;
    if (!engine_record(step, &work->outcome, copied, error))
        return false;
    work->may_have_written = false;
    copied |= placement->rows <= step->target->row_limit;
    return !copied || state_is_local(step->state) || copy_down(work, error);
}

/* Another run may write any of them while the cluster works, so these are taken before it starts. */
static json_t *table_versions(Strings tables, States *states)
{
    json_t *versions = json_object();
    FOR_EACH_STRING (name, tables) {
        const TableState *input = states_built(states, name);
        json_object_set_new(versions, name, json_integer(input ? input->version : 0));
    }
    return versions;
}

static EngineStep engine_step_new(Step *step, States *states)
{
    const Asset *asset = step->asset;
    const EngineConfig *config = asset->engine;
    EngineStep work = {
        .step = step,
        .asset = asset,
        .before = state_ref(step->state),
        .moved = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .table = step->target->durable ? g_strdup(asset->name) : preview_table_name(asset->name, asset->name),
        .key = json_from_strings(STRINGS(asset->key)),
        .outside = json_object(),
        .warnings = problems_new(),
    };
    Placement placement = placement_of(state_is_in(work.before, config) ? work.before : NULL);
    placement.engine = config->name;
    placement.catalog = config->catalog;
    placement.schema = config->schema;
    work.outcome = (EngineOutcome){
        {work.table, .key = STRINGS(asset->key)}, placement, table_versions(STRINGS(asset->inputs), states)};
    g_auto(GStrv) checked = asset_checked_tables(asset);
    step->checked = table_versions(STRINGS(checked), states);
    return work;
}

bool engine_step_run(Step *step, GError **error)
{
    g_autoptr(States) states = step_ask_to_displace(step, error) && step_check_token(step, error)
                                   ? warehouse_states(step->target->warehouse, error)
                                   : NULL;
    bool copied = states && wants_copy(step, states);
    if (!states || !has_nothing_to_do(step, copied, &step->result.idle, error))
        return false;
    if (step->result.idle) {
        string_set(&step->result.reason, "up to date");
        return true;
    }
    g_auto(EngineStep) work = engine_step_new(step, states);
    if (!(work.engine = open_engine(step, false, error)) || !look(&work, error))
        return false;
    explain_work(&work);
    bool current = step->action < ACTION_REBUILD && step->target->durable &&
                   json_equal(work.outcome.inputs, step->state->inputs) &&
                   versions_are_recorded(step->asset, step->state, work.versions);
    bool needless_copy = !copied && !step->state->remote;
    if (current && step->action == ACTION_FETCH && !needless_copy) {
        string_set(&step->result.reason, "up to date");
        return step->result.idle = true;
    }
    if (!*step->result.reason)
        string_set(&step->result.reason, current ? "no local asset reads it any more" : "an input changed");
    if (!(current ? check_stored_rows(&work, error) : compute(&work, error)) || !finish(&work, copied, error))
        return work.may_have_written &&
               problem_effect(*error,
                              "The table has all of this write or none of it, and the next run settles it.");
    step->result.counts = work.counts;
    step->result.metrics.rows_in = work.outcome.placement.rows;
    problems_copy(step->result.problems, work.warnings);
    return true;
}
