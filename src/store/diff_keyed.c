/* One join of the incoming and the stored rows fills the temp table _changes; a DELETE and an INSERT apply
 * it, which keeps the file smaller and is faster than an UPDATE. Beside the table's columns, _changes has the
 * one name that no table's own column can have, _loaded_at, and there it says what becomes of the row. */
#include "store/diff.h"

#include "duck/row_counter.h"
#include "store/audit.h"
#include "store/change_log.h"
#include "store/keys.h"
#include "store/left_join.h"

#define FATE STAMP_COLUMN ".fate"

/* The first two are inserted. */
enum {
    ADDED,
    UPDATED,
    DELETED,
    RELABELLED,
    UNCHANGED
};

static const Columns *columns_of(const Diff *diff)
{
    return diff->tx->state->columns;
}

/* Whether one join meets every stored row in the scope. */
static bool meets_all(const Diff *diff)
{
    return diff->whole || diff->confined;
}

static bool is_key(const Diff *diff, const Column *column)
{
    FOR_EACH_STRING (name, diff->key)
        if (g_ascii_strcasecmp(name, column->name) == 0)
            return true;
    return false;
}

static char *fate_sql(const Diff *diff)
{
    g_autoptr(GString) same = g_string_new("true");
    FOR_EACH (const Column, column, columns_of(diff)) {
        if (strings_contain(diff->absent, column->name) || g_strcmp0(column->name, diff->label) == 0)
            continue;
        g_autofree char *new = sql_format("_new.%I", column->name);
        g_autofree char *old = sql_format("_old.%I", column->name);
        g_autofree char *test = exact_same(column, new, old, diff->tolerance);
        sql_item(same, " AND ", "%s", test);
    }
    GString *fate = g_string_new(NULL);
    sql_append(fate,
               "CASE WHEN _new." STAMP_COLUMN
               " IS NULL THEN %d WHEN _old.%I IS NULL THEN %d WHEN NOT (%s) THEN %d",
               DELETED, diff->key[0], ADDED, same->str, UPDATED);
    if (diff->label && columns_find(columns_of(diff), diff->label))
        sql_append(fate, " WHEN _new.%I IS DISTINCT FROM _old.%I THEN %d", diff->label, diff->label,
                   RELABELLED);
    sql_append(fate, " ELSE %d END", UNCHANGED);
    return g_string_free(fate, FALSE);
}

/* The incoming rows beside the stored ones, as _new and _old: tables, or structs where arrays have to be cast
 * back after the join. */
static char *pairs_sql(const Diff *diff)
{
    g_autoptr(GString) lists = g_string_new(NULL);
    g_autoptr(GString) arrays = g_string_new(NULL);
    FOR_EACH (const Column, column, columns_of(diff)) {
        g_autofree char *type = left_join_type(column);
        if (g_str_equal(type, column->type))
            continue;
        sql_item(lists, ", ", "%I::%s AS %I", column->name, type, column->name);
        sql_append(arrays, ", %I := \"#old\".%I::%s", column->name, column->name, column->type);
    }
    g_autofree char *incoming = sql_format("(SELECT *, true AS " STAMP_COLUMN " FROM %s)", diff->incoming);
    if (meets_all(diff) || !lists->len) {
        g_autofree char *matched = same_key(diff->key, "_new", "_old");
        g_autofree char *stored = diff->confined
                                      ? sql_format("(FROM %s WHERE %s)", diff->tx->table, diff->scope)
                                      : g_strdup(diff->tx->table);
        return sql_format("%s AS _new %s JOIN %s AS _old ON %s", incoming, meets_all(diff) ? "FULL" : "LEFT",
                          stored, matched);
    }
    g_autofree char *matched = same_key(diff->key, "\"#new\"", "\"#old\"");
    return sql_format("(SELECT \"#new\" AS _new, struct_update(\"#old\"%s) AS _old FROM %s AS \"#new\""
                      " LEFT JOIN (SELECT * REPLACE (%s) FROM %s) AS \"#old\" ON %s)",
                      arrays->str, incoming, lists->str, diff->tx->table, matched);
}

/* When the whole table is replaced, the unchanged rows are only counted: they are nearly all of it. */
static bool find_changes(Diff *diff, const RowCounter *unchanged, GError **error)
{
    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH (const Column, column, columns_of(diff)) {
        const char *name = column->name;
        if (is_key(diff, column))
            sql_append(values, "coalesce(_new.%I, _old.%I) AS %I, ", name, name, name);
        else
            sql_append(values, "%s.%I AS %I, ", strings_contain(diff->absent, name) ? "_old" : "_new", name,
                       name);
    }
    g_autofree char *fate = fate_sql(diff);
    g_autofree char *old_digest = digest_term(columns_of(diff), "_old.");
    g_autofree char *pairs = pairs_sql(diff);
    g_autofree char *is_unchanged = sql_format("%s = %d", fate, UNCHANGED);
    g_autofree char *dropped = diff->whole ? row_counter_sql(unchanged, is_unchanged) : g_strdup("false");
    return db_run(diff->tx->db, error,
                  "CREATE TEMP TABLE _changes AS SELECT %s {fate: %s, digest: %s} AS " STAMP_COLUMN
                  " FROM %s WHERE NOT %s",
                  values->str, fate, old_digest, pairs, dropped);
}

static bool find_missing_in_scope(Diff *diff, GError **error)
{
    g_autofree char *digest = digest_term(columns_of(diff), "_old.");
    g_autofree char *matched = same_key(diff->key, "_changes", "_old");
    return db_run(diff->tx->db, error,
                  "INSERT INTO _changes (%N, " STAMP_COLUMN ") SELECT %N, {fate: %d, digest: %s}"
                  " FROM (FROM %s WHERE %s) AS _old ANTI JOIN _changes ON %s",
                  diff->key, diff->key, DELETED, digest, diff->tx->table, diff->scope, matched);
}

/* A key that comes twice shows as two rows of _changes with one key, or, when a row that was only counted has
 * it too, as more matches than there are stored rows. */
static bool count_changes(Diff *diff, int64_t counted, bool *bad_key, GError **error)
{
    g_autoptr(Rows) rows =
        db_query(diff->tx->db, error,
                 "SELECT count(*) FILTER (" FATE " = %d), count(*) FILTER (" FATE " = %d),"
                 " count(*) FILTER (" FATE " = %d), count(*) FILTER (" FATE " = %d), count(*),"
                 " (sum(" STAMP_COLUMN ".digest) FILTER (" FATE " IN (%d, %d)))::BIGINT FROM _changes",
                 ADDED, UPDATED, DELETED, RELABELLED, UPDATED, DELETED);
    if (!rows || !rows_next(rows))
        return false;
    WriteCounts counts = {
        .added = rows_int(rows, 0), .updated = rows_int(rows, 1), .deleted = rows_int(rows, 2)};
    int64_t listed = rows_int(rows, 4);
    counts.unchanged = counted + listed - counts.added - counts.updated - counts.deleted;
    bool unique = false;
    if (!keys_are_unique(diff->tx->db, "_changes", listed, columns_of(diff), diff->key, &unique, error))
        return false;
    *bad_key = !unique ||
               (diff->whole && counts.unchanged + counts.updated + counts.deleted != diff->tx->state->rows);
    if (!*bad_key) {
        diff->counts = counts;
        diff->relabelled = rows_int(rows, 3);
        diff->removed_digest = rows_int(rows, 5);
    }
    return true;
}

static bool relabel(Diff *diff, const char *matched, GError **error)
{
    Transaction *tx = diff->tx;
    g_autofree char *rows = sql_format("FROM %s AS _old SEMI JOIN _changes ON %s AND _changes." FATE " = %d",
                                       tx->table, matched, RELABELLED);
    int64_t logged = 0;
    return (!change_log_admits(tx, diff->relabelled) ||
            change_log_add(tx, (LogEntry){NULL, EVENT_RELABELLED, diff->stamp_us}, rows, &logged, error)) &&
           db_run(tx->db, error,
                  "UPDATE %s AS _old SET %I = _changes.%I FROM _changes WHERE %s AND _changes." FATE " = %d",
                  tx->table, diff->label, diff->label, matched, RELABELLED);
}

static bool remove_rows(Diff *diff, int64_t count, GError **error)
{
    Transaction *tx = diff->tx;
    g_autofree char *matched = same_key(diff->key, "_old", "_going");
    bool logs = change_log_admits(tx, count);
    g_autofree char *removal =
        sql_format("DELETE FROM %s AS _old WHERE EXISTS (FROM _changes AS _going WHERE %s AND _going." FATE
                   " IN (%d, %d)) %s",
                   tx->table, matched, UPDATED, DELETED, logs ? "RETURNING *" : "");
    return logs ? change_log_add(tx, (LogEntry){NULL, EVENT_REMOVED, diff->stamp_us}, removal, &count, error)
                : db_run(tx->db, error, "%s", removal);
}

static bool apply_changes(Diff *diff, GError **error)
{
    Db *db = diff->tx->db;
    const char *table = diff->tx->table;
    g_autofree char *matched = same_key(diff->key, "_old", "_changes");
    int64_t going = diff->counts.updated + diff->counts.deleted;
    if ((diff->relabelled && !relabel(diff, matched, error)) || (going && !remove_rows(diff, going, error)))
        return false;
    return diff->counts.added + diff->counts.updated == 0 ||
           db_run(db, error,
                  "INSERT INTO %s SELECT * REPLACE (%s AS " STAMP_COLUMN
                  ") FROM _changes WHERE _changes." FATE " <= %d",
                  table, diff->stamp, UPDATED);
}

bool diff_by_key(Diff *diff, bool *bad_key, GError **error)
{
    g_autoptr(RowCounter) unchanged = row_counter_new(diff->tx->db);
    return find_changes(diff, unchanged, error) &&
           (meets_all(diff) || !diff->scope || find_missing_in_scope(diff, error)) &&
           count_changes(diff, row_counter_count(unchanged), bad_key, error) &&
           (*bad_key || apply_changes(diff, error)) && db_run(diff->tx->db, error, "DROP TABLE _changes");
}

bool diff_force(Diff *diff, GError **error)
{
    g_autofree char *name = sql_format("%I", diff->tx->state->name);
    g_autofree char *matched = same_key(diff->key, name, "_new");
    diff->digest_lost = true;
    diff->tx->logged = false;
    return db_count(diff->tx->db, &diff->counts.deleted, error,
                    "DELETE FROM %s WHERE (%s) OR EXISTS (FROM %s AS _new WHERE %s)", diff->tx->table,
                    diff->scope ? diff->scope : "false", diff->incoming, matched) &&
           diff_append(diff, error);
}
