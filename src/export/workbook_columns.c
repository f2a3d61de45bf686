#include "export/workbook_columns.h"

#include "base/words.h"

enum {
    MOST_ROWS = (1 << 20) - 1, /* below the header */
    MOST_SCALE = 30,           /* of a number's format */
};

/* In this SQL, @ stands for the column. Days count from 1899-12-30, which holds from March 1900 on. */
#define IN_CALENDAR "@ >= DATE '1900-03-01' AND @ < DATE '10000-01-01'"
#define DAYS_OF(microseconds) "((" microseconds ") // 1000)::DOUBLE / 86400000"

static const struct {
    Strings types;
    SheetCellKind kind;
    const char *format, *value;
    const char *fits; /* a condition on a value; NULL if all do */
} FORMS[] = {
    {WORDS("BOOLEAN"), SHEET_BOOLEAN, "General", "@::INTEGER", NULL},
    {WORDS("FLOAT", "DOUBLE"), SHEET_NUMBER, "General", "@", NULL},
    {WORDS("TINYINT", "SMALLINT", "INTEGER", "UTINYINT", "USMALLINT", "UINTEGER"), SHEET_NUMBER, "0", "@",
     NULL},
    {WORDS("BIGINT", "UBIGINT", "HUGEINT", "UHUGEINT"), SHEET_NUMBER, "0", "@",
     "length(ltrim(@::VARCHAR, '-')) <= 15"},
    {WORDS("DECIMAL"), SHEET_NUMBER, "0", "@",
     "length(trim(replace(@::VARCHAR, '.', ''), '-0')) <= 15 AND abs(@::DOUBLE) < 1e15"},
    {WORDS("DATE"), SHEET_NUMBER, "yyyy-mm-dd", "@ - DATE '1899-12-30'", IN_CALENDAR},
    {WORDS("TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS"), SHEET_NUMBER, "yyyy-mm-dd hh:mm:ss",
     DAYS_OF("epoch_us(@::TIMESTAMP) - epoch_us(TIMESTAMP '1899-12-30')"),
     IN_CALENDAR " AND microsecond(@::TIMESTAMP) % 1000 = 0"},
    {WORDS("TIME"), SHEET_NUMBER, "hh:mm:ss", DAYS_OF("epoch_us(@)"),
     "@ < TIME '24:00' AND microsecond(@) % 1000 = 0"},
};

static void sheet_column_free(gpointer data)
{
    SheetColumn *column = data;
    g_free(column->format);
    g_free(column->value);
    g_free(column->type);
    g_free(column);
}

static char *sql_for(const char *template, const Column *column)
{
    g_autofree char *name = sql_format("%I", column->name);
    g_auto(GStrv) parts = g_strsplit(template, "@", -1);
    return g_strjoinv(name, parts);
}

/* Its index in FORMS, or -1 for text. */
static int form_of(const Type *type)
{
    for (size_t i = 0; type->shape == TYPE_SCALAR && i < G_N_ELEMENTS(FORMS); i++)
        if (strings_contain(FORMS[i].types, type->name))
            return (int)i;
    return -1;
}

/* Three values for each column: its width, whether all of it fits its form, and a number that fits nowhere.
 */
enum {
    MEASURE_WIDTH,
    MEASURE_FITS,
    MEASURE_UNFIT,
    MEASURES
};

static Rows *measure(const Query *query, const Columns *columns, GError **error)
{
    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH (const Column, column, columns) {
        g_autoptr(Type) type = type_parse(column->type);
        int form = form_of(type);
        bool real = type_is_float(column->type);
        g_autofree char *template = g_strdup_printf(
            "max(length(@::VARCHAR))::BIGINT, bool_and(%s) IS NOT false, min(@::VARCHAR) FILTER (%s), ",
            form >= 0 && FORMS[form].fits ? FORMS[form].fits : "true",
            real ? "NOT isfinite(@) OR (@ <> 0 AND abs(@::DOUBLE) < 2.2250738585072014e-308)" : "false");
        g_autofree char *sql = sql_for(template, column);
        g_string_append(values, sql);
    }
    Rows *rows = db_query(query->db, error, "SELECT %s count(*) FROM (%s)", values->str, query->select);
    if (rows)
        rows_next(rows);
    return rows;
}

static SheetColumn *choose(const Column *column, int width, bool fits)
{
    g_autoptr(Type) type = type_parse(column->type);
    int form = form_of(type);
    SheetColumn *chosen = g_new(SheetColumn, 1);
    if (form < 0 || !fits) {
        *chosen = (SheetColumn){SHEET_TEXT, g_strdup("@"), sql_for("@", column), g_strdup(column->type),
                                width,      form >= 0};
        return chosen;
    }
    GString *format = g_string_new(FORMS[form].format);
    for (int place = 0; place < MIN(type->scale, MOST_SCALE); place++)
        g_string_append(format, place ? "0" : ".0");
    bool plain = g_str_equal(FORMS[form].value, "@");
    *chosen = (SheetColumn){FORMS[form].kind,
                            g_string_free(format, FALSE),
                            sql_for(FORMS[form].value, column),
                            g_strdup(plain ? column->type : "DOUBLE"),
                            width,
                            false};
    return chosen;
}

static bool check_height(int64_t rows, GError **error)
{
    if (rows <= MOST_ROWS)
        return true;
    g_autofree char *found = count_of(rows, "row");
    g_autofree char *most = count_text(MOST_ROWS);
    fail(error, PROBLEM_PUBLISH_VALUE_UNFIT, "the table has %s, and a sheet holds %s below its header", found,
         most);
    return problem_hint(*error, "Publish it as .csv or .parquet, or a part of it through an SQL asset.");
}

GPtrArray *sheet_columns_choose(const Query *query, const Columns *columns, int64_t *rows, GError **error)
{
    g_autoptr(Rows) found = measure(query, columns, error);
    *rows = found ? rows_int(found, MEASURES * (int)columns->len) : 0;
    if (!found || !check_height(*rows, error))
        return NULL;
    g_autoptr(GPtrArray) chosen = g_ptr_array_new_with_free_func(sheet_column_free);
    FOR_EACH (const Column, column, columns) {
        int first = MEASURES * (int)column_index;
        g_autofree char *unfit = rows_text(found, first + MEASURE_UNFIT);
        if (unfit) {
            fail(error, PROBLEM_PUBLISH_VALUE_UNFIT, "a sheet cannot hold %s, a number in the column `%s`",
                 unfit, column->name);
            problem_detail(*error, "column", json_text(column->name));
            return NULL;
        }
        int width = (int)MIN(rows_int(found, first + MEASURE_WIDTH), G_MAXINT);
        g_ptr_array_add(chosen, choose(column, width, rows_int(found, first + MEASURE_FITS)));
    }
    return g_steal_pointer(&chosen);
}
