/* The note is {chunk, digests}. The chunk's input rows are the first that the next step finds unsettled, so
 * they are numbered as that step will number them; `digests` tells, for each input, whether they are the
 * same. */
#include "run/transform/staged_chunk.h"

#include "base/file.h"
#include "project/code_asset.h"
#include "run/staged.h"
#include "run/transform/key_table.h"

#define SPOOL_NAME "chunk"

char *transform_staged_spool(const Step *step)
{
    return staged_path(step, SPOOL_NAME);
}

static char *basis_of(const InputSnapshot *snapshot)
{
    const Step *step = snapshot->step;
    const Asset *asset = step->asset;
    g_autoptr(json_t) looked_up = json_object();
    FOR_EACH_STRING (input, asset->inputs)
        json_object_set_new(looked_up, input, json_integer(states_built(snapshot->inputs, input)->version));
    FOR_EACH (const NewRows, rows, snapshot->new_rows)
        if (!strings_contain(STRINGS(snapshot->copied), rows->input->name))
            json_object_del(looked_up, rows->input->name);

    g_autofree char *checks = checks_fingerprint(STRINGS(asset->key), asset->checks);
    g_autoptr(json_t) basis =
        json_pack("[s, s, s, b, I, O, O, o*]", asset->fingerprint, checks, step->project->config->timezone,
                  step->restart, (json_int_t)step->state->version, step->state->positions, looked_up,
                  asset->code->watch ? json_from_strings(STRINGS(asset->code->watch)) : NULL);
    return json_dumps(basis, JSON_COMPACT | JSON_SORT_KEYS);
}

static json_t *digests_of(const InputSnapshot *snapshot, const Chunk *chunk, GError **error)
{
    g_autoptr(json_t) digests = json_array();
    FOR_EACH (const NewRows, rows, snapshot->new_rows) {
        g_autofree char *taken = new_rows_unsettled(rows, chunk_progress(chunk, rows_index)->taken);
        g_autofree char *key = side_names(INPUT_SIDE, rows->key);
        g_autoptr(Rows) digest = db_query(
            snapshot->db, error, "SELECT concat(count(*), ' ', sum(hash(stamp_us, %s))) FROM %s", key, taken);
        if (!digest)
            return NULL;
        g_autofree char *text = rows_next(digest) ? rows_text(digest, 0) : NULL;
        json_array_append_new(digests, json_text(text));
    }
    return g_steal_pointer(&digests);
}

/* How many unsettled rows come before this one. */
static int64_t rank_of(const NewRows *rows, int64_t number)
{
    if (number >= rows->done)
        return rows->open->len + number - rows->done;
    guint rank = 0;
    while (rank < rows->open->len && g_array_index(rows->open, int64_t, rank) < number)
        rank++;
    return rank;
}

static void rank_all(const NewRows *rows, RowNumbers *numbers)
{
    for (guint i = 0; i < numbers->len; i++)
        g_array_index(numbers, int64_t, i) = rank_of(rows, g_array_index(numbers, int64_t, i));
}

static json_t *as_first_chunk(const InputSnapshot *snapshot, const Chunk *chunk)
{
    g_autoptr(Chunk) first = chunk_join((Chunk *const *)&chunk, 1);
    first->end -= first->start;
    first->rows_in = 0;
    FOR_EACH (const NewRows, rows, snapshot->new_rows) {
        InputProgress *progress = chunk_progress(first, rows_index);
        progress->taken = rank_of(rows, progress->taken);
        progress->done = rank_of(rows, progress->done);
        rank_all(rows, first->open);
        rank_all(rows, first->origins);
        rank_all(rows, first->failed);
        first->rows_in += progress->done - first->open->len;
    }
    json_t *json = chunk_to_json(first);
    json_object_set_new(json, "failures",
                        secrets_redact_json(snapshot->step->project->secrets, first->failures));
    return json;
}

static bool copy_output(const Chunk *chunk, const char *path, GError **error)
{
    g_autoptr(GMappedFile) spool = g_mapped_file_new(chunk->spool, FALSE, error);
    if (!spool)
        return fail_as(error, PROBLEM_IO_ERROR);
    gssize length = chunk->end - chunk->start;
    return file_write(path, length > 0 ? g_mapped_file_get_contents(spool) + chunk->start : "", length, 0600,
                      error);
}

bool transform_stage(const InputSnapshot *snapshot, const Chunk *chunk, GError **error)
{
    if (!snapshot->step->target->durable || json_array_size(chunk->waits) || inputs_resumed_count(snapshot))
        return false;
    g_autofree char *path = g_build_filename(snapshot->step->scratch, SPOOL_NAME, NULL);
    g_autoptr(json_t) digests = copy_output(chunk, path, error) ? digests_of(snapshot, chunk, error) : NULL;
    if (!digests)
        return false;
    g_autofree char *basis = basis_of(snapshot);
    g_autoptr(json_t) note =
        json_pack("{s:o, s:O}", "chunk", as_first_chunk(snapshot, chunk), "digests", digests);
    return staged_save(snapshot->step, basis, note, (const char *[]){path, NULL}, error);
}

Chunk *transform_find_staged(const InputSnapshot *snapshot, const char *spool)
{
    const Step *step = snapshot->step;
    g_autofree char *basis = basis_of(snapshot);
    g_autoptr(json_t) note = staged_find(step, basis, INT64_MAX);
    if (!note)
        return NULL;
    g_autoptr(Chunk) chunk =
        chunk_from_json(json_object_get(note, "chunk"), snapshot->new_rows->len, spool, 0);
    g_autoptr(GError) unreadable = NULL;
    g_autoptr(json_t) digests = digests_of(snapshot, chunk, &unreadable);
    if (!step->run->options.fresh && !inputs_resumed_count(snapshot) && file_exists(spool) &&
        json_equal(digests, json_object_get(note, "digests")))
        return g_steal_pointer(&chunk);
    staged_drop(step);
    return NULL;
}
