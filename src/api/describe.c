#include "api/describe.h"

#include "api/behaviour.h"
#include "api/copies.h"
#include "api/history.h"
#include "api/query/sample.h"
#include "duck/quote.h"
#include "project/engine_asset.h"
#include "project/engines.h"
#include "project/placement.h"
#include "run/kinds.h"
#include "store/history.h"
#include "validate/column_graph.h"

enum {
    SAMPLE_ROWS = 5,
    RECENT_STEPS = 5,
    SEARCHED_VALUES = 100000,
    MOST_JSON_KEYS = 200,
    ENGINE_PATIENCE_MS = 15 * 1000,
};

/* The keys of objects, and as "[*].name" those of objects in an array, so that each reads as a JSON path. */
static json_t *find_json_keys(Db *db, const char *table, const char *column, GError **error)
{
    g_autoptr(Rows) rows = db_query(
        db, error,
        "WITH seen AS ("
        "    SELECT unnest(json_keys(v) || list_transform(flatten(json_keys(v, '$[*]')),"
        "                                                 lambda k: '[*].' || k)) AS name"
        "    FROM (SELECT %I AS v FROM %s WHERE %I IS NOT NULL LIMIT %d))"
        "SELECT left(name, 200) FROM (SELECT name FROM seen GROUP BY name ORDER BY count(*) DESC, name LIMIT %d)"
        "ORDER BY name",
        column, table, column, SEARCHED_VALUES, MOST_JSON_KEYS);
    if (!rows)
        return NULL;
    json_t *keys = json_array();
    while (rows_next(rows)) {
        g_autofree char *name = rows_text(rows, 0);
        json_array_append_new(keys, json_text(name));
    }
    return keys;
}

/* The columns come from the table itself, which another program may have altered. */
static bool add_contents(json_t *description, Project *project, const AssetStatus *status, GError **error)
{
    project->policy.no_wait = true;
    g_autoptr(Session) session = session_open(project->warehouse, ACCESS_READ, error);
    if (!session)
        return false;
    g_autofree char *table = session_table(session, status->name);
    g_autofree char *select = sql_format("SELECT * FROM %s", table);
    g_autoptr(Columns) columns = db_describe(session->db, select, error);
    if (!columns)
        return false;

    json_t *listed = columns_to_json(columns);
    json_object_set_new(description, "columns", listed);
    for (guint i = 0; i < columns->len; i++) {
        const Column *column = columns->pdata[i];
        if (!g_str_equal(column->type, "JSON"))
            continue;
        json_t *keys = find_json_keys(session->db, table, column->name, error);
        if (!keys)
            return false;
        json_object_set_new(json_array_get(listed, i), "jsonKeys", keys);
    }
    json_t *sample = sample_take(session->db, select, SAMPLE_ROWS, project->secrets, error);
    return sample && json_object_set_new(description, "sample", sample) == 0;
}

static bool add_engine_sample(json_t *description, Project *project, const TableState *state, GError **error)
{
    const EngineConfig *config = engines_find(project->config->engines, state_engine(state));
    json_array_append_new(json_object_get(description, "columns"),
                          json_pack("{s:s, s:s}", "name", STAMP_COLUMN, "type", "TIMESTAMP WITH TIME ZONE"));
    if (!state_is_in(state, config))
        return true;
    g_autoptr(Engine) engine =
        project_engine(project, (EngineSettings){config, .timeout_ms = ENGINE_PATIENCE_MS}, error);
    g_autoptr(Columns) columns = columns_from_json(json_object_get(description, "columns"));
    g_auto(EngineRows) rows = {0};
    g_autoptr(Db) db = engine && engine_read(engine, &(EngineTable){state->name, .columns = columns},
                                             SAMPLE_ROWS, &rows, error)
                           ? db_connect(project->duck, error)
                           : NULL;
    g_autofree char *select = db ? sql_format("SELECT * FROM %s", rows.relation) : NULL;
    json_t *sample = db ? sample_take(db, select, SAMPLE_ROWS, project->secrets, error) : NULL;
    return sample && json_object_set_new(description, "sample", sample) == 0;
}

static json_t *known_columns(Project *project, const AssetStatus *status)
{
    if (status->table)
        return columns_to_json(status->table->columns);
    g_autoptr(json_t) note = ledger_get(project->ledger, NOTE_PREVIEWED, status->name);
    json_t *columns = json_object_get(note, "columns");
    return columns ? json_incref(columns) : json_array();
}

static json_t *checks_to_json(const Asset *asset)
{
    json_t *checks = json_array();
    if (!asset)
        return checks;
    FOR_EACH (const Check, check, asset->checks)
        json_array_append_new(
            checks, json_pack("{s:o, s:b}", "rule", json_text(check->text), "blocking", check->blocking));
    return checks;
}

static void add_updates(json_t *description, Project *project, const Asset *asset, States *states)
{
    const StepKind *kind = asset ? step_kind(asset->kind) : NULL;
    g_autoptr(GError) left_out = NULL;
    if (kind && kind->describe_updates)
        json_object_set_new(description, "incremental",
                            kind->describe_updates(project, asset, states, &left_out));
    if (kind && kind->describe_spend)
        json_object_set_new(description, "spend", kind->describe_spend(project, asset));
    if (asset && asset->history)
        json_object_set_new(description, "history", json_pack("s+", asset->name, HISTORY_SUFFIX));
}

static json_t *describe(Project *project, States *states, const AssetStatus *status, const json_t *writes,
                        Problems *problems)
{
    const Asset *asset = status->node ? status->node->asset : NULL;
    const TableState *state = status->table;
    bool sound = asset && !asset_is_broken(asset);
    g_autofree char *behaviour = sound ? behaviour_text(asset) : NULL;

    json_t *json = asset_status_to_json(status, project->config->timezone);
    asset_status_add_edges(status, json);
    json_object_set_new(json, "description", json_text(asset ? asset->description : NULL));
    json_object_set_new(json, "behavior", json_text(behaviour));
    json_object_set_new(json, "key",
                        json_from_strings(STRINGS(sound && !asset->key_from_source ? asset->key
                                                  : state                          ? state->key
                                                                                   : NULL)));
    json_object_set_new(json, "columns", known_columns(project, status));
    json_object_set_new(json, "checks", checks_to_json(asset));
    json_object_set_new(json, "secrets", json_from_strings(asset ? STRINGS(asset->secrets) : NULL));
    json_object_set_new(json, "position", json_array());
    const StepKind *kind = state ? step_kind_of(state) : NULL;
    if (kind && kind->describe_position)
        kind->describe_position(state, json);
    add_updates(json, project, asset, states);
    json_object_set_new(json, "recentWrites", history_list_to_json(writes, project->config->timezone));
    json_object_set_new(json, "sample", json_null());

    g_autoptr(GError) error = NULL;
    if (state &&
        (state_has_table(state) ? !add_contents(json, project, status, &error)
                                : state->remote && !add_engine_sample(json, project, state, &error))) {
        problem_effect(error, "Sample rows and the keys in JSON columns are left out.");
        if (problem_fields(error)->exit == EXIT_BUSY)
            problem_hint(error, "Describe it again when the database is free.");
        if (!problem_is(error, PROBLEM_INTERRUPTED))
            problem_fields(error)->severity = SEVERITY_WARNING;
        problems_take(problems, &error);
    }
    return json;
}

/* `from` is null where it is not known, as inside TypeScript. */
static bool annotate_columns(Operation *op, const Facts *facts, const Node *node, GError **error)
{
    g_autoptr(ColumnGraph) graph = column_graph_new(op->project, facts, NULL);
    g_autoptr(json_t) sources = column_graph_sources(graph, node, error);
    FOR_EACH_JSON (column, sources ? json_object_get(op->data, "columns") : NULL) {
        const char *name = json_get_text(column, "name");
        json_object_set_new(column, "description", json_text(asset_column_description(node->asset, name)));
        if (node->asset->kind != ASSET_INGEST)
            json_object_set_new(column, "from", json_null());
        json_object_update(column, json_object_get(sources, name));
    }
    return sources != NULL;
}

static const AssetStatus *require_status(const GPtrArray *statuses, const Graph *graph, const char *name,
                                         GError **error)
{
    FOR_EACH (const AssetStatus, status, statuses)
        if (g_str_equal(status->name, name))
            return status;
    const Node *node = graph_require(graph, name, error);
    return node ? statuses->pdata[node->index] : NULL;
}

const DescribeResult *api_describe(Operation *op, const DescribeRequest *request, GError **error)
{
    ProjectSnapshot *snapshot = snapshot_to_read(op, error);
    const AssetStatus *status =
        snapshot ? require_status(asset_statuses_new(op, snapshot), snapshot->graph, request->asset, error)
                 : NULL;
    if (!status)
        return NULL;
    problems_copy(op->problems, status->problems);
    copies_warn_of_outdated(op->problems, snapshot->facts.states, WORDS(status->name));
    json_t *writes =
        OPERATION_OWN(op, ledger_steps(op->project->ledger, status->name, RECENT_STEPS), json_decref);
    json_object_update_new(op->data,
                           describe(op->project, snapshot->facts.states, status, writes, op->problems));
    if (status->node && !annotate_columns(op, &snapshot->facts, status->node, error))
        return NULL;
    if (status->state == ASSET_STATE_NEVER_RUN) {
        if (status->node->asset->kind != ASSET_PUBLISH)
            operation_next(op, "try it, and write nothing", "croft preview %s", status->name);
        operation_next(op, "build it", "croft run %s", status->name);
    }
    DescribeResult *result = OPERATION_RESULT(op, DescribeResult);
    *result = (DescribeResult){status, op->data, writes};
    return result;
}
