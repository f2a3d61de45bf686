#include "run/transform/new_rows.h"

#include "run/transform/key_table.h"
#include "store/side_table.h"

char *new_rows_part(const Position *position, const char *kind)
{
    return g_strdup_printf("%s%d", kind, position->slot);
}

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

static void append_queued(GString *wanted, const NewRows *rows, const char *key, const char *queue,
                          bool retry)
{
    g_autoptr(GString) casts = g_string_new(NULL);
    FOR_EACH (const Column, column, rows->key) {
        g_autofree char *name = g_strconcat(INPUT_SIDE, column->name, NULL);
        sql_item(casts, ", ", "TRY_CAST(%I AS %s)", name, column->type);
    }
    sql_append(wanted, " OR (%s) IN (SELECT %s FROM %s WHERE %s)", key, casts->str, queue,
               retry ? "true" : "failure IS NULL");
}

/* The copy's columns are c0, c1 and so on, since one that was called rowid would hide the rows' numbers. */
static char *cell_list(const NewRows *rows, bool from_input)
{
    GString *sql = g_string_new(NULL);
    FOR_EACH (const Column, column, rows->input->columns) {
        if (from_input)
            sql_append(sql, "%I.%I AS ", rows->input->name, column->name);
        sql_append(sql, "c%d, ", (int)column_index);
    }
    return g_string_free(g_string_append(sql, STAMP_COLUMN), FALSE);
}

static char *keys_relation(const NewRows *rows)
{
    g_autoptr(GString) cells = g_string_new(NULL);
    FOR_EACH (const Column, column, rows->input->columns) {
        g_autofree char *name = g_strconcat(INPUT_SIDE, column->name, NULL);
        if (columns_find(rows->key, column->name))
            sql_append(cells, ", c%d AS %I", (int)column_index, name);
    }
    return sql_format("(SELECT rowid AS n, epoch_us(" STAMP_COLUMN ") AS stamp_us%s FROM %s)", cells->str,
                      rows->table);
}

char *row_hash_sql(const Columns *columns, bool copy)
{
    g_autoptr(GString) fields = g_string_new(NULL);
    FOR_EACH (const Column, column, columns) {
        g_autofree char *value = copy ? sql_format("c%d", (int)column_index) : sql_format("%I", column->name);
        if (!g_str_equal(column->name, FILE_COLUMN))
            sql_item(fields, ", ", "%L || md5(%s::VARCHAR)", column->name, value);
    }
    return sql_format("md5_number(array_to_string(list_sort([%s]), ','))", fields->str);
}

/* A condition for the rows that the code has not processed as they are now. */
static char *unseen_condition(const NewRows *rows, Session *session, const char *owner)
{
    if (!rows->start->remembers)
        return g_strdup("true");
    g_autofree char *part = new_rows_part(rows->start, SEEN_KIND);
    g_autofree char *seen = side_table_name(owner, part);
    g_autofree char *hash = row_hash_sql(rows->input->columns, false);
    const char *catalog = session->base ? warehouse_settings(session->base)->catalog : session->catalog;
    return sql_format("%s NOT IN (SELECT hash FROM %I._croft.%I)", hash, catalog, seen);
}

static bool copy(NewRows *rows, Session *session, const NewRowsQuery *query, const char *queue,
                 GError **error)
{
    Db *db = session->db;
    g_autofree char *key = key_list(rows);
    g_autofree char *unseen = unseen_condition(rows, session, query->owner);
    g_autofree char *ahead = ahead_condition(rows, key);
    g_autoptr(GString) again = g_string_new(NULL);
    if (queue && (query->retry || rows->start->queued > rows->start->failed))
        append_queued(again, rows, key, queue, query->retry);
    if (query->redo)
        sql_append(again, " OR (%s)", query->redo);

    g_autofree char *cells = cell_list(rows, true);
    bool limited = query->limit >= 0 && query->limit < rows->input->rows;
    g_autofree char *limit = limited ? sql_format("LIMIT %D", query->limit + 1) : g_strdup("");
    if (!db_count(db, &rows->count, error,
                  "CREATE TABLE %s AS SELECT %s, (%s) AS \"#ahead\" FROM %s AS %I WHERE (%s AND %s)%s"
                  " ORDER BY " STAMP_COLUMN ", %s %s",
                  rows->table, cells, ahead, query->source, rows->input->name, ahead, unseen, again->str, key,
                  limit))
        return false;
    rows->cut = limited && rows->count > query->limit;
    rows->count -= rows->cut;
    return again->len == 0 ||
           db_count(db, &rows->behind, error, "SELECT count(*) FROM %s WHERE NOT \"#ahead\"", rows->table);
}

NewRows *new_rows_take(Session *session, const TableState *input, Position *start, const NewRowsQuery *query,
                       GError **error)
{
    g_autoptr(NewRows) rows = g_new(NewRows, 1);
    *rows = (NewRows){
        .input = state_ref(input),
        .key = key_columns(input->columns, STRINGS(input->key)),
        .start = start,
        .table = g_strdup(query->table),
        .open = row_numbers_new(),
    };
    g_assert(rows->key);
    rows->keys = keys_relation(rows);
    g_autofree char *queue = find_queue(session, query->owner, start);
    if (!adopt_key(rows, session->db, &queue, error) || !copy(rows, session, query, queue, error))
        return NULL;
    rows->queued = start->queued;
    rows->to_queue = query->redo && rows->behind > 0;
    return g_steal_pointer(&rows);
}

void new_rows_free(NewRows *rows)
{
    state_unref(rows->input);
    g_ptr_array_unref(rows->key);
    position_free(rows->start);
    g_free(rows->table);
    g_free(rows->keys);
    g_array_unref(rows->open);
    g_free(rows);
}

char *new_rows_select(const NewRows *rows, int64_t first, int64_t end)
{
    g_autofree char *cells = cell_list(rows, false);
    return sql_format("SELECT %s FROM %s WHERE rowid >= %D AND rowid < %D", cells, rows->table, first, end);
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
    bool found = rows_next(row);
    g_assert(found);
    position_pass_stamp(position, rows_int(row, 0));
    position->after = g_new0(char *, rows->key->len + 1);
    for (guint i = 0; i < rows->key->len; i++)
        position->after[i] = rows_text(row, (int)i + 1);
    return true;
}

Position *new_rows_position(const NewRows *rows, Db *db, int64_t done, GError **error)
{
    g_autoptr(Position) position = position_copy(rows->start);
    position->queued = position->failed = 0;
    position->remembers = false;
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
