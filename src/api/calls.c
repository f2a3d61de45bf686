#include "api/calls.h"

#include "base/units.h"
#include "duck/quote.h"
#include "sql/condition.h"
#include "sql/select.h"
#include "store/spend.h"

static const Column FIELDS[] = {{"method", "VARCHAR"},
                                {"url", "VARCHAR"},
                                {"status", "INTEGER"},
                                {"durationMs", "BIGINT"},
                                {"replayed", "BOOLEAN"}};

/* The calls for one input, once for each of their rows, beside that row as it is now. A row that is gone
 * still has its key. */
static char *calls_with_rows(Session *session, const TableState *input)
{
    g_autoptr(GString) values = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(FIELDS); i++)
        if (!columns_find(input->columns, FIELDS[i].name))
            sql_append(values, ", (call->>%L)::%s AS %I", FIELDS[i].name, FIELDS[i].type, FIELDS[i].name);
    g_auto(GStrv) key = strings_copy(NULL);
    FOR_EACH_STRING (name, input->key) {
        const Column *column = columns_find(input->columns, name);
        if (column) {
            sql_append(values, ", TRY_CAST((row_key::MAP(VARCHAR, VARCHAR))[%L] AS %s) AS %I", column->name,
                       column->type, column->name);
            strings_add(&key, column->name);
        }
    }
    g_autofree char *table = session_table(session, input->name);
    g_autofree char *join = key[0] ? sql_format("LEFT JOIN %s USING (%N)", table, key) : g_strdup("");
    return sql_format("(FROM (SELECT \"#call\" %s FROM _calls WHERE (call->>'input') = %L) %s) AS %I",
                      values->str, input->name, join, input->name);
}

static bool load(Db *db, const json_t *calls, GError **error)
{
    g_autofree char *text = json_print(calls);
    return db_run(
        db, error,
        "CREATE TEMP TABLE _calls AS SELECT * EXCLUDE keys, unnest(if(len(keys) > 0, keys, [NULL])) AS row_key"
        " FROM (SELECT \"#call\", json_merge_patch(whole, '{\"keys\": null}') AS call,"
        "    (whole->'keys')::JSON[] AS keys FROM (SELECT unnest(calls) AS whole,"
        "    unnest(range(len(calls))) AS \"#call\" FROM (SELECT %L::JSON::JSON[] AS calls)))",
        text);
}

/* With several inputs, the condition need fit only one. */
static bool mark_chosen(Session *session, const Library *library, const json_t *calls, const char *where,
                        bool *chosen, GError **error)
{
    g_autoptr(Select) condition = select_parse_condition(session->db, library, where, error);
    if (!condition || !load(session->db, calls, error))
        return false;
    g_auto(GStrv) inputs = NULL;
    FOR_EACH_JSON (call, calls)
        strings_add(&inputs, json_get_text(call, "input"));
    g_autoptr(GError) unbound = NULL;
    bool fitted = false;
    FOR_EACH_STRING (name, inputs) {
        g_autoptr(TableState) input = session_state(session, name);
        g_autofree char *from = calls_with_rows(session, input);
        g_autoptr(GError) problem = NULL;
        g_autoptr(Rows) rows = db_query(session->db, &problem, "SELECT DISTINCT \"#call\" FROM %s WHERE (%s)",
                                        from, condition->text);
        fitted |= rows != NULL;
        while (rows && rows_next(rows))
            chosen[rows_int(rows, 0)] = true;
        if (problem && (!unbound || input->built)) {
            g_clear_error(&unbound);
            unbound = g_steal_pointer(&problem);
        }
    }
    if (!fitted && unbound)
        g_propagate_error(error, g_steal_pointer(&unbound));
    return !*error;
}

static bool choose(Project *project, const json_t *calls, const char *where, bool *chosen, GError **error)
{
    g_autoptr(Session) session = session_open(project->warehouse, ACCESS_READ, error);
    if (!session)
        return false;
    return mark_chosen(session, project->library, calls, where, chosen, error) ||
           condition_blame(*error, "--where");
}

/* `key` is an object, a list of them for a batch, and null for a request outside any row. */
static json_t *as_shown(json_t *call, const char *timezone)
{
    json_t *keys = json_object_get(call, "keys");
    json_t *shown = json_pack("{s:o, s:O?}", "at", time_to_json(json_get_int(call, "atUs"), timezone), "key",
                              json_array_size(keys) > 1 ? keys : json_array_get(keys, 0));
    FOR_EACH_STRING (field, WORDS("method", "url", "status", "durationMs", "tokens", "replayed"))
        json_object_set(shown, field, json_object_get(call, field));
    return shown;
}

json_t *calls_find(Project *project, const char *asset, const char *where, GError **error)
{
    g_autofree char *folder = project_asset_path(project, ASSET_PATH_SPEND, asset);
    g_autoptr(SpendRecord) record = spend_record_find(folder);
    g_autoptr(json_t) calls = record ? spend_calls(record) : json_array();
    g_autofree bool *chosen = g_new0(bool, json_array_size(calls) + 1);
    if (where && !choose(project, calls, where, chosen, error))
        return NULL;
    json_t *found = json_array();
    FOR_EACH_JSON (call, calls)
        if (!where || chosen[call_index])
            json_array_append_new(found, as_shown(call, project->config->timezone));
    return found;
}
