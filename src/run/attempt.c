#include "run/attempt.h"

#include "base/clock.h"
#include "plan/verdict.h"

#define FIRST_RETRY_US (30 * G_TIME_SPAN_SECOND)
#define LONGEST_RETRY_US G_TIME_SPAN_HOUR

enum {
    RETRY_GROWTH = 4
};

/* Takes in writes that left no record: a restore, a killed run, an earlier release of croft. The
 * record may also be newer than the state, if a run ended between the reading of the two. */
static void follow_table(Attempt *attempt, const TableState *table)
{
    if (!attempt->started_us)
        attempt->started_us = attempt->ended_us = table->success_us;
    if (!attempt->changed_us || table->stamp_us > attempt->stamp_us)
        attempt->changed_us = table->stamp_us ? table->stamp_us : table->success_us;
    attempt->stamp_us = MAX(attempt->stamp_us, table->stamp_us);
}

Attempt *attempt_from_json(const json_t *json, const TableState *table)
{
    const json_t *problem = json_object_get(json, "problem");
    Attempt *attempt = g_new(Attempt, 1);
    *attempt = (Attempt){
        .definition = g_strdup(json_get_text(json, "definition")),
        .fingerprint = g_strdup(json_get_text(json, "fingerprint")),
        .scheduled = json_get_bool(json, "scheduled"),
        .held_us = json_get_int(json, "heldUs"),
        .started_us = json_get_int(json, "startedUs"),
        .ended_us = json_get_int(json, "endedUs"),
        .unattended = json_get_bool(json, "unattended"),
        .problem = problem ? problem_from_json(problem) : NULL,
        .tries = (int)json_get_int(json, "tries"),
        .failures = (int)json_get_int(json, "failures"),
        .retry_us = json_get_int(json, "retryUs"),
        .failing = json_get_bool(json, "failing"),
        .changed_us = json_get_int(json, "changedUs"),
        .built_us = json_get_int(json, "builtUs"),
        .stamp_us = json_get_int(json, "stampUs"),
    };
    if (table)
        follow_table(attempt, table);
    return attempt;
}

Attempt *attempt_load(Ledger *ledger, const char *asset, const TableState *table)
{
    g_autoptr(json_t) json = ledger_get(ledger, NOTE_ATTEMPTS, asset);
    return attempt_from_json(json, table);
}

static void set_number(json_t *json, const char *name, int64_t number)
{
    if (number)
        json_object_set_new(json, name, json_integer(number));
}

static void set_flag(json_t *json, const char *name, bool flag)
{
    if (flag)
        json_object_set_new(json, name, json_true());
}

bool attempt_save(const Attempt *attempt, const Project *project, const char *asset)
{
    g_autoptr(json_t) problem = attempt->problem ? problem_to_json(attempt->problem) : NULL;
    g_autoptr(json_t) json = json_pack("{s:s*, s:s*, s:o*}", "definition", attempt->definition, "fingerprint",
                                       attempt->fingerprint, "problem",
                                       problem ? secrets_redact_json(project->secrets, problem) : NULL);
    set_flag(json, "scheduled", attempt->scheduled);
    set_number(json, "heldUs", attempt->held_us);
    set_number(json, "startedUs", attempt->started_us);
    set_number(json, "endedUs", attempt->ended_us);
    set_flag(json, "unattended", attempt->unattended);
    set_number(json, "tries", attempt->tries);
    set_number(json, "failures", attempt->failures);
    set_number(json, "retryUs", attempt->retry_us);
    set_flag(json, "failing", attempt->failing);
    set_number(json, "changedUs", attempt->changed_us);
    set_number(json, "builtUs", attempt->built_us);
    set_number(json, "stampUs", attempt->stamp_us);
    return ledger_put(project->ledger, NOTE_ATTEMPTS, asset, json);
}

void attempt_free(Attempt *attempt)
{
    g_free(attempt->definition);
    g_free(attempt->fingerprint);
    g_clear_error(&attempt->problem);
    g_free(attempt);
}

bool attempt_defers_to_table(const Attempt *attempt, const TableState *table)
{
    return table && !table->unapproved &&
           (!attempt->definition || (table->success_us > attempt->built_us &&
                                     g_strcmp0(table->fingerprint, attempt->fingerprint) != 0));
}

bool attempt_approves(const Attempt *attempt, const Asset *asset, const TableState *table)
{
    if (!asset->definition)
        return false;
    return g_strcmp0(asset->definition, attempt->definition) == 0 ||
           (attempt_defers_to_table(attempt, table) &&
            g_strcmp0(table->fingerprint, asset->fingerprint) == 0 && !checks_changed(asset, table));
}

void attempt_approve(Attempt *attempt, const Asset *asset, bool scheduled)
{
    string_set(&attempt->definition, asset->definition);
    string_set(&attempt->fingerprint, asset->fingerprint);
    attempt->scheduled = scheduled;
    attempt->held_us = 0;
}

json_t *attempts_loadable(json_t *notes, States *states)
{
    json_t *loadable = json_object();
    FOR_EACH_MEMBER (name, note, notes)
        json_object_set(loadable, name, json_object_get(note, "definition"));
    g_auto(GStrv) tables = sorted_keys(states);
    FOR_EACH_STRING (table, tables) {
        g_autoptr(Attempt) attempt = attempt_from_json(json_object_get(notes, table), NULL);
        if (attempt_defers_to_table(attempt, states_made(states, table)))
            json_object_set_new(loadable, table, json_true());
    }
    return loadable;
}

void attempt_begin_unattended(Attempt *attempt, const Asset *asset, bool is_retry)
{
    attempt->started_us = attempt->ended_us = clock_now_us();
    attempt->unattended = true;
    attempt->tries = is_retry ? attempt->tries + 1 : 1;
    attempt->failures++;
    /* A reboot is no fault of the asset's, whatever its `retries`. */
    attempt->retry_us = attempt->tries <= MAX(asset->retries, DEFAULT_RETRIES) ? attempt->started_us : 0;
    g_clear_error(&attempt->problem);
    fail(&attempt->problem, PROBLEM_INTERRUPTED, "croft was stopped or killed while it ran `%s`",
         asset->name);
    problem_hint(attempt->problem, "See whether the machine ran out of memory, then try `croft run %s`.",
                 asset->name);
    problem_attribute(attempt->problem, asset->name, asset->file);
}

bool problem_may_pass(const Problem *problem)
{
    const ProblemFields *fields = problem_fields(problem);
    return problem_is(problem, PROBLEM_TIMEOUT) || fields->exit == EXIT_BUSY ||
           json_get_bool(fields->details, "transient");
}

/* 30 seconds, 2 minutes, 8 minutes and so on, or longer if the server asked for that. */
static int64_t retry_delay_us(const Problem *problem, int tries)
{
    int64_t delay_us = FIRST_RETRY_US;
    for (int i = 1; i < tries; i++)
        delay_us = MIN(delay_us * RETRY_GROWTH, LONGEST_RETRY_US);
    int64_t asked_ms = json_get_int(problem_fields(problem)->details, "retryAfterMs");
    return MAX(delay_us, MIN(asked_ms, G_TIME_SPAN_DAY / 1000) * 1000);
}

static void note_table(Attempt *attempt, const StepResult *step, const TableState *table)
{
    if (!table)
        return;
    const WriteCounts *counts = &step->counts;
    if (counts->added || counts->updated || counts->deleted ||
        (step->committed && !table->stamp_us && !attempt->built_us))
        attempt->changed_us = clock_now_us();
    attempt->built_us = table->success_us;
    attempt->stamp_us = table->stamp_us;
}

/* When a budget that is spent has room again; else 0. */
static int64_t renewal_us(const Problem *problem)
{
    const char *text = problem ? json_get_text(problem_fields(problem)->details, "renewsAt") : NULL;
    g_autoptr(GDateTime) time = text ? g_date_time_new_from_iso8601(text, NULL) : NULL;
    return time ? g_date_time_to_unix(time) * G_USEC_PER_SEC : 0;
}

static void note_outcome(Attempt *attempt, const Problem *problem, int retries)
{
    attempt->ended_us = clock_now_us();
    g_clear_error(&attempt->problem);
    attempt->problem = problem ? g_error_copy(problem) : NULL;
    bool again = problem && problem_may_pass(problem) && attempt->tries <= retries;
    attempt->retry_us =
        again ? attempt->ended_us + retry_delay_us(problem, attempt->tries) : renewal_us(problem);
    if (!problem || attempt_needs_person(attempt)) {
        attempt->tries = attempt->failures = 0;
        attempt->failing = false;
    }
}

/* Such a step says nothing about the asset. */
static bool was_cut_short(const Problem *problem)
{
    return problem_is(problem, PROBLEM_INTERRUPTED) || problem_is(problem, PROBLEM_EDITED_SINCE_LAST_RUN);
}

void attempt_end_unattended(Attempt *attempt, const StepResult *step, const TableState *table)
{
    const Problem *problem = problems_first_error(step->problems);
    note_table(attempt, step, table);
    if (was_cut_short(problem))
        return;
    note_outcome(attempt, problem, step->asset->retries);
    /* A schedule may fire again before the retries are over, so failures are counted across firings. */
    attempt->failing |= problem && !attempt_needs_person(attempt) &&
                        (!attempt->retry_us || attempt->failures > step->asset->retries);
}

void attempt_end_manual(Attempt *attempt, const StepResult *step, const TableState *table, int64_t started_us)
{
    const Problem *problem = problems_first_error(step->problems);
    note_table(attempt, step, table);
    /* What a person was asked, or capped themselves, changes nothing for the schedule. */
    if (was_cut_short(problem) ||
        (problem && problem_fields(problem)->exit == EXIT_PERSON && !renewal_us(problem)))
        return;
    attempt->started_us = started_us;
    attempt->unattended = false;
    attempt->tries = 1;
    note_outcome(attempt, problem, step->asset->retries);
}

bool attempt_needs_person(const Attempt *attempt)
{
    return attempt->problem && problem_fields(attempt->problem)->exit == EXIT_PERSON;
}
