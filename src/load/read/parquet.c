#include "load/read/parquet.h"

#include "duck/columns.h"
#include "duck/statement.h"
#include "duck/vector.h"
#include "load/read/input.h"
#include "load/read/parquet_check.h"
#include "load/value/infer.h"
#include "load/value/number.h"

/* DuckDB's errors have no codes that tell a sound file, which it cannot read, from a damaged one. */
static const char *hint_for(const char *cause)
{
    static const char *const hints[][2] = {
        {"is encrypted|encryption_config", "croft reads no encrypted Parquet. Export it without encryption."},
        {"only supported for|unsupported (page encoding|compression codec)|should only be",
         "Parquet allows that, but DuckDB does not read it. Export the file with its writer's default "
         "encodings, and Snappy, gzip or zstd."},
        {"could not convert timestamp",
         "It has a time beyond the year 294246, where timestamps end. Correct it."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(hints); i++)
        if (g_regex_match_simple(hints[i][0], cause, G_REGEX_CASELESS, 0))
            return hints[i][1];
    return "It may be cut short or damaged; export or download it again.";
}

static bool fail_unreadable(const SourceFile *file, GError **error)
{
    if (problem_is(*error, PROBLEM_INTERRUPTED) || problem_is(*error, PROBLEM_OUT_OF_MEMORY))
        return false;
    g_autoptr(GString) cause = g_string_new((*error)->message);
    g_string_replace(cause, file->path, file->label, 0);
    problem_recode(*error, PROBLEM_FILE_UNREADABLE);
    problem_reword(*error, "%s cannot be read as Parquet: %s", file->label, cause->str);
    problem_hint(*error, "%s", hint_for(cause->str));
    return problem_at(*error, file->label, 0, 0);
}

/* The hash makes DuckDB decode each value, so that damage shows here and not half-way through a write. */
static bool count_values(SourceFile *file, Db *db, GError **error)
{
    g_autoptr(GString) counts = g_string_new(NULL);
    for (guint i = 0; i < file->fields->len; i++)
        sql_item(counts, ", ", "count(f%d), max(hash(f%d)) > 0", (int)i, (int)i);
    g_autofree char *source = parquet_sql((const SourceFile *[]){file}, 1, "");
    g_autoptr(Rows) rows = db_query(db, error, "SELECT %s FROM %s", counts->str, source);
    if (!rows || !rows_next(rows))
        return false;
    FOR_EACH (Field, field, file->fields)
        field->profile.count = rows_int(rows, 2 * field->index);
    return true;
}

/* DuckDB numbers the second of two names that differ only by case, which would tie each to its position. */
static bool add_fields(SourceFile *file, const Columns *columns, const ParquetFooter *footer, GError **error)
{
    FOR_EACH (const Column, column, columns) {
        const ParquetColumn *own = footer->columns->len ? footer->columns->pdata[column_index] : NULL;
        Field *field = source_file_add_field(file, own && *own->name ? own->name : column->name, error);
        if (!field)
            return problem_at(*error, file->label, 0, 0);
        field->type = g_strdup(column->type);
    }
    return true;
}

bool parquet_profile(SourceFile *file, Db *db, const char *copy, int64_t row_limit, Problems *notes,
                     GError **error)
{
    if (!input_copy(
            &(InputFile){.path = file->path, .name = file->label, .length = -1, .cancel = file->cancel}, copy,
            error))
        return problem_at(*error, file->label, 0, 0);
    string_set(&file->path, copy);
    g_autoptr(ParquetFooter) footer = parquet_check_pages(file, error);
    if (!footer)
        return false;

    g_autofree char *reading = parquet_reading_sql((const SourceFile *[]){file}, 1, "");
    g_autofree char *select = sql_format("FROM %s", reading);
    g_autoptr(Columns) columns = db_describe(db, select, error);
    if (!columns || !db_count(db, &file->rows, error, "SELECT count(*) FROM %s", reading))
        return fail_unreadable(file, error);
    /* Its columns are of use only if they are the ones that DuckDB found. */
    if (footer->columns->len != columns->len)
        parquet_footer_empty(footer);
    if (!add_fields(file, columns, footer, error) || !parquet_check_schema(file, footer, notes, error))
        return false;
    file->partial = row_limit > 0 && file->rows > row_limit;
    file->rows = file->partial ? row_limit : file->rows;
    if (!count_values(file, db, error))
        return fail_unreadable(file, error);
    FOR_EACH (const ParquetColumn, column, footer->columns)
        if (column->has_int96 &&
            !parquet_check_int96(file, source_file_field(file, (int)column_index), db, notes, error))
            return false;
    return true;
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
    switch (storage->kind) {
    case STORAGE_DECIMAL:
        return sql_format(storage->precision > NUMBER_SAFE_DIGITS ? "f%d::VARCHAR" : "f%d", i);
    case STORAGE_TIMESTAMP:
        return sql_format("replace(f%d::VARCHAR, ' ', 'T')", i);
    case STORAGE_TIMESTAMPTZ:
        return sql_format(
            "if(isfinite(f%d), strftime(make_timestamp(epoch_us(f%d)), '%%Y-%%m-%%dT%%H:%%M:%%S.%%fZ'),"
            " f%d::VARCHAR)",
            i, i, i);
    case STORAGE_BLOB:
        return sql_format("base64(f%d)", i);
    default:
        return sql_format("f%d", i);
    }
}

bool parquet_to_ndjson(const SourceFile *file, Db *db, const char *path, GError **error)
{
    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH (const Field, field, file->fields) {
        g_autofree char *value = json_value_sql(field);
        sql_item(values, ", ", "%s AS f%d", value, field->index);
    }
    g_autofree char *source = parquet_sql((const SourceFile *[]){file}, 1, "");
    return db_run(db, error, "COPY (SELECT %s FROM %s) TO %L (FORMAT json)", values->str, source, path);
}
