#include "load/read/parquet_check.h"

#include "duck/statement.h"
#include "load/read/parquet_sql.h"
#include "load/value/number.h"

#include <sys/mman.h>
#include <unistd.h>

/* Day 0 of an INT96. */
#define FIRST_JULIAN_DAY "TIMESTAMP '4714-11-24 (BC) 00:00:00'"

/* A timestamp inside JSON whose year is not one from 1 to 9999. */
#define FAR_TIME_PATTERN "\"((\\d{5,}-\\d\\d-\\d\\d|\\d+-\\d\\d-\\d\\d \\(BC\\)) [\\d:.]+)\""

/* Pages that have been checked need not count towards the memory of the process. */
static void release_chunk(const uint8_t *bytes, const ParquetChunk *chunk)
{
    int64_t before = chunk->start % getpagesize();
    madvise((void *)(bytes + chunk->start - before), (size_t)(chunk->length + before), MADV_DONTNEED);
}

ParquetFooter *parquet_check_pages(const SourceFile *file, GError **error)
{
    g_autoptr(GMappedFile) mapping = g_mapped_file_new(file->path, FALSE, error);
    if (!mapping) {
        fail_as(error, PROBLEM_IO_ERROR);
        return NULL;
    }
    const uint8_t *bytes = (const uint8_t *)g_mapped_file_get_contents(mapping);
    g_autoptr(ParquetFooter) footer = parquet_footer_read(bytes, g_mapped_file_get_length(mapping));
    for (guint i = 0; i < footer->chunks->len; i++) {
        const ParquetChunk *chunk = &g_array_index(footer->chunks, ParquetChunk, i);
        int64_t page = parquet_find_damage(bytes, chunk);
        release_chunk(bytes, chunk);
        if (page < 0)
            continue;
        fail(error, PROBLEM_FILE_UNREADABLE,
             "%s is damaged: the page of `%s` at byte %" G_GINT64_FORMAT " does not match its checksum",
             file->label, chunk->column->name, page);
        problem_hint(*error, "Export or download it again.");
        problem_at(*error, file->label, 0, 0);
        return NULL;
    }
    return g_steal_pointer(&footer);
}

/* DuckDB reads a DECIMAL that is wider than its own as a DOUBLE. */
static bool refuse_wide_decimal(const SourceFile *file, const ParquetColumn *column, GError **error)
{
    fail(error, PROBLEM_FILE_UNREADABLE,
         "`%s` in %s is a DECIMAL of %" G_GINT64_FORMAT
         " digits, and would be rounded: DuckDB has at most %d",
         column->name, file->label, column->decimal_digits, NUMBER_DECIMAL_DIGITS);
    problem_hint(*error, "Export that column as text, or as a DECIMAL of at most %d digits.",
                 NUMBER_DECIMAL_DIGITS);
    return problem_at(*error, file->label, 0, 0);
}

static void warn_of_duplicate_name(const SourceFile *file, const ParquetColumn *column, Problems *notes)
{
    Problem *warning = problems_add(
        notes, SEVERITY_WARNING, PROBLEM_COLUMN_NAME_COLLISION,
        "inside `%s` of %s, `%s` loads with a number after it, because an earlier name differs only by case",
        column->name, file->label, column->duplicate_name);
    problem_hint(warning,
                 "Rename one of them where the file is written: the number goes to whichever is second.");
    problem_at(warning, file->label, 0, 0);
}

bool parquet_check_schema(const SourceFile *file, const ParquetFooter *footer, Problems *notes,
                          GError **error)
{
    FOR_EACH (const ParquetColumn, column, footer->columns) {
        const Field *field = source_file_field(file, (int)column_index);
        if (column->decimal_digits > NUMBER_DECIMAL_DIGITS && strstr(field->type, "DOUBLE"))
            return refuse_wide_decimal(file, column, error);
        if (column->duplicate_name)
            warn_of_duplicate_name(file, column, notes);
    }
    return true;
}

/* Sets `row` to one that meets the condition on `value`, counting from 1, or to 0. */
static bool find_row(const SourceFile *file, const char *options, Db *db, const char *value,
                     const char *condition, int64_t *row, GError **error)
{
    g_autofree char *source = parquet_sql(&file, 1, options);
    return db_count(db, row, error, "SELECT min(n) FROM (SELECT n, %s AS value FROM %s) WHERE %s", value,
                    source, condition);
}

static bool locate_value(Problem *problem, const SourceFile *file, const Field *field, int64_t row)
{
    problem_detail(problem, "column", json_text(field->name));
    return source_file_locate(file, (RowLocation){.row = row - 1}, problem);
}

static bool refuse_far_time(const SourceFile *file, const Field *field, int64_t row, GError **error)
{
    g_autofree char *place = source_file_place(file, (RowLocation){.row = row - 1});
    fail(error, PROBLEM_FILE_UNREADABLE,
         "`%s` in %s is an INT96 timestamp so far from the present that it would wrap round to another",
         field->name, place);
    problem_hint(*error, "Correct that value, or export the file with INT64 timestamps: in Spark, set "
                         "`spark.sql.parquet.outputTimestampType` to TIMESTAMP_MICROS.");
    return locate_value(*error, file, field, row);
}

static bool warn_of_row(const SourceFile *file, const Field *field, int64_t row, const char *saying,
                        Problems *notes)
{
    g_autofree char *place = source_file_place(file, (RowLocation){.row = row - 1});
    Problem *warning = problems_add(notes, SEVERITY_WARNING, PROBLEM_PRECISION_LOST,
                                    "`%s` in %s is an INT96 timestamp %s", field->name, place, saying);
    problem_hint(warning, "Export the file with INT64 timestamps, which load exactly.");
    locate_value(warning, file, field, row);
    return true;
}

/* DuckDB turns an INT96's day and nanoseconds into microseconds with no check for overflow, and takes the day
 * for unsigned. So a time before day 0 has wrapped, and one after 9999 may have. It can also give the two
 * parts as they are, but then a negative day is a fatal error, so that is left for columns that seem sound.
 */
bool parquet_check_int96(const SourceFile *file, const Field *field, Db *db, Problems *notes, GError **error)
{
    int i = field->index;
    bool nested = !g_str_equal(field->type, "TIMESTAMP");
    g_autofree char *time =
        nested ? sql_format("TRY_CAST(regexp_extract(to_json(f%d), %L, 1) AS TIMESTAMP)", i, FAR_TIME_PATTERN)
               : sql_format("f%d", i);
    int64_t far = 0, row = 0;
    if (!find_row(file, "", db, time, "value NOT BETWEEN " FIRST_JULIAN_DAY " AND TIMESTAMP '10000-01-02'",
                  &far, error))
        return false;
    if (far > 0 && !find_row(file, "", db, time, "value < " FIRST_JULIAN_DAY, &row, error))
        return false;
    if (far > 0)
        return row > 0
                   ? refuse_far_time(file, field, row, error)
                   : warn_of_row(file, field, far, "past the year 9999, which may have wrapped round", notes);

    g_autofree char *halves = sql_format(nested ? "to_json(f%d)" : "f%d", i);
    const char *options = ", int96_as = 'struct'";
    const char *too_far =
        nested ? "regexp_matches(value, '\"date\":\"\\d{6}')" : "value.date > DATE '10000-01-02'";
    const char *too_fine =
        nested ? "regexp_matches(value, '\"time\":\"[\\d:]+\\.\\d{7}')" : "nanosecond(value.time) % 1000 > 0";
    g_autofree char *either = g_strdup_printf("%s OR %s", too_far, too_fine);
    if (!find_row(file, options, db, halves, either, &row, error) ||
        (row > 0 && !find_row(file, options, db, halves, too_far, &far, error)))
        return false;
    if (far > 0)
        return refuse_far_time(file, field, far, error);
    return row == 0 ||
           warn_of_row(file, field, row, "with digits past microseconds, which were dropped", notes);
}
