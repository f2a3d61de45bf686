#include "load/names.h"
#include "load/value/datetime.h"
#include "load/value/infer.h"
#include "load/value/number.h"

#include <math.h>

static Cell cell_of(const char *text, CellKind kind)
{
    return (Cell){.text = text, .length = (uint32_t)strlen(text), .kind = kind};
}

static void test_numbers(void)
{
    static const struct {
        const char *text;
        double with_point, with_comma; /* NAN for no number */
    } cases[] = {
        {"-12", -12, -12},
        {"\u00a0+5 ", 5, 5},
        {"1.613", 1.613, 1613},
        {"0.613", 0.613, NAN},
        {"1,5", NAN, 1.5},
        {".5", 0.5, NAN},
        {"1,234,567.5", 1234567.5, NAN},
        {"12,34,567", 1234567, NAN},
        {"1.234.567,5", NAN, 1234567.5},
        {"1\u202f234,5", NAN, 1234.5},
        {"1'234.5", 1234.5, NAN},
        {"1,23,4", NAN, NAN},
        {"1234,567.5", NAN, NAN},
        {"1,234 567", NAN, NAN},
        {"1,5E+3", NAN, 1500},
        {"(12)", -12, -12},
        {"12-", -12, -12},
        {"1.200,- €", NAN, 1200},
        {"CHF 12.–", 12, NAN},
        {"-12,--", NAN, -12},
        {"12,50-", NAN, -12.5},
        {",-", NAN, NAN},
        {"\u221212", -12, -12},
        {"(-12)", NAN, NAN},
        {"12-3", NAN, NAN},
        {"$(1,200.00)", -1200, NAN},
        {"-£5", -5, -5},
        {"£-5", -5, -5},
        {"+ £1,100.00", 1100, NAN},
        {"R$ 5,20", NAN, 5.2},
        {"5,20\u00a0€", NAN, 5.2},
        {"5 zł", 5, 5},
        {"EUR 5", 5, 5},
        {"EUR5", NAN, NAN},
        {"$5€", NAN, NAN},
        {"5%", NAN, NAN},
        {"0x10", NAN, NAN},
        {"1_000", NAN, NAN},
        {"1e", NAN, NAN},
        {"-", NAN, NAN},
        {"$", NAN, NAN},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        for (int comma = 0; comma < 2; comma++) {
            Cell cell = cell_of(cases[i].text, CELL_CSV);
            Number number;
            double found = number_read(&cell, comma ? ',' : '.', &number) ? number_to_double(&number) : NAN;
            double wanted = comma ? cases[i].with_comma : cases[i].with_point;
            if (found != wanted && !(isnan(found) && isnan(wanted)))
                g_test_fail_printf("%s with the mark %c is %g", cases[i].text, comma ? ',' : '.', found);
        }
    }
}

static void test_printed_doubles_read_back(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    for (int i = 0; i < 20000; i++) {
        double value = ldexp(g_rand_double(rand), i % 2 ? g_rand_int_range(rand, -1070, 1024) : i % 70);
        g_autofree char *text = g_strdup_printf("%.*e", 16 + i % 3, value);
        Cell cell = cell_of(text, CELL_NUMBER);
        Number number;
        g_assert_true(number_read(&cell, '.', &number) && number_fits_double(&number));
        g_assert_cmpfloat(number_to_double(&number), ==, value);
    }
}

static char *datetime_text(const char *text, bool day_first)
{
    Cell cell = cell_of(text, CELL_CSV);
    DateTime datetime;
    if (!datetime_read(&cell, day_first, &datetime))
        return NULL;
    g_autoptr(GDateTime) utc =
        g_date_time_new_from_unix_utc(datetime.days * INT64_C(86400) + datetime.seconds - datetime.offset_s);
    return g_date_time_format(utc, datetime.has_offset ? "%F %TZ" : datetime.has_time ? "%F %T" : "%F");
}

static void test_datetimes(void)
{
    static const struct {
        const char *text, *day_first; /* NULL for no date */
    } cases[] = {
        {"2024-02-29", "2024-02-29"},
        {"2100-02-29", NULL},
        {"0000-00-00", NULL},
        {"1900-03-01T00:30+01", "1900-02-28 23:30:00Z"},
        {"2024-01-31 10:00:00 -0500", "2024-01-31 15:00:00Z"},
        {"2024-01-31 10:00:00 UTC", "2024-01-31 10:00:00Z"},
        {"2024-01-31 10:00:00 EST", NULL},
        {"2024-01-31 24:00:00", NULL},
        {"2024/1/31", "2024-01-31"},
        {"1.2.2024", "2024-02-01"},
        {"01.02.24 9:05", "2024-02-01 09:05:00"},
        {"1.2.24", NULL},
        {"1/2/69", "1969-02-01"},
        {"1/2-2024", NULL},
        {"1/2/202", NULL},
        {"31/1/2024, 12:05\u202fAM", "2024-01-31 00:05:00"},
        {"31/1/2024 13:05 PM", NULL},
        {"12-Dec-19", "2019-12-12"},
        {"12DEC2019:08:00:00", "2019-12-12 08:00:00"},
        {"Sept. 3, 2024", "2024-09-03"},
        {"Wednesday, January 31st 2024 at 3:05pm", "2024-01-31 15:05:00"},
        {"Wed, 31 Jan 2024 10:00:00 GMT", "2024-01-31 10:00:00Z"},
        {"3. März 2024", "2024-03-03"},
        {"3 de enero de 2024", "2024-01-03"},
        {"3 jui 2024", NULL},
        {"January 2024", NULL},
        {"12 May Road 24", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *found = datetime_text(cases[i].text, true);
        if (g_strcmp0(found, cases[i].day_first) != 0)
            g_test_fail_printf("%s is %s", cases[i].text, found ? found : "no date");
    }
}

static void test_types(void)
{
    static const struct {
        const char *cells, *type;
        Mix mix;
        const char *odd;
    } cases[] = {
        {"TRUE|false", .type = "BOOLEAN"},
        {"yes|no", .type = "VARCHAR"},
        {"1|-9223372036854775808", .type = "BIGINT"},
        {"1|9223372036854775808", .type = "HUGEINT"},
        {"-170141183460469231731687303715884105728", .type = "HUGEINT"},
        {"170141183460469231731687303715884105729", "VARCHAR", MIX_ROUNDING, "170141"},
        {"1|2.0", .type = "DOUBLE"},
        {"0.5|9007199254740992", .type = "DOUBLE"},
        {"0.5|9007199254740993", "VARCHAR", MIX_ROUNDING, "9007199254740993"},
        {"1.0|9007199254740993", .type = "BIGINT"},
        {"0.10000000000000001|1.000000000000000056e-01", .type = "DOUBLE"},
        {"900719925474099.27", "VARCHAR", MIX_ROUNDING, "900719925474099.27"},
        {"1e400", "VARCHAR", MIX_ROUNDING, "1e400"},
        {"1e-400", "VARCHAR", MIX_ROUNDING, "1e-400"},
        {"10001|02134", .type = "VARCHAR"},
        {"1.5|2.5|007", "VARCHAR", MIX_FAMILIES, "007"},
        {"$1|2|$3", .type = "BIGINT"},
        {"$1|£2", "VARCHAR", MIX_CURRENCIES, "£2"},
        {"1.5|2,5", "VARCHAR", MIX_FAMILIES, "2,5"},
        {"1|2|x|y|3", "VARCHAR", MIX_FAMILIES, "x"},
        {"a|b|c|d|e|f|g|h|i|j|1984", .type = "VARCHAR"},
        {"5 kg|7.5 kg", "VARCHAR", MIX_UNITS, "5 kg"},
        {"2026-01-01|1 Feb 2026", .type = "DATE"},
        {"2026-01-01|2026-01-01 10:00", .type = "TIMESTAMP"},
        {"2026-01-01|2026-01-01 10:00:00.1234560Z", .type = TIMESTAMPTZ},
        {"2026-01-01 10:00Z|2026-01-01 11:00", "VARCHAR", MIX_OFFSETS, "11:00"},
        {"2026-01-01 10:00:00.1234567", "VARCHAR", MIX_NANOS, ".1234567"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) texts = g_strsplit(cases[i].cells, "|", -1);
        g_auto(Profile) read = {0};
        g_auto(Profile) merged = {0};
        FOR_EACH_STRING (text, texts) {
            Cell cell = cell_of(text, CELL_CSV);
            profile_add(&read, &cell, &(RowLocation){0});
        }
        profile_merge(&merged, &read, (CsvLocale){0});
        Inference found = infer_type(&merged);
        if (!g_str_equal(found.type, cases[i].type) || found.mix != cases[i].mix ||
            (found.mix && !strstr(found.odd->excerpt, cases[i].odd)))
            g_test_fail_printf("%s is %s, with mix %d", cases[i].cells, found.type, found.mix);
    }
}

static void test_names(void)
{
    static const char *const cases[][2] = {
        {"Amount ($)", "Amount"}, {" unit\nprice ", "unit_price"},      {"_id", "_id"}, {"a - b", "a_b"},
        {"2024", "2024"},         {"e\u0301t\u00e9", "e\u0301t\u00e9"}, {"नाम", "नाम"}, {"%", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = name_clean(cases[i][0]);
        g_assert_cmpstr(name, ==, cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/values/numbers", test_numbers);
    g_test_add_func("/values/printed-doubles", test_printed_doubles_read_back);
    g_test_add_func("/values/datetimes", test_datetimes);
    g_test_add_func("/values/types", test_types);
    g_test_add_func("/values/names", test_names);
    return g_test_run();
}
