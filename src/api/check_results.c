#include "api/check_results.h"

#include "api/query/sample.h"
#include "api/snapshot.h"
#include "store/checks.h"

enum {
    SAMPLE_ROWS = 100
};

static bool apply(Operation *op, Session *session, const TableState *state, const Check *check,
                  json_t *result, GError **error)
{
    if (check->kind == CHECK_MIN_ROWS)
        return json_object_set_new(result, "holds", json_boolean(state->rows >= check->min_rows)) == 0;
    g_autofree char *table = session_table(session, state->name);
    g_autofree char *from = check_offenders(check, table);
    g_autoptr(Columns) columns = columns_stamped(state->columns);
    int64_t count = 0;
    if (!check_bind(check, session->db, table, columns, error) ||
        !db_count(session->db, &count, error, "SELECT count(*) FROM %s", from))
        return false;
    g_autofree char *select = sql_format("SELECT * FROM %s", from);
    json_t *sample =
        count ? sample_take(session->db, select, SAMPLE_ROWS, op->project->secrets, error) : json_null();
    return sample && json_object_update_new(result, json_pack("{s:b, s:I, s:o}", "holds", count == 0, "count",
                                                              (json_int_t)count, "sample", sample)) == 0;
}

bool api_check_results(Operation *op, const char *asset, GError **error)
{
    ProjectSnapshot *snapshot = snapshot_to_read(op, error);
    const Node *node = snapshot ? graph_require(snapshot->graph, asset, error) : NULL;
    g_autoptr(Session) session = node ? session_open(op->project->warehouse, ACCESS_READ, error) : NULL;
    if (!session)
        return false;
    g_autoptr(TableState) state = session_state(session, node->asset->name);
    json_t *results = json_array();
    FOR_EACH (const Check, check, node->asset->checks) {
        json_t *result = json_pack("{s:o, s:b, s:i, s:n}", "rule", json_text(check->text), "blocking",
                                   check->blocking, "line", check->line, "holds");
        json_array_append_new(results, result);
        g_autoptr(GError) unfit = NULL;
        /* An engine is not asked. What blocks has held at its last write. */
        bool on_engine = node->asset->kind == ASSET_ENGINE;
        if (on_engine && state->built && check->blocking && !checks_changed(node->asset, state))
            json_object_set_new(result, "holds", json_true());
        if (!on_engine && state->built && !state->remote && !apply(op, session, state, check, result, &unfit))
            json_object_set_new(result, "error", problem_to_json(unfit));
    }
    operation_set(op, "checks", results);
    return true;
}
