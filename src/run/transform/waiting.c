#include "run/transform/waiting.h"

#include "base/clock.h"
#include "run/transform/digests.h"
#include "run/transform/key_table.h"
#include "store/side_table.h"
#include "store/side_write.h"

#define KIND "waiting"

/* Further columns of the copy, beside SUPERSEDED_SQL. They are NULL for a row that is not resumed. */
#define CALL_SQL "\"#call\""
#define PLACE_SQL "\"#place\""

static char *cell_value(const Column *column)
{
    return sql_format("TRY_CAST(cells[%L] AS %s)", column->name, column->type);
}

/* With `named`, as the key's input side. */
static char *key_values(const NewRows *rows, bool named)
{
    GString *sql = g_string_new(NULL);
    FOR_EACH (const Column, column, rows->key) {
        g_autofree char *value = cell_value(column);
        g_autofree char *name = g_strconcat(INPUT_SIDE, column->name, NULL);
        sql_item(sql, ", ", named ? "%s AS %I" : "%s", value, name);
    }
    return g_string_free(sql, FALSE);
}

static char *table_of(Session *session, const char *owner, const NewRows *rows)
{
    g_autofree char *part = new_rows_part(rows->start, KIND);
    return side_table_sql(session, owner, part);
}

char *waiting_keys(Session *session, const char *owner, const NewRows *rows)
{
    if (!rows->start->waiting)
        return NULL;
    g_autofree char *table = table_of(session, owner, rows);
    g_autofree char *key = key_values(rows, true);
    return sql_format("(SELECT %s, digests FROM %s WHERE NOT superseded)", key, table);
}

char *waiting_digests(Session *session, const char *owner, const Position *position, const TableVersion *then)
{
    g_autofree char *part = new_rows_part(position, KIND);
    g_autofree char *table = side_table_sql(session, owner, part);
    const char *earlier = then ? g_hash_table_lookup(then->parts, part) : NULL;
    if (!position->waiting || (then && !earlier))
        return NULL;
    return then
               ? sql_format("SELECT digests FROM (%s) WHERE NOT superseded AND call IN (SELECT call FROM %s)",
                            earlier, table)
               : sql_format("SELECT digests FROM %s WHERE NOT superseded", table);
}

/* A SELECT of the rows of the calls that are due, which have been superseded by now if the copy has their
 * keys. */
static char *due_rows(const NewRows *rows, const char *table)
{
    g_autofree char *key = key_values(rows, false);
    g_autoptr(GString) copied = g_string_new(NULL);
    FOR_EACH (const Column, column, rows->key) {
        g_autofree char *cell = new_rows_cell(rows, column);
        sql_item(copied, ", ", "%s", cell);
    }
    return sql_format(
        "FROM (SELECT * REPLACE (superseded OR ((%s) IN (SELECT %s FROM %s)) IS TRUE AS superseded)"
        " FROM %s WHERE due_us <= %D) QUALIFY NOT bool_and(superseded) OVER (PARTITION BY call)",
        key, copied->str, rows->table, table, rows->taken_us);
}

/* A baseline's jobs are not held against a preview. */
static bool list_calls(Session *session, NewRows *rows, const char *table, const char *due, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH (const Column, column, rows->visible)
        sql_item(names, ", ", "%L", column->name);
    g_autoptr(Rows) calls = db_query(
        session->db, error,
        "SELECT json_object('id', call, 'answers', answers::JSON, 'superseded', due.flags, 'pending', due_us > %D,"
        "    'lacks', list_filter([%s], lambda name: NOT map_contains(cells, name)))::VARCHAR, len(due.flags)"
        " FROM %s LEFT JOIN (SELECT call, list(superseded ORDER BY place) AS flags FROM (%s) GROUP BY call) AS due"
        " USING (call) WHERE place = 0 ORDER BY due_us, call",
        session->base ? G_MAXINT64 : rows->taken_us, names->str, table, due);
    while (calls && rows_next(calls)) {
        g_autofree char *text = rows_text(calls, 0);
        json_array_append_new(rows->calls, json_loads(text, JSON_ALLOW_NUL, NULL));
        rows->resumed += rows_int(calls, 1);
    }
    return calls != NULL;
}

bool waiting_resume(Session *session, const char *owner, NewRows *rows, GError **error)
{
    rows->calls = json_array();
    if (!rows->start->waiting)
        return true;
    g_autofree char *table = table_of(session, owner, rows);
    g_autofree char *due = due_rows(rows, table);
    if (!list_calls(session, rows, table, due, error))
        return false;
    rows->count += rows->resumed;
    rows->behind += rows->resumed;
    g_autoptr(GString) cells = g_string_new(NULL);
    FOR_EACH (const Column, column, rows->columns) {
        g_autofree char *value = cell_value(column);
        sql_append(cells, "%s AS c%d, ", value, (int)column_index);
    }
    return rows->resumed == 0 ||
           db_run(session->db, error,
                  "CREATE OR REPLACE TABLE %s AS SELECT * EXCLUDE due_us FROM ("
                  "    SELECT %s make_timestamptz(stamp_us) AS " STAMP_COLUMN ", due_us, call AS " CALL_SQL
                  ",   place AS " PLACE_SQL ", superseded AS " SUPERSEDED_SQL " FROM (%s)"
                  "    UNION ALL BY NAME SELECT *, rowid AS " PLACE_SQL ", false AS " SUPERSEDED_SQL
                  " FROM %s)"
                  " ORDER BY due_us NULLS LAST, " CALL_SQL ", " PLACE_SQL,
                  rows->table, cells->str, due, rows->table);
}

/* The side table in a transaction. */
typedef struct {
    Transaction *tx;
    const NewRows *rows;
    const Chunk *chunk;
    const char *part, *table;
    const char *waits; /* a relation of the chunk's: call, due_us, answers and `members`, the rows' numbers */
} Waiting;

static char *prepare(Transaction *tx, const char *part, bool empty, GError **error)
{
    static const char *const COLUMNS[][2] = {
        {"call", "VARCHAR"},      {"place", "BIGINT"},       {"due_us", "BIGINT"},
        {"answers", "VARCHAR"},   {"stamp_us", "BIGINT"},    {"cells", "MAP(VARCHAR, VARCHAR)"},
        {"digests", "UBIGINT[]"}, {"superseded", "BOOLEAN"},
    };
    g_autoptr(Columns) columns = columns_new();
    for (size_t i = 0; i < G_N_ELEMENTS(COLUMNS); i++)
        columns_add(columns, COLUMNS[i][0], COLUMNS[i][1]);
    return key_table_prepare(tx, part, columns, empty, error);
}

static char *waits_of(const Chunk *chunk)
{
    g_autofree char *json = json_print(chunk->waits);
    return sql_format(
        "(SELECT id AS call, %D + afterMs * 1000 AS due_us, answers::VARCHAR AS answers, \"rows\" AS members"
        " FROM (SELECT unnest(from_json(%L, '[{\"id\": \"VARCHAR\", \"afterMs\": \"BIGINT\","
        " \"answers\": \"JSON\", \"rows\": \"BIGINT[]\"}]'), max_depth := 2)))",
        clock_now_us(), json);
}

/* `select` gives rows that take the place of those with their call and place. */
static bool replace(const Waiting *waiting, const char *select, GError **error)
{
    Transaction *tx = waiting->tx;
    int64_t count = 0;
    return db_count(tx->db, &count, error, "CREATE OR REPLACE TEMP TABLE _waiting AS %s", select) &&
           (count == 0 || (side_delete(tx, waiting->part, error,
                                       "WHERE (call, place) IN (SELECT call, place FROM _waiting)") &&
                           side_insert(tx, waiting->part, NULL, error, "FROM _waiting")));
}

static bool supersede(const Waiting *waiting, const InputProgress *progress, GError **error)
{
    const NewRows *rows = waiting->rows;
    g_autofree char *key = key_values(rows, false);
    g_autofree char *names = side_names(INPUT_SIDE, rows->key);
    g_autofree char *reached = new_rows_unsettled(rows, progress->done);
    g_autofree char *open = row_numbers_sql(waiting->chunk->open);
    g_autofree char *select =
        sql_format("SELECT * REPLACE (true AS superseded) FROM %s WHERE NOT superseded AND (%s) IN"
                   " (SELECT %s FROM %s WHERE n >= %D AND n NOT IN (SELECT unnest(%s)))",
                   waiting->table, key, names, reached, rows->resumed, open);
    return replace(waiting, select, error);
}

/* A call that was resumed has ended for good, or waits for longer. */
static bool settle_resumed(const Waiting *waiting, const InputProgress *progress, GError **error)
{
    const NewRows *rows = waiting->rows;
    g_autofree char *reached = new_rows_unsettled(rows, progress->done);
    g_autofree char *without_result = chunk_without_result(waiting->chunk);
    g_autofree char *longer =
        sql_format("SELECT old.* REPLACE (new.due_us AS due_us, if(place = 0, new.answers, NULL) AS answers)"
                   " FROM %s AS old JOIN %s AS new USING (call)",
                   waiting->table, waiting->waits);
    return side_delete(waiting->tx, waiting->part, error,
                       "WHERE call IN (SELECT " CALL_SQL
                       " FROM %s WHERE rowid IN (SELECT n FROM %s WHERE n NOT IN %s))",
                       rows->table, reached, without_result) &&
           replace(waiting, longer, error);
}

static bool add_new(const Waiting *waiting, GError **error)
{
    const NewRows *rows = waiting->rows;
    g_autoptr(GString) cells = g_string_new(NULL);
    FOR_EACH (const Column, column, rows->columns)
        sql_item(cells, ", ", "%L: c%d::VARCHAR", column->name, (int)column_index);
    g_autofree char *digests =
        rows->digest
            ? digests_list(&(Digests){rows->digest, STRINGS(rows->start->recorded), rows->columns, NULL})
            : g_strdup("NULL");
    return side_insert(waiting->tx, waiting->part, NULL, error,
                       "SELECT call, place, due_us, if(place = 0, answers, NULL) AS answers,"
                       "    epoch_us(" STAMP_COLUMN
                       ") AS stamp_us, MAP {%s} AS cells, %s AS digests, false AS superseded"
                       " FROM (SELECT *, unnest(members) AS n, unnest(range(len(members))) AS place FROM %s)"
                       " JOIN %s AS copied ON copied.rowid = n WHERE n >= %D",
                       cells->str, digests, waiting->waits, rows->table, rows->resumed);
}

static bool count(const Waiting *waiting, Position *position, GError **error)
{
    g_autoptr(Rows) counts = db_query(
        waiting->tx->db, error, "SELECT count(*), min(due_us) FROM %s WHERE NOT superseded", waiting->table);
    if (counts && rows_next(counts)) {
        position->waiting = rows_int(counts, 0);
        position_note_due(position, rows_int(counts, 1));
    }
    return counts != NULL;
}

bool waiting_update(Transaction *tx, const NewRows *rows, const Chunk *chunk, const InputProgress *progress,
                    Position *position, GError **error)
{
    bool any = json_get_int(json_object_get(tx->state->positions, rows->input->name), "waiting") > 0;
    if (!any && json_array_size(chunk->waits) == 0)
        return true;
    g_autofree char *part = new_rows_part(rows->start, KIND);
    bool loop_has_ended = !rows->calls && progress->read && progress->done == rows->count && chunk->last;
    g_autofree char *table = prepare(tx, part, !any || loop_has_ended, error);
    g_autofree char *waits = waits_of(chunk);
    Waiting waiting = {tx, rows, chunk, part, table, waits};
    return table && supersede(&waiting, progress, error) &&
           (rows->resumed == 0 || settle_resumed(&waiting, progress, error)) &&
           side_delete(tx, part, error, "WHERE call NOT IN (SELECT call FROM %s WHERE NOT superseded)",
                       table) &&
           (json_array_size(chunk->waits) == 0 || add_new(&waiting, error)) &&
           count(&waiting, position, error);
}
