#include "run/transform/queue.h"

#include "base/clock.h"
#include "run/transform/key_table.h"
#include "store/side_table.h"
#include "store/side_write.h"

#define FIRST_PAUSE_US (2 * G_TIME_SPAN_MINUTE)
#define LONGEST_PAUSE_US G_TIME_SPAN_DAY

enum {
    PAUSE_GROWTH = 4,
    LISTED_FAILURES = 1000
};

typedef struct {
    Transaction *tx;
    const NewRows *rows;
    const char *part;
    const char *table;
    const char *key;
} Queue;

static char *prepare(Transaction *tx, const NewRows *rows, const char *part, GError **error)
{
    g_autoptr(Columns) columns = columns_new();
    side_add(columns, INPUT_SIDE, rows->key);
    columns_add(columns, "stamp_us", "BIGINT");
    columns_add(columns, "failure", "VARCHAR");
    return key_table_prepare(tx, part, columns, rows->queued == 0, error);
}

static bool remove_rows(const Queue *queue, const char *rows, GError **error)
{
    return side_delete(queue->tx, queue->part, error, "WHERE (%s) IN (SELECT %s FROM %s)", queue->key,
                       queue->key, rows);
}

/* `numbered` is a SELECT of `n` and, for rows that failed, `failure`. */
static bool add_rows(const Queue *queue, const char *numbered, GError **error)
{
    return side_insert(queue->tx, queue->part, NULL, error, "SELECT * EXCLUDE n FROM %s JOIN (%s) USING (n)",
                       queue->rows->keys, numbered);
}

static bool add_behind(const Queue *queue, GError **error)
{
    g_autofree char *behind = sql_format("(FROM %s WHERE n >= %D AND n < %D)", queue->rows->keys,
                                         queue->rows->resumed, queue->rows->behind);
    g_autofree char *numbered = sql_format("SELECT n FROM %s", behind);
    return remove_rows(queue, behind, error) && add_rows(queue, numbered, error);
}

static bool add_open(const Queue *queue, const Chunk *chunk, GError **error)
{
    g_autofree char *open = row_numbers_sql(chunk->open);
    g_autofree char *numbered =
        sql_format("FROM unnest(%s) AS open(n) WHERE n >= %D", open, queue->rows->resumed);
    return chunk->open->len == 0 || add_rows(queue, numbered, error);
}

/* A row that fails for a reason that may pass comes with the next run. Each time that it fails so again, the
 * pause grows. */
static json_t *with_retry(json_t *failure, int64_t earlier_tries)
{
    if (!json_get_bool(failure, "transient"))
        return failure;
    int64_t pause_us = earlier_tries ? FIRST_PAUSE_US : 0;
    for (int64_t i = 1; i < earlier_tries && pause_us < LONGEST_PAUSE_US; i++)
        pause_us = MIN(pause_us * PAUSE_GROWTH, LONGEST_PAUSE_US);
    json_object_del(failure, "transient");
    json_object_set_new(failure, "tries", json_integer(earlier_tries + 1));
    json_object_set_new(failure, "retryUs", json_integer(clock_now_us() + pause_us));
    return failure;
}

/* The chunk's failures as a list of SQL texts. Call it while their rows are still in the queue. */
static char *failure_texts(const Queue *queue, const Chunk *chunk, const Secrets *secrets, GError **error)
{
    if (chunk->failed->len == 0)
        return g_strdup("");
    g_autofree char *failed = row_numbers_sql(chunk->failed);
    g_autoptr(Rows) tries =
        db_query(queue->tx->db, error,
                 "SELECT max((failure->>'tries')::BIGINT) FROM unnest(%s) WITH ORDINALITY AS failed(n, place)"
                 " JOIN %s USING (n) LEFT JOIN %s USING (%s) GROUP BY place ORDER BY place",
                 failed, queue->rows->keys, queue->table, queue->key);
    GString *texts = g_string_new(NULL);
    for (size_t i = 0; tries && rows_next(tries); i++) {
        g_autoptr(json_t) failure =
            with_retry(secrets_redact_json(secrets, json_array_get(chunk->failures, i)), rows_int(tries, 0));
        g_autofree char *text = json_print(failure);
        sql_item(texts, ", ", "%L", text);
    }
    return g_string_free(texts, !tries);
}

static bool add_failed(const Queue *queue, const Chunk *chunk, const char *texts, GError **error)
{
    g_autofree char *failed = row_numbers_sql(chunk->failed);
    g_autofree char *numbered = sql_format("SELECT unnest(%s) AS n, unnest([%s]) AS failure", failed, texts);
    return chunk->failed->len == 0 || add_rows(queue, numbered, error);
}

/* Once all rows that came are settled, an entry that is still there is of a row that the input has lost, or
 * of a failure. */
static bool remove_vanished(const Queue *queue, Session *session, GError **error)
{
    g_autofree char *live = new_rows_live_keys(queue->rows, session, 0);
    g_autofree char *vanished =
        live ? sql_format("(FROM %s ANTI JOIN %s USING (%s))", queue->table, live, queue->key) : NULL;
    return side_delete(queue->tx, queue->part, error, "WHERE failure IS NULL") &&
           (!vanished || remove_rows(queue, vanished, error));
}

static bool count(const Queue *queue, Position *position, GError **error)
{
    g_autoptr(Rows) counts =
        db_query(queue->tx->db, error,
                 "SELECT count(*), count(failure), min((failure->>'retryUs')::BIGINT) FROM %s", queue->table);
    if (counts && rows_next(counts)) {
        position->queued = rows_int(counts, 0);
        position->failed = rows_int(counts, 1);
        position_note_due(position, rows_int(counts, 2));
    }
    return counts != NULL;
}

bool queue_update(Transaction *tx, const NewRows *rows, const Chunk *chunk, const InputProgress *progress,
                  const Secrets *secrets, Position *position, GError **error)
{
    bool was_empty = rows->queued == 0 && !rows->to_queue;
    if (was_empty && chunk->open->len == 0 && chunk->failed->len == 0)
        return true;
    g_autofree char *part = new_rows_part(rows->start, "queue");
    g_autofree char *table = prepare(tx, rows, part, error);
    g_autofree char *key = side_names(INPUT_SIDE, rows->key);
    g_autofree char *reached = new_rows_unsettled(rows, progress->done);
    bool all_settled = progress->read && progress->done == rows->count && chunk->last && !rows->cut;
    Queue queue = {tx, rows, part, table, key};
    g_autofree char *failures = table ? failure_texts(&queue, chunk, secrets, error) : NULL;
    return failures && (!rows->to_queue || add_behind(&queue, error)) &&
           (was_empty || remove_rows(&queue, reached, error)) &&
           (!all_settled || remove_vanished(&queue, tx->session, error)) && add_open(&queue, chunk, error) &&
           add_failed(&queue, chunk, failures, error) && count(&queue, position, error);
}

static json_t *failure_of(const Rows *row, const Columns *key)
{
    g_auto(GStrv) values = g_new0(char *, key->len + 1);
    for (guint i = 0; i < key->len; i++)
        values[i] = rows_text(row, (int)i + 1);
    g_autofree char *words = key_in_words(key, STRINGS(values));
    g_autofree char *text = rows_text(row, 0);
    json_t *failure = json_loads(text, JSON_ALLOW_NUL, NULL);
    json_object_del(failure, "retryUs");
    json_object_set_new(failure, "key", json_text(words));
    return failure;
}

bool queue_failures(Transaction *tx, const Position *position, json_t *failures, GError **error)
{
    if (position->failed == 0)
        return true;
    g_autofree char *part = new_rows_part(position, "queue");
    g_autofree char *table = side_table_sql(tx->session, tx->state->name, part);
    g_autofree char *key = side_names(INPUT_SIDE, position->key);
    g_autoptr(Rows) rows = db_query(tx->db, error,
                                    "SELECT COLUMNS(*)::VARCHAR FROM (SELECT failure, %s FROM %s"
                                    " WHERE failure IS NOT NULL ORDER BY %s LIMIT %d)",
                                    key, table, key, LISTED_FAILURES);
    while (rows && rows_next(rows))
        json_array_append_new(failures, failure_of(rows, position->key));
    return rows != NULL;
}
