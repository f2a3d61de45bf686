#include "run/ingest/fetch.h"

#include "base/clock.h"
#include "base/words.h"
#include "run/ingest/ahead.h"
#include "run/ingest/cursor.h"
#include "run/ingest/merge.h"
#include "run/ingest/reconcile.h"
#include "run/ingest/repeats.h"
#include "run/ingest/since.h"
#include "run/staged.h"

#include <glib/gstdio.h>

#define SPOOL_FILE "rows.spool"

/* One of a fetch's commits. */
typedef struct {
    Fetch *fetch;
    bool last;
    const char *seen_until; /* for cursor_advance */
} FetchCommit;

/* Another --from is another fetch. */
static bool resumes(const Ingest *ingest)
{
    const FetchState *checkpoint = ingest->saved->checkpoint;
    return checkpoint && !ingest->reconciles &&
           (!ingest->from || g_strcmp0(ingest->from, checkpoint->from) == 0);
}

static bool start_anew(Fetch *fetch, GError **error)
{
    Ingest *ingest = fetch->ingest;
    const IngestState *saved = ingest->saved;
    FetchState *state = fetch->state = g_new0(FetchState, 1);
    g_clear_pointer(&ingest->saved->checkpoint, fetch_state_free);
    if (!ahead_heal(ingest, error) ||
        !cursor_since(ingest, ingest->reconciles ? &fetch->passed : &state->since, error))
        return false;
    state->from = g_strdup(ingest->from);
    state->cursor = cursor_value_copy(&saved->cursor);
    if (ingest->from)
        state->rewind = cursor_value_copy(&saved->rewind);
    state->stamp_us = ingest->step->state->stamp_us;
    return true;
}

static void give_reason(const Fetch *fetch, bool resumed)
{
    const Ingest *ingest = fetch->ingest;
    const char *since = fetch->state->since.text;
    char **reason = &ingest->step->result.reason;
    if (ingest->reconciles) {
        string_set(reason, "fetched everything, to reconcile");
    } else if (resumed) {
        string_set(reason, "resumed the last fetch at its checkpoint");
    } else if (since) {
        bool looks_back = ingest->saved->rewind.text && !ingest->from;
        g_free(*reason);
        *reason = g_strdup_printf("fetched since %s%s", since,
                                  looks_back ? ", as pages shifted during the last fetch" : "");
    }
}

bool fetch_begin(Fetch *fetch, Ingest *ingest, Format format, GError **error)
{
    Step *step = ingest->step;
    *fetch = (Fetch){.ingest = ingest, .note = json_object(), .clock_us = clock_now_us()};
    ingest->reconciles = reconcile_is_due(ingest);
    bool resumed = resumes(ingest);
    if (resumed) {
        fetch->state = g_steal_pointer(&ingest->saved->checkpoint);
        ingest->from = fetch->state->from;
    }
    if ((!resumed && !start_anew(fetch, error)) || !ingest_begin_fetch(ingest, error))
        return false;
    step->coverage.extends =
        step->target->baseline && ingest->saved->known && ingest->saved->mode != MODE_REPLACE;
    give_reason(fetch, resumed);

    fetch->staged = ingest_find_staged(ingest);
    /* A staged fetch whose note does not tell began after the table's last commit. */
    if (!resumed)
        fetch->state->started_us =
            fetch->staged ? MAX(json_get_int(fetch->staged, "startedUs"), step->state->success_us)
                          : g_get_real_time();
    json_object_update(fetch->note, fetch->staged);
    fetch->committed = json_get_int(fetch->staged, "committed");
    fetch->spool =
        fetch->staged ? staged_path(step, SPOOL_FILE) : g_build_filename(step->scratch, SPOOL_FILE, NULL);
    fetch->part = (Source){.path = fetch->spool, .format = format, .ranged = true, .end = fetch->committed};
    return true;
}

void fetch_clear(Fetch *fetch)
{
    if (fetch->ingest)
        fetch->ingest->from = NULL;
    g_clear_pointer(&fetch->state, fetch_state_free);
    g_free(fetch->spool);
    json_decref(fetch->staged);
    json_decref(fetch->note);
    cursor_value_clear(&fetch->passed);
}

static bool has_checkpoints(const Fetch *fetch)
{
    const Ingest *ingest = fetch->ingest;
    return ingest->saved->mode == MODE_MERGE && !ingest->reconciles && ingest->step->target->durable;
}

json_t *fetch_job(const Fetch *fetch, const char *kind)
{
    const FetchState *state = fetch->state;
    int64_t limit = fetch->ingest->step->target->row_limit;
    return json_pack("{s:s, s:s, s:s*, s:b, s:o*, s:s*, s:b, s:b}",      //
                     "kind", kind,                                       //
                     "spool", fetch->spool,                              //
                     "since", state->since.text,                         //
                     "quoted", state->since.quoted,                      //
                     "limit", limit >= 0 ? json_integer(limit) : NULL,   //
                     "resume", state->resume,                            //
                     "merges", fetch->ingest->saved->mode == MODE_MERGE, //
                     "checkpoints", has_checkpoints(fetch));
}

static bool add_part(Fetch *fetch, int64_t end, GError **error)
{
    Ingest *ingest = fetch->ingest;
    Source *part = &fetch->part;
    part->start = part->end;
    part->end = end;
    part->rows_before = ingest->committed_rows + loader_rows(ingest->loader);
    /* Declared fields make their columns, rows or none. */
    bool declares = part->declared && loader_rows(ingest->loader) == 0;
    return (part->end == part->start && !declares) || loader_add(ingest->loader, part, error);
}

bool fetch_take(Fetch *fetch, const json_t *message, GError **error)
{
    fetch->ingest->step->coverage.partial |= json_get_bool(message, "cut");
    return add_part(fetch, json_get_int(message, "bytes"), error);
}

static bool merge_rows(const FetchCommit *commit, Transaction *tx, const Relation *relation, GError **error)
{
    const Fetch *fetch = commit->fetch;
    Ingest *ingest = fetch->ingest;
    bool has_cursor = ingest->code->cursor.field != NULL;
    g_auto(CursorOrder) order = {0};
    if ((has_cursor && !cursor_rank(ingest, tx, relation, &order, error)) ||
        (!ingest->code->database && !cursor_note_repeats(ingest, tx, &order, fetch->state, error)) ||
        !merge_warn_of_absent(ingest, tx, relation, error))
        return false;

    bool keeps = ingest->code->keeps_missing;
    bool leaves_absent = ingest->saved->mode == MODE_MERGE && ingest->builds_on_rows && !keeps;
    g_autofree char *source =
        leaves_absent ? g_strdup(relation->source) : merge_source(ingest, tx, relation, order.rank, error);
    if (!source)
        return false;
    const char *rank = order.rank && keeps ? RANK_SQL : order.rank;
    g_autofree char *precedence =
        rank ? sql_format("%s DESC NULLS LAST, " ROW_SQL " DESC", rank) : g_strdup(ROW_SQL " DESC");
    bool repeated = false;
    TableWrite write = ingest_write_of(ingest, relation, tx);
    write.source = source;
    write.absent = leaves_absent ? STRINGS(relation->absent) : NULL;
    write.scope = ingest_replaces(ingest) ? SCOPE_ALL : NULL;
    write.precedence = precedence;
    write.repeated = &repeated;
    write.more_to_come |= !commit->last;
    write.likely_new = ingest->code->database && has_cursor && !fetch->state->since.text;
    bool written = ingest->reconciles ? reconcile_write(ingest, tx, write, &order, &fetch->passed, error)
                                      : step_write(ingest->step, tx, write, error);
    return written && (!repeated || repeats_examine(ingest, tx, relation, source, rank, error)) &&
           (!has_cursor ||
            cursor_advance(ingest, tx, &order, fetch->state, commit->seen_until, repeated, error));
}

static void swap_cursors(IngestState *saved, FetchState *state)
{
    CursorValue cursor = saved->cursor, rewind = saved->rewind;
    saved->cursor = state->cursor;
    saved->rewind = state->rewind;
    state->cursor = cursor;
    state->rewind = rewind;
}

/* The rows move the fetch's own cursor, which stands in the saved one's place while they are written, and
 * after the last of them for good. */
static bool write_rows(Ingest *ingest, Transaction *tx, const Relation *relation, const void *data,
                       GError **error)
{
    const FetchCommit *commit = data;
    tx->state->unfinished = !commit->last;
    bool written = merge_rows(commit, tx, relation, error);
    if (!commit->last)
        swap_cursors(ingest->saved, commit->fetch->state);
    return written;
}

/* Each commit of a fetch would say again what the last one said. */
static void drop_repeated_warnings(Problems *problems, guint earlier)
{
    for (guint i = problems->len; i-- > earlier;) {
        const Problem *problem = problems->pdata[i];
        json_t *column = json_object_get(problem_fields(problem)->details, "column");
        for (guint j = 0; j < earlier; j++) {
            const Problem *other = problems->pdata[j];
            json_t *others = json_object_get(problem_fields(other)->details, "column");
            if (other->code == problem->code && !problem_is(problem, PROBLEM_CHECK_FAILED) &&
                (column == others || json_equal(column, others))) {
                g_ptr_array_remove_index(problems, i);
                break;
            }
        }
    }
}

static bool commit_rows(Fetch *fetch, bool last, GError **error)
{
    Ingest *ingest = fetch->ingest;
    IngestState *saved = ingest->saved;
    Problems *problems = ingest->step->result.problems;
    guint earlier = ingest->step->result.committed ? problems->len : 0;
    g_autofree char *seen_until = saved->rewind.text && !ingest->from ? g_strdup(saved->cursor.text) : NULL;
    if (saved->mode == MODE_MERGE && (ingest->reconciles || !saved->known))
        saved->reconciled_us = fetch->clock_us;
    swap_cursors(saved, fetch->state);
    saved->checkpoint = last ? NULL : fetch->state;
    bool committed = ingest_commit(ingest, write_rows, &(FetchCommit){fetch, last, seen_until}, error);
    saved->checkpoint = NULL;
    drop_repeated_warnings(problems, MIN(earlier, problems->len));
    return committed;
}

bool fetch_checkpoint(Fetch *fetch, const char *resume, GError **error)
{
    Ingest *ingest = fetch->ingest;
    string_set(&fetch->state->resume, resume);
    if (!commit_rows(fetch, false, error))
        return false;
    fetch->committed = fetch->part.end;
    ingest->committed_rows += loader_rows(ingest->loader);
    ingest->saved->known = ingest->builds_on_rows = true;
    ingest->stored_rows = ingest->step->state->rows;
    g_clear_pointer(&ingest->loader, loader_free);
    return ingest_begin_fetch(ingest, error) && add_part(fetch, fetch->part.end, error);
}

static int64_t spool_bytes(const Fetch *fetch)
{
    GStatBuf info;
    return g_stat(fetch->spool, &info) == 0 ? info.st_size : G_MAXINT64;
}

bool fetch_end(Fetch *fetch, GError **error)
{
    bool done =
        (!fetch->staged || add_part(fetch, spool_bytes(fetch), error)) && commit_rows(fetch, true, error);
    json_object_update_new(fetch->note,
                           json_pack("{s:I, s:I}", "startedUs", (json_int_t)fetch->state->started_us,
                                     "committed", (json_int_t)fetch->committed));
    ingest_settle_staged(fetch->ingest, fetch->note, WORDS(fetch->spool), *error);
    return done || fetch_stopped(fetch, *error);
}

bool fetch_stopped(const Fetch *fetch, Problem *problem)
{
    if (!fetch->ingest->step->result.committed)
        return false;
    g_autofree char *rows = count_of(fetch->ingest->committed_rows, "row");
    return problem_effect(problem, "Checkpoints have committed %s, and the next run resumes after them.",
                          rows);
}
