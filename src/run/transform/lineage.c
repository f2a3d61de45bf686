#include "run/transform/lineage.h"

#include "run/transform/key_table.h"
#include "store/side_table.h"
#include "store/side_write.h"

typedef struct {
    Transaction *tx;
    const char *part;
    const NewRows *rows;
    const Chunk *chunk;
    const Columns *output_key;
    const char *table;
    const char *in; /* the names of each side's columns */
    const char *out;
} Lineage;

/* Rewrites the pairs for an input that has a new key, by finding each one's row through the columns of the
 * old key. If one of those is gone, the pairs stay as they are, for key_table_prepare to drop. */
static bool follow_input_key(Transaction *tx, const NewRows *rows, const char *part, GError **error)
{
    g_autoptr(Columns) stored = key_table_columns(tx, part, error);
    if (!stored)
        return !*error;
    g_autoptr(TableState) input = session_state(tx->session, rows->input->name);
    g_autoptr(Columns) old_key = columns_new();
    g_autoptr(GString) outputs = g_string_new(NULL);
    g_autoptr(GString) match = g_string_new(NULL);
    FOR_EACH (const Column, column, stored) {
        if (!g_str_has_prefix(column->name, INPUT_SIDE)) {
            sql_item(outputs, ", ", "_pairs.%I", column->name);
            continue;
        }
        const Column *now =
            input->built ? columns_find(input->columns, column->name + strlen(INPUT_SIDE)) : NULL;
        if (!now)
            return true;
        columns_add(old_key, now->name, now->type);
        sql_item(match, " AND ", "TRY_CAST(_pairs.%I AS %s) = _input.%I", column->name, now->type, now->name);
    }
    if (same_names(old_key, rows->key))
        return true;
    g_autofree char *table = side_table_sql(tx->session, tx->state->name, part);
    g_autofree char *source = session_table(tx->session, input->name);
    g_autofree char *key = side_select(INPUT_SIDE, rows->key);
    tx->logged = false;
    return db_run(
        tx->db, error,
        "CREATE OR REPLACE TABLE %s AS SELECT %s, %s FROM %s AS _pairs LEFT JOIN %s AS _input ON %s", table,
        key, outputs->str, table, source, match->str);
}

static char *prepare(Transaction *tx, const NewRows *rows, const char *part, const Columns *output_key,
                     GError **error)
{
    g_autoptr(Columns) columns = columns_new();
    side_add(columns, INPUT_SIDE, rows->key);
    side_add(columns, OUTPUT_SIDE, output_key);
    if (rows->rekeyed && !follow_input_key(tx, rows, part, error))
        return NULL;
    return key_table_prepare(tx, part, columns, false, error);
}

/* Into _outputs, which is read twice. Even a write that only deletes needs a source. */
static bool stage_outputs(Db *db, const TableWrite *write, const Chunk *chunk, GError **error)
{
    g_autofree char *definition = columns_definition(write->columns);
    return chunk->rows > 0 ? db_run(db, error, "CREATE TEMP TABLE _outputs AS FROM %s", write->source)
                           : db_run(db, error, "CREATE TEMP TABLE _outputs (%s)", definition);
}

/* Moves to _forgotten the pairs of the input rows that have a new result, or are not among `live` keys. */
static bool forget_pairs(const Lineage *lineage, const char *live, int64_t *count, GError **error)
{
    const Chunk *chunk = lineage->chunk;
    g_autofree char *reached = new_rows_unsettled(lineage->rows, chunk_progress(chunk, 0)->done);
    g_autofree char *without_result = chunk_without_result(chunk);
    g_autoptr(GString) pairs = g_string_new(NULL);
    sql_append(pairs, "FROM %s SEMI JOIN (FROM %s WHERE n NOT IN %s) USING (%s)", lineage->table, reached,
               without_result, lineage->in);
    if (live)
        sql_append(pairs, " UNION ALL FROM %s ANTI JOIN %s USING (%s)", lineage->table, live, lineage->in);
    const Column *first = lineage->rows->key->pdata[0];
    g_autofree char *first_name = g_strconcat(INPUT_SIDE, first->name, NULL);
    g_autofree char *keyless = live ? sql_format(" OR %I IS NULL", first_name) : g_strdup("");
    return db_count(lineage->tx->db, count, error, "CREATE TEMP TABLE _forgotten AS %s", pairs->str) &&
           (*count == 0 ||
            side_delete(lineage->tx, lineage->part, error, "WHERE (%s) IN (SELECT %s FROM _forgotten)%s",
                        lineage->in, lineage->in, keyless));
}

static bool record_pairs(const Lineage *lineage, GError **error)
{
    const Chunk *chunk = lineage->chunk;
    if (chunk->rows == 0)
        return true;
    g_autofree char *reached = new_rows_unsettled(lineage->rows, chunk_progress(chunk, 0)->done);
    g_autofree char *origins = row_numbers_sql(chunk->origins);
    g_autofree char *output_key = side_select(OUTPUT_SIDE, lineage->output_key);
    return side_insert(lineage->tx, lineage->part, NULL, error,
                       "SELECT %s, %s"
                       " FROM (SELECT " ROW_SQL " AS output, %s FROM _outputs)"
                       " JOIN (SELECT unnest(range(%D)) AS output, unnest(%s) AS n) USING (output)"
                       " JOIN %s USING (n)",
                       lineage->in, lineage->out, output_key, chunk->rows, origins, reached);
}

/* Into _orphans: the keys of the output rows that have lost their last pair. */
static bool find_orphans(const Lineage *lineage, int64_t *count, GError **error)
{
    return db_count(lineage->tx->db, count, error,
                    "CREATE TEMP TABLE _orphans AS SELECT %s FROM _forgotten ANTI JOIN %s USING (%s)",
                    lineage->out, lineage->table, lineage->out);
}

bool lineage_write(Step *step, Transaction *tx, TableWrite write, const NewRows *rows, const Chunk *chunk,
                   bool prune, GError **error)
{
    g_autoptr(Columns) output_key = key_columns(write.columns, STRINGS(step->asset->key));
    if (!output_key)
        return step_write(step, tx, write, error); /* which says what is missing */
    g_autofree char *part = new_rows_part(rows->start, "lineage");
    g_autofree char *table = prepare(tx, rows, part, output_key, error);
    g_autofree char *in = side_names(INPUT_SIDE, rows->key);
    g_autofree char *out = side_names(OUTPUT_SIDE, output_key);
    g_autofree char *live = prune ? new_rows_live_keys(rows, tx->session, 0) : NULL;
    Lineage lineage = {tx, part, rows, chunk, output_key, table, in, out};

    int64_t forgotten = 0;
    int64_t orphans = 0;
    if (!table || !stage_outputs(tx->db, &write, chunk, error) ||
        !forget_pairs(&lineage, live, &forgotten, error) || !record_pairs(&lineage, error) ||
        (forgotten > 0 && !find_orphans(&lineage, &orphans, error)))
        return false;
    g_auto(GStrv) key = columns_names(output_key);
    g_autofree char *scope = sql_format("(%N) IN (FROM _orphans)", key);
    write.source = "_outputs";
    write.scope = orphans > 0 ? scope : NULL;
    return step_write(step, tx, write, error);
}
