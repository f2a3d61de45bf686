#include "run/transform/take.h"

#include "base/clock.h"
#include "project/code_asset.h"
#include "run/transform/key_table.h"
#include "run/transform/seen.h"
#include "run/transform/waiting.h"
#include "store/side_table.h"

/* The SQL name of the input's queue; NULL when nothing is in it. */
static char *find_queue(Session *session, const char *owner, Position *position)
{
    g_autofree char *part = new_rows_part(position, "queue");
    if (position->queued > 0 && side_table_exists(session, owner, part))
        return side_table_sql(session, owner, part);
    position->queued = position->failed = 0;
    return NULL;
}

/* Under another key, neither the order within a stamp nor the queue's entries mean anything: the position
 * goes back to before the stamps that they lay in. A change of type upsets only the order. */
static bool adopt_key(NewRows *rows, Db *db, char **queue, GError **error)
{
    Position *start = rows->start;
    if (start->after && !columns_equal(start->key, rows->key))
        position_pass_stamp(start, start->stamp_us - 1);
    rows->rekeyed = start->key->len > 0 && !same_names(start->key, rows->key);
    if (*queue && rows->rekeyed) {
        int64_t earliest_us = 0;
        if (!db_count(db, &earliest_us, error, "SELECT min(stamp_us) FROM %s", *queue))
            return false;
        if (earliest_us <= start->stamp_us)
            position_pass_stamp(start, earliest_us - 1);
        start->queued = start->failed = 0;
        g_clear_pointer(queue, g_free);
    }
    g_ptr_array_unref(start->key);
    start->key = columns_copy(rows->key);
    return true;
}

/* Qualified, because the copy's own names for its columns could hide the input's. */
static char *key_list(const NewRows *rows)
{
    GString *sql = g_string_new(NULL);
    FOR_EACH (const Column, column, rows->key)
        sql_item(sql, ", ", "%I.%I", rows->input->name, column->name);
    return g_string_free(sql, FALSE);
}

/* The stamp is tested on its own first, so that DuckDB skips the row groups that hold only older rows. */
static char *ahead_condition(const NewRows *rows, const char *key)
{
    const Position *start = rows->start;
    if (start->stamp_us <= 0)
        return g_strdup("true");
    g_autofree char *stamp = sql_format("make_timestamptz(%D::BIGINT)", start->stamp_us);
    if (strings_count(STRINGS(start->after)) != (int)rows->key->len)
        return sql_format(STAMP_COLUMN " > %s", stamp);
    g_autoptr(GString) after = g_string_new(NULL);
    FOR_EACH (const Column, column, rows->key)
        sql_item(after, ", ", "CAST(%L AS %s)", start->after[column_index], column->type);
    return sql_format(STAMP_COLUMN " >= %s AND (" STAMP_COLUMN " > %s OR (%s) > (%s))", stamp, stamp, key,
                      after->str);
}

/* Adds the rows whose keys a side table has, where a condition holds for it. */
static void append_listed(GString *again, const NewRows *rows, const char *table, const char *condition)
{
    g_autofree char *key = key_list(rows);
    g_autoptr(GString) casts = g_string_new(NULL);
    FOR_EACH (const Column, column, rows->key) {
        g_autofree char *name = g_strconcat(INPUT_SIDE, column->name, NULL);
        sql_item(casts, ", ", "TRY_CAST(%I AS %s)", name, column->type);
    }
    sql_item(again, " OR ", "(%s) IN (SELECT %s FROM %s WHERE %s)", key, casts->str, table, condition);
}

/* A condition for the rows that come though the code may have had them as they are; empty if there are none.
 * A loop cannot go on with a call that waits, so it gets those rows anew. */
static char *again_condition(const NewRows *rows, Session *session, const NewRowsQuery *query,
                             const char *queue)
{
    const Asset *asset = query->asset;
    const Position *start = rows->start;
    GString *again = g_string_new(NULL);
    int64_t now_us = rows->taken_us;
    if (queue &&
        (query->retry || start->queued > start->failed || (start->due_us && start->due_us <= now_us))) {
        g_autofree char *due = sql_format("failure IS NULL OR (failure->>'retryUs')::BIGINT <= %D", now_us);
        append_listed(again, rows, queue, query->retry ? "true" : due);
    }
    g_autofree char *expired = seen_expired(session, asset, rows);
    if (expired)
        append_listed(again, rows, expired, "true");
    g_autofree char *waiting = asset->code->has_each ? NULL : waiting_keys(session, asset->name, rows);
    if (waiting)
        append_listed(again, rows, waiting, "true");
    if (query->redo)
        sql_item(again, " OR ", "(%s)", query->redo);
    return g_string_free(again, FALSE);
}

/* The rows ahead are a branch of their own, so that only they are compared with what was seen. */
static char *wanted_rows(const NewRows *rows, Session *session, const NewRowsQuery *query, const char *again)
{
    g_autofree char *key = key_list(rows);
    g_autofree char *ahead = ahead_condition(rows, key);
    g_autoptr(GString) from = g_string_new(NULL);
    FOR_EACH (const Column, column, rows->columns)
        sql_append(from, "%I.%I AS c%d, ", rows->input->name, column->name, (int)column_index);
    sql_append(from, STAMP_COLUMN ", (%s) AS \"#ahead\" FROM %s AS %I", ahead, query->source,
               rows->input->name);
    if (query->only)
        return sql_format("SELECT %s WHERE (%s)", from->str, query->only);
    g_autofree char *ahead_keys =
        sql_format("SELECT %s FROM %s AS %I WHERE %s", key, query->source, rows->input->name, ahead);
    g_autofree char *unseen = seen_unseen(session, query->asset, rows, ahead_keys);
    if (!*again)
        return sql_format("SELECT %s WHERE (%s) AND %s", from->str, ahead, unseen);
    return sql_format(
        "SELECT %s WHERE (%s) AND (%s OR %s) UNION ALL SELECT %s WHERE (%s) IS NOT TRUE AND (%s)", from->str,
        ahead, unseen, again, from->str, ahead, again);
}

static char *key_cells(const NewRows *rows, bool named)
{
    GString *sql = g_string_new(NULL);
    FOR_EACH (const Column, column, rows->key) {
        g_autofree char *cell = new_rows_cell(rows, column);
        g_autofree char *name = g_strconcat(INPUT_SIDE, column->name, NULL);
        sql_item(sql, ", ", named ? "%s AS %I" : "%s", cell, name);
    }
    return g_string_free(sql, FALSE);
}

static bool copy(NewRows *rows, Session *session, const NewRowsQuery *query, const char *queue,
                 GError **error)
{
    Db *db = session->db;
    g_autofree char *again = again_condition(rows, session, query, queue);
    g_autofree char *wanted = wanted_rows(rows, session, query, again);
    g_autofree char *key = key_cells(rows, false);
    bool limited = query->limit >= 0 && query->limit < rows->input->rows;
    g_autofree char *limit = limited ? sql_format("LIMIT %D", query->limit + 1) : g_strdup("");
    if (!db_count(db, &rows->count, error, "CREATE TABLE %s AS FROM (%s) ORDER BY " STAMP_COLUMN ", %s %s",
                  rows->table, wanted, key, limit))
        return false;
    rows->cut = limited && rows->count > query->limit;
    rows->count -= rows->cut;
    return (!*again && !query->only) ||
           db_count(db, &rows->behind, error, "SELECT count(*) FROM %s WHERE NOT \"#ahead\"", rows->table);
}

/* Paid code has all of its columns remembered, so that `watch` can be added or changed after they have. */
static void choose_columns(NewRows *rows, const Asset *asset)
{
    const CodeDefinition *code = asset->code;
    g_autoptr(Columns) hidden = columns_new();
    FOR_EACH (const Column, column, rows->input->columns) {
        bool visible = !code->watch || columns_find(rows->key, column->name);
        FOR_EACH_STRING (name, code->watch)
            visible |= columns_find(rows->input->columns, name) == column;
        columns_add(visible ? rows->visible : hidden, column->name, column->type);
    }
    rows->columns = columns_copy(rows->visible);
    FOR_EACH (const Column, column, hidden)
        if (asset->requests)
            columns_add(rows->columns, column->name, column->type);
}

NewRows *new_rows_take(Session *session, const TableState *input, Position *start, const NewRowsQuery *query,
                       GError **error)
{
    const Asset *asset = query->asset;
    g_autoptr(NewRows) rows = g_new(NewRows, 1);
    *rows = (NewRows){
        .input = state_ref(input),
        .key = key_columns(input->columns, STRINGS(input->key)),
        .start = start,
        .visible = columns_new(),
        .table = g_strdup(query->table),
        .taken_us = clock_now_us(),
        .open = row_numbers_new(),
    };
    g_assert(rows->key);
    choose_columns(rows, asset);
    seen_begin(rows, asset);
    rows->retyped = !columns_equal(start->key, rows->key);
    g_autofree char *queue = find_queue(session, asset->name, start);
    if (!adopt_key(rows, session->db, &queue, error) || !copy(rows, session, query, queue, error) ||
        (!query->only && !seen_count_needless(session, asset, rows, error)))
        return NULL;
    rows->queued = start->queued;
    rows->to_queue = query->redo && rows->behind > 0;
    if (asset->code->has_each && !waiting_resume(session, asset->name, rows, error))
        return NULL;
    g_autofree char *key = key_cells(rows, true);
    rows->keys = sql_format("(SELECT rowid AS n, epoch_us(" STAMP_COLUMN ") AS stamp_us, %s FROM %s %s)", key,
                            rows->table, rows->resumed ? "WHERE NOT " SUPERSEDED_SQL : "");
    return g_steal_pointer(&rows);
}
