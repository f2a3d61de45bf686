#include "run/transform/commit.h"

#include "project/code_asset.h"
#include "run/host/meter.h"
#include "run/transform/edits.h"
#include "run/transform/invalid.h"
#include "run/transform/lineage.h"
#include "run/transform/queue.h"
#include "run/transform/seen.h"
#include "run/transform/waiting.h"

/* A key that no row has is most likely misspelt, which the loader can say better than a failed check. */
static bool require_key(const Relation *relation, Strings key, GError **error)
{
    FOR_EACH_STRING (column, key)
        if (relation->rows > 0 && relation_nulls(relation, column) == relation->rows &&
            !relation_require(relation, column, PROBLEM_CHECK_FAILED, error))
            return false;
    return true;
}

static Relation *type_rows(const InputSnapshot *snapshot, Loader *loader, Transaction *tx, GError **error)
{
    const Step *step = snapshot->step;
    LoadSpec spec = {
        .shape = step->asset->incremental && !step->restart ? SHAPE_EVOLVE : SHAPE_AFRESH,
        .continues = step->coverage.extends,
        .key = STRINGS(step->asset->key),
        .inputs = snapshot->columns,
        .input_tables = STRINGS(step->asset->inputs),
    };
    g_autoptr(Relation) relation = loader_relation(loader, tx->session, tx->state, &spec, error);
    return relation && require_key(relation, spec.key, error) ? g_steal_pointer(&relation) : NULL;
}

bool transform_commit_whole(InputSnapshot *snapshot, Loader *loader, GError **error)
{
    Step *step = snapshot->step;
    g_autoptr(Session) session = session_open(step->target->warehouse, ACCESS_WRITE, error);
    g_autoptr(Transaction) tx = session ? step_begin(step, session, error) : NULL;
    g_autoptr(Relation) relation = tx ? type_rows(snapshot, loader, tx, error) : NULL;
    if (!relation)
        return false;
    TableWrite write = relation_write(relation, tx);
    write.scope = SCOPE_ALL;
    write.more_to_come = step->coverage.partial;
    json_object_clear(tx->state->positions);
    tx->state->unfinished = false;
    tx->state->failed_rows = 0;
    note_metered(step, tx->state);
    return step_write(step, tx, write, error) && step_commit(step, tx, snapshot->versions, error);
}

/* Whether no input row is left waiting once this chunk has committed. */
static bool catches_up(const InputSnapshot *snapshot, const Chunk *chunk)
{
    FOR_EACH (const NewRows, rows, snapshot->new_rows) {
        const InputProgress *progress = chunk_progress(chunk, rows_index);
        if ((progress->read || rows->certain) && progress->done < rows->count)
            return false;
    }
    return chunk->last && !snapshot->step->coverage.partial;
}

static bool has_check_across_rows(const Asset *asset)
{
    FOR_EACH (const Check, check, asset->checks)
        if (check->blocking && check_spans_rows(check))
            return true;
    return false;
}

/* Pruning waits for the last commit, since a new row may yet give the same output. But what is to be pruned
 * could fail a check before that, on every run. */
static bool prunes(const Step *step, bool more_to_come)
{
    const Asset *asset = step->asset;
    return asset->code->prune && (!more_to_come || (!step->result.committed && has_check_across_rows(asset)));
}

/* Whether rows may be waiting once this chunk has committed. */
static bool leaves_waiting(const InputSnapshot *snapshot, const Chunk *chunk)
{
    FOR_EACH (const NewRows, rows, snapshot->new_rows)
        if (rows->start->waiting > rows->resumed)
            return true;
    return snapshot->waits + json_array_size(chunk->waits) > 0;
}

static bool write_rows(InputSnapshot *snapshot, Transaction *tx, TableWrite write, const Chunk *chunk,
                       GError **error)
{
    Step *step = snapshot->step;
    write.more_to_come = tx->state->unfinished || leaves_waiting(snapshot, chunk);
    write.likely_new =
        step->result.counts.added > 0 && step->result.counts.updated + step->result.counts.unchanged == 0;

    /* Beside a baseline, a step in which no code had to run still shows the table's columns. */
    if (!chunk->spool && !tx->state->built) {
        write = (TableWrite){.columns = step->state->columns,
                             .more_to_come = write.more_to_come || !step->coverage.extends};
        return step_write(step, tx, write, error);
    }
    if (!step->asset->code->has_each)
        return step_write(step, tx, write, error);
    return lineage_write(step, tx, write, snapshot->new_rows->pdata[0], chunk,
                         prunes(step, tx->state->unfinished), error);
}

/* The list starts anew with each edit of the code. */
static void note_read_columns(const Transaction *tx, const Asset *asset, const char *input,
                              const json_t *read, Position *position)
{
    g_autoptr(Position) stored = position_decode(json_object_get(tx->state->positions, input));
    bool same_code = g_strcmp0(stored->read_by, asset->fingerprint) == 0;
    g_strfreev(position->read);
    position->read = strings_copy(same_code ? STRINGS(stored->read) : NULL);
    FOR_EACH_JSON (item, read)
        strings_add(&position->read, json_string_value(item));
    string_set(&position->read_by, position->read[0] ? asset->fingerprint : NULL);
}

/* Appends the rows that have failed so far to `failures`. */
static bool write_position(InputSnapshot *snapshot, Transaction *tx, guint input, const Chunk *chunk,
                           json_t *failures, GError **error)
{
    const Step *step = snapshot->step;
    const NewRows *rows = snapshot->new_rows->pdata[input];
    const InputProgress *progress = chunk_progress(chunk, input);
    g_autoptr(Position) position = new_rows_position(rows, tx->db, progress->done, error);
    bool remembers = rows->digest && step->target->durable;
    if (!position ||
        (remembers && !seen_update(tx, step->asset, rows, chunk, progress,
                                   prunes(step, tx->state->unfinished), position, error)) ||
        !waiting_update(tx, rows, chunk, progress, position, error) ||
        !queue_update(tx, rows, chunk, progress, step->project->secrets, position, error) ||
        !queue_failures(tx, position, failures, error))
        return false;
    bool edited = code_was_edited(step->asset, tx->state->fingerprint);
    if (step->target->durable && !edits_update(tx, rows, chunk, progress, edited, position, error))
        return false;
    note_read_columns(tx, step->asset, rows->input->name, json_array_get(chunk->read, input), position);
    if (progress->read && progress->taken > 0)
        string_set(&position->unread_by, NULL);
    else if (!progress->read && !tx->state->unfinished)
        string_set(&position->unread_by, step->asset->fingerprint);
    json_object_set_new(tx->state->positions, rows->input->name, position_encode(position));
    tx->state->failed_rows += position->failed;
    return true;
}

/* `failures` is NULL when there were none before the commit, and are none after it. */
static void note_commit(InputSnapshot *snapshot, const Chunk *chunk, const json_t *failures)
{
    const Step *step = snapshot->step;
    FOR_EACH (NewRows, rows, snapshot->new_rows) {
        new_rows_advance(rows, chunk_progress(chunk, rows_index), chunk->open);
        rows->queued = json_get_int(json_object_get(step->state->positions, rows->input->name), "queued");
    }
    snapshot->failed += chunk->failed->len;
    snapshot->waits += (int64_t)json_array_size(chunk->waits);
    if (!failures)
        return;
    json_decref(snapshot->failures);
    snapshot->failures = secrets_redact_json(step->project->secrets, failures);
    if (step->target->durable)
        ledger_put(step->project->ledger, NOTE_FAILED_ROWS, step->asset->name,
                   json_array_size(failures) > 0 ? snapshot->failures : NULL);
}

static bool commit_loaded(InputSnapshot *snapshot, Loader *loader, const Chunk *chunk, GError **error)
{
    Step *step = snapshot->step;
    g_autoptr(Session) session = session_open(step->target->warehouse, ACCESS_WRITE, error);
    g_autoptr(Transaction) tx = session ? step_begin(step, session, error) : NULL;
    g_autoptr(Relation) relation = tx ? type_rows(snapshot, loader, tx, error) : NULL;
    if (!relation)
        return false;
    if (relation->reshapes && chunk->parts > 1)
        return fail(error, PROBLEM_TYPE_CONFLICT, "chunks that change a column commit one at a time");
    TableWrite write = relation_write(relation, tx);
    g_autoptr(Chunk) valid = NULL;
    if (step->asset->code->skip_invalid &&
        !(chunk = valid = chunk_without_invalid(step, tx, chunk, snapshot->failed, &write, error)))
        return false;

    bool failures_may_change =
        step->restart || !tx->state->built || tx->state->failed_rows > 0 || chunk->failed->len > 0;
    g_autoptr(json_t) failures = json_array();
    tx->state->unfinished = !catches_up(snapshot, chunk);
    tx->state->failed_rows = 0;
    note_metered(step, tx->state);
    if (!write_rows(snapshot, tx, write, chunk, error))
        return false;
    for (guint i = 0; i < snapshot->new_rows->len; i++)
        if (!write_position(snapshot, tx, i, chunk, failures, error))
            return false;
    if (!step_commit(step, tx, snapshot->versions, error))
        return false;
    note_commit(snapshot, chunk, failures_may_change ? failures : NULL);
    return true;
}

bool transform_commit_chunk(InputSnapshot *snapshot, const Chunk *chunk, int64_t rows_before, GError **error)
{
    const Step *step = snapshot->step;
    g_autoptr(Loader) loader = loader_new(step->project->duck, step->scratch, &step->asset->code->load);
    Source source = chunk_source(chunk, rows_before);
    return (!chunk->spool || loader_add(loader, &source, error)) &&
           commit_loaded(snapshot, loader, chunk, error);
}
