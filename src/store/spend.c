/* Commits go to the write-ahead log unflushed. That holds across a kill; a power cut may lose the last few.
 */
#include "store/spend.h"

#include "base/clock.h"
#include "base/fault.h"
#include "base/file.h"

#include <math.h>
#include <sqlite3.h>

/* Every time zone begins its days on a quarter of an hour. */
#define SLOT_US (15 * G_TIME_SPAN_MINUTE)
#define NO_PRICE (-1.0)

enum {
    BUSY_TIMEOUT_MS = 10 * 1000,
    KEPT_CALLS = 10 * 1000,
    KEPT_CALL_BYTES = 16 << 20,
};

static const char SCHEMA[] =
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE;"
    "CREATE TABLE IF NOT EXISTS record (lost_us INT, answered INT);"
    "CREATE TABLE IF NOT EXISTS usage (at_us INT, input_price REAL, output_price REAL, request_price REAL,"
    "    requests INT, tokens_in INT, tokens_out INT,"
    "    PRIMARY KEY (at_us, input_price, output_price, request_price)) WITHOUT ROWID;"
    "CREATE TABLE IF NOT EXISTS calls (id INTEGER PRIMARY KEY, call TEXT)";

struct SpendRecord {
    sqlite3 *db;
    bool answered;        /* as far as this process knows */
    int64_t logged_bytes; /* since the calls were last cut */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

Spend spend_of(Usage usage, const Price *price)
{
    double in = (double)usage.tokens_in, out = (double)usage.tokens_out, requests = (double)usage.requests;
    return (Spend){requests, in + out,
                   (in * price->input + out * price->output) / 1e6 + requests * price->request};
}

json_t *dollars_to_json(double dollars)
{
    return json_real(round(dollars * 1e9) / 1e9);
}

json_t *spend_to_json(Spend spend, const Price *price)
{
    return json_pack("{s:I, s:I, s:o?}", "requests", (json_int_t)llround(spend.requests), "tokens",
                     (json_int_t)llround(spend.tokens), "dollars",
                     price->stated || spend.dollars > 0 ? dollars_to_json(spend.dollars) : NULL);
}

static bool fail_with_status(const SpendRecord *record, GError **error)
{
    bool full = sqlite3_errcode(record->db) == SQLITE_FULL;
    fail(error, full ? PROBLEM_DISK_FULL : PROBLEM_IO_ERROR,
         "cannot keep count of spending in .croft/spend/: %s", sqlite3_errmsg(record->db));
    return problem_hint(*error, "Check that you may write .croft/, and that the disk has room.");
}

/* The parameters of a statement. */
typedef struct {
    const double *values;
    int count;
} Numbers;
#define NUMBERS(...)                                                            \
    &(Numbers)                                                                  \
    {                                                                           \
        (double[]){__VA_ARGS__}, sizeof(double[]){__VA_ARGS__} / sizeof(double) \
    }

/* Returns the statement at its first row, or at its end; NULL if it failed. A double holds every integer that
 * is bound here, and the column's type makes it one again. */
static sqlite3_stmt *start(SpendRecord *record, const char *sql, const Numbers *numbers)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    if (sqlite3_prepare_v2(record->db, sql, -1, &statement, NULL) != SQLITE_OK)
        return NULL;
    for (int i = 0; numbers && i < numbers->count; i++)
        sqlite3_bind_double(statement, i + 1, numbers->values[i]);
    int status = sqlite3_step(statement);
    return status == SQLITE_ROW || status == SQLITE_DONE ? g_steal_pointer(&statement) : NULL;
}

static bool run(SpendRecord *record, const char *sql, const Numbers *numbers, GError **error)
{
    g_autoptr(sqlite3_stmt) statement = start(record, sql, numbers);
    return statement || (error && fail_with_status(record, error));
}

/* -1 if it cannot be read. */
static int64_t value_of(SpendRecord *record, const char *sql)
{
    g_autoptr(sqlite3_stmt) statement = start(record, sql, NULL);
    return statement && sqlite3_data_count(statement) ? sqlite3_column_int64(statement, 0) : -1;
}

static char *file_in(const char *folder)
{
    return g_build_filename(folder, "spend.sqlite", NULL);
}

static SpendRecord *connect_to(const char *folder, int flags)
{
    g_autofree char *path = file_in(folder);
    SpendRecord *record = g_new0(SpendRecord, 1);
    sqlite3_open_v2(path, &record->db, SQLITE_OPEN_READWRITE | flags, NULL);
    sqlite3_busy_timeout(record->db, BUSY_TIMEOUT_MS);
    return record;
}

/* It reads all the counts, so that damage shows before anything is spent. */
static bool set_up(SpendRecord *record, bool lost)
{
    return sqlite3_exec(record->db, SCHEMA, NULL, NULL, NULL) == SQLITE_OK &&
           run(record, "INSERT INTO record SELECT ?, 0 WHERE NOT EXISTS (SELECT 1 FROM record)",
               NUMBERS(lost ? (double)clock_now_us() : 0), NULL) &&
           run(record, "SELECT sum(requests) FROM usage", NULL, NULL) && run(record, "COMMIT", NULL, NULL);
}

SpendRecord *spend_record_open(const char *folder, bool expected, GError **error)
{
    for (bool damaged = false; folder_make(folder, error); damaged = true) {
        g_autoptr(SpendRecord) record = connect_to(folder, SQLITE_OPEN_CREATE);
        if (set_up(record, expected || damaged))
            return g_steal_pointer(&record);
        int status = sqlite3_errcode(record->db);
        if (damaged || (status != SQLITE_CORRUPT && status != SQLITE_NOTADB)) {
            fail_with_status(record, error);
            break;
        }
        g_clear_pointer(&record, spend_record_close);
        path_remove(folder);
    }
    return NULL;
}

SpendRecord *spend_record_find(const char *folder)
{
    g_autoptr(SpendRecord) record = connect_to(folder, 0);
    return spend_lost_us(record) >= 0 ? g_steal_pointer(&record) : NULL;
}

bool spend_record_exists(const char *folder)
{
    g_autofree char *path = file_in(folder);
    return file_exists(path);
}

static void cut_calls(SpendRecord *record)
{
    record->logged_bytes = 0;
    run(record,
        "DELETE FROM calls WHERE id <= (SELECT max(id) FROM ("
        "    SELECT id, count(*) OVER newer AS calls, sum(length(call)) OVER newer AS bytes FROM calls"
        "    WINDOW newer AS (ORDER BY id DESC)) WHERE calls > ? OR (calls > 1 AND bytes > ?))",
        NUMBERS(KEPT_CALLS, KEPT_CALL_BYTES), NULL);
}

void spend_record_close(SpendRecord *record)
{
    if (record->logged_bytes)
        cut_calls(record);
    sqlite3_close_v2(record->db);
    g_free(record);
}

int64_t spend_lost_us(SpendRecord *record)
{
    return value_of(record, "SELECT lost_us FROM record");
}

bool spend_accept_loss(SpendRecord *record, GError **error)
{
    return run(record, "UPDATE record SET lost_us = 0", NULL, error);
}

bool spend_lock(SpendRecord *record, GError **error)
{
    return run(record, "BEGIN IMMEDIATE", NULL, error);
}

bool spend_unlock(SpendRecord *record, GError **error)
{
    if (run(record, "COMMIT", NULL, error))
        return true;
    run(record, "ROLLBACK", NULL, NULL);
    return false;
}

bool spend_add(SpendRecord *record, Usage usage, const Price *price, GError **error)
{
    int64_t slot_us = clock_now_us() / SLOT_US * SLOT_US;
    return fault_point("spend.add", error) &&
           run(record,
               "INSERT INTO usage VALUES (?, ?, ?, ?, ?5, ?6, ?7) ON CONFLICT DO UPDATE"
               " SET requests = requests + ?5, tokens_in = tokens_in + ?6, tokens_out = tokens_out + ?7",
               NUMBERS((double)slot_us, price->stated ? price->input : NO_PRICE, price->output,
                       price->request, (double)usage.requests, (double)usage.tokens_in,
                       (double)usage.tokens_out),
               error);
}

bool spend_since(SpendRecord *record, int64_t since_us, const Price *price, Spend *spend, GError **error)
{
    g_autoptr(sqlite3_stmt) rows = start(
        record,
        "SELECT input_price, output_price, request_price, sum(requests), sum(tokens_in), sum(tokens_out)"
        " FROM usage WHERE at_us >= ? GROUP BY 1, 2, 3",
        NUMBERS((double)since_us));
    *spend = (Spend){0};
    for (; rows && sqlite3_data_count(rows); sqlite3_step(rows)) {
        Price then = {true, sqlite3_column_double(rows, 0), sqlite3_column_double(rows, 1),
                      sqlite3_column_double(rows, 2)};
        Usage usage = {sqlite3_column_int64(rows, 3), sqlite3_column_int64(rows, 4),
                       sqlite3_column_int64(rows, 5)};
        Spend part = spend_of(usage, then.input == NO_PRICE ? price : &then);
        *spend = (Spend){spend->requests + part.requests, spend->tokens + part.tokens,
                         spend->dollars + part.dollars};
    }
    return rows || fail_with_status(record, error);
}

void spend_log_call(SpendRecord *record, const json_t *call)
{
    g_autofree char *text = json_print(call);
    g_autoptr(sqlite3_stmt) insert = NULL;
    sqlite3_prepare_v2(record->db, "INSERT INTO calls (call) VALUES (?)", -1, &insert, NULL);
    sqlite3_bind_text(insert, 1, text, -1, SQLITE_STATIC);
    sqlite3_step(insert);
    if (!record->answered && json_get_int(call, "status") / 100 == 2)
        record->answered = run(record, "UPDATE record SET answered = 1", NULL, NULL);
    record->logged_bytes += (int64_t)strlen(text);
    if (record->logged_bytes > KEPT_CALL_BYTES / 8)
        cut_calls(record);
}

json_t *spend_calls(SpendRecord *record)
{
    json_t *calls = json_array();
    g_autoptr(sqlite3_stmt) rows = start(record, "SELECT call FROM calls ORDER BY id", NULL);
    for (; rows && sqlite3_data_count(rows); sqlite3_step(rows))
        json_array_append_new(calls,
                              json_loads((const char *)sqlite3_column_text(rows, 0), JSON_ALLOW_NUL, NULL));
    return calls;
}

bool spend_was_answered(SpendRecord *record)
{
    return value_of(record, "SELECT answered FROM record") > 0;
}
