/* Whole tables: which there are, their versions, and their coming and going. */
#include "engine/trino/client.h"
#include "engine/trino/tokens.h"

enum {
    TABLES_PER_STATEMENT = 100 /* each is a stage, of which a query may have 150 */
};

bool engine_require_catalog(Engine *engine, GError **error)
{
    const EngineConfig *config = trino_config(engine);
    g_autoptr(json_t) rows = trino_rows(
        engine, error, "SELECT connector_name FROM system.metadata.catalogs WHERE catalog_name = %L",
        config->catalog);
    const char *connector = json_array_size(rows) ? trino_text(json_array_get(rows, 0), 0) : NULL;
    if (!rows || (connector && strings_contain(WORDS("iceberg", "lakehouse"), connector)))
        return rows != NULL;
    if (connector)
        fail(error, PROBLEM_CONFIG_INVALID,
             "the catalog `%s` of the engine `%s` has the connector %s, and not Iceberg", config->catalog,
             config->name, connector);
    else
        fail(error, PROBLEM_CONFIG_INVALID, "the engine `%s` has no catalog `%s`", config->name,
             config->catalog);
    return problem_hint(*error, "Name an Iceberg catalog in `engines.%s.catalog` of croft.json.",
                        config->name);
}

json_t *engine_list(Engine *engine, GError **error)
{
    const EngineConfig *config = trino_config(engine);
    g_autoptr(json_t) rows = trino_rows(
        engine, error,
        "SELECT table_name, comment FROM system.metadata.table_comments WHERE catalog_name = %L AND schema_name = %L",
        config->catalog, config->schema);
    json_t *tables = rows ? json_object() : NULL;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        json_object_set_new(tables, trino_text(row, 0),
                            json_boolean(g_strcmp0(trino_text(row, 1), TABLE_MARK) == 0));
    }
    return tables;
}

/* An Iceberg table that was never written has no snapshot. */
static void append_version(GString *sql, int index, const char *table)
{
    Token token = trino_token(table);
    g_auto(GStrv) parts = trino_read_name(&token);
    g_autoptr(GString) name = g_string_new(NULL);
    for (int i = 0; parts[i]; i++) {
        g_autofree char *part = g_strconcat(parts[i], parts[i + 1] ? "" : "$refs", NULL);
        sql_item(name, ".", "%I", part);
    }
    sql_item(sql, "\nUNION ALL ", "SELECT %d, coalesce(max(snapshot_id), 0) FROM %s WHERE name = 'main'",
             index, name->str);
}

/* Only Iceberg tables have "$refs". So a statement that is refused is split, until it is known which lack it.
 */
static bool find_versions(Engine *engine, Strings tables, int count, json_t *versions, GError **error)
{
    if (count <= TABLES_PER_STATEMENT) {
        g_autoptr(GString) sql = g_string_new(NULL);
        for (int i = 0; i < count; i++)
            append_version(sql, i, tables[i]);
        g_autoptr(json_t) rows = trino_rows(engine, error, "%s", sql->str);
        for (size_t i = 0; i < json_array_size(rows); i++) {
            const json_t *row = json_array_get(rows, i);
            json_object_set(versions, tables[CLAMP(trino_int(row, 0), 0, count - 1)], json_array_get(row, 1));
        }
        /* Another connector may pass the odd name on, and report its source's complaint as an outage. */
        bool may_be_outside = count > 1 || strchr(tables[0], '.');
        if (rows || !(trino_refused(*error) || (may_be_outside && problem_is(*error, PROBLEM_QUERY_FAILED))))
            return rows != NULL;
        g_clear_error(error);
    }
    return count == 1 || (find_versions(engine, tables, count / 2, versions, error) &&
                          find_versions(engine, tables + count / 2, count - count / 2, versions, error));
}

json_t *engine_versions(Engine *engine, Strings tables, GError **error)
{
    g_autoptr(json_t) versions = json_object();
    g_autoptr(GPtrArray) asked = g_ptr_array_new();
    FOR_EACH_STRING (table, tables) {
        json_object_set_new(versions, table, json_null());
        if (!g_str_has_suffix(table, "()"))
            g_ptr_array_add(asked, (gpointer)table);
    }
    bool found =
        !asked->len || find_versions(engine, STRINGS(asked->pdata), (int)asked->len, versions, error);
    return found ? g_steal_pointer(&versions) : NULL;
}

bool engine_make_schema(Engine *engine, GError **error)
{
    const EngineConfig *config = trino_config(engine);
    g_autoptr(GError) denied = NULL;
    if (trino_run(engine, &denied, "CREATE SCHEMA IF NOT EXISTS %I.%I", config->catalog, config->schema))
        return true;
    /* Two steps may make it at once, and a user may be let into a schema without the right to make one. */
    int64_t count = 0;
    if (!problem_is(denied, PROBLEM_ENGINE_UNAVAILABLE) &&
        trino_count(engine, &count, error,
                    "SELECT count(*) FROM %I.information_schema.schemata WHERE schema_name = %L",
                    config->catalog, config->schema) &&
        count)
        return true;
    g_clear_error(error);
    *error = g_steal_pointer(&denied);
    problem_at(*error, NULL, 0, 0);
    return trino_refused(*error) &&
           problem_hint(*error,
                        "Check the engine's `catalog` in croft.json: it must be one of Iceberg, in which "
                        "this user may make the schema `%s`.",
                        config->schema);
}

bool engine_rename(Engine *engine, const char *table, const char *new_name, GError **error)
{
    g_autofree char *from = trino_table(engine, table), *to = trino_table(engine, new_name);
    return trino_run(engine, error, "ALTER TABLE %s RENAME TO %s", from, to);
}

bool engine_drop(Engine *engine, const char *table, GError **error)
{
    g_autofree char *name = trino_table(engine, table);
    return trino_run(engine, error, "DROP TABLE IF EXISTS %s", name);
}

void engine_discard(Engine *engine, const char *table)
{
    g_autofree char *name = trino_table(engine, table);
    g_autofree char *sql = sql_format("DROP TABLE IF EXISTS %s", name);
    g_autoptr(GError) left_for_the_next_run = NULL;
    json_decref(trino_request(engine, &(TrinoRequest){.sql = sql, .parting = true}, &left_for_the_next_run));
}

/* Two renames would spare the copy, but leave a moment with no table. */
bool engine_replace(Engine *engine, const char *table, bool exists, const char *staged, GError **error)
{
    if (!exists)
        return engine_rename(engine, staged, table, error);
    g_autofree char *to = trino_table(engine, table), *from = trino_table(engine, staged);
    if (!trino_run(engine, error, "CREATE OR REPLACE TABLE %s COMMENT %L AS SELECT * FROM %s", to, TABLE_MARK,
                   from))
        return false;
    engine_discard(engine, staged);
    return true;
}

/* Files that no snapshot names are left for Trino's default of seven days: a write may be making them. */
bool engine_maintain(Engine *engine, const char *table, int64_t keep_us, GError **error)
{
    g_autofree char *name = trino_table(engine, table);
    return trino_run(engine, error, "ALTER TABLE %s EXECUTE optimize", name) &&
           trino_run(engine, error, "SET SESSION %I.expire_snapshots_min_retention = '%Dms'",
                     trino_config(engine)->catalog, keep_us / 1000) &&
           trino_run(engine, error, "ALTER TABLE %s EXECUTE expire_snapshots(retention_threshold => '%Dms')",
                     name, keep_us / 1000) &&
           trino_run(engine, error, "ALTER TABLE %s EXECUTE remove_orphan_files", name);
}

/* A user who may not see or end queries leaves them to Trino, which gives up on a silent client by itself. */
bool engine_cancel_strays(Engine *engine, GError **error)
{
    g_autofree char *sql = sql_format(
        "SELECT query_id FROM system.runtime.queries WHERE source = %L AND state NOT IN ('FINISHED', 'FAILED', 'FINISHING')",
        trino_source(engine));
    g_autoptr(json_t) result = trino_request(engine, &(TrinoRequest){.sql = sql, .nameless = true}, error);
    const json_t *rows = json_object_get(result, "rows");
    for (size_t i = 0; i < json_array_size(rows) && (!*error || trino_refused(*error)); i++) {
        g_clear_error(error);
        trino_run(engine, error, "CALL system.runtime.kill_query(%L, 'croft no longer waits for it')",
                  trino_text(json_array_get(rows, i), 0));
    }
    if (trino_refused(*error))
        g_clear_error(error);
    return !*error;
}
