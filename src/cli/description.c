#include "cli/description.h"

#include "cli/behaviour.h"
#include "cli/history.h"
#include "run/ingest/position.h"
#include "run/query/sample.h"
#include "run/transform/position.h"

enum {
    SAMPLE_ROWS = 5,
    RECENT_STEPS = 5,
    SEARCHED_VALUES = 100000,
    MOST_JSON_KEYS = 200,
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
static bool add_contents(json_t *description, Project *project, const AssetStatus *standing, GError **error)
{
    project->policy.no_wait = true;
    g_autoptr(Session) session = session_open(project->warehouse, ACCESS_READ, error);
    if (!session)
        return false;
    g_autofree char *table = session_table(session, standing->name);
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

static json_t *known_columns(Project *project, const AssetStatus *standing)
{
    if (standing->state)
        return columns_to_json(standing->state->columns);
    g_autoptr(json_t) note = ledger_get(project->ledger, NOTE_PREVIEWED, standing->name);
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

static json_t *position_to_json(const TableState *state)
{
    if (!state)
        return json_array();
    g_auto(GStrv) phrases = transform_positions_in_words(state);
    g_autofree char *loaded = ingest_position_text(state);
    if (loaded)
        strings_add(&phrases, loaded);
    return json_from_strings(STRINGS(phrases));
}

json_t *description_writes(Project *project, const char *table)
{
    return ledger_steps(project->ledger, table, RECENT_STEPS);
}

static json_t *writes_to_json(Project *project, const char *table)
{
    g_autoptr(json_t) steps = description_writes(project, table);
    json_t *writes = json_array();
    for (size_t i = 0; i < json_array_size(steps); i++)
        json_array_append_new(writes, history_to_json(json_array_get(steps, i), project->config->timezone));
    return writes;
}

json_t *description_new(Project *project, const AssetStatus *standing, Problems *problems)
{
    const Asset *asset = standing->node ? standing->node->asset : NULL;
    const TableState *state = standing->state;
    bool sound = asset && !asset_is_broken(asset);
    g_autofree char *behaviour = sound ? behaviour_text(asset) : NULL;

    json_t *json = asset_status_to_json(standing, project->config->timezone);
    asset_status_add_edges(standing, json);
    json_object_set_new(json, "description", json_text(asset ? asset->description : NULL));
    json_object_set_new(json, "behavior", json_text(behaviour));
    json_object_set_new(json, "key",
                        json_from_strings(STRINGS(sound   ? asset->key
                                                  : state ? state->key
                                                          : NULL)));
    json_object_set_new(json, "columns", known_columns(project, standing));
    json_object_set_new(json, "checks", checks_to_json(asset));
    json_object_set_new(json, "secrets", json_from_strings(asset ? STRINGS(asset->secrets) : NULL));
    json_object_set_new(json, "position", position_to_json(state));
    if (state && g_strcmp0(state->kind, "ingest") == 0)
        json_object_update_new(json, ingest_position_json(state));
    json_object_set_new(json, "recentWrites", writes_to_json(project, standing->name));
    json_object_set_new(json, "sample", json_null());

    g_autoptr(GError) error = NULL;
    if (state && state->tamper != TAMPER_DROPPED && !add_contents(json, project, standing, &error)) {
        problem_effect(error, "Sample rows and the keys in JSON columns are left out.");
        if (problem_fields(error)->exit == EXIT_BUSY)
            problem_hint(error, "Describe it again when the database is free.");
        if (!problem_is(error, PROBLEM_INTERRUPTED))
            problem_fields(error)->severity = SEVERITY_WARNING;
        problems_take(problems, &error);
    }
    return json;
}
