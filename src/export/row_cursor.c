#include "export/row_cursor.h"

#include "base/cancel.h"
#include "duck/statement.h"
#include "export/json_text.h"

enum {
    CHUNK_ROWS = 2048, /* which a stream holds in memory too */
    MOST_SHORT_CELLS = 1000 * 1000,
};

struct RowCursor {
    const Query *query;
    Rows *rows;
    int select_offset;
    CellForm form;
    ValueKind *kinds;
    GStrv hidden; /* the forms of the declared secrets */
    GString *cell;
};

/* Makes a problem's offset count from the start of the SELECT, or forgets one in croft's own SQL. */
static bool rebase(Problem *problem, const Query *query, int select_offset)
{
    int *offset = &problem_fields(problem)->offset;
    *offset -= select_offset;
    if (*offset < 0 || *offset > (int)strlen(query->select))
        *offset = -1;
    return false;
}

/* Runs the SELECT with `before` and `after` around it. */
static Rows *stream_between(const Query *query, const char *before, const char *after, GError **error)
{
    g_autofree char *sql = g_strconcat(before, query->select, after, NULL);
    Rows *rows = db_stream(query->db, sql, query->params, error);
    if (!rows)
        rebase(*error, query, (int)strlen(before));
    return rows;
}

static bool count_between(const Query *query, const char *before, const char *after, int64_t *count,
                          GError **error)
{
    g_autoptr(Rows) rows = stream_between(query, before, after, error);
    if (!rows)
        return false;
    *count = rows_next(rows) ? rows_int(rows, 0) : 0;
    return rows_finish(rows, error) || rebase(*error, query, (int)strlen(before));
}

Columns *query_columns(const Query *query, GError **error)
{
    g_autoptr(Rows) rows = stream_between(query, "DESCRIBE SELECT * FROM (", ")", error);
    if (!rows)
        return NULL;
    g_autoptr(Columns) columns = columns_from_description(rows);
    return rows_finish(rows, error) ? g_steal_pointer(&columns) : NULL;
}

bool query_count(const Query *query, int64_t patience_us, int64_t *count, GError **error)
{
    db_set_deadline(query->db, g_get_monotonic_time() + patience_us);
    bool counted = count_between(query, "SELECT count(*) FROM (", ")", count, error);
    db_set_deadline(query->db, 0);
    return counted;
}

/* What follows the SELECT when it is a subquery whose columns are _c0, _c1 and so on. */
static char *subquery_end(const Query *query, const Columns *columns)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (int i = 0; i < (int)columns->len; i++)
        sql_item(names, ", ", "_c%d", i);
    return sql_format(query->limit ? ") AS _query(%s) LIMIT %D" : ") AS _query(%s)", names->str,
                      query->limit);
}

/* DuckDB would write a HUGEINT as a DOUBLE. As a DECIMAL it is exact, or the cast fails. */
static char *parquet_value(const Column *column, int index)
{
    g_autoptr(GRegex) huge = g_regex_new("\\bU?HUGEINT(?=[\\[,)]|$)", 0, 0, NULL);
    g_autofree char *type = g_regex_replace_literal(huge, column->type, -1, 0, "DECIMAL(38,0)", 0, NULL);
    return sql_format(g_str_equal(type, column->type) ? "_c%d" : "_c%d::%s", index, type);
}

bool query_write_parquet(const Query *query, const Columns *columns, const char *path, int64_t *count,
                         GError **error)
{
    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH (const Column, column, columns) {
        g_autofree char *value = parquet_value(column, (int)column_index);
        sql_item(values, ", ", "%s AS %I", value, column->name);
    }
    g_autofree char *before = sql_format("COPY (SELECT %s FROM (", values->str);
    g_autofree char *end = subquery_end(query, columns);
    g_autofree char *after = sql_format("%s) TO %L (FORMAT parquet)", end, path);
    return count_between(query, before, after, count, error);
}

/* DuckDB plans a streamed statement twice, which is most of the time of a small query. But a result that is
 * not streamed takes no parameters, and no memory limit holds for it. */
static bool needs_stream(const Query *query, const Columns *columns, bool values_are_short)
{
    if (!query->read_at_once || !query->limit || json_array_size(query->params) ||
        strpbrk(query->select, "$?"))
        return true;
    return query->limit > (values_are_short ? MOST_SHORT_CELLS / columns->len : CHUNK_ROWS);
}

static Rows *compute_between(const Query *query, const char *before, const char *after, GError **error)
{
    Rows *rows = db_query(query->db, error, "%s%s%s", before, query->select, after);
    if (!rows)
        rebase(*error, query, (int)strlen(before));
    return rows;
}

RowCursor *row_cursor_open(const Query *query, const Columns *columns, CellForm form, GError **error)
{
    g_autoptr(RowCursor) cursor = g_new0(RowCursor, 1);
    *cursor = (RowCursor){.query = query,
                          .form = form,
                          .kinds = g_new(ValueKind, columns->len),
                          .hidden = query->secrets ? secrets_hidden_forms(query->secrets) : NULL,
                          .cell = g_string_new(NULL)};
    g_autoptr(GString) values = g_string_new(NULL);
    bool values_are_short = true;
    FOR_EACH (const Column, column, columns) {
        g_autoptr(Type) type = type_parse(column->type);
        g_autofree char *name = sql_format("_c%d", (int)column_index);
        g_autofree char *value = form == CELLS_JSON ? value_as_json(type, name) : value_as_text(type, name);
        sql_item(values, ", ", "%s", value);
        cursor->kinds[column_index] = value_kind(type);
        values_are_short &= value_is_short(type);
    }
    g_autofree char *before = sql_format("SELECT %s FROM (", values->str);
    g_autofree char *after = subquery_end(query, columns);
    cursor->select_offset = (int)strlen(before);
    cursor->rows = needs_stream(query, columns, values_are_short)
                       ? stream_between(query, before, after, error)
                       : compute_between(query, before, after, error);
    return cursor->rows ? g_steal_pointer(&cursor) : NULL;
}

void row_cursor_free(RowCursor *cursor)
{
    g_clear_pointer(&cursor->rows, rows_free);
    g_free(cursor->kinds);
    g_strfreev(cursor->hidden);
    g_string_free(cursor->cell, TRUE);
    g_free(cursor);
}

bool row_cursor_next(RowCursor *cursor)
{
    return !cancel_requested(db_cancel(cursor->query->db)) && rows_next(cursor->rows);
}

bool row_cursor_finish(RowCursor *cursor, GError **error)
{
    return cancel_check(db_cancel(cursor->query->db), error) &&
           (rows_finish(cursor->rows, error) || rebase(*error, cursor->query, cursor->select_offset));
}

ValueKind row_cursor_kind(const RowCursor *cursor, int column)
{
    return cursor->kinds[column];
}

static bool holds_secret(const RowCursor *cursor, const char *bytes, size_t length)
{
    FOR_EACH_STRING (form, cursor->hidden)
        if (memmem(bytes, length, form, strlen(form)))
            return true;
    return false;
}

static void append_redacted(GString *out, const char *bytes, size_t length, const Secrets *secrets)
{
    for (size_t done = 0; done < length;) {
        g_autofree char *piece = g_strndup(bytes + done, strnlen(bytes + done, length - done));
        g_autofree char *hidden = secrets_redact_value(secrets, piece);
        g_string_append(out, hidden);
        done += strlen(piece);
        if (done < length)
            g_string_append_c(out, bytes[done++]);
    }
}

const GString *row_cursor_cell(RowCursor *cursor, int column)
{
    size_t length = 0;
    const char *bytes = rows_bytes(cursor->rows, column, &length);
    if (!bytes)
        return NULL;
    const Secrets *secrets = holds_secret(cursor, bytes, length) ? cursor->query->secrets : NULL;
    GString *cell = g_string_truncate(cursor->cell, 0);
    if (cursor->form == CELLS_JSON || cursor->kinds[column] == VALUE_NESTED)
        json_text_tidy(cell, bytes, length, secrets);
    else if (secrets)
        append_redacted(cell, bytes, length, secrets);
    else
        g_string_append_len(cell, bytes, (gssize)length);
    return cell;
}
