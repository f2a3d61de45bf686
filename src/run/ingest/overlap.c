/* Temp tables:
 *   _outdated, _vanished   the plan's labels
 *   _listed                the files whose rows the shadow lists, after the write
 *   _given                 what the outdated files had given, before the write
 *   _offered               the rows that compete for keys; ROW_SQL is -1 for those that were stored
 *   _wanted                what the shadow is to hold for them */
#include "run/ingest/overlap.h"

#include "base/words.h"
#include "run/ingest/merge.h"
#include "run/ingest/repeats.h"
#include "run/ingest/shadow.h"
#include "store/exact.h"
#include "store/side_table.h"
#include "store/side_write.h"

#define OUTDATED "_file IN (FROM _outdated)"
#define ARRIVING "(FROM _offered WHERE " ROW_SQL " >= 0)"
#define PRECEDENCE "_file DESC, " ROW_SQL " DESC"
#define LISTED "_file IN (FROM _listed)"

enum {
    SMALL_SHARE = 4 /* a small read has under one in so many of the table's rows */
};

typedef struct {
    Ingest *ingest;
    Transaction *tx;
    const Relation *relation;
    const FilePlan *plan;
    TableWrite write;
    Strings key;
    Strings in_file; /* the key, with _file if it lacks that */
    Strings columns;
    const char *shadow;
    bool whole; /* nothing that is stored needs looking at */
} FileWrite;

static bool make_list(Db *db, const char *table, GStrv labels, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    FOR_EACH_STRING (label, labels)
        sql_item(list, ", ", "%L", label);
    return db_run(db, error, "CREATE OR REPLACE TEMP TABLE %s AS SELECT unnest([%s]::VARCHAR[]) AS _file",
                  table, list->str);
}

/* `losses` gives each outdated file's _file, rows given and rows lost. */
static bool guard_files(const FileWrite *files, const char *losses, GError **error)
{
    if (files->whole || files->ingest->saved->mode != MODE_FILES || !files->tx->counts.deleted)
        return true;
    g_autoptr(Rows) rows =
        db_query(files->tx->db, error,
                 "SELECT _file, given::BIGINT, lost::BIGINT, count(*) OVER () - 1"
                 " FROM (%s) AS losses(_file, given, lost) WHERE lost * 2 > given ORDER BY _file",
                 losses);
    if (!rows || !rows_next(rows))
        return rows != NULL;
    g_autofree char *label = rows_text(rows, 0);
    g_autofree char *given = count_of(rows_int(rows, 1), "row");
    g_autofree char *lost = count_text(rows_int(rows, 2));
    g_autofree char *others = count_of(rows_int(rows, 3), "other file");
    fail(error, PROBLEM_SHRINK_GUARD, "%s has changed, and would delete %s of the %s that it gave%s%s", label,
         lost, given, rows_int(rows, 3) ? ", and so for " : "", rows_int(rows, 3) ? others : "");
    problem_hint(*error, "To keep them, %s. If they are really gone, use `croft run %s --allow-shrink`.",
                 files->key[0] ? "add `write: \"merge\"`" : "give the new export a name of its own",
                 files->ingest->asset->name);
    problem_at(*error, label, 0, 0);
    return ingest_shrink(*error, files->tx->counts.deleted);
}

static bool is_small(const FileWrite *files)
{
    return files->relation->rows * SMALL_SHARE < files->tx->state->rows;
}

static bool warn_of_repeats(const FileWrite *files, GError **error)
{
    g_auto(GStrv) values = NULL;
    FOR_EACH_STRING (column, files->columns)
        if (!g_str_equal(column, FILE_COLUMN))
            strings_add(&values, column);
    if (!values || !files->plan->reads->len || g_hash_table_size(files->ingest->saved->files) < 2)
        return true;
    const char *table = files->tx->table;
    g_autofree char *same = same_values(STRINGS(values), "_read", "_stored");
    g_autofree char *alike =
        is_small(files)
            ? sql_format("EXISTS (FROM (FROM %s WHERE " OUTDATED ") AS _read WHERE %s)", table, same)
            : g_strdup("true");
    g_autoptr(Rows) rows =
        db_query(files->tx->db, error,
                 "SELECT one, other, sum(count(*)) OVER ()::BIGINT FROM ("
                 "  SELECT min(_file) AS one, max(_file) AS other"
                 "  FROM (SELECT hash(%N) AS row, _file FROM %s AS _stored WHERE %s) GROUP BY row"
                 "  HAVING one <> other AND bool_or(" OUTDATED ")"
                 ") GROUP BY ALL ORDER BY count(*) DESC, one, other LIMIT 1",
                 values, table, alike);
    if (!rows || !rows_next(rows))
        return rows != NULL;
    g_autofree char *one = rows_text(rows, 0);
    g_autofree char *other = rows_text(rows, 1);
    g_autofree char *count = count_of(rows_int(rows, 2), "row");
    Problem *warning = problems_add(files->tx->warnings, SEVERITY_WARNING, PROBLEM_OVERLAPPING_FILES,
                                    "%s and %s overlap: %s in more than one file", one, other, count);
    problem_effect(warning, "Each copy is loaded.");
    return true;
}

/* Rows that the write left alone keep their stamps, which tells how many each file has lost. */
static bool write_keyless(FileWrite *files, GError **error)
{
    Transaction *tx = files->tx;
    g_autofree char *losses =
        sql_format("SELECT _file, given, given - coalesce(stayed, 0) FROM _given LEFT JOIN ("
                   "  SELECT _file, count(*) AS stayed FROM %s"
                   "  WHERE epoch_us(_loaded_at) <= %D GROUP BY _file) USING (_file)",
                   tx->table, tx->state->stamp_us);
    return (files->whole ||
            db_run(tx->db, error,
                   "CREATE OR REPLACE TEMP TABLE _given AS"
                   " SELECT _file, count(*) AS given FROM %s WHERE " OUTDATED " GROUP BY _file",
                   tx->table)) &&
           step_write(files->ingest->step, tx, files->write, error) && warn_of_repeats(files, error) &&
           guard_files(files, losses, error);
}

/* Stored rows can only be set beside the arriving ones once they have the same columns. */
static bool reshape_table(const FileWrite *files, GError **error)
{
    TableWrite shape = files->write;
    shape.source = NULL;
    shape.scope = NULL;
    shape.key = files->key;
    return !files->relation->reshapes || table_write(files->tx, &shape, error);
}

static bool offer_arriving(const FileWrite *files, GError **error)
{
    return db_run(files->tx->db, error,
                  "CREATE OR REPLACE TEMP TABLE _offered AS SELECT %N, " ROW_SQL " FROM %s", files->columns,
                  files->write.source);
}

static bool merges(const FileWrite *files)
{
    return files->ingest->saved->mode == MODE_FILES_MERGE;
}

/* A small file that is written over again and again leaves most of the table behind it. Listing what it holds
 * costs its own size, where marking what it has dropped would cost the table's. */
static bool choose_listed(const FileWrite *files, GError **error)
{
    return make_list(files->tx->db, "_listed", is_small(files) ? files->plan->replaced : NULL, error) &&
           db_run(files->tx->db, error,
                  "INSERT INTO _listed SELECT DISTINCT _file FROM %s WHERE " DROPPED_SQL
                  " IS NULL AND NOT " OUTDATED,
                  files->shadow);
}

static bool note_given(const FileWrite *files, GError **error)
{
    return files->ingest->saved->mode != MODE_FILES ||
           db_run(files->tx->db, error,
                  "CREATE OR REPLACE TEMP TABLE _given AS"
                  "  SELECT %N, _file AS \"#file\" FROM %s WHERE " OUTDATED
                  "  UNION ALL SELECT %N, _file FROM %s WHERE " OUTDATED,
                  files->key, files->tx->table, files->key, files->shadow);
}

/* Adds the rows of unchanged files that the arriving ones challenge, and those that wait behind outdated
 * ones. */
static bool offer_stored(const FileWrite *files, GError **error)
{
    Db *db = files->tx->db;
    const char *table = files->tx->table;
    Strings key = files->key;
    g_autofree char *marked = same_key(files->in_file, "_mark", "_stored");
    g_autofree char *held =
        merges(files) ? sql_format("NOT EXISTS (FROM %s AS _mark WHERE %s AND _mark." DROPPED_SQL ")"
                                   " AND (NOT " LISTED " OR"
                                   " EXISTS (FROM %s AS _mark WHERE %s AND _mark." DROPPED_SQL " IS NULL))",
                                   files->shadow, marked, files->shadow, marked)
                      : g_strdup("true");
    return db_run(db, error,
                  "INSERT INTO _offered SELECT %N, -1 FROM %s AS _stored SEMI JOIN _offered USING (%N)"
                  " WHERE NOT " OUTDATED " AND %s",
                  files->columns, table, key, held) &&
           db_run(db, error,
                  "INSERT INTO _offered SELECT %N, -1"
                  " FROM (FROM %s WHERE NOT " DROPPED_SQL " AND NOT " OUTDATED ") AS _waiting"
                  " SEMI JOIN (FROM %s WHERE " OUTDATED ") AS _stored USING (%N)",
                  files->columns, files->shadow, table, key);
}

/* A SELECT of each file's last row for the keys that it has not won. DuckDB reads the whole table for an anti
 * join, and only the row groups with these keys for a semi-join. */
static char *losers_sql(const FileWrite *files)
{
    g_autofree char *winners =
        files->whole || !is_small(files)
            ? g_strdup(files->tx->table)
            : sql_format("(FROM %s SEMI JOIN _offered USING (%N))", files->tx->table, files->key);
    return sql_format("SELECT %N, false AS " DROPPED_SQL
                      " FROM (FROM %s) AS _candidates ANTI JOIN %s AS _winners USING (%N)"
                      " QUALIFY row_number() OVER (PARTITION BY %N ORDER BY " ROW_SQL " DESC) = 1",
                      files->columns, files->write.source, winners, files->in_file, files->in_file);
}

static bool want_losers(const FileWrite *files, int64_t *count, GError **error)
{
    g_autofree char *losers = losers_sql(files);
    return db_count(files->tx->db, count, error, "CREATE OR REPLACE TEMP TABLE _wanted AS %s", losers);
}

/* What was offered and has not lost is in the table. */
static bool want_lists(const FileWrite *files, GError **error)
{
    return db_run(files->tx->db, error,
                  "INSERT INTO _wanted BY NAME (SELECT %N FROM _offered ANTI JOIN _wanted USING (%N)"
                  " WHERE " LISTED " UNION BY NAME FROM _listed WHERE " OUTDATED ")",
                  files->in_file, files->in_file);
}

static bool mark_dropped(const FileWrite *files, GError **error)
{
    return side_insert(files->tx, SHADOW_PART, NULL, error,
                       "SELECT %N, true AS " DROPPED_SQL
                       " FROM (FROM %s WHERE _file IN (FROM _outdated EXCEPT FROM _listed)) AS _stored"
                       " ANTI JOIN _offered USING (%N)"
                       " ANTI JOIN (FROM %s WHERE " DROPPED_SQL ") AS _marked USING (%N)",
                       files->in_file, files->tx->table, files->key, files->shadow, files->key);
}

/* What gives way is all that the outdated files had there, the rows that were offered, and whatever else was
 * said of their keys. A row that is marked as dropped stays so until its key comes again. */
static bool update_shadow(const FileWrite *files, GError **error)
{
    g_autofree char *old =
        sql_format("(FROM %s WHERE " OUTDATED " AND " DROPPED_SQL " IS NOT true"
                   " UNION ALL FROM %s SEMI JOIN _offered USING (%N) WHERE NOT " DROPPED_SQL
                   " AND NOT " OUTDATED " UNION ALL FROM %s SEMI JOIN _offered USING (%N)"
                   "  WHERE " DROPPED_SQL " OR (" DROPPED_SQL " IS NULL AND NOT " OUTDATED "))",
                   files->shadow, files->shadow, files->in_file, files->shadow, files->key);
    int64_t losers = 0;
    return want_losers(files, &losers, error) && (!merges(files) || want_lists(files, error)) &&
           shadow_replace(files->tx, files->relation, files->in_file, old, "_wanted", error) &&
           (!merges(files) || mark_dropped(files, error));
}

/* Nothing in the folder would show why these rows did not arrive. */
static bool warn_of_vanished_winners(const FileWrite *files, GError **error)
{
    if (!files->plan->vanished[0])
        return true;
    g_autoptr(Rows) rows =
        make_list(files->tx->db, "_vanished", files->plan->vanished, error)
            ? db_query(
                  files->tx->db, error,
                  "SELECT _offered._file, _stored._file, count(*) FROM _offered JOIN %s AS _stored USING (%N)"
                  " WHERE _offered." ROW_SQL " >= 0 AND _stored._file IN (FROM _vanished)"
                  " GROUP BY ALL ORDER BY 3 DESC, 1, 2 LIMIT 1",
                  files->tx->table, files->key)
            : NULL;
    if (!rows || !rows_next(rows))
        return rows != NULL;
    g_autofree char *loser = rows_text(rows, 0);
    g_autofree char *winner = rows_text(rows, 1);
    g_autofree char *count = count_of(rows_int(rows, 2), "row");
    Problem *warning =
        problems_add(files->tx->warnings, SEVERITY_WARNING, PROBLEM_OVERLAPPING_FILES,
                     "%s is gone, but comes later by path, and so outranks %s of %s", winner, count, loser);
    problem_hint(warning, "If these are the newer rows, give their file a name that sorts after %s.", winner);
    return true;
}

/* Where there is a shadow and a log, the log is to get only what differs. */
static bool renew_shadow(const FileWrite *files, int64_t *losers, GError **error)
{
    Transaction *tx = files->tx;
    const Relation *relation = files->relation;
    bool any = files->plan->reads->len > 1 && tx->state->rows < relation->rows;
    if (any && tx->logged && !relation->reshapes &&
        side_table_exists(tx->session, tx->state->name, SHADOW_PART))
        return shadow_shape(tx, relation, error) && want_losers(files, losers, error) &&
               shadow_replace(tx, relation, files->in_file, files->shadow, "_wanted", error);
    g_autofree char *select = losers_sql(files);
    return side_clear(tx, SHADOW_PART, error) &&
           (!any ||
            (shadow_shape(tx, relation, error) && side_insert(tx, SHADOW_PART, losers, error, "%s", select)));
}

/* The files are read again only if a key came twice. A row that is then neither in the table nor in the
 * shadow has lost to another of its own file. */
static bool write_keyed_whole(const FileWrite *files, GError **error)
{
    Transaction *tx = files->tx;
    int64_t losers = 0;
    return step_write(files->ingest->step, tx, files->write, error) && renew_shadow(files, &losers, error) &&
           (tx->state->rows + losers == files->relation->rows ||
            repeats_examine(files->ingest, tx, files->relation, files->write.source, NULL, error));
}

static bool write_keyed_part(FileWrite *files, GError **error)
{
    Transaction *tx = files->tx;
    if (!offer_arriving(files, error) || !reshape_table(files, error) ||
        !shadow_shape(tx, files->relation, error) || (merges(files) && !choose_listed(files, error)) ||
        !note_given(files, error) || !offer_stored(files, error))
        return false;
    /* _offered saves reading the files again, but does not tell which fields a row had. */
    const char *arriving = files->ingest->code->keeps_missing ? files->write.source : ARRIVING;
    bool repeated = false;
    files->write.source = "_offered";
    TableWrite write = files->write;
    write.repeated = &repeated;
    g_autofree char *losses = sql_format("SELECT \"#file\", count(*), count(*) - count(_stored._loaded_at)"
                                         " FROM _given LEFT JOIN %s AS _stored USING (%N) GROUP BY ALL",
                                         tx->table, files->key);
    return step_write(files->ingest->step, tx, write, error) && update_shadow(files, error) &&
           (!repeated || repeats_examine(files->ingest, tx, files->relation, arriving, NULL, error)) &&
           warn_of_vanished_winners(files, error) && guard_files(files, losses, error);
}

/* The writer cannot be told of absent columns, since a row that comes out of the shadow brings its own. */
static bool write_keyed(FileWrite files, GError **error)
{
    g_autofree char *source = merge_source(files.ingest, files.tx, files.relation, NULL, error);
    files.write.source = source;
    files.write.precedence = PRECEDENCE;
    files.write.label = FILE_COLUMN; /* also when no file is read, and rows only come out of the shadow */
    return source && merge_warn_of_absent(files.ingest, files.tx, files.relation, error) &&
           (files.whole ? write_keyed_whole(&files, error) : write_keyed_part(&files, error));
}

bool files_write(Ingest *ingest, Transaction *tx, const Relation *relation, const void *plan, GError **error)
{
    g_auto(GStrv) columns = columns_names(relation->columns);
    g_auto(GStrv) in_file = strings_copy(STRINGS(ingest->asset->key));
    strings_add(&in_file, FILE_COLUMN);
    g_autofree char *shadow = shadow_name(tx);
    FileWrite files = {
        .ingest = ingest,
        .tx = tx,
        .relation = relation,
        .plan = plan,
        .write = ingest_write_of(ingest, relation, tx),
        .key = STRINGS(ingest->asset->key),
        .in_file = STRINGS(in_file),
        .columns = STRINGS(columns),
        .shadow = shadow,
    };
    files.whole = files.plan->whole || !ingest->builds_on_rows;
    files.write.scope = files.whole ? SCOPE_ALL : merges(&files) ? NULL : OUTDATED;
    return make_list(tx->db, "_outdated", files.plan->outdated, error) &&
           (files.key[0] ? write_keyed(files, error) : write_keyless(&files, error));
}
