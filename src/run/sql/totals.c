#include "run/sql/totals.h"

#include "store/writes.h"

enum {
    OTHERS_SHARE = 4 /* for "auto", the changed input has so many times the rows of all the others */
};

static const DeltaInput *sole_changed(const GPtrArray *inputs)
{
    const DeltaInput *changed = NULL;
    FOR_EACH (const DeltaInput, input, inputs) {
        if (input->removed && changed)
            return NULL;
        changed = input->removed ? input : changed;
    }
    return changed;
}

/* The shortcut saves one reading of `input`. It reads the others whole, twice, and may still fail. */
static bool would_pay(const DeltaInput *input, const GPtrArray *inputs)
{
    int64_t others = 0;
    FOR_EACH (const DeltaInput, other, inputs)
        others += other == input ? 0 : other->rows;
    return input->rows >= MAX(ROW_GROUP_ROWS, others * OTHERS_SHARE);
}

/* The relations of a change may have rows too many, such as one that only got a new _file, or that came and
 * went again. They have none if one write made the change, and they agree with its counts. */
bool totals_adjust(Step *step, Session *session, const Delta *delta, const GPtrArray *inputs,
                   const char *select, char **source, GError **error)
{
    const DeltaInput *input = sole_changed(inputs);
    bool thrifty = step->project->config->incremental_sql == INCREMENTAL_AUTO;
    if (!input || (thrifty && !would_pay(input, inputs)))
        return true;
    g_autoptr(TableState) state = session_state(session, input->name);
    g_autoptr(WriteRecord) write = writes_only_since(state, json_get_int(step->state->inputs, input->name));
    g_autofree char *table = session_table(session, step->asset->name);
    g_autofree char *totals = write ? delta_totals_sql(delta, input, select, table) : NULL;
    if (!totals)
        return true;

    int64_t sure = 0;
    if (!db_run(session->db, error, "CREATE TEMP TABLE _totals AS %s", totals) ||
        !db_count(session->db, &sure, error,
                  "SELECT count(*) WHERE NOT EXISTS (FROM _totals WHERE NOT " DELTA_SETTLED ")"
                  " AND (SELECT count(*) FROM %s) = %D AND (SELECT count(*) FROM %s) = %D",
                  input->removed, write->counts.updated + write->counts.deleted, input->arrived,
                  write->counts.updated + write->counts.added))
        return false;
    if (sure) {
        *source = g_strdup("(SELECT * EXCLUDE (" DELTA_SETTLED ") FROM _totals)");
        step_log(step, "adjusted the stored totals, without reading `%s`", input->name);
    }
    return true;
}
