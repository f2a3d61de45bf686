#include "api/undo/impact.h"

#include "base/words.h"
#include "run/kinds.h"

enum {
    LISTED_RUNS = 5
};

typedef struct {
    const UndoPlan *plan;
    const GPtrArray *versions; /* one for each reversal */
    Session *session;
    const bool *reached; /* by node: its table is taken back, or computed from one that is */
} Forecast;

static json_t *table_to_json(const Reversal *reversal)
{
    WriteCounts counts = {0};
    json_t *later = json_array();
    for (guint i = reversal->count; i-- > 0;) {
        const WriteRecord *record = reversal->records->pdata[i];
        counts.added += record->counts.added;
        counts.updated += record->counts.updated;
        counts.deleted += record->counts.deleted;
        if (record->run.id != reversal_record(reversal)->run.id)
            json_array_append_new(later, json_from_id(record->run.id));
    }
    return json_pack("{s:o, s:I, s:I, s:I, s:b, s:o}", "asset", json_text(reversal->state->name), "added",
                     (json_int_t)counts.added, "updated", (json_int_t)counts.updated, "deleted",
                     (json_int_t)counts.deleted, "removed", reversal_record(reversal)->first, "laterRuns",
                     later);
}

static const TableVersion *reverted(const Forecast *forecast, const char *table)
{
    guint index = 0;
    return g_ptr_array_find(forecast->plan->reversals, undo_plan_find(forecast->plan, table), &index)
               ? forecast->versions->pdata[index]
               : NULL;
}

/* A computed table will most likely be again what it was before the run. NULL if its log does not tell. */
static TableVersion *expected_version(const Forecast *forecast, const TableState *state, bool reached,
                                      GError **error)
{
    g_autoptr(GPtrArray) records = reached ? writes_read(forecast->session, state, error) : g_ptr_array_new();
    guint count = 0;
    while (records && count < records->len &&
           ((const WriteRecord *)records->pdata[count])->began_us >= forecast->plan->started_us)
        count++;
    if (!records || (count && !version_is_logged(state, records->pdata[count - 1])))
        return NULL;
    return count ? version_before(forecast->session, state, (WriteRecord **)records->pdata, count, error)
                 : version_current(forecast->session, state, error);
}

/* Adds to `count`, or makes it negative if the rows cannot be told. */
static bool count_input(const Forecast *forecast, const Asset *asset, const char *input, bool reached,
                        int64_t *count, GError **error)
{
    Session *session = forecast->session;
    g_autoptr(TableState) state = session_state(session, asset->name);
    g_autoptr(TableState) input_state = session_state(session, input);
    const TableVersion *then = reverted(forecast, asset->name);
    const TableVersion *input_then = reverted(forecast, input);
    if (!state->built || !input_state->built || (!then && !reached) ||
        (asset->incremental && !json_object_get(state->positions, input)))
        return true;
    g_autoptr(TableVersion) current = then ? NULL : version_current(session, state, error);
    g_autoptr(TableVersion) expected =
        input_then || *error ? NULL : expected_version(forecast, input_state, reached, error);
    int64_t repeats = -1;
    if (*error || ((input_then || expected) &&
                   !step_kind(asset->kind)
                        ->count_repeats(session, asset, state, then ? then : current,
                                        input_then ? input_then : expected, &repeats, error)))
        return false;
    *count = *count < 0 || repeats < 0 ? -1 : *count + repeats;
    return true;
}

static bool add_payments(const Forecast *forecast, const Graph *graph, json_t *list, GError **error)
{
    FOR_EACH (const Node, node, graph->nodes) {
        const Asset *asset = node->asset;
        if (asset_is_broken(asset) || !asset->requests || !step_kind(asset->kind)->count_repeats)
            continue;
        int64_t count = 0;
        FOR_EACH_STRING (input, asset->inputs)
            if (!count_input(forecast, asset, input, forecast->reached[graph_find_maker(graph, input)->index],
                             &count, error))
                return false;
        if (count)
            json_array_append_new(list, json_pack("{s:o, s:o?}", "asset", json_text(asset->name), "rows",
                                                  count > 0 ? json_integer(count) : NULL));
    }
    return true;
}

json_t *undo_impact(const UndoPlan *plan, const Graph *graph, Session *session, GError **error)
{
    g_autofree bool *reached = g_new0(bool, graph->nodes->len + 1);
    FOR_EACH (const Node, node, graph->nodes) {
        reached[node->index] = undo_plan_find(plan, node->asset->name);
        FOR_EACH (const Node, needed, node->needs)
            reached[node->index] |= reached[needed->index];
    }
    g_autoptr(json_t) impact = json_pack("{s:[], s:o, s:[]}", "tables", "following",
                                         json_from_strings(STRINGS(plan->following)), "paidAgain");
    FOR_EACH (const Reversal, reversal, plan->reversals)
        json_array_append_new(json_object_get(impact, "tables"), table_to_json(reversal));

    g_autoptr(GPtrArray) versions = undo_plan_open(plan, session, error);
    bool counted = versions && add_payments(&(Forecast){plan, versions, session, reached}, graph,
                                            json_object_get(impact, "paidAgain"), error);
    undo_plan_close(plan, session, *error);
    return counted ? g_steal_pointer(&impact) : NULL;
}

static void append_table(GString *text, const json_t *table)
{
    g_autoptr(GString) counts = g_string_new(NULL);
    FOR_EACH_STRING (field, WORDS("added", "updated", "deleted")) {
        g_autofree char *count = count_text(json_get_int(table, field));
        if (json_get_int(table, field))
            text_item(counts, ", ", "%s %s", count, field);
    }
    text_item(text, "; ", "`%s` (%s)", json_get_text(table, "asset"),
              json_get_bool(table, "removed") ? "the whole table, which goes to the trash"
              : counts->len                   ? counts->str
                                              : "only its position");
    const json_t *later = json_object_get(table, "laterRuns");
    size_t count = json_array_size(later);
    for (size_t i = 0; i < MIN(count, LISTED_RUNS); i++)
        g_string_append_printf(text, "%s%s",
                               i           ? ", "
                               : count > 1 ? ", with the later runs "
                                           : ", with the later run ",
                               json_string_value(json_array_get(later, i)));
    if (count > LISTED_RUNS)
        g_string_append_printf(text, " and %zu more", count - LISTED_RUNS);
}

char *undo_impact_text(const UndoPlan *plan, const json_t *impact)
{
    g_autoptr(GString) tables = g_string_new(NULL);
    const json_t *list = json_object_get(impact, "tables");
    FOR_EACH_JSON (item, list)
        append_table(tables, item);

    g_autoptr(GString) paid = g_string_new(NULL);
    list = json_object_get(impact, "paidAgain");
    FOR_EACH_JSON (entry, list) {
        g_autofree char *rows = count_of(json_get_int(entry, "rows"), "row");
        text_item(paid, ", and ", "`%s` would pay again for %s", json_get_text(entry, "asset"),
                  json_get_int(entry, "rows") ? rows : "the rows that change back");
    }
    return g_strdup_printf("undoing run %" G_GINT64_FORMAT " takes back the writes to %s. %s", plan->run,
                           tables->str, paid->len ? paid->str : "No row would be paid for again");
}
