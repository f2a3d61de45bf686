#include "plan/plan.h"

#include "project/code_asset.h"
#include "project/placement.h"
#include "project/sql_asset.h"

/* Why an asset is in the plan. */
typedef struct {
    bool included, named, upstream, excluded;
    bool passed_over; /* in a preview */
} Inclusion;

static bool mark_selected(const Graph *graph, const Selection *selection, Inclusion *marks, GError **error)
{
    g_autofree bool *named = selectors_match(graph, selection->selectors.include, error);
    g_autofree bool *excluded = named ? selectors_match(graph, selection->selectors.exclude, error) : NULL;
    if (!excluded)
        return false;
    for (guint i = 0; i < graph->nodes->len; i++) {
        named[i] &= !excluded[i];
        marks[i] = (Inclusion){.named = named[i], .excluded = excluded[i]};
    }
    if (!selection->preview && !selection->only)
        graph_mark_downstream(graph, named);
    for (guint i = 0; i < graph->nodes->len; i++)
        marks[i].included = named[i];
    return true;
}

/* A preview carries a change from one named asset to the next, but never pays or fetches unasked. */
static void mark_between(const Graph *graph, Inclusion *marks)
{
    g_autofree bool *feeds_named = g_new0(bool, graph->nodes->len + 1);
    FOR_EACH (const Node, node, graph->nodes)
        FOR_EACH (const Node, needed, node->needs)
            feeds_named[needed->index] |= marks[node->index].named;
    graph_mark_upstream(graph, feeds_named);
    FOR_EACH (const Node, node, graph->nodes) {
        Inclusion *mark = &marks[node->index];
        FOR_EACH (const Node, needed, node->needs) {
            if (!feeds_named[node->index] || !marks[needed->index].included ||
                node->asset->kind == ASSET_INGEST)
                continue;
            mark->passed_over = node->asset->requests;
            mark->included |= !mark->passed_over;
        }
    }
}

static bool is_usable(const Facts *facts, const Node *node, const Asset *reader)
{
    const TableState *state = states_built(facts->states, node->asset->name);
    return state && state->tamper != TAMPER_DROPPED && (state->history || !node->asset->history) &&
           state_is_readable(state, reader->engine);
}

static void mark_upstream(const Facts *facts, bool refresh, Inclusion *marks)
{
    for (guint i = facts->graph->nodes->len; i-- > 0;) {
        const Node *node = facts->graph->nodes->pdata[i];
        if (!marks[i].included || marks[i].excluded)
            continue;
        FOR_EACH (const Node, needed, node->needs) {
            Inclusion *mark = &marks[needed->index];
            mark->upstream |= refresh && (marks[i].named || marks[i].upstream);
            mark->included |= mark->upstream || !is_usable(facts, needed, node->asset);
        }
    }
}

static bool takes_redo(const Asset *asset)
{
    return asset->kind == ASSET_TRANSFORM && asset->incremental;
}

static bool is_transform(const Asset *asset)
{
    return asset->kind == ASSET_TRANSFORM;
}

static bool takes_from(const Asset *asset)
{
    return asset->kind == ASSET_INGEST && asset->incremental && !asset->local_files;
}

static bool is_ingest(const Asset *asset)
{
    return asset->kind == ASSET_INGEST;
}

static bool require_selected(const Plan *plan, bool (*takes)(const Asset *), const char *flag,
                             const char *kind, GError **error)
{
    FOR_EACH (const PlanItem, item, plan->items)
        if (item->named && (takes(item->node->asset) || asset_is_broken(item->node->asset)))
            return true;
    fail(error, PROBLEM_USAGE_ERROR, "%s applies to %s, and none is selected", flag, kind);
    return problem_hint(*error, "Name one, or leave out %s.", flag);
}

static bool check_flags(const Plan *plan, GError **error)
{
    const Selection *selection = &plan->selection;
    if (selection->rebuild && !strings_count(selection->selectors.include)) {
        fail(error, PROBLEM_USAGE_ERROR, "--rebuild needs the names of the assets to rebuild");
        return problem_hint(*error, "Name them, as in `croft run NAME --rebuild`.");
    }
    if (selection->rebuild && selection->redo) {
        fail(error, PROBLEM_USAGE_ERROR, "--rebuild and --redo exclude each other");
        return problem_hint(*error,
                            "--redo processes some rows again in place; --rebuild starts the table over.");
    }
    if (selection->reconcile && (selection->from || selection->rebuild)) {
        fail(error, PROBLEM_USAGE_ERROR, "--reconcile and %s exclude each other",
             selection->from ? "--from" : "--rebuild");
        return problem_hint(*error, "--reconcile fetches everything, and writes only what differs.");
    }
    if (selection->reconcile && !selection->remaining &&
        !require_selected(plan, ingest_merges_fetches, "--reconcile", "an incremental ingest with a key",
                          error))
        return false;
    if (selection->where && !require_selected(plan, is_transform, "--where", "a TypeScript transform", error))
        return false;
    if (selection->remaining)
        return true;
    if (selection->redo && !require_selected(plan, takes_redo, "--redo", "an incremental transform", error))
        return false;
    if (selection->from && !require_selected(plan, takes_from, "--from", "an ingest with a cursor", error))
        return false;
    return !selection->allow_shrink ||
           require_selected(plan, is_ingest, "--allow-shrink", "an ingest", error);
}

Plan *plan_new_empty(void)
{
    return g_memdup2(&(Plan){.items = g_ptr_array_new_with_free_func(g_free)}, sizeof(Plan));
}

Plan *plan_new(const Facts *facts, const Selection *selection, GError **error)
{
    const Graph *graph = facts->graph;
    bool bare = !strings_count(selection->selectors.include);
    g_autofree Inclusion *marks = g_new0(Inclusion, graph->nodes->len + 1);
    if (!mark_selected(graph, selection, marks, error))
        return NULL;
    if (selection->preview)
        mark_between(graph, marks);
    mark_upstream(facts, selection->upstream, marks);

    g_autoptr(Plan) plan = plan_new_empty();
    plan->selection = *selection;
    FOR_EACH (const Node, node, graph->nodes) {
        const Asset *asset = node->asset;
        Inclusion mark = marks[node->index];
        if (selection->preview && asset->kind == ASSET_PUBLISH) {
            mark.passed_over = mark.named;
            mark.included = false;
        }
        if (mark.passed_over && !mark.included)
            strings_add(&plan->passed_over, asset->name);
        if (!((bare && !selection->preview) || mark.included) || mark.excluded ||
            (selection->remaining && !strings_contain(selection->remaining, asset->name)))
            continue;
        /* With no selector, the flags for ingests mean all that they fit. */
        bool implied = bare && (selection->from ? takes_from(asset) : is_ingest(asset));
        bool fetch = asset_has_sources(asset) && (bare || mark.named || mark.upstream);
        PlanItem item = {node, mark.named || implied,
                         .fetch = !fetch             ? NULL
                                  : is_ingest(asset) ? "ingests are fetched on every run"
                                                     : "the engine is asked whether anything has changed"};
        if (fetch && item.named && selection->reconcile && ingest_merges_fetches(asset))
            item.fetch = "--reconcile fetches everything";
        g_ptr_array_add(plan->items, g_memdup2(&item, sizeof item));
    }
    return check_flags(plan, error) ? g_steal_pointer(&plan) : NULL;
}

void plan_free(Plan *plan)
{
    g_ptr_array_unref(plan->items);
    g_strfreev(plan->passed_over);
    g_free(plan);
}

bool plan_includes(const Plan *plan, const char *name)
{
    FOR_EACH (const PlanItem, item, plan->items)
        if (g_str_equal(item->node->asset->name, name))
            return true;
    return false;
}

Verdict *plan_verdict(const Plan *plan, const PlanItem *item, const Facts *facts)
{
    const Selection *selection = &plan->selection;
    const Asset *asset = item->node->asset;
    const TableState *state = g_hash_table_lookup(facts->states, asset->name);
    Verdict *verdict = verdict_new(facts, asset);
    if (item->named && selection->rebuild) {
        g_ptr_array_set_size(verdict->problems, 0);
        verdict->restart |= is_ingest(asset) || asset->incremental || (state && state->tamper != TAMPER_NONE);
        verdict_because(verdict, is_ingest(asset) ? ACTION_FETCH : ACTION_REBUILD, "--rebuild");
    } else if (item->named && selection->redo && takes_redo(asset)) {
        if (!problems_first_error(verdict->problems))
            g_ptr_array_set_size(verdict->problems, 0);
        verdict_demand_work(verdict, asset, "--redo");
    } else if (item->named && state && state->failed_rows > 0) {
        verdict_demand_work(verdict, asset, "failed rows are tried again");
    }
    if (verdict->action < ACTION_FETCH && item->fetch && asset->kind == ASSET_ENGINE && !selection->preview)
        verdict_because(verdict, ACTION_FETCH, "%s", item->fetch);
    else if (verdict->action < ACTION_FETCH && (item->fetch || selection->preview))
        verdict_demand_work(verdict, asset, selection->preview ? "preview" : item->fetch);
    return verdict;
}

/* Turns the verdict into a skip if the step could not be carried out, and returns whether it did. */
static bool skip_if_barred(Verdict *verdict, const Node *node, GHashTable *barred)
{
    const Problem *problem = problems_first_error(verdict->problems);
    g_autofree char *reason = asset_is_broken(node->asset) ? g_strdup("its file has errors")
                              : problem                    ? g_strdup(problem->message)
                                                           : NULL;
    FOR_EACH (const Node, needed, node->needs)
        if (!reason && g_hash_table_contains(barred, needed->asset->name))
            reason = g_strdup_printf("needs %s, which cannot run", needed->asset->name);
    if (!reason)
        return false;
    g_clear_pointer(&verdict->reasons, g_strfreev);
    strings_add(&verdict->reasons, reason);
    verdict->action = ACTION_SKIP;
    return true;
}

/* `changing` has assets, and a history changes with its asset. */
static bool may_change(const Facts *facts, GHashTable *changing, const char *table)
{
    const Node *maker = graph_find_maker(facts->graph, table);
    return maker && g_hash_table_contains(changing, maker->asset->name);
}

GPtrArray *plan_forecast(const Plan *plan, const Facts *facts)
{
    GPtrArray *verdicts = g_ptr_array_new_with_free_func((GDestroyNotify)verdict_free);
    g_autoptr(GHashTable) changing = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) barred = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const PlanItem, item, plan->items) {
        const Asset *asset = item->node->asset;
        g_autoptr(Verdict) own = verdict_new(facts, asset);
        Verdict *verdict = plan_verdict(plan, item, facts);
        bool only_asks = asset->engine && verdict->action == ACTION_FETCH;
        FOR_EACH_STRING (input, asset->inputs) {
            g_autofree char *reason = g_strdup_printf("if input %s changes", input);
            if ((verdict->action < ACTION_FETCH || only_asks) && may_change(facts, changing, input))
                verdict_demand_work(verdict, asset, reason);
        }
        g_auto(GStrv) checked = asset_checked_tables(asset);
        FOR_EACH_STRING (table, checked)
            if (verdict->action == ACTION_SKIP && may_change(facts, changing, table))
                verdict_because(verdict, ACTION_CHECK, "if %s, which a check reads, changes", table);
        const Problem *refusal = facts->refusals ? g_hash_table_lookup(facts->refusals, asset->name) : NULL;
        if (refusal && verdict->action == ACTION_FETCH && !verdict->restart)
            g_ptr_array_add(verdict->problems, g_error_copy(refusal));
        bool same_files = asset->local_files && own->action < ACTION_FETCH && !verdict->restart;
        if (skip_if_barred(verdict, item->node, barred))
            g_hash_table_add(barred, asset->name);
        else if (same_files && verdict->action == ACTION_FETCH)
            string_set(&verdict->reasons[strings_count(STRINGS(verdict->reasons)) - 1],
                       "its files are unchanged");
        else if (verdict->action > ACTION_FETCH ||
                 (verdict->action == ACTION_FETCH && (!only_asks || asset->sql->outside[0])))
            g_hash_table_add(changing, asset->name);
        g_ptr_array_add(verdicts, verdict);
    }
    return verdicts;
}
