/* Rows that go up. The protocol carries nothing but SQL, so each INSERT has one string literal with as many
 * rows as fit, in JSON. Trino parses that many times faster than a VALUES list, and no value becomes SQL. */
#include "base/words.h"
#include "engine/trino/client.h"
#include "engine/trino/types.h"
#include "engine/trino/values.h"

#include <stdio.h>

enum {
    STATEMENT_BYTES = 950 * 1000, /* Trino's query.max-length is a million characters */
    FEW_FILES = 8,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

bool engine_export(Db *db, const Columns *columns, const char *relation, const char *path, int64_t *count,
                   GError **error)
{
    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH (const Column, column, columns) {
        g_autofree char *stored = trino_column_type(column, error);
        if (!stored)
            return false;
        g_autoptr(Type) type = type_parse(column->type);
        g_autofree char *value = sql_format("%I", column->name);
        g_autofree char *wire = value_to_wire(type, value, column->name);
        sql_item(values, ", ", "%s", wire);
    }
    return db_count(
               db, count, error,
               "COPY (SELECT json_array(%s) FROM %s) TO %L (FORMAT csv, HEADER false, QUOTE '', ESCAPE '')",
               values->str, relation, path) ||
           engine_blame_value(*error);
}

/* What stands before and after the rows in an INSERT. */
typedef struct {
    char *opening, *closing;
} Insert;

static void insert_clear(Insert *insert)
{
    g_free(insert->opening);
    g_free(insert->closing);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Insert, insert_clear)

static bool create_table(Engine *engine, const char *table, const Columns *columns, Insert *insert,
                         GError **error)
{
    g_autoptr(GString) definition = g_string_new(NULL);
    g_autoptr(GString) values = g_string_new(NULL);
    g_autoptr(GString) fields = g_string_new(NULL);
    FOR_EACH (const Column, column, columns) {
        g_autoptr(Type) type = type_parse(column->type);
        g_autofree char *stored = trino_type(type), *wire = wire_type(type);
        g_autofree char *field = sql_format("f%d", (int)column_index);
        g_autofree char *value = value_from_wire(type, field);
        sql_item(definition, ", ", "%I %s", column->name, stored);
        sql_item(values, ", ", "%s", value);
        sql_item(fields, ", ", "%s %s", field, wire);
    }
    g_autofree char *name = trino_table(engine, table);
    insert->opening =
        sql_format("INSERT INTO %s\nSELECT %s FROM UNNEST(CAST(json_parse('[", name, values->str);
    insert->closing = sql_format("]') AS array(row(%s))))", fields->str);
    /* Not OR REPLACE, as in engine_stage. */
    return engine_drop(engine, table, error) &&
           trino_run(engine, error, "CREATE TABLE %s\n(%s) COMMENT %L", name, definition->str, TABLE_MARK);
}

static bool refuse_long_row(const Columns *columns, const char *line, GError **error)
{
    g_autoptr(json_t) row = json_loads(line, JSON_ALLOW_NUL, NULL);
    const Column *longest = columns->pdata[0];
    size_t most = 0;
    FOR_EACH (const Column, column, columns) {
        size_t size = json_dumpb(json_array_get(row, column_index), NULL, 0, JSON_ENCODE_ANY);
        longest = size > most ? column : longest;
        most = MAX(most, size);
    }
    g_autofree char *bytes = count_of((int64_t)most, "byte");
    fail(error, PROBLEM_ENGINE_VALUE_UNFIT,
         "a row is too long for one statement: the column `%s` has %s in it", longest->name, bytes);
    return problem_detail(*error, "column", json_text(longest->name));
}

static bool flush(Engine *engine, const Insert *insert, GString *rows, int *statements, GError **error)
{
    bool sent = !rows->len || trino_run(engine, error, "%s%s%s", insert->opening, rows->str, insert->closing);
    *statements += rows->len > 0;
    g_string_truncate(rows, 0);
    return sent;
}

bool engine_import(Engine *engine, const char *table, const Columns *columns, const char *path,
                   GError **error)
{
    g_auto(Insert) insert = {0};
    g_autoptr(FILE) file = fopen(path, "re");
    if (!file)
        return fail_errno(error, "read", path);
    if (!create_table(engine, table, columns, &insert, error))
        return false;
    size_t frame = strlen(insert.opening) + strlen(insert.closing), capacity = 0;
    g_autoptr(GString) rows = g_string_new(NULL);
    g_autofree char *line = NULL;
    int statements = 0;
    while (getline(&line, &capacity, file) > 0) {
        g_autofree char *literal = sql_format("%L", g_strchomp(line));
        size_t length = strlen(literal) - strlen("''");
        if (frame + length > STATEMENT_BYTES)
            return refuse_long_row(columns, line, error);
        if (frame + rows->len + length > STATEMENT_BYTES && !flush(engine, &insert, rows, &statements, error))
            return false;
        g_string_append_len(g_string_append(rows, rows->len ? "," : ""), literal + 1, (gssize)length);
    }
    if (ferror(file))
        return fail_errno(error, "read", path);
    g_autofree char *name = trino_table(engine, table);
    return flush(engine, &insert, rows, &statements, error) &&
           (statements <= FEW_FILES || trino_run(engine, error, "ALTER TABLE %s EXECUTE optimize", name));
}
