#include "run/ingest/rows.h"

#include "run/host/host.h"
#include "run/ingest/ahead.h"
#include "run/ingest/cursor.h"
#include "run/ingest/merge.h"
#include "run/ingest/query.h"
#include "run/ingest/repeats.h"
#include "run/ingest/since.h"
#include "run/staged.h"

#define SPOOL_FILE "rows.spool"

/* The worker reports the spool's length as it grows, and each part is profiled while it writes the next. */
static bool take_part(Ingest *ingest, Source *part, const json_t *message, GError **error)
{
    part->start = part->end;
    part->end = json_get_int(message, "bytes");
    part->rows_before = loader_rows(ingest->loader);
    ingest->step->coverage.partial |= json_get_bool(message, "cut");
    return part->end == part->start || loader_add(ingest->loader, part, error);
}

static bool run_code(Ingest *ingest, const char *spool, const CursorValue *since, GError **error)
{
    Step *step = ingest->step;
    int64_t limit = step->target->row_limit;
    g_autoptr(json_t) job =
        json_pack("{s:s, s:s, s:s*, s:b, s:o*}", "kind", "rows", "spool", spool, "since", since->text,
                  "quoted", since->quoted, "limit", limit >= 0 ? json_integer(limit) : NULL);
    g_autoptr(OwnTable) table = own_table_new(ingest);
    g_autoptr(Host) host = host_start(step, job, NULL, error);
    Source part = {.path = spool, .format = FORMAT_SPOOL, .ranged = true};
    for (const json_t *message; host && host_next(host, &message, error);) {
        if (!message)
            return true;
        if (g_strcmp0(json_get_text(message, "type"), "query") == 0)
            own_table_answer(table, host, message);
        else if (!take_part(ingest, &part, message, error))
            return false;
    }
    return false;
}

/* `data` is the Fetch. */
static bool write_rows(Ingest *ingest, Transaction *tx, const Relation *relation, const void *data,
                       GError **error)
{
    bool has_cursor = ingest->code->cursor.field != NULL;
    g_auto(CursorOrder) order = {0};
    if ((has_cursor && !cursor_rank(ingest, tx, relation, &order, error)) ||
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
    write.scope = ingest->saved->mode == MODE_REPLACE ? SCOPE_ALL : NULL;
    write.precedence = precedence;
    write.repeated = &repeated;
    return step_write(ingest->step, tx, write, error) &&
           (!repeated || repeats_examine(ingest, tx, relation, source, rank, error)) &&
           (!has_cursor || cursor_advance(ingest, tx, &order, data, repeated, error));
}

/* A staged fetch whose note does not tell began after the table's last commit. */
static int64_t start_of(const Ingest *ingest, const json_t *staged)
{
    return staged ? MAX(json_get_int(staged, "startedUs"), ingest->step->state->success_us)
                  : g_get_real_time();
}

bool ingest_rows(Ingest *ingest, GError **error)
{
    Step *step = ingest->step;
    g_auto(CursorValue) since = {0};
    if (!ahead_heal(ingest, error) || !cursor_since(ingest, &since, error) ||
        !ingest_begin_fetch(ingest, error))
        return false;
    step->coverage.extends =
        step->target->baseline && ingest->saved->known && ingest->saved->mode != MODE_REPLACE;
    if (since.text) {
        bool looks_back = ingest->saved->rewind.text && !ingest->from;
        g_free(step->result.reason);
        step->result.reason = g_strdup_printf("fetched since %s%s", since.text,
                                              looks_back ? ", as pages shifted during the last fetch" : "");
    }

    g_autoptr(json_t) staged = ingest_find_staged(ingest);
    Fetch fetch = {since, start_of(ingest, staged)};
    g_autofree char *spool =
        staged ? staged_path(step, SPOOL_FILE) : g_build_filename(step->scratch, SPOOL_FILE, NULL);
    bool done = (staged ? loader_add(ingest->loader, &(Source){.path = spool, .format = FORMAT_SPOOL}, error)
                        : run_code(ingest, spool, &since, error));
    if (!done && !staged)
        return false;
    done = done && ingest_commit(ingest, write_rows, &fetch, error);
    g_autoptr(json_t) note = json_pack("{s:I}", "startedUs", (json_int_t)fetch.started_us);
    ingest_settle_staged(ingest, note, (const char *[]){spool, NULL}, *error);
    return done;
}
