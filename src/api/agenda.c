#include "api/agenda.h"

GTimeZone *operation_zone(Operation *op)
{
    if (op->zone)
        return op->zone;
    problem_hint(problems_add(op->problems, SEVERITY_WARNING, PROBLEM_INSTALL_INCOMPLETE,
                              "this machine has no rules for the time zone %s, so schedules go by UTC",
                              op->project->config->timezone),
                 "Install the package tzdata.");
    op->zone = g_time_zone_new_utc();
    return op->zone;
}

static void find_running(const Project *project, const Graph *graph, const json_t *only, bool *running)
{
    FOR_EACH (const Node, node, graph->nodes)
        if (node->scheduled &&
            (!only || json_object_get(json_object_get(only, node->asset->name), "problem")))
            running[node->index] |= project_is_building(project, node->asset->name);
}

static bool has_schedules(const Graph *graph)
{
    FOR_EACH (const Node, node, graph->nodes)
        if (node->scheduled)
            return true;
    return false;
}

const Agenda *agenda_read(Operation *op, const Facts *facts, const ScheduleSwitch *setting, int64_t now_us,
                          json_t **attempts)
{
    /* A step that is going on is on record as killed. Whether it is just ending or just starting, one of the
     * two looks at the locks finds it. */
    g_autofree bool *running = g_new0(bool, facts->graph->nodes->len + 1);
    find_running(op->project, facts->graph, NULL, running);
    g_autoptr(json_t) notes = ledger_get_all(op->project->ledger, NOTE_ATTEMPTS);
    find_running(op->project, facts->graph, notes, running);

    GTimeZone *zone = has_schedules(facts->graph) ? operation_zone(op) : NULL;
    Agenda *agenda = agenda_new(&(AgendaFacts){facts, notes, running, setting, zone, now_us});
    if (attempts)
        *attempts = g_steal_pointer(&notes);
    return OPERATION_OWN(op, agenda, agenda_free);
}
