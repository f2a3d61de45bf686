/* One value, as a number, a date or JSON, into each kind of type. */
#include "fuzz.h"
#include "load/value/number.h"

static void check_type(const Cell *cell, const Profile *profile, CsvLocale locale, const char *type)
{
    g_autoptr(Storage) storage = storage_of(type);
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    for (Fit fit = FIT_SAME; fit <= FIT_PINNED; fit++) {
        Conversion conversion = {.fit = fit, .locale = locale, .currency = profile->currency, .zone = zone};
        bool stored = cell_store(cell, &conversion, storage, NULL, 0);
        g_assert(stored || !profile_proves_fit(profile, storage, fit));
    }
}

static void check_types(const Cell *cell, CsvLocale locale)
{
    static const char *const types[] = {
        "BOOLEAN",      "SMALLINT",
        "BIGINT",       "HUGEINT",
        "DECIMAL(9,2)", "FLOAT",
        "DOUBLE",       "DATE",
        "TIMESTAMP",    TIMESTAMPTZ,
        "TIMESTAMP_NS", "JSON",
        "FLOAT[2]",     "STRUCT(a MAP(INTEGER, BLOB[]))",
    };
    g_auto(Profile) read = {0};
    g_auto(Profile) merged = {0};
    profile_add(&read, cell, &(RowLocation){0});
    profile_merge(&merged, &read, locale);
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        check_type(cell, &merged, locale, types[i]);
}

/* A pin that is offered for a number must take it. */
static void check_offered_pin(const Cell *cell)
{
    TextFormats text_formats = {0};
    text_formats_add(&text_formats, cell);
    g_autofree char *pin = text_formats_pin(&text_formats, 0);
    if (!pin || text_formats.no_numbers)
        return;
    g_autofree char *type = g_strndup(pin + 1, strlen(pin) - 2);
    g_autoptr(Storage) storage = storage_of(type);
    g_assert(cell_store(cell, &(Conversion){.fit = FIT_PINNED}, storage, NULL, 0));
}

/* The C library must agree on what a plain number is. */
static void check_double(const char *text)
{
    Cell cell = {.text = text, .length = (uint32_t)strlen(text), .kind = CELL_NUMBER};
    Number number;
    if (number_read(&cell, '.', &number) && number.class == NUMBER_FINITE)
        g_assert(number_to_double(&number) == g_ascii_strtod(text, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    if (!text || size == 0)
        return 0;
    /* The cell points at libFuzzer's own bytes, so that reading past them shows. */
    Cell cell = {.text = (const char *)data, .length = (uint32_t)size, .kind = CELL_CSV};
    check_types(&cell, (CsvLocale){false, false});
    check_types(&cell, (CsvLocale){true, true});
    cell.kind = CELL_STRING;
    check_types(&cell, (CsvLocale){0});
    check_offered_pin(&cell);
    check_double(text);
    return 0;
}
