/* What libFuzzer calls, and what the fuzzers share. */
#pragma once

#include "../tests/unit/memory_file.h"
#include "load/value/convert.h"
#include "load/value/infer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input as a string; NULL unless it is UTF-8 without a NUL. */
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
    return g_utf8_validate_len((const char *)data, size, NULL) ? g_strndup((const char *)data, size) : NULL;
}

/* Each value of a field must convert to the type that was inferred from all of them. */
static inline void check_field(const SourceFile *file, const Field *field, CsvLocale locale)
{
    g_auto(Profile) profile = {0};
    profile_merge(&profile, &field->profile, locale);
    Inference inference = infer_type(&profile);
    g_assert((inference.mix == MIX_NONE || inference.odd) &&
             (inference.mix != MIX_FAMILIES || inference.usual));
    g_autoptr(Storage) storage = storage_of(inference.type);
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    Conversion conversion = {.fit = FIT_STORED, .locale = locale, .currency = profile.currency, .zone = zone};
    g_autoptr(GError) error = NULL;
    g_autoptr(Reader) reader = reader_open(file, &error);
    int64_t values = 0;
    while (reader_next(reader, &error)) {
        const Cell *cell = reader_cell(reader, field);
        values += cell != NULL;
        g_assert(!cell || cell_store(cell, &conversion, storage, NULL, 0));
    }
    g_assert(!error && values == profile.count);
}

/* A source is refused with a message that can be shown, or it reads the same a second time. */
static inline void check_outcome(const SourceFile *file, const GError *error, CsvLocale locale)
{
    enum {
        FIELDS_CHECKED = 3
    };
    g_assert(file ? !error : g_utf8_validate(error->message, -1, NULL));
    for (int i = 0; file && i < MIN((int)file->fields->len, FIELDS_CHECKED); i++)
        if (source_file_field(file, i)->profile.count > 0)
            check_field(file, source_file_field(file, i), locale);
}

static inline void check_source(const uint8_t *data, size_t size, Format format, const CsvOptions *csv,
                                CsvLocale locale)
{
    g_auto(Fd) fd = memory_file(data, size);
    g_autoptr(Problems) notes = problems_new();
    g_autoptr(GError) error = NULL;
    g_autoptr(SourceFile) file = memory_source_file(fd, format, csv, notes, &error);
    check_outcome(file, error, locale);
}
