#include "run/ingest/merge.h"

#include "base/words.h"
#include "load/names.h"
#include "store/left_join.h"

enum {
    NEARLY_ALL_PERCENT = 90
};

static bool meets_stored_rows(const Ingest *ingest, const Relation *relation)
{
    return relation->rows && ingest->stored_rows && ingest->saved->known &&
           ingest->saved->mode != MODE_REPLACE && ingest->key[0];
}

/* The table's columns that no arriving row has. */
static GStrv absent_columns(const Ingest *ingest, const Transaction *tx, const Relation *relation)
{
    g_autoptr(GStrvBuilder) absent = g_strv_builder_new();
    FOR_EACH_STRING (name, meets_stored_rows(ingest, relation) ? relation->absent : NULL)
        if (columns_find(tx->state->columns, name))
            g_strv_builder_add(absent, name);
    return g_strv_builder_end(absent);
}

/* The stored rows, with the columns and types that the write will give them, but for left_join_type. */
static char *stored_sql(const Ingest *ingest, Transaction *tx, const Relation *relation)
{
    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH (const Column, column, relation->columns) {
        const Column *stored = columns_find(tx->state->columns, column->name);
        g_autofree char *plain = stored ? sql_format("_table.%I", stored->name) : g_strdup("NULL");
        const char *converted = g_hash_table_lookup(relation->conversions, column->name);
        g_autofree char *type = left_join_type(column);
        sql_item(values, ", ", "CAST(%s AS %s)::%s AS %I", converted ? converted : plain, column->type, type,
                 column->name);
    }
    g_autofree char *table = session_table(tx->session, ingest->asset->name);
    return sql_format("(SELECT %s FROM %s AS _table)", values->str, table);
}

static char *with_absent_columns(const Ingest *ingest, Transaction *tx, const Relation *relation)
{
    g_auto(GStrv) absent = absent_columns(ingest, tx, relation);
    if (!absent[0])
        return g_strdup(relation->source);
    g_autoptr(GString) kept = g_string_new(NULL);
    FOR_EACH_STRING (name, absent)
        sql_item(kept, ", ", "_stored.%I::%s AS %I", name, columns_find(relation->columns, name)->type, name);
    g_autofree char *stored = stored_sql(ingest, tx, relation);
    return sql_format("(SELECT _arriving.* REPLACE (%s) FROM (FROM %s) AS _arriving"
                      " LEFT JOIN %s AS _stored USING (%N) ORDER BY " ROW_SQL ")",
                      kept->str, relation->source, stored, STRINGS(ingest->key));
}

/* A value travels inside a struct, which tells a NULL that a row gave from a field that it lacks. The window
 * and the join have a statement each, since DuckDB does not spill both at once. */
static char *with_missing_fields(const Ingest *ingest, Transaction *tx, const Relation *relation,
                                 const char *rank, GError **error)
{
    bool merges = meets_stored_rows(ingest, relation);
    g_autoptr(GString) latest = g_string_new(NULL);
    g_autoptr(GString) filled = g_string_new(NULL);
    FOR_EACH (const Column, column, relation->columns) {
        const char *name = column->name;
        if (relation_nulls(relation, name) == 0)
            continue;
        g_autofree char *has = relation_has_sql(relation, name);
        g_autofree char *stored =
            merges ? sql_format("{value: _stored.%I::%s}", name, column->type) : g_strdup("NULL");
        sql_item(latest, ", ", "last_value(if(%s, {value: _row.%I}, NULL) IGNORE NULLS) OVER _so_far AS %I",
                 has, name, name);
        sql_item(filled, ", ", "coalesce(_folded.%I, %s).value AS %I", name, stored, name);
    }
    g_autofree char *ranked =
        sql_format("(SELECT *, %s AS " RANK_SQL " FROM %s)", rank ? rank : "0", relation->source);
    if (!latest->len)
        return g_steal_pointer(&ranked);

    Strings key = STRINGS(ingest->key);
    g_autofree char *stored = stored_sql(ingest, tx, relation);
    g_autofree char *join =
        merges ? sql_format("LEFT JOIN %s AS _stored USING (%N)", stored, key) : g_strdup("");
    bool made =
        db_run(tx->db, error,
               "CREATE TEMP TABLE _folded AS SELECT * REPLACE (%s) FROM %s AS _row WINDOW _so_far AS"
               " (PARTITION BY %N ORDER BY " RANK_SQL " NULLS FIRST, " ROW_SQL " ROWS UNBOUNDED PRECEDING);"
               "CREATE TEMP TABLE _filled AS SELECT _folded.* REPLACE (%s) FROM _folded %s"
               " ORDER BY " ROW_SQL "; DROP TABLE _folded",
               latest->str, ranked, key, filled->str, join);
    return made ? g_strdup("_filled") : NULL;
}

char *merge_source(const Ingest *ingest, Transaction *tx, const Relation *relation, const char *rank,
                   GError **error)
{
    return ingest->code->keeps_missing ? with_missing_fields(ingest, tx, relation, rank, error)
                                       : with_absent_columns(ingest, tx, relation);
}

static void warn_of_stopped(const Ingest *ingest, Transaction *tx, const Relation *relation, Strings stopped)
{
    g_autofree char *names = ingest_columns_text(stopped);
    g_autofree char *rows = count_of(relation->rows, "row");
    Problem *warning = problems_add(tx->warnings, SEVERITY_WARNING, PROBLEM_COLUMN_STOPPED_ARRIVING,
                                    "%s came without %s, which nearly all stored rows have", rows, names);
    problem_effect(warning, "Stored rows keep their old values there, and new rows have NULL.");
    problem_detail(warning, "columns", json_from_strings(stopped));

    g_auto(GStrv) added = strings_copy(NULL);
    FOR_EACH (const Column, column, relation->columns)
        if (!columns_find(tx->state->columns, column->name))
            strings_add(&added, column->name);
    g_autofree char *new_names = ingest_columns_text(STRINGS(added));
    if (added[0])
        problem_hint(warning, "These rows bring %s for the first time. If that is a renaming, undo it in %s.",
                     new_names,
                     ingest->code->files[0]   ? "`map`"
                     : ingest->code->database ? "`sql`"
                                              : "rows()");
    else
        problem_hint(warning,
                     "Check whether the source has dropped the field. If it sends only the fields that "
                     "changed, set `missing: \"keep\"`. If it is gone for good, `croft run %s --rebuild` "
                     "loads the table anew without it.",
                     ingest->asset->name);
}

/* Keeps those of `names` for which the one row of `rows` is true, in that order. Takes `rows`. */
static bool filter_names(GStrv *names, Rows *rows)
{
    g_autoptr(Rows) answer = rows;
    if (!answer || !rows_next(answer))
        return false;
    g_auto(GStrv) all = *names;
    *names = strings_copy(NULL);
    for (int i = 0; all[i]; i++)
        if (rows_int(answer, i))
            strings_add(names, all[i]);
    return true;
}

static Rows *query_nearly_full(const Ingest *ingest, Transaction *tx, Strings names, GError **error)
{
    g_autoptr(GString) counts = g_string_new(NULL);
    FOR_EACH_STRING (name, names)
        sql_item(counts, ", ", "count(%I) * 100 >= count(*) * %d", name, NEARLY_ALL_PERCENT);
    g_autofree char *table = session_table(tx->session, ingest->asset->name);
    return db_query(tx->db, error, "SELECT %s FROM %s", counts->str, table);
}

/* A row that was stored without the field says nothing by coming again, as the last one does with every
 * lookback. Only a new row counts, or one that had a value. */
static Rows *query_newly_absent(const Ingest *ingest, Transaction *tx, const Relation *relation,
                                Strings names, GError **error)
{
    g_autoptr(GString) had = g_string_new(NULL);
    g_autoptr(GString) any = g_string_new(NULL);
    FOR_EACH_STRING (name, names) {
        sql_append(had, ", %I IS NOT NULL AS %I", name, name);
        sql_item(any, ", ", "bool_or(coalesce(_stored.%I, true))", name);
    }
    Strings key = STRINGS(ingest->key);
    g_autofree char *stored = stored_sql(ingest, tx, relation);
    return db_query(
        tx->db, error,
        "SELECT %s FROM (FROM %s) AS _arriving LEFT JOIN (SELECT %N%s FROM %s) AS _stored USING (%N)",
        any->str, relation->source, key, had->str, stored, key);
}

bool merge_warn_of_absent(const Ingest *ingest, Transaction *tx, const Relation *relation, GError **error)
{
    /* A cursor that stops arriving is CURSOR_INVALID. */
    g_autofree char *cursor = ingest->code->cursor.field ? name_clean(ingest->code->cursor.field) : NULL;
    g_auto(GStrv) absent = absent_columns(ingest, tx, relation);
    g_auto(GStrv) stopped = strings_copy(NULL);
    FOR_EACH_STRING (name, ingest->code->keeps_missing ? NULL : absent)
        if (!cursor || g_ascii_strcasecmp(name, cursor) != 0)
            strings_add(&stopped, name);
    if ((stopped[0] && !filter_names(&stopped, query_nearly_full(ingest, tx, STRINGS(stopped), error))) ||
        (stopped[0] &&
         !filter_names(&stopped, query_newly_absent(ingest, tx, relation, STRINGS(stopped), error))))
        return false;
    if (stopped[0])
        warn_of_stopped(ingest, tx, relation, STRINGS(stopped));
    return true;
}
