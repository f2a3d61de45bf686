#include "run/transform/step.h"

#include "base/words.h"
#include "project/code_asset.h"
#include "run/host/host.h"
#include "run/host/meter.h"
#include "run/staged.h"
#include "run/transform/backlog.h"
#include "run/transform/commit.h"
#include "run/transform/cost.h"
#include "run/transform/staged_chunk.h"

/* The code at work. */
typedef struct {
    InputSnapshot *snapshot;
    Host *host;
    char *spool;
    int64_t spooled; /* bytes that its chunks have covered */
    int64_t rows_in;
    bool has_core;      /* which DuckDB has lent it */
    json_t *failed_row; /* {input, row}: the new row that the code threw on */
} CodeRun;

static void code_stop(CodeRun *code)
{
    g_clear_pointer(&code->host, host_free);
    if (code->has_core)
        db_reclaim_core(code->snapshot->db);
    code->has_core = false;
}

static void code_free(CodeRun *code)
{
    Step *step = code->snapshot->step;
    code_stop(code);
    step->result.metrics.rows_in = MAX(step->result.metrics.rows_in, code->rows_in);
    if (!cancel_requested(step->project->cancel)) /* then the rows lag behind their requests */
        transform_note_usage(code->snapshot, step->result.metrics.rows_in);
    json_decref(code->failed_row);
    g_free(code->spool);
    g_free(code);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CodeRun, code_free)

/* As runtime/transform/job.ts has it. */
static json_t *job_of(const InputSnapshot *snapshot, const char *spool)
{
    const Step *step = snapshot->step;
    const Asset *asset = step->asset;
    json_t *feeds = json_array();
    FOR_EACH (const NewRows, rows, snapshot->new_rows)
        json_array_append_new(feeds, json_text(rows->input->name));
    const NewRows *followed = asset->code->has_each ? snapshot->new_rows->pdata[0] : NULL;
    return json_pack("{s:o, s:b, s:o, s:o, s:b, s:b, s:b, s:b, s:b, s:O*, s:I, s:I, s:I}", //
                     "inputs", json_from_strings(STRINGS(asset->inputs)),                  //
                     "incremental", asset->incremental,                                    //
                     "feeds", feeds,                                                       //
                     "spool", json_text(spool),                                            //
                     "paid", asset->requests,                                              //
                     "startsTable", step->restart || !step->state->built,                  //
                     "replacesTable", step->restart && step->state->built,                 //
                     "checkpoints", asset->code->checkpoints,                              //
                     "everAnswered", followed && transform_was_answered(step),             //
                     "waiting", followed ? followed->calls : NULL,                         //
                     "batch", (json_int_t)asset->code->batch,                              //
                     "concurrency", (json_int_t)asset->code->concurrency,                  //
                     "maxFailures", (json_int_t)asset->code->max_failures);
}

/* Whether the code will compute for a while, and wait for neither requests nor queries, while its chunks
 * commit. */
static bool keeps_a_core_busy(const InputSnapshot *snapshot)
{
    const Asset *asset = snapshot->step->asset;
    return asset->incremental && !asset->requests && !snapshot->copied[0] &&
           inputs_row_count(snapshot) > ROW_GROUP_ROWS;
}

static CodeRun *code_start(InputSnapshot *snapshot, GError **error)
{
    Step *step = snapshot->step;
    g_autoptr(CodeRun) code = g_new(CodeRun, 1);
    *code = (CodeRun){.snapshot = snapshot, .spool = g_build_filename(step->scratch, "output", NULL)};
    g_autoptr(json_t) job = job_of(snapshot, code->spool);
    step->result.metrics.expected = inputs_row_count(snapshot);
    code->has_core = keeps_a_core_busy(snapshot) && db_lend_core(snapshot->db);
    code->host = host_start(step, job, g_steal_pointer(snapshot->worker), error);
    return code->host ? g_steal_pointer(&code) : NULL;
}

/* Returns the chunk that a message holds, if it is one. A request is answered. */
static Chunk *code_receive(CodeRun *code, const json_t *message)
{
    const char *type = json_get_text(message, "type");
    if (g_strcmp0(type, "failedRow") == 0) {
        json_decref(code->failed_row);
        code->failed_row = json_deep_copy(message);
        return NULL;
    }
    if (g_strcmp0(type, "chunk") == 0) {
        Chunk *chunk = chunk_from_json(message, code->snapshot->new_rows->len, code->spool, code->spooled);
        code->spooled = chunk->end;
        code->rows_in = chunk->rows_in;
        return chunk;
    }
    g_autoptr(GError) refusal = NULL;
    json_t *answer = inputs_answer(code->snapshot, message, &refusal);
    if (answer)
        host_answer(code->host, message, answer);
    else
        host_refuse(code->host, message, refusal);
    return NULL;
}

/* While the database is busy, all of the output is staged, as one chunk. */
static bool commit_or_stage(const CodeRun *code, Loader *loader, GError **error)
{
    if (transform_commit_whole(code->snapshot, loader, error))
        return true;
    g_autoptr(Chunk) output = chunk_new(0);
    output->spool = code->spool;
    output->end = code->spooled;
    g_autoptr(GError) unstaged = NULL; /* it is then computed again */
    if (problem_fields(*error)->exit == EXIT_BUSY && transform_stage(code->snapshot, output, &unstaged))
        problem_effect(*error, "The table is as it was. The output is kept, and the next run commits it.");
    return false;
}

static bool compute_whole(InputSnapshot *snapshot, Loader *loader, GError **error)
{
    g_autoptr(CodeRun) code = code_start(snapshot, error);
    for (const json_t *message; code && host_next(code->host, &message, error);) {
        if (!message) {
            code_stop(code);
            return commit_or_stage(code, loader, error);
        }
        g_autoptr(Chunk) chunk = code_receive(code, message);
        if (!chunk)
            continue;
        Source source = chunk_source(chunk, loader_rows(loader));
        if (!loader_add(loader, &source, error))
            return false;
    }
    return false;
}

static bool run_whole_table(InputSnapshot *snapshot, GError **error)
{
    Step *step = snapshot->step;
    g_autoptr(Loader) loader = loader_new(step->project->duck, step->scratch, &step->asset->code->load);
    g_autofree char *staged_spool = transform_staged_spool(step);
    g_autoptr(Chunk) staged = transform_find_staged(snapshot, staged_spool);
    if (!staged)
        return compute_whole(snapshot, loader, error);
    Source source = chunk_source(staged, 0);
    bool committed = loader_add(loader, &source, error) && transform_commit_whole(snapshot, loader, error);
    if (committed || problem_fields(*error)->exit != EXIT_BUSY)
        staged_drop(step);
    return committed;
}

/* Paid code waits for its chunk. After a refusal it sends no more requests, but is left to receive, and so to
 * save, the answers that are on their way. */
static bool commit_awaited(CodeRun *code, Backlog *backlog, const json_t *question, GError **error)
{
    if (backlog_commit(backlog, error)) {
        host_answer(code->host, question, NULL);
        return true;
    }
    host_refuse(code->host, question, *error);
    g_autoptr(GError) echo = NULL;
    for (const json_t *message; host_next(code->host, &message, &echo) && message;) {
        g_autoptr(Chunk) later = code_receive(code, message);
        if (later)
            host_refuse(code->host, message, *error);
    }
    return false;
}

/* The chunks that the code finished before it failed are saved all the same. If one of them is refused, that
 * is what would have stopped the code first. */
static bool commit_before_failing(Backlog *backlog, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    if (!backlog_commit(backlog, &refusal) && !problem_is(*error, PROBLEM_INTERRUPTED)) {
        g_clear_error(error);
        g_propagate_error(error, g_steal_pointer(&refusal));
    }
    return false;
}

static void name_failed_row(const CodeRun *code, Problem *problem)
{
    FOR_EACH (const NewRows, rows, code->snapshot->new_rows) {
        if (g_strcmp0(rows->input->name, json_get_text(code->failed_row, "input")) != 0)
            continue;
        g_autofree char *key =
            new_rows_key_in_words(rows, code->snapshot->db, json_get_int(code->failed_row, "row"));
        g_autofree char *hint = g_strdup(problem_fields(problem)->hint);
        if (!key)
            return;
        problem_hint(problem, "%s The code was at %s of `%s`.", hint, key, rows->input->name);
        problem_detail(problem, "inputRow",
                       json_pack("{s:s, s:o}", "input", rows->input->name, "key", json_text(key)));
    }
}

static bool run_in_chunks(Backlog *backlog, GError **error)
{
    g_autoptr(CodeRun) code = code_start(backlog->snapshot, error);
    if (!code)
        return false;
    for (const json_t *message; host_next(code->host, &message, error);) {
        if (!message) {
            code_stop(code);
            return backlog_commit(backlog, error);
        }
        Chunk *chunk = code_receive(code, message);
        if (chunk)
            backlog_add(backlog, chunk);
        bool committed = chunk && json_object_get(message, "id")
                             ? commit_awaited(code, backlog, message, error)
                             : backlog_gather(backlog, code->host) || backlog_commit(backlog, error);
        if (!committed)
            return false;
    }
    code_stop(code);
    if (code->failed_row)
        name_failed_row(code, *error);
    return commit_before_failing(backlog, error);
}

/* Commits with no output: the rows of a --redo go into the queue, so that a plain run can finish it. The last
 * such commit records the inputs as read, prunes, and judges the whole table. */
static bool commit_without_code(InputSnapshot *snapshot, bool last, GError **error)
{
    g_autoptr(Chunk) chunk = chunk_new(snapshot->new_rows->len);
    chunk->last = last;
    FOR_EACH (const NewRows, rows, snapshot->new_rows)
        chunk_progress(chunk, rows_index)->read = last && rows->count == 0;
    return transform_commit_chunk(snapshot, chunk, 0, error);
}

static bool commit_staged(Backlog *backlog, const Chunk *staged, GError **error)
{
    InputSnapshot *snapshot = backlog->snapshot;
    Step *step = snapshot->step;
    backlog->staged = !transform_commit_chunk(snapshot, staged, 0, error);
    if (backlog->staged)
        return false;
    backlog->saved += staged->rows;
    staged_drop(step);
    FOR_EACH (NewRows, rows, snapshot->new_rows) {
        Position *start = position_decode(json_object_get(step->state->positions, rows->input->name));
        if (!new_rows_renumber(rows, snapshot->db, start, error))
            return false;
    }
    return true;
}

static bool has_no_new_rows(const InputSnapshot *snapshot)
{
    FOR_EACH (const NewRows, rows, snapshot->new_rows)
        if (rows->count > 0)
            return false;
    return snapshot->new_rows->len > 0;
}

static bool has_redo(const InputSnapshot *snapshot)
{
    FOR_EACH (const NewRows, rows, snapshot->new_rows)
        if (rows->to_queue)
            return true;
    return false;
}

/* Whether the table goes on from rows that earlier runs made. */
static bool continues(const Step *step)
{
    return json_object_size(step->state->positions) > 0 && (step->state->built || step->target->baseline);
}

static bool catch_up(Backlog *backlog, const Chunk *staged, GError **error)
{
    InputSnapshot *snapshot = backlog->snapshot;
    Step *step = snapshot->step;
    if (staged && !commit_staged(backlog, staged, error))
        return false;
    if (staged && !step->state->unfinished)
        return true;
    if (continues(step) && has_no_new_rows(snapshot))
        return commit_without_code(snapshot, true, error);
    return (!has_redo(snapshot) || commit_without_code(snapshot, false, error)) &&
           run_in_chunks(backlog, error);
}

static void tell_what_is_saved(const Backlog *backlog, Problem *problem)
{
    if (!backlog->snapshot->step->target->durable)
        return;
    g_autofree char *rows = count_of(backlog->saved, "row");
    g_autofree char *saved = backlog->saved == 0
                                 ? g_strdup("No row was saved")
                                 : g_strdup_printf("%s %s saved", rows, backlog->saved == 1 ? "was" : "were");
    problem_detail(problem, "rowsSaved", json_integer(backlog->saved));
    if (backlog->staged)
        problem_effect(
            problem,
            "%s. The chunk that did not commit is kept: the next run tries it again, and computes it anew "
            "only if the code, the checks or its input rows have changed, or with --fresh.",
            saved);
    else if (backlog->saved > 0)
        problem_effect(problem, "%s; %s run goes on from there.", saved,
                       json_object_get(problem_fields(problem)->details, "renewsAt") ? "a later"
                                                                                     : "the next");
    else
        problem_effect(problem, "%s; the table is as it was.", saved);
}

/* A run's flags are not stored, so a plain run would drop a rebuild that has not committed, and would finish
 * work that was to be fresh from the answers that `reuse` has. */
static void tell_how_to_go_on(const Step *step, Problem *problem)
{
    const RunOptions *options = &step->run->options;
    bool rebuild = step->restart_needs_consent;
    bool fresh = options->fresh && step->asset->code->reuse_ms > 0;
    if (!step->target->durable || (!rebuild && !fresh))
        return;
    bool stopped = problem_is(problem, PROBLEM_INTERRUPTED) || problem_is(problem, PROBLEM_BUDGET_SPENT);
    bool saved = problem_is(problem, PROBLEM_INTERRUPTED) && responses_count(step, 0) > 0;
    g_autofree char *first = stopped ? g_strdup(saved ? "The answers that arrived are saved. " : "")
                                     : g_strconcat(problem_fields(problem)->hint, " ", NULL);
    problem_hint(problem, "%sGo on with `croft run %s%s%s`: a plain run %s.", first, step->asset->name,
                 rebuild ? " --rebuild" : "", fresh ? " --fresh" : "",
                 rebuild ? "keeps the old rows" : "takes the answers that `reuse` has kept");
}

static void warn_of_failed_rows(Step *step, const json_t *failures)
{
    g_autofree char *rows = count_of(step->state->failed_rows, "input row");
    const json_t *first = json_array_get(failures, 0);
    Problem *warning =
        problems_add(step->result.problems, SEVERITY_WARNING, PROBLEM_ROWS_FAILED, "%s %s; on %s: %s",
                     step->asset->code->skip_invalid ? "there is no output for" : "the code threw on", rows,
                     json_get_text(first, "key"), json_get_text(first, "message"));
    if (step->target->durable)
        problem_hint(warning, "`croft logs %s --failed` lists them, and `croft run %s` tries them again.",
                     step->asset->name, step->asset->name);
    problem_detail(warning, "rows", json_integer(step->state->failed_rows));
}

/* The stored rows would have NULL in a new column of the key, so nothing that the code gave could commit. */
static bool check_stored_key(const Step *step, GError **error)
{
    const TableState *state = step->state;
    FOR_EACH_STRING (column, step->asset->key) {
        if (step->restart || state->rows == 0 || columns_find(state->columns, column))
            continue;
        fail(error, PROBLEM_CHECK_FAILED, "the key now has `%s`, which the rows built earlier lack", column);
        return problem_hint(*error, "Put the key back, or do every row again with `croft run %s --rebuild`.",
                            step->asset->name);
    }
    return true;
}

static bool run_incremental(InputSnapshot *snapshot, GError **error)
{
    Step *step = snapshot->step;
    if (!check_stored_key(step, error))
        return false;
    step->coverage.extends = step->target->baseline && continues(step);
    /* The lineage is the baseline's, so which of its rows each() would delete is not known. */
    step->coverage.partial |= step->coverage.extends && step->asset->code->has_each;
    FOR_EACH (const NewRows, rows, snapshot->new_rows)
        step->coverage.partial |= rows->cut && inputs_expected(snapshot, rows);

    g_autofree char *staged_spool = transform_staged_spool(step);
    g_autoptr(Chunk) staged = transform_find_staged(snapshot, staged_spool);
    int64_t staged_rows = staged ? staged->rows_in : 0;
    int64_t waiting = inputs_row_count(snapshot) - staged_rows;
    if ((waiting > 0 && !host_check_secrets(step, error)) ||
        !transform_seek_consent(snapshot, waiting, error))
        return false;

    g_autoptr(Backlog) backlog = backlog_new(snapshot);
    bool ended_well = catch_up(backlog, staged, error);
    step->result.metrics.rows_in += staged_rows;
    if (!ended_well) {
        tell_what_is_saved(backlog, *error);
        responses_mention(step, *error);
        tell_how_to_go_on(step, *error);
    }
    step->result.waiting_rows = rows_waiting(step->asset, step->state);
    if (json_array_size(snapshot->failures) > 0)
        warn_of_failed_rows(step, snapshot->failures);
    return ended_well;
}

bool transform_step_run(Step *step, GError **error)
{
    g_autoptr(Worker) worker = host_warm_up(step);
    g_autoptr(InputSnapshot) snapshot = inputs_take(step, error);
    if (!snapshot)
        return false;
    snapshot->worker = &worker;
    bool rebuilds = step->restart;
    bool ended_well = step->asset->incremental
                          ? run_incremental(snapshot, error)
                          : transform_seek_consent(snapshot, inputs_row_count(snapshot), error) &&
                                run_whole_table(snapshot, error);
    if (ended_well && !step->state->unfinished)
        responses_release(step, rebuilds);
    return ended_well;
}
