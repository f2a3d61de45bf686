#include "run/transform/invalid.h"

#include "project/code_asset.h"

/* Without `maxFailures`, so many invalid rows and no valid one are a fault of the code. */
enum {
    HOPELESS_ROWS = 10
};

static void append_case(GString *cases, Strings not_null, const char *expression, const char *text)
{
    FOR_EACH_STRING (column, not_null)
        sql_append(cases, " WHEN %I IS NULL THEN %L", column, text);
    if (expression)
        sql_append(cases, " WHEN NOT (%s) THEN %L", expression, text);
}

/* SQL for the text of the first check that a row breaks, or NULL. */
static char *broken_check(const Asset *asset)
{
    GString *cases = g_string_new("CASE");
    g_autofree char *key = strings_join(STRINGS(asset->key), ", ");
    g_autofree char *key_check = g_strdup_printf("not_null(%s)", key);
    append_case(cases, STRINGS(asset->key), NULL, key_check);
    FOR_EACH (const Check, check, asset->checks) {
        if (check->blocking && check->kind == CHECK_NOT_NULL)
            append_case(cases, STRINGS(check->columns), NULL, check->text);
        else if (check->blocking && check->kind == CHECK_EXPRESSION &&
                 !strings_contain(STRINGS(check->tables), asset->name))
            append_case(cases, NULL, check->expression, check->text);
    }
    return g_string_free(g_string_append(cases, " END"), FALSE);
}

/* A check that makes no sense for these columns is left for the writer to explain. */
static bool checks_bind(const Asset *asset, Db *db, const char *relation, const Columns *columns)
{
    g_autoptr(GError) explained_later = NULL;
    FOR_EACH (const Check, check, asset->checks)
        if (!check_bind(check, db, relation, columns, &explained_later))
            return false;
    return true;
}

static bool may_skip(const Asset *asset, const Chunk *chunk, int64_t failed_before, int64_t invalid,
                     bool any_valid)
{
    int64_t most = asset->code->max_failures;
    return most > 0 ? failed_before + chunk->failed->len + invalid <= most
                    : any_valid || invalid < HOPELESS_ROWS;
}

Chunk *chunk_without_invalid(const Step *step, Transaction *tx, const Chunk *chunk, int64_t failed_before,
                             TableWrite *write, GError **error)
{
    const Asset *asset = step->asset;
    g_autoptr(Chunk) kept = chunk_join((Chunk *const *)&chunk, 1);
    g_autofree char *outputs =
        sql_format("(SELECT *, now() AS " STAMP_COLUMN " FROM %s) AS %I", write->source, asset->name);
    if (chunk->rows == 0 || !checks_bind(asset, tx->db, outputs, write->columns))
        return g_steal_pointer(&kept);
    g_autofree char *broken = broken_check(asset);
    g_autofree char *origins = row_numbers_sql(chunk->origins);
    g_autoptr(Rows) invalid =
        db_query(tx->db, error,
                 "SELECT n, arg_min(broken, output) FROM (SELECT " ROW_SQL " AS output, %s AS broken FROM %s)"
                 " JOIN (SELECT unnest(range(%D)) AS output, unnest(%s) AS n) USING (output)"
                 " WHERE broken IS NOT NULL GROUP BY n ORDER BY n",
                 broken, outputs, chunk->rows, origins);
    if (!invalid)
        return NULL;
    g_autoptr(GHashTable) skipped = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    while (rows_next(invalid)) {
        int64_t number = rows_int(invalid, 0);
        g_autofree char *check = rows_text(invalid, 1);
        g_hash_table_add(skipped, g_memdup2(&number, sizeof number));
        g_array_append_val(kept->failed, number);
        json_array_append_new(kept->failures, json_pack("{s:s, s:o}", "code", "CHECK_FAILED", "message",
                                                        json_sprintf("its output fails `%s`", check)));
    }
    g_autoptr(GArray) dropped = row_numbers_new();
    for (int64_t output = 0; output < chunk->rows; output++)
        if (g_hash_table_contains(skipped, &g_array_index(chunk->origins, int64_t, output)))
            g_array_append_val(dropped, output);
    if (!dropped->len ||
        !may_skip(asset, chunk, failed_before, g_hash_table_size(skipped), dropped->len < chunk->rows))
        return chunk_join((Chunk *const *)&chunk, 1);
    g_autofree char *list = row_numbers_sql(dropped);
    if (!db_run(tx->db, error,
                "CREATE TEMP TABLE _valid AS FROM %s WHERE " ROW_SQL " NOT IN (SELECT unnest(%s))",
                write->source, list))
        return NULL;
    write->source = "_valid";
    return g_steal_pointer(&kept);
}
