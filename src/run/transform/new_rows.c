#include "run/transform/new_rows.h"

#include "run/transform/key_table.h"

char *new_rows_part(const Position *position, const char *kind)
{
    return g_strdup_printf("%s%d", kind, position->slot);
}

void new_rows_free(NewRows *rows)
{
    state_unref(rows->input);
    g_ptr_array_unref(rows->key);
    g_ptr_array_unref(rows->columns);
    g_ptr_array_unref(rows->visible);
    position_free(rows->start);
    g_free(rows->table);
    g_free(rows->keys);
    json_decref(rows->calls);
    g_array_unref(rows->open);
    g_free(rows);
}

char *new_rows_cell(const NewRows *rows, const Column *column)
{
    guint index = 0;
    g_ptr_array_find(rows->columns, columns_find(rows->columns, column->name), &index);
    return g_strdup_printf("c%u", index);
}

char *new_rows_select(const NewRows *rows, int64_t first, int64_t end)
{
    g_autoptr(GString) cells = g_string_new(NULL);
    for (guint i = 0; i < rows->visible->len; i++)
        sql_append(cells, "c%d, ", (int)i);
    return sql_format("SELECT %s" STAMP_COLUMN " FROM %s WHERE rowid >= %D AND rowid < %D", cells->str,
                      rows->table, first, end);
}

char *new_rows_unsettled(const NewRows *rows, int64_t end)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    sql_append(sql, "FROM %s WHERE n >= %D AND n < %D", rows->keys, rows->done, end);
    g_autofree char *open = row_numbers_sql(rows->open);
    if (rows->open->len > 0)
        sql_append(sql, " UNION ALL FROM %s WHERE n IN (SELECT unnest(%s))", rows->keys, open);
    return sql_format("(%s)", sql->str);
}

static bool pass_row(Position *position, const NewRows *rows, Db *db, int64_t number, GError **error)
{
    g_autofree char *key = side_names(INPUT_SIDE, rows->key);
    g_autoptr(Rows) row = db_query(db, error,
                                   "SELECT stamp_us, COLUMNS(* EXCLUDE stamp_us)::VARCHAR"
                                   " FROM (SELECT stamp_us, %s FROM %s WHERE n = %D)",
                                   key, rows->keys, number);
    if (!row)
        return false;
    if (!rows_next(row))
        return fail(error, PROBLEM_QUERY_FAILED, "new row %" G_GINT64_FORMAT " has been superseded", number);
    position_pass_stamp(position, rows_int(row, 0));
    position->after = g_new0(char *, rows->key->len + 1);
    for (guint i = 0; i < rows->key->len; i++)
        position->after[i] = rows_text(row, (int)i + 1);
    return true;
}

Position *new_rows_position(const NewRows *rows, Db *db, int64_t done, GError **error)
{
    g_autoptr(Position) position = position_copy(rows->start);
    position->queued = position->failed = position->waiting = position->due_us = position->oldest_us = 0;
    g_clear_pointer(&position->digest, g_free);
    if (done >= rows->count && !rows->cut)
        position_pass_stamp(position, rows->input->stamp_us);
    else if (done > rows->behind && !pass_row(position, rows, db, done - 1, error))
        return NULL;
    return g_steal_pointer(&position);
}

char *new_rows_key_in_words(const NewRows *rows, Db *db, int64_t number)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Position) row = position_copy(rows->start);
    return number < rows->count && pass_row(row, rows, db, number, &error)
               ? key_in_words(rows->key, STRINGS(row->after))
               : NULL;
}

void new_rows_advance(NewRows *rows, const InputProgress *progress, const RowNumbers *open)
{
    rows->to_queue = false;
    rows->done = progress->done;
    g_array_append_vals(g_array_set_size(rows->open, 0), open->data, open->len);
}

bool new_rows_renumber(NewRows *rows, Db *db, Position *start, GError **error)
{
    position_free(rows->start);
    rows->start = start;
    g_autofree char *open = row_numbers_sql(rows->open);
    if (!db_count(db, &rows->count, error,
                  "CREATE OR REPLACE TABLE %s AS FROM %s WHERE rowid >= %D OR rowid IN (SELECT unnest(%s))"
                  " ORDER BY rowid",
                  rows->table, rows->table, rows->done, open))
        return false;
    rows->behind = rows->open->len + MAX(rows->behind - rows->done, 0);
    rows->done = 0;
    g_array_set_size(rows->open, 0);
    return true;
}

char *new_rows_live_keys(const NewRows *rows, Session *session, int64_t until_us)
{
    g_autoptr(TableState) live = session_state(session, rows->input->name);
    if (!live->built || live->version != rows->input->version)
        return NULL;
    g_autofree char *key = side_select(INPUT_SIDE, rows->key);
    g_autofree char *table = session_table(session, rows->input->name);
    return sql_format(until_us ? "(SELECT %s FROM %s WHERE " STAMP_COLUMN " <= make_timestamptz(%D::BIGINT))"
                               : "(SELECT %s FROM %s)",
                      key, table, until_us);
}
