/* In REPEATS_TABLE, a column that is not part of the key holds the hash of its value. With
 * `missing: "keep"` it is NULL where the row lacks the field, and so differs from nothing. */
#include "run/ingest/repeats.h"

#include "base/words.h"
#include "store/exact.h"

/* A spreadsheet keeps 15 digits of a number, and saves only 6 of a long one that it shows as 1.23457E+11. */
#define ROUNDED_ID "= (\\d(\\.\\d+)?[eE]\\+\\d+|(\\d{6}0{6,}|\\d{15}0+)(\\.0)?)(,|$)"

enum {
    COLUMNS_SHOWN = 5
};

typedef struct {
    const Ingest *ingest;
    Transaction *tx;
    const Relation *relation;
    bool from_files;
    GStrv group;      /* the key, and _file */
    GStrv values;     /* the other columns */
    char *candidates; /* SQL for the repeated rows whose values could be loaded */
} Repeats;

static void repeats_clear(Repeats *repeats)
{
    g_strfreev(repeats->group);
    g_strfreev(repeats->values);
    g_free(repeats->candidates);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Repeats, repeats_clear)

static void divide_columns(Repeats *repeats)
{
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();
    const Columns *columns = repeats->relation->columns;
    FOR_EACH_STRING (name, repeats->ingest->key)
        strings_add(&repeats->group, columns_find(columns, name)->name);
    if (repeats->from_files)
        strings_add(&repeats->group, FILE_COLUMN);
    FOR_EACH (const Column, column, columns)
        if (!strings_contain(STRINGS(repeats->group), column->name))
            g_strv_builder_add(values, column->name);
    repeats->values = g_strv_builder_end(values);
}

static char *hash_sql(const Repeats *repeats, const char *name)
{
    g_autofree char *value = sql_format("_row.%I", name);
    g_auto(GStrv) forms = exact_forms(columns_find(repeats->relation->columns, name), value,
                                      (Tolerance){.json_unordered = true});
    g_autofree char *list = g_strjoinv(", ", forms);
    if (!repeats->ingest->code->keeps_missing)
        return sql_format("hash(%s)", list);
    g_autofree char *has = relation_has_sql(repeats->relation, name);
    return sql_format("if(%s, hash(%s), NULL)", has, list);
}

static bool find_repeats(const Repeats *repeats, const char *source, const char *rank, int64_t *keys,
                         GError **error)
{
    Db *db = repeats->tx->db;
    g_autoptr(GString) hashes = g_string_new(NULL);
    FOR_EACH_STRING (name, repeats->values) {
        g_autofree char *hash = hash_sql(repeats, name);
        sql_append(hashes, ", %s AS %I", hash, name);
    }
    g_autofree char *cursor =
        rank ? sql_format(RAW_SQL ", %s AS " RANK_SQL, rank) : g_strdup("0 AS " RANK_SQL);
    return db_count(db, keys, error,
                    "CREATE TEMP TABLE _repeated AS SELECT %N FROM %s GROUP BY ALL HAVING count(*) > 1",
                    repeats->group, source) &&
           (*keys == 0 || db_run(db, error,
                                 "CREATE TEMP TABLE " REPEATS_TABLE " AS SELECT %N, " ROW_SQL ", %s%s"
                                 " FROM (FROM %s) AS _row SEMI JOIN _repeated USING (%N)",
                                 repeats->group, cursor, hashes->str, source, repeats->group));
}

/* Sets `found` to the first of the columns that would tell all differing rows apart as part of the key. */
static bool find_key_column(const Repeats *repeats, Strings columns, const char **found, GError **error)
{
    for (int i = 0; columns[i] && i < COLUMNS_SHOWN && !*found; i++) {
        int64_t clashes = 0;
        if (relation_nulls(repeats->relation, columns[i]) > 0)
            continue;
        if (!db_count(repeats->tx->db, &clashes, error,
                      "SELECT 1 FROM %s GROUP BY %N, " RANK_SQL ", %I HAVING min(hash(%N)) <> max(hash(%N))",
                      repeats->candidates, repeats->group, columns[i], repeats->values, repeats->values))
            return false;
        *found = clashes ? NULL : columns[i];
    }
    return true;
}

static bool advise(const Repeats *repeats, Problem *warning, const char *key, Strings differing,
                   GError **error)
{
    const Asset *asset = repeats->ingest->asset;
    const char *column = NULL;
    if (!find_key_column(repeats, differing, &column, error))
        return false;
    g_autoptr(GString) hint = g_string_new(NULL);
    if (repeats->from_files && g_regex_match_simple(ROUNDED_ID, key, 0, 0))
        g_string_append(hint, "A spreadsheet may have rounded these ids: export them again, as text. ");
    g_string_append(hint, "If the rows are different records, add what tells them apart to the key");
    g_autofree char *names = strings_join(STRINGS(repeats->ingest->key), "\", \"");
    if (column)
        g_string_append_printf(hint, ", as in `key: [\"%s\", \"%s\"]`", names, column);
    problem_hint(warning, "%s, and use `croft run %s --rebuild`.", hint->str, asset->name);
    return true;
}

/* One row, for the first key whose rows differ: the key, its file, its rows, the columns in which they
 * differ, the number of such keys, and the rows that those lose. */
static Rows *query_conflicts(const Repeats *repeats, GError **error)
{
    g_autofree char *key = ingest_key_text_sql(repeats->ingest);
    g_autoptr(GString) differing = g_string_new(NULL);
    FOR_EACH_STRING (name, repeats->values)
        sql_append(differing, ", CASE WHEN min(%I) <> max(%I) THEN %L END", name, name, name);
    return db_query(repeats->tx->db, error,
                    "SELECT key, file, copies, differing, count(DISTINCT (key, file)) OVER (),"
                    "       (sum(copies - 1) OVER ())::BIGINT "
                    "FROM (SELECT %s, %s, count(*), concat_ws(','%s), min(" ROW_SQL ")"
                    "      FROM %s GROUP BY %N, " RANK_SQL ") AS ties(key, file, copies, differing, row) "
                    "WHERE differing <> '' ORDER BY row LIMIT 1",
                    key, repeats->from_files ? FILE_COLUMN : "NULL::VARCHAR", differing->str,
                    repeats->candidates, repeats->group);
}

static bool warn_of_conflicts(const Repeats *repeats, bool ranked, GError **error)
{
    g_autoptr(Rows) rows = query_conflicts(repeats, error);
    if (!rows || !rows_next(rows))
        return rows != NULL;
    g_autofree char *key = rows_text(rows, 0);
    g_autofree char *file = rows_text(rows, 1);
    g_autofree char *copies = count_of(rows_int(rows, 2), "row");
    g_autofree char *list = rows_text(rows, 3);
    g_auto(GStrv) differing = g_strsplit(list, ",", -1);
    g_autofree char *names = ingest_columns_text(STRINGS(differing));
    int64_t keys = rows_int(rows, 4), lost = rows_int(rows, 5);

    g_autoptr(GString) message = g_string_new(NULL);
    g_string_printf(message, "%s of %s have the key %s", copies, file ? file : "the fetch", key);
    if (ranked)
        g_string_append_printf(message, " and the same `%s`", repeats->ingest->code->cursor.field);
    g_string_append_printf(message, ", but differ in %s", names);
    g_autofree char *others = count_of(keys - 1, "other key");
    if (keys > 1)
        g_string_append_printf(message, "; rows differ under %s too", others);

    Problem *warning =
        problems_add(repeats->tx->warnings, SEVERITY_WARNING, PROBLEM_DUPLICATE_KEY, "%s", message->str);
    g_autofree char *left_out = count_of(lost, "row");
    if (repeats->ingest->code->keeps_missing)
        problem_effect(warning, "Of each field, the last value is loaded.");
    else
        problem_effect(warning, "The last row with each key is loaded, which leaves out %s.", left_out);
    problem_detail(warning, "keys", json_integer(keys));
    problem_detail(warning, "rows", json_integer(lost));
    problem_detail(warning, "columns", json_from_strings(STRINGS(differing)));
    problem_at(warning, file, 0, 0);
    return advise(repeats, warning, key, STRINGS(differing), error);
}

bool repeats_examine(const Ingest *ingest, Transaction *tx, const Relation *relation, const char *source,
                     const char *rank, GError **error)
{
    g_auto(Repeats) repeats = {
        .ingest = ingest,
        .tx = tx,
        .relation = relation,
        .from_files = ingest->code->files[0] != NULL,
        .group = strings_copy(NULL),
    };
    divide_columns(&repeats);
    bool top_only = rank && !ingest->code->keeps_missing;
    repeats.candidates = top_only
                             ? sql_format("(FROM " REPEATS_TABLE " QUALIFY " RANK_SQL " IS NOT DISTINCT FROM"
                                          " max(" RANK_SQL ") OVER (PARTITION BY %N))",
                                          repeats.group)
                             : g_strdup(REPEATS_TABLE);
    int64_t keys = 0;
    return find_repeats(&repeats, source, rank, &keys, error) &&
           (keys == 0 || !repeats.values[0] || warn_of_conflicts(&repeats, rank != NULL, error));
}
