/* The note is {told: {asset: [trouble]}, queue: [{id, channel, body}], refusal, refusals, triedUs,
 * stalledUs}. */
#include "schedule/alerts.h"

#include "base/words.h"
#include "schedule/alert_body.h"
#include "schedule/alert_delivery.h"
#include "schedule/alert_note.h"

/* Its name among the assets, when no run can start at all. */
#define WHOLE_PROJECT ""
#define STALLED_AFTER_US (2 * G_TIME_SPAN_MINUTE)

/* After so many refusals in a row, delivery is no longer tried by every run. */
#define SLOW_DELIVERY_US (15 * G_TIME_SPAN_MINUTE)
enum {
    QUICK_DELIVERIES = 10,
    LONGEST_QUEUE = 100,
};

typedef struct {
    json_t *told_before, *told;
    Problems *troubles; /* that are news */
    GStrv recovered;
} News;

static void note_trouble(News *news, const char *asset, const char *trouble, const Problem *problem)
{
    if (!problem)
        return;
    g_auto(GStrv) before = json_get_strings(news->told_before, asset);
    if (!strings_contain(STRINGS(before), trouble))
        g_ptr_array_add(news->troubles, g_error_copy(problem));
    g_auto(GStrv) told = json_get_strings(news->told, asset);
    strings_add(&told, trouble);
    json_object_set_new(news->told, asset, json_from_strings(STRINGS(told)));
}

/* While it is being tried again, or cannot be, nobody knows yet whether a trouble is over. */
static void examine(News *news, const AgendaEntry *entry)
{
    const char *name = entry->node->asset->name;
    json_t *before = json_object_get(news->told_before, name);
    if (before && (entry->pending || entry->running || entry->problem || entry->held))
        json_object_set(news->told, name, before);
    note_trouble(news, name, "failing", agenda_entry_is_failing(entry) ? entry->problem : NULL);
    note_trouble(news, name, "waiting", agenda_entry_question(entry));
    note_trouble(news, name, "overdue", entry->pending ? NULL : entry->overdue);
    if (before && !json_object_get(news->told, name))
        strings_add(&news->recovered, name);
}

static void gather(News *news, json_t *note, const AlertFacts *given)
{
    if (given->agenda) {
        json_object_del(note, "stalledUs");
        if (json_object_get(news->told_before, WHOLE_PROJECT))
            strings_add(&news->recovered, WHOLE_PROJECT);
        FOR_EACH (const AgendaEntry, entry, given->agenda->entries)
            examine(news, entry);
        return;
    }
    json_object_update(news->told, news->told_before);
    if (!json_object_get(note, "stalledUs"))
        json_object_set_new(note, "stalledUs", json_integer(given->now_us));
    if (given->now_us - json_get_int(note, "stalledUs") >= STALLED_AFTER_US)
        note_trouble(news, WHOLE_PROJECT, "failing", given->failure);
}

/* Takes `body`. */
static void enqueue(json_t *queue, const Project *project, json_t *body)
{
    g_autoptr(json_t) owned = body;
    g_autofree char *id = g_uuid_string_random();
    g_auto(GStrv) channels = alert_channels(project->config);
    FOR_EACH_STRING (channel, channels)
        json_array_append_new(queue,
                              json_pack("{s:s, s:s, s:O}", "id", id, "channel", channel, "body", owned));
    while (json_array_size(queue) > LONGEST_QUEUE)
        json_array_remove(queue, 0);
}

static void queue_news(json_t *note, const Project *project, const AlertFacts *given)
{
    g_autoptr(Problems) troubles = problems_new();
    News news = {json_object_get(note, "told"), json_object(), troubles, NULL};
    gather(&news, note, given);
    json_object_set_new(note, "told", news.told);
    g_auto(GStrv) recovered = news.recovered;
    json_t *queue = json_object_get(note, "queue");
    if (recovered)
        enqueue(queue, project, alert_body_of_recovery(project, STRINGS(recovered), given->data));
    if (troubles->len)
        enqueue(queue, project, alert_body_of_troubles(project, troubles, given->data));
}

/* Those for a channel that is no longer set are left out. */
static json_t *load_note(Project *project)
{
    json_t *note = alert_note_load(project);
    if (!note)
        return json_pack("{s:{}, s:[]}", "told", "queue");
    g_auto(GStrv) channels = alert_channels(project->config);
    json_t *queue = json_object_get(note, "queue");
    for (size_t i = json_array_size(queue); i-- > 0;)
        if (!strings_contain(STRINGS(channels), json_get_text(json_array_get(queue, i), "channel")))
            json_array_remove(queue, i);
    return note;
}

static void deliver_queue(Project *project, json_t *note, int64_t now_us)
{
    json_t *queue = json_object_get(note, "queue");
    int64_t refusals = json_get_int(note, "refusals");
    if (!json_array_size(queue) ||
        (refusals >= QUICK_DELIVERIES && llabs(now_us - json_get_int(note, "triedUs")) < SLOW_DELIVERY_US &&
         json_object_get(json_array_get(queue, json_array_size(queue) - 1), "tried")))
        return;
    g_auto(GStrv) refusing = NULL;
    for (size_t i = 0; i < json_array_size(queue);) {
        json_t *alert = json_array_get(queue, i);
        const char *channel = json_get_text(alert, "channel");
        g_autoptr(GError) error = NULL;
        json_object_set_new(alert, "tried", json_true());
        if (strings_contain(STRINGS(refusing), channel)) {
            i++;
        } else if (alert_deliver(project, alert, &error)) {
            json_array_remove(queue, i);
            alert_note_save(project, note);
        } else {
            g_autofree char *refusal = secrets_redact(project->secrets, error->message);
            json_object_set_new(note, "refusal", json_text(refusal));
            strings_add(&refusing, channel);
        }
    }
    json_object_set_new(note, "refusals", json_integer(refusing ? refusals + 1 : 0));
    json_object_set_new(note, "triedUs", json_integer(now_us));
    alert_note_save(project, note);
}

static void warn_of_queue(const json_t *note, Problems *warnings)
{
    size_t waiting = json_array_size(json_object_get(note, "queue"));
    const char *refusal = json_get_text(note, "refusal");
    if (!waiting || !refusal)
        return;
    g_autofree char *count = count_of((int64_t)waiting, "alert");
    problem_effect(problems_add(warnings, SEVERITY_WARNING, PROBLEM_ALERT_UNDELIVERED,
                                "%s could not be delivered: %s", count, refusal),
                   "Later runs of `croft run --due` try again.");
}

bool alerts_update(Project *project, const AlertFacts *given, Problems *warnings)
{
    if (!project->config->webhook && !project->config->desktop)
        return true;
    g_autofree char *lock_path = project_state_path(project, "locks/alerts");
    g_autoptr(GError) left_for_later = NULL;
    g_autoptr(Lock) lock = lock_try(lock_path, true, &left_for_later);
    if (!lock)
        return false;
    g_autoptr(json_t) note = load_note(project);
    g_autoptr(json_t) before = json_deep_copy(note);
    queue_news(note, project, given);
    if (!json_equal(note, before) && !alert_note_save(project, note)) {
        problem_hint(problems_add(warnings, SEVERITY_WARNING, PROBLEM_ALERT_UNDELIVERED,
                                  "cannot save an alert in .croft/ledger.sqlite"),
                     "Check that you may write .croft/, and whether the disk is full.");
        return false;
    }
    deliver_queue(project, note, given->now_us);
    warn_of_queue(note, warnings);
    return json_array_size(json_object_get(note, "queue")) == 0;
}

void alerts_warn_undelivered(Project *project, Problems *warnings)
{
    g_autoptr(json_t) note = load_note(project);
    warn_of_queue(note, warnings);
}
