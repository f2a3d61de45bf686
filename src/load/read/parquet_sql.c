#include "load/read/parquet_sql.h"

#include "duck/quote.h"

/* A column that DuckDB offers, unless the file has one of that name. */
#define FILE_INDEX "file_index"

char *parquet_reading_sql(const SourceFile *const *files, guint count, const char *options)
{
    g_autoptr(GString) paths = g_string_new(NULL);
    for (guint i = 0; i < count; i++)
        sql_item(paths, ", ", "%L", files[i]->path);
    return sql_format("read_parquet([%s], hive_partitioning = false%s)", paths->str, options);
}

/* The files' partitions, each after a comma. `index` is SQL that counts the files from 0. */
static char *partitions_sql(const SourceFile *const *files, guint count, const char *index)
{
    GString *sql = g_string_new(NULL);
    FOR_EACH (const Field, field, files[0]->fields) {
        if (!field->is_partition)
            continue;
        g_autoptr(GString) values = g_string_new(NULL);
        for (guint i = 0; i < count; i++)
            sql_item(values, ", ", "%L", source_file_field(files[i], field->index)->partition.text);
        sql_append(sql, ", ([%s]::%s[])[%s::BIGINT + 1]", values->str, field->type, index);
    }
    return g_string_free(sql, FALSE);
}

char *parquet_sql(const SourceFile *const *files, guint count, const char *options)
{
    g_autoptr(GString) names = g_string_new("file");
    for (guint i = 0; i < files[0]->fields->len; i++)
        sql_append(names, ", f%d", (int)i);
    g_autofree char *reading = parquet_reading_sql(files, count, options);
    g_autofree char *limit = files[0]->partial ? sql_format("LIMIT %D", files[0]->rows) : g_strdup("");
    const char *index = count > 1 ? FILE_INDEX : "0";
    g_autofree char *partitions = partitions_sql(files, count, index);
    return sql_format(
        "(SELECT *, row_number() OVER () AS n FROM (SELECT %s::BIGINT, *%s FROM %s %s) AS p(%s))", index,
        partitions, reading, limit, names->str);
}

bool parquet_can_follow(const SourceFile *file, const SourceFile *next)
{
    if (next->format != FORMAT_PARQUET || file->partial || next->partial ||
        file->fields->len != next->fields->len || file->partitions != next->partitions)
        return false;
    FOR_EACH (const Field, field, file->fields) {
        const Field *other = source_file_field(next, field->index);
        if (!g_str_equal(field->name, other->name) || !g_str_equal(field->type, other->type) ||
            (field->profile.count > 0) != (other->profile.count > 0) ||
            g_ascii_strcasecmp(field->name, FILE_INDEX) == 0)
            return false;
    }
    return true;
}
