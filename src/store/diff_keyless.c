/* A table without a key is a multiset. Equal rows are counted on both sides, and the temp table _changes gets
 * each row whose counts differ, with the surplus of incoming over stored copies in its _loaded_at. */
#include "store/diff.h"

#include "store/audit.h"
#include "store/change_log.h"

#define SURPLUS STAMP_COLUMN

bool diff_append(Diff *diff, GError **error)
{
    return db_count(diff->tx->db, &diff->counts.added, error, "INSERT INTO %s %s", diff->tx->table,
                    diff->stamped);
}

static bool find_changes(Diff *diff, GError **error)
{
    g_autofree char *stored =
        sql_format("(SELECT * EXCLUDE (" STAMP_COLUMN ") FROM %s WHERE %s)", diff->tx->table, diff->scope);
    g_autofree char *surplus =
        multiset_surplus(diff->tx->state->columns, diff->incoming, stored, diff->tolerance);
    return db_run(diff->tx->db, error, "CREATE TEMP TABLE _changes AS %s", surplus);
}

/* Of the `copies` rows in _copies, which have all left the table, puts back those that are to stay. */
static bool settle_copies(Diff *diff, int64_t copies, GError **error)
{
    Transaction *tx = diff->tx;
    bool all_go = copies == diff->counts.deleted;
    const char *rows = "SELECT * EXCLUDE (\"#of\") FROM _copies";
    const char *stays =
        "row_number() OVER (PARTITION BY \"#of\".id ORDER BY " STAMP_COLUMN " DESC) > \"#of\".excess";
    g_autofree char *going = all_go ? g_strdup(rows) : sql_format("%s QUALIFY NOT %s", rows, stays);
    g_autofree char *digest = digest_term(tx->state->columns, "");
    int64_t logged = 0;
    return db_count(tx->db, &diff->removed_digest, error, "SELECT sum(%s)::BIGINT FROM (%s)", digest,
                    going) &&
           (!change_log_admits(tx, diff->counts.deleted) ||
            change_log_add(tx, (LogEntry){NULL, EVENT_REMOVED, diff->stamp_us}, going, &logged, error)) &&
           (all_go || db_run(tx->db, error, "INSERT INTO %s %s QUALIFY %s", tx->table, rows, stays));
}

/* Fills the temp table _surplus with the rows that have too many copies, and returns the conditions, each
 * after an AND, for a stored row to be a copy of one. The names in _surplus are none that the scope could
 * mean. */
static char *find_surplus(Diff *diff, GError **error)
{
    g_autoptr(GString) forms = g_string_new("row_number() OVER () AS \"#row\", -" SURPLUS " AS \"#copies\"");
    g_autoptr(GString) nulls = g_string_new(NULL);
    g_autoptr(GPtrArray) compared = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const Column, column, diff->tx->state->columns) {
        g_autofree char *stored = sql_format("%I.%I", diff->tx->state->name, column->name);
        g_autofree char *changed = sql_format("_changes.%I", column->name);
        g_auto(GStrv) stored_forms = exact_forms(column, stored, diff->tolerance);
        g_auto(GStrv) changed_forms = exact_forms(column, changed, diff->tolerance);
        for (int i = 0; stored_forms[i]; i++) {
            sql_append(forms, ", %s AS \"#%d\"", changed_forms[i], (int)compared->len);
            sql_item(nulls, ", ", "bool_or(%s OR \"#%d\" IS NULL)",
                     strpbrk(column->type, "[(") ? "true" : "false", (int)compared->len);
            g_ptr_array_add(compared, g_strdup(stored_forms[i]));
        }
    }
    Db *db = diff->tx->db;
    g_autoptr(Rows) rows =
        db_run(db, error, "CREATE TEMP TABLE _surplus AS SELECT %s FROM _changes WHERE " SURPLUS " < 0",
               forms->str)
            ? db_query(db, error, "SELECT %s FROM _surplus", nulls->str)
            : NULL;
    if (!rows || !rows_next(rows))
        return NULL;
    /* DuckDB skips row groups only for `=`, which will do for values that cannot be or hold a NULL. */
    GString *matched = g_string_new(NULL);
    FOR_EACH (const char, form, compared)
        sql_append(matched, " AND %s %s _surplus.\"#%d\"", form,
                   rows_int(rows, (int)form_index) ? "IS NOT DISTINCT FROM" : "=", (int)form_index);
    return g_string_free(matched, FALSE);
}

/* Copies of a row differ only in their stamps, and a column called rowid would hide DuckDB's own. So every
 * copy of a row that has too many goes, and the oldest come back as they were. */
static bool delete_surplus(Diff *diff, GError **error)
{
    const char *table = diff->tx->table;
    const char *name = diff->tx->state->name;
    g_autofree char *matched = find_surplus(diff, error);

    /* A statement for each step, since DuckDB spills a join or a window well, but not both at once. */
    Db *db = diff->tx->db;
    int64_t copies = 0;
    return matched &&
           db_count(
               db, &copies, error,
               "CREATE TEMP TABLE _copies AS SELECT {id: _surplus.\"#row\", excess: _surplus.\"#copies\"} AS \"#of\", %I.*"
               " FROM %s, _surplus WHERE (%s) %s",
               name, table, diff->scope, matched) &&
           db_run(db, error, "DELETE FROM %s USING _surplus WHERE (%s) %s", table, diff->scope, matched) &&
           settle_copies(diff, copies, error) && db_run(db, error, "DROP TABLE _copies; DROP TABLE _surplus");
}

static bool insert_surplus(Diff *diff, GError **error)
{
    return db_run(diff->tx->db, error,
                  "INSERT INTO %s SELECT * REPLACE (%s AS " STAMP_COLUMN ")"
                  " FROM (SELECT * REPLACE (unnest(range(" SURPLUS ")) AS " SURPLUS
                  ") FROM _changes WHERE _changes." SURPLUS " > 0)",
                  diff->tx->table, diff->stamp);
}

bool diff_as_multiset(Diff *diff, GError **error)
{
    Db *db = diff->tx->db;
    WriteCounts *counts = &diff->counts;
    int64_t stored = diff->tx->state->rows;
    if (!diff->whole &&
        !db_count(db, &stored, error, "SELECT count(*) FROM %s WHERE %s", diff->tx->table, diff->scope))
        return false;
    if (stored == 0)
        return diff_append(diff, error);

    if (!find_changes(diff, error) ||
        !db_count(db, &counts->added, error, "SELECT sum(greatest(" SURPLUS ", 0))::BIGINT FROM _changes") ||
        !db_count(db, &counts->deleted, error, "SELECT sum(greatest(-" SURPLUS ", 0))::BIGINT FROM _changes"))
        return false;
    counts->unchanged = stored - counts->deleted;
    return (!counts->deleted || delete_surplus(diff, error)) &&
           (!counts->added || insert_surplus(diff, error)) && db_run(db, error, "DROP TABLE _changes");
}
