#include "load/read/parquet.h"

#include "duck/columns.h"
#include "duck/statement.h"
#include "duck/vector.h"
#include "load/read/input.h"
#include "load/value/infer.h"
#include "load/value/number.h"

/* A column that DuckDB offers, unless the file has one of that name. */
#define FILE_INDEX "file_index"

static char *reading_sql(const Part *const *parts, guint count)
{
    g_autoptr(GString) paths = g_string_new(NULL);
    for (guint i = 0; i < count; i++)
        sql_item(paths, ", ", "%L", parts[i]->path);
    return sql_format("read_parquet([%s], hive_partitioning = false)", paths->str);
}

char *parquet_series_sql(const Part *const *parts, guint count)
{
    g_autoptr(GString) names = g_string_new("file");
    for (guint i = 0; i < parts[0]->fields->len; i++)
        sql_append(names, ", f%d", (int)i);
    g_autofree char *reading = reading_sql(parts, count);
    g_autofree char *limit = parts[0]->partial ? sql_format("LIMIT %D", parts[0]->rows) : g_strdup("");
    return sql_format("(SELECT *, row_number() OVER () AS n FROM (SELECT %s::BIGINT, * FROM %s %s) AS p(%s))",
                      count > 1 ? FILE_INDEX : "0", reading, limit, names->str);
}

char *parquet_sql(const Part *part)
{
    return parquet_series_sql(&part, 1);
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

static bool blame_file(const Part *part, GError **error)
{
    if (problem_is(*error, PROBLEM_INTERRUPTED) || problem_is(*error, PROBLEM_OUT_OF_MEMORY))
        return false;
    g_autoptr(GString) cause = g_string_new((*error)->message);
    g_string_replace(cause, part->path, part->label, 0);
    problem_recode(*error, PROBLEM_FILE_UNREADABLE);
    problem_reword(*error, "%s cannot be read as Parquet: %s", part->label, cause->str);
    problem_hint(*error, "It may be cut short or damaged; export or download it again.");
    return problem_at(*error, part->label, 0, 0);
}

/* The hash makes DuckDB decode each value, so that damage shows here and not half-way through a write. */
static bool count_values(Part *part, Db *db, GError **error)
{
    g_autoptr(GString) counts = g_string_new(NULL);
    for (guint i = 0; i < part->fields->len; i++)
        sql_item(counts, ", ", "count(f%d), max(hash(f%d)) > 0", (int)i, (int)i);
    g_autofree char *source = parquet_sql(part);
    g_autoptr(Rows) rows = db_query(db, error, "SELECT %s FROM %s", counts->str, source);
    if (!rows || !rows_next(rows))
        return false;
    FOR_EACH (Field, field, part->fields)
        field->profile.count = rows_int(rows, 2 * field->index);
    return true;
}

/* DuckDB reads a DECIMAL that is wider than its own as a DOUBLE, and says nothing. */
static bool refuse_wide_decimals(const Part *part, Db *db, GError **error)
{
    bool has_doubles = false;
    FOR_EACH (const Field, field, part->fields)
        has_doubles |= strstr(field->type, "DOUBLE") != NULL;
    if (!has_doubles)
        return true;
    g_autoptr(Rows) rows = db_query(
        db, error, "SELECT name, precision::BIGINT FROM parquet_schema(%L) WHERE precision > %d LIMIT 1",
        part->path, NUMBER_DECIMAL_DIGITS);
    if (!rows || !rows_next(rows))
        return rows != NULL;
    g_autofree char *name = rows_text(rows, 0);
    fail(error, PROBLEM_FILE_UNREADABLE,
         "`%s` in %s is a DECIMAL of %d digits, and would be rounded: DuckDB has at most %d", name,
         part->label, (int)rows_int(rows, 1), NUMBER_DECIMAL_DIGITS);
    problem_hint(*error, "Export that column as text, or as a DECIMAL of at most %d digits.",
                 NUMBER_DECIMAL_DIGITS);
    return problem_at(*error, part->label, 0, 0);
}

bool parquet_learn(Part *part, Db *db, const char *copy, int64_t row_limit, GError **error)
{
    if (!input_copy(&(InputFile){.path = part->path, .name = part->label, .length = -1}, copy, error))
        return problem_at(*error, part->label, 0, 0);
    string_set(&part->path, copy);

    g_autofree char *reading = reading_sql((const Part *[]){part}, 1);
    g_autofree char *select = sql_format("FROM %s", reading);
    g_autoptr(Columns) columns = db_describe(db, select, error);
    if (!columns || !db_count(db, &part->rows, error, "SELECT count(*) FROM %s", reading))
        return blame_file(part, error);
    FOR_EACH (const Column, column, columns) {
        Field *field = part_add_field(part, column->name, error);
        if (!field)
            return problem_at(*error, part->label, 0, 0);
        field->type = g_strdup(column->type);
    }
    if (!refuse_wide_decimals(part, db, error))
        return false;
    part->partial = row_limit > 0 && part->rows > row_limit;
    part->rows = part->partial ? row_limit : part->rows;
    return count_values(part, db, error) || blame_file(part, error);
}

/* The others are types that a file for DuckDB 1.4 cannot have. */
const char *parquet_column_type(const char *type)
{
    g_autoptr(Type) tree = type_parse(type);
    if (tree->shape != TYPE_SCALAR || g_str_equal(type, "VARIANT"))
        return "JSON";
    if (g_str_has_prefix(type, "TIMESTAMPTZ"))
        return TIMESTAMPTZ;
    if (g_str_equal(type, "TIME_NS"))
        return "TIME";
    return g_str_has_prefix(type, "GEOMETRY") || strstr(type, "NULL") ? "VARCHAR" : type;
}

static char *json_value_sql(const Field *field)
{
    g_autoptr(Storage) storage = storage_of(field->type);
    int i = field->index;
    switch (storage->held) {
    case HELD_DECIMAL:
        return sql_format(storage->precision > NUMBER_SAFE_DIGITS ? "f%d::VARCHAR" : "f%d", i);
    case HELD_TIMESTAMP:
        return sql_format("replace(f%d::VARCHAR, ' ', 'T')", i);
    case HELD_TIMESTAMPTZ:
        return sql_format(
            "if(isfinite(f%d), strftime(make_timestamp(epoch_us(f%d)), '%%Y-%%m-%%dT%%H:%%M:%%S.%%fZ'),"
            " f%d::VARCHAR)",
            i, i, i);
    case HELD_BLOB:
        return sql_format("base64(f%d)", i);
    default:
        return sql_format("f%d", i);
    }
}

bool parquet_to_ndjson(const Part *part, Db *db, const char *path, GError **error)
{
    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH (const Field, field, part->fields) {
        g_autofree char *value = json_value_sql(field);
        sql_item(values, ", ", "%s AS %I", value, field->name);
    }
    g_autofree char *source = parquet_sql(part);
    return db_run(db, error, "COPY (SELECT %s FROM %s) TO %L (FORMAT json)", values->str, source, path);
}
