#include "run/ingest/reconcile.h"

#include "base/clock.h"
#include "base/words.h"

typedef struct {
    int64_t missed, changed, deleted;
} Drift;

/* A daily run starts a little sooner on some days than on others, and must not skip those. */
static int64_t shortest_interval_us(int64_t interval_ms)
{
    int64_t interval_us = interval_ms * 1000;
    return interval_us - MIN(interval_us / 10, G_TIME_SPAN_MINUTE - 1);
}

bool reconcile_is_due(const Ingest *ingest)
{
    const IngestState *saved = ingest->saved;
    if (saved->mode != MODE_MERGE || !ingest->builds_on_rows || ingest->from)
        return false;
    if (ingest->step->named && ingest->step->run->options.reconcile)
        return true;
    /* A first load fetches everything as it is, and may be too long to ever end without its checkpoints. */
    if (!ingest->code->reconcile_ms || (saved->checkpoint && !saved->checkpoint->since.text))
        return false;
    return ABS(clock_now_us() - saved->reconciled_us) >= shortest_interval_us(ingest->code->reconcile_ms);
}

/* A condition on a row, stored or arriving: that a fetch from `since` would not have brought it. */
static char *passed_sql(const CursorOrder *order, const CursorValue *since)
{
    if (!since->text || !order->rank)
        return g_strdup(since->text ? "true" : "false");
    g_autofree char *start = cursor_order_literal(order, since->text);
    return sql_format("coalesce(%s < %s, true)", order->rank, start);
}

static void say_count(GString *text, int64_t count, const char *what)
{
    g_autofree char *rows = count_of(count, "row");
    if (count)
        text_item(text, ", ", "%s %s", rows, what);
}

static void warn_of_drift(const Ingest *ingest, Transaction *tx, const Drift *drift)
{
    g_autoptr(GString) found = g_string_new(NULL);
    say_count(found, drift->missed, "added");
    say_count(found, drift->changed, "changed");
    say_count(found, drift->deleted, "deleted");
    if (!found->len)
        return;
    Problem *warning = problems_add(tx->warnings, SEVERITY_WARNING, PROBLEM_DRIFT_FOUND,
                                    "%s had drifted from its source: %s", ingest->asset->name, found->str);
    problem_effect(warning, "The table is level with the source again.");
    problem_detail(warning, "missed", json_integer(drift->missed));
    problem_detail(warning, "changed", json_integer(drift->changed));
    problem_detail(warning, "deleted", json_integer(drift->deleted));
    if (drift->missed + drift->changed == 0)
        problem_hint(warning, "Nothing needs doing: only reconciling can see that a row is gone.");
    else
        problem_hint(warning,
                     "The source writes rows without moving `%s`, or commits them late. A longer `lookback` "
                     "catches the late ones in every run.",
                     ingest->code->cursor.field);
}

bool reconcile_write(Ingest *ingest, Transaction *tx, TableWrite write, const CursorOrder *order,
                     const CursorValue *since, GError **error)
{
    g_autofree char *passed = passed_sql(order, since);
    int64_t stamp_us = tx->state->stamp_us, written = 0;
    Drift drift = {0};
    if (!db_count(
            tx->db, &drift.missed, error,
            "SELECT count(*) FROM (SELECT 1 FROM %s ANTI JOIN %s USING (%N) GROUP BY %N HAVING bool_and(%s))",
            write.source, tx->table, write.key, write.key, passed) ||
        !step_write(ingest->step, tx, write, error) ||
        !db_count(tx->db, &written, error,
                  "SELECT count(*) FROM %s WHERE " STAMP_COLUMN " > make_timestamptz(%D) AND %s", tx->table,
                  stamp_us, passed))
        return false;
    drift.changed = MAX(written - drift.missed, 0);
    drift.deleted = tx->counts.deleted;
    warn_of_drift(ingest, tx, &drift);
    return true;
}
