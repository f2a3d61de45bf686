#include "store/writer.h"

#include "base/hash.h"
#include "base/limits.h"
#include "store/audit.h"
#include "store/change_log.h"
#include "store/checks.h"
#include "store/diff.h"
#include "store/keys.h"
#include "store/shape.h"

/* A write in progress. */
typedef struct {
    Transaction *tx;
    const TableWrite *write;
    Diff diff;
    char *incoming, *stamped, *stamp, *fresh;
    int64_t stamp_us;
    bool reshaped;
    bool key_unproven;
    int64_t discarded; /* rows that went when the table was made anew */
} Writer;

static void writer_clear(Writer *writer)
{
    g_free(writer->incoming);
    g_free(writer->stamped);
    g_free(writer->stamp);
    g_free(writer->fresh);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Writer, writer_clear)

char *checks_fingerprint(Strings key, const GPtrArray *checks)
{
    g_autoptr(GHashTable) set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; checks && i < checks->len; i++) {
        const Check *check = checks->pdata[i];
        g_hash_table_add(set, sql_format("\n%d %L", check->blocking, check->fingerprint));
    }
    g_auto(GStrv) sorted = sorted_keys(set);
    g_autofree char *lines = g_strjoinv("", sorted);
    g_autofree char *text = sql_format("%N%s", key, lines);
    return hash_text(text);
}

static bool require_fitting_columns(const Columns *columns, Strings key, GError **error)
{
    if (columns->len - (columns_find(columns, FILE_COLUMN) != NULL) > LIMIT_COLUMNS)
        return fail(error, PROBLEM_LIMIT_EXCEEDED, "the table would have more than %d columns",
                    LIMIT_COLUMNS);
    FOR_EACH_STRING (name, key) {
        if (!columns_find(columns, name)) {
            g_auto(GStrv) names = columns_names(columns);
            fail(error, PROBLEM_UNKNOWN_COLUMN, "the key names `%s`, which is not a column of the table",
                 name);
            problem_hint(*error, "The key must name columns that the rows have.");
            return problem_suggest(*error, name, STRINGS(names));
        }
    }
    return true;
}

static bool start_empty(Writer *writer, const Columns *columns, GError **error)
{
    writer->discarded +=
        state_is_published(writer->tx->state) || writer->tx->state->remote ? 0 : writer->tx->state->rows;
    writer->reshaped = true;
    writer->tx->logged = false;
    return shape_create(writer->tx, columns, error);
}

/* The diff by key counts on stored keys being unique, which is uncertain when the key is new, or another
 * program has written rows. */
static bool verify_stored_key(Writer *writer, const Columns *columns, GError **error)
{
    Transaction *tx = writer->tx;
    Strings key = writer->write->key;
    bool verified = strings_equal(key, STRINGS(tx->state->key)) && tx->state->tamper == TAMPER_NONE;
    bool unique = true;
    if (!verified && !keys_are_unique(tx->db, tx->table, tx->state->rows, columns, key, &unique, error))
        return false;
    if (!unique && writer->diff.whole)
        return start_empty(writer, columns, error);
    writer->key_unproven = !unique;
    return true;
}

static bool reshape(Writer *writer, GError **error)
{
    const TableWrite *write = writer->write;
    const TableState *state = writer->tx->state;
    g_autoptr(Columns) columns = columns_copy(write->columns ? write->columns : state->columns);
    if (!require_fitting_columns(columns, write->key, error))
        return false;

    bool usable =
        state->built && !state->remote && (state->tamper == TAMPER_NONE || state->tamper == TAMPER_ROWS);
    bool same = columns_equal(columns, state->columns);
    if (!usable || !(same || write->evolve || shapes_match(columns, state->columns)))
        return start_empty(writer, columns, error);
    writer->reshaped = !same || state->tamper != TAMPER_NONE;
    if (!same && !(change_log_reshape(writer->tx, NULL, state->columns, columns, write->conversions, error) &&
                   shape_evolve(writer->tx, columns, write->conversions, error)))
        return false;
    return verify_stored_key(writer, columns, error);
}

/* The source with exactly the table's columns; with `winners`, only the first row of each key. */
static void set_incoming(Writer *writer, bool winners)
{
    const TableWrite *write = writer->write;
    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH (const Column, column, writer->tx->state->columns) {
        g_autofree char *name = sql_format("_source.%I", column->name);
        g_autofree char *value = strings_contain(write->absent, column->name)
                                     ? sql_format("NULL::%s", column->type)
                                     : exact_value(column, name);
        sql_item(values, ", ", "%s AS %I", value, column->name);
    }
    g_autofree char *filter = winners
                                  ? sql_format("QUALIFY row_number() OVER (PARTITION BY %N ORDER BY %s) = 1",
                                               write->key, write->precedence)
                                  : g_strdup("");
    g_free(writer->incoming);
    writer->incoming = sql_format("(SELECT %s FROM %s AS _source %s)", values->str, write->source, filter);
    g_free(writer->stamped);
    writer->stamped =
        sql_format("SELECT %s, %s FROM %s AS _source %s", values->str, writer->stamp, write->source, filter);
    writer->diff.incoming = writer->incoming;
    writer->diff.stamped = writer->stamped;
}

static void keep_winners(Writer *writer)
{
    set_incoming(writer, true);
    if (writer->write->repeated)
        *writer->write->repeated = true;
}

/* A first build needs no diff. */
static bool fill_empty(Writer *writer, bool *bad_key, GError **error)
{
    Transaction *tx = writer->tx;
    Strings key = writer->write->key;
    if (!diff_append(&writer->diff, error))
        return false;
    bool unique = false;
    bool digested = writer->diff.counts.added < SMALL_TABLE_ROWS
                        ? digest_small_table(tx->db, tx->table, tx->state, key, &unique, error)
                        : digest_table(tx->db, tx->table, tx->state, error);
    if (!digested || (!unique && !keys_are_unique(tx->db, tx->table, tx->state->rows, tx->state->columns, key,
                                                  &unique, error)))
        return false;
    *bad_key = !unique;
    return true;
}

static bool load_into_empty(Writer *writer, GError **error)
{
    if (!fill_empty(writer, &writer->key_unproven, error))
        return false;
    if (!writer->key_unproven || !writer->write->precedence)
        return true;
    keep_winners(writer);
    return shape_create(writer->tx, writer->tx->state->columns, error) &&
           fill_empty(writer, &writer->key_unproven, error);
}

/* Repeated keys are rare and dear to sort out, so that is done only once the diff has met one. */
static bool merge_by_key(Writer *writer, GError **error)
{
    bool bad_key = false;
    if (!diff_by_key(&writer->diff, &bad_key, error))
        return false;
    if (bad_key && writer->write->precedence) {
        keep_winners(writer);
        if (!diff_by_key(&writer->diff, &bad_key, error))
            return false;
    }
    writer->key_unproven |= bad_key;
    return !bad_key || diff_force(&writer->diff, error);
}

/* Counts the rows from before this write that have the key of one of its own. */
static bool count_older_twins(Writer *writer, int64_t *count, GError **error)
{
    const char *table = writer->tx->table;
    return db_count(writer->tx->db, count, error,
                    "SELECT count(*) FROM (FROM %s WHERE " STAMP_COLUMN " IS DISTINCT FROM %s)"
                    " SEMI JOIN (FROM %s WHERE %s) USING (%N)",
                    table, writer->stamp, table, writer->fresh, writer->diff.key);
}

/* Appending costs half as much as the join, and the keys alone then show whether it was right. If not, the
 * rows go again. */
static bool append_if_new(Writer *writer, bool *appended, GError **error)
{
    Transaction *tx = writer->tx;
    Diff *diff = &writer->diff;
    g_autofree char *fresh = sql_format("(FROM %s WHERE %s)", tx->table, writer->fresh);
    int64_t known = 0;
    if (!diff_append(diff, error) ||
        !keys_are_unique(tx->db, fresh, diff->counts.added, tx->state->columns, diff->key, appended, error) ||
        !count_older_twins(writer, &known, error))
        return false;
    *appended &= known == 0;
    if (*appended)
        return true;
    diff->counts.added = 0;
    return db_run(tx->db, error, "DELETE FROM %s WHERE %s", tx->table, writer->fresh);
}

static bool write_by_key(Writer *writer, GError **error)
{
    const TableWrite *write = writer->write;
    bool appended = false;
    int64_t twins = 0;
    if ((write->likely_new && !write->scope && !append_if_new(writer, &appended, error)) ||
        (!appended && !merge_by_key(writer, error)) ||
        (write->confined && !write->scope_by_key && writer->diff.counts.added > 0 &&
         !count_older_twins(writer, &twins, error)))
        return false;
    writer->key_unproven |= twins > 0;
    return true;
}

static bool advance_digest(Writer *writer, GError **error)
{
    Transaction *tx = writer->tx;
    const Diff *diff = &writer->diff;
    if (diff->digest_lost || g_strcmp0(tx->state->engine, db_engine_version(tx->db)) != 0)
        return digest_table(tx->db, tx->table, tx->state, error);

    g_autofree char *term = digest_term(tx->state->columns, "");
    int64_t added_digest = 0;
    if (diff->counts.added + diff->counts.updated > 0 &&
        !db_count(tx->db, &added_digest, error, "SELECT sum(%s)::BIGINT FROM %s WHERE %s", term, tx->table,
                  writer->fresh))
        return false;
    tx->state->digest += added_digest - diff->removed_digest;
    tx->state->rows += diff->counts.added - diff->counts.deleted;
    return true;
}

static bool write_rows(Writer *writer, GError **error)
{
    const TableWrite *write = writer->write;
    Diff *diff = &writer->diff;
    if (!write->source || writer->tx->state->columns->len == 0)
        return true;
    set_incoming(writer, false);
    if (writer->tx->state->rows == 0)
        return load_into_empty(writer, error);
    bool written = strings_count(write->key) ? write_by_key(writer, error)
                   : write->scope            ? diff_as_multiset(diff, error)
                                             : diff_append(diff, error);
    return written && advance_digest(writer, error);
}

/* Stored rows that break a new check may be replaced by the writes to come. Until the last of those, the
 * checks apply only to the rows that are given, and the table does not count as having passed them. */
static bool enforce_checks(Writer *writer, GError **error)
{
    TableState *state = writer->tx->state;
    const WriteCounts *counts = &writer->diff.counts;
    int64_t given = counts->added + counts->updated + counts->unchanged;
    g_autofree char *checks = checks_fingerprint(writer->write->key, writer->write->checks);
    bool others_pass = g_strcmp0(checks, state->checks) == 0 && !writer->reshaped;
    bool others_wait = !others_pass && writer->write->more_to_come && strings_count(writer->write->key) > 0 &&
                       state->rows > given;
    g_autofree char *only = others_wait && given > 0
                                ? sql_format("(%N) IN (SELECT %N FROM %s)", writer->write->key,
                                             writer->write->key, writer->incoming)
                                : NULL;
    string_set(&state->checks, others_wait ? "" : checks);
    g_auto(GStrv) old_key = state->key;
    state->key = strings_copy(writer->write->key);

    if (writer->write->extends) {
        if (!session_extend(writer->tx->session, state, error))
            return false;
        g_free(writer->tx->whole);
        writer->tx->whole = session_table(writer->tx->session, state->name);
    }
    CheckOptions options = {
        .checks = others_wait && given == 0 ? NULL : writer->write->checks,
        .inconclusive = writer->write->inconclusive,
        .key_unproven = writer->key_unproven,
        .more_to_come = writer->write->more_to_come,
        .replaces = writer->diff.whole || writer->write->stands_for_all,
        .fresh = others_pass ? writer->fresh : NULL,
        .only = only,
    };
    return checks_enforce(writer->tx, &options, error);
}

static void advance(const Writer *writer)
{
    Transaction *tx = writer->tx;
    const WriteCounts *counts = &writer->diff.counts;
    tx->counts.added += counts->added;
    tx->counts.updated += counts->updated;
    tx->counts.unchanged +=
        writer->write->stands_for_all ? tx->state->rows - counts->added - counts->updated : counts->unchanged;
    tx->counts.deleted += counts->deleted + writer->discarded;

    bool touched = counts->added + counts->updated + counts->deleted + writer->discarded > 0;
    if (touched)
        tx->state->stamp_us = writer->stamp_us;
    if (touched || writer->diff.relabelled || writer->reshaped)
        tx->state->version++;
    if (writer->reshaped && tx->logged)
        tx->state->log.reshaped = tx->state->version;
    tx->state->tamper = TAMPER_NONE;
}

bool table_write(Transaction *tx, const TableWrite *write, GError **error)
{
    int64_t earliest_us = MAX(tx->began_us, tx->state->stamp_us + 1);
    g_auto(Writer) writer = {.tx = tx, .write = write, .stamp_us = MAX(g_get_real_time(), earliest_us)};
    writer.stamp = sql_format("make_timestamptz(%D)", writer.stamp_us);
    writer.fresh = sql_format(STAMP_COLUMN " = %s", writer.stamp);
    writer.diff = (Diff){
        .tx = tx,
        .key = write->key,
        .scope = write->scope,
        .whole = write->source && g_strcmp0(write->scope, SCOPE_ALL) == 0,
        .confined = write->confined,
        .absent = write->absent,
        .label = write->label,
        .tolerance = {.float_tolerance = write->float_tolerance, .json_unordered = write->json_unordered},
        .stamp = writer.stamp,
        .stamp_us = writer.stamp_us,
    };
    if (!reshape(&writer, error) || !write_rows(&writer, error) || !enforce_checks(&writer, error))
        return false;
    advance(&writer);
    return true;
}
