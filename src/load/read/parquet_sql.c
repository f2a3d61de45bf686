#include "load/read/parquet_sql.h"

#include "duck/quote.h"

/* A column that DuckDB offers, unless the file has one of that name. */
#define FILE_INDEX "file_index"

char *parquet_reading_sql(const Part *const *parts, guint count, const char *options)
{
    g_autoptr(GString) paths = g_string_new(NULL);
    for (guint i = 0; i < count; i++)
        sql_item(paths, ", ", "%L", parts[i]->path);
    return sql_format("read_parquet([%s], hive_partitioning = false%s)", paths->str, options);
}

static char *series_sql(const Part *const *parts, guint count, const char *options)
{
    g_autoptr(GString) names = g_string_new("file");
    for (guint i = 0; i < parts[0]->fields->len; i++)
        sql_append(names, ", f%d", (int)i);
    g_autofree char *reading = parquet_reading_sql(parts, count, options);
    g_autofree char *limit = parts[0]->partial ? sql_format("LIMIT %D", parts[0]->rows) : g_strdup("");
    return sql_format("(SELECT *, row_number() OVER () AS n FROM (SELECT %s::BIGINT, * FROM %s %s) AS p(%s))",
                      count > 1 ? FILE_INDEX : "0", reading, limit, names->str);
}

char *parquet_series_sql(const Part *const *parts, guint count)
{
    return series_sql(parts, count, "");
}

char *parquet_sql_with(const Part *part, const char *options)
{
    return series_sql(&part, 1, options);
}

char *parquet_sql(const Part *part)
{
    return parquet_sql_with(part, "");
}

bool parquet_can_follow(const Part *part, const Part *next)
{
    if (next->format != FORMAT_PARQUET || part->partial || next->partial ||
        part->fields->len != next->fields->len)
        return false;
    FOR_EACH (const Field, field, part->fields) {
        const Field *other = part_field(next, field->index);
        if (!g_str_equal(field->name, other->name) || !g_str_equal(field->type, other->type) ||
            (field->profile.count > 0) != (other->profile.count > 0) ||
            g_ascii_strcasecmp(field->name, FILE_INDEX) == 0)
            return false;
    }
    return true;
}
