#include "run/publish/step.h"

#include "base/fault.h"
#include "project/s3_url.h"
#include "run/publish/database.h"
#include "run/publish/local_file.h"
#include "run/publish/object.h"

static const Destination *destination_of(const PublishOptions *options)
{
    if (options->database)
        return &DATABASE_DESTINATION;
    return is_s3_url(options->file) ? &OBJECT_DESTINATION : &LOCAL_FILE_DESTINATION;
}

bool publish_copy_is_lost(const Project *project, const Asset *asset, const TableState *state)
{
    const PublishOptions *options = &asset->code->publish;
    const Destination *destination = destination_of(options);
    return destination->is_lost && destination->is_lost(project, options, state->source);
}

static void publication_clear(Publication *publication)
{
    g_clear_pointer(&publication->input, state_unref);
    g_clear_pointer(&publication->columns, g_ptr_array_unref);
    g_free(publication->table);
    json_decref(publication->receipt);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Publication, publication_clear)

/* The state of that name is the table's, and the publish would write over it. */
static bool require_no_table(const Step *step, GError **error)
{
    const char *name = step->asset->name;
    if (!step->state->built)
        return true;
    fail(error, PROBLEM_NAME_CONFLICT, "`%s` is a publish now, and there is still a table of that name",
         name);
    return problem_hint(*error, "Give the publish another name, or remove the table with `croft delete %s`.",
                        name);
}

static bool take_input(Publication *publication, Session *session, GError **error)
{
    const char *name = publication->step->asset->inputs[0];
    const TableState *input = publication->input = session_state(session, name);
    publication->table = session_table(session, name);
    publication->columns = columns_new();
    FOR_EACH (const Column, column, input->columns)
        if (!g_str_equal(column->name, FILE_COLUMN) || strings_contain(STRINGS(input->key), FILE_COLUMN))
            columns_add(publication->columns, column->name, column->type);
    if (input->tamper > TAMPER_ROWS || !input->built) {
        fail(error, PROBLEM_OUT_OF_BAND_CHANGE, "the table `%s` is not as croft built it", name);
        return problem_hint(*error, "`croft status` says what a run of `%s` will do about it.", name);
    }
    if (!publication->columns->len) {
        fail(error, PROBLEM_PUBLISH_VALUE_UNFIT, "`%s` has no columns yet", name);
        return problem_hint(*error, "It gets them with its first rows; run again then.");
    }
    return true;
}

/* Returns {input: the version that was read}. */
static json_t *prepare(Publication *publication, const Destination *destination, GError **error)
{
    Step *step = publication->step;
    g_autoptr(Session) session =
        step_scratch(step, error) ? session_open(step->target->warehouse, ACCESS_READ, error) : NULL;
    if (!session || !session_freeze(session, error) || !take_input(publication, session, error))
        return NULL;
    step->result.metrics.expected = publication->input->rows;
    return destination->prepare(publication, session, error) ? step_read_inputs(step, session) : NULL;
}

static TableState *state_after(const Publication *publication, const TableState *stored, json_t *inputs)
{
    const Step *step = publication->step;
    TableState *state = state_unbuilt(stored);
    string_set(&state->kind, asset_kind_name(ASSET_PUBLISH));
    string_set(&state->fingerprint, step->asset->fingerprint);
    string_set(&state->timezone, step->project->config->timezone);
    state->unapproved = step->unapproved;
    state->success_us = g_get_real_time();
    state->tamper = stored->tamper;
    state->rows = publication->input->rows;
    FOR_EACH (const Column, column, publication->columns)
        columns_add(state->columns, column->name, column->type);
    json_object_update(state->inputs, inputs);
    json_object_set_new(state->input_stamps, step->asset->inputs[0],
                        json_integer(publication->input->stamp_us));
    json_object_update(state->source, publication->receipt);
    return state;
}

static bool record(const Publication *publication, json_t *inputs, GError **error)
{
    Step *step = publication->step;
    g_autoptr(Session) session = fault_point("publish.sent", error)
                                     ? session_open(step->target->warehouse, ACCESS_WRITE, error)
                                     : NULL;
    g_autoptr(Transaction) tx = session ? transaction_begin(session, step->asset->name, error) : NULL;
    if (tx)
        transaction_set_state(tx, state_after(publication, tx->state, inputs));
    if (!tx || !transaction_commit(tx, error))
        return problem_effect(*error, "The copy is up to date, and the next run sends it once more.");
    state_unref(step->state);
    step->state = state_ref(tx->state);
    step->result.committed = true;
    step->result.counts = publication->counts;
    return true;
}

static bool send_copy(Step *step, const TableState *previous, GError **error)
{
    g_auto(Publication) publication = {
        .step = step, .options = &step->asset->code->publish, .previous = previous, .receipt = json_object()};
    const Destination *destination = destination_of(publication.options);
    g_autoptr(json_t) inputs = prepare(&publication, destination, error);
    if (!inputs || !cancel_check(step->project->cancel, error) || !destination->deliver(&publication, error))
        return false;
    return publication.needs_all ? send_copy(step, NULL, error) : record(&publication, inputs, error);
}

bool publish_step_run(Step *step, GError **error)
{
    g_assert(step->target->durable);
    bool goes_on = state_is_published(step->state) && !(step->named && step->run->options.rebuild);
    if (require_no_table(step, error) && send_copy(step, goes_on ? step->state : NULL, error))
        return true;
    if (!problem_fields(*error)->effect)
        problem_effect(*error,
                       state_is_published(step->state) ? "The copy is as it was." : "Nothing was published.");
    return false;
}
