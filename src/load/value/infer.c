#include "load/value/infer.h"

#include "duck/vector.h"

enum {
    /* In a column of text, one value in so many may spell a number or a date by chance. */
    CHANCE_ONE_IN = 10
};

static Inference mixed(Mix mix, const Example *odd, const Example *usual)
{
    return (Inference){"VARCHAR", mix, odd, usual};
}

static Inference infer_number(const Profile *profile)
{
    const Example *first = profile_first_with(profile, IS_NUMBER);
    if (profile->any & HAS_OTHER_CURRENCY)
        return mixed(MIX_CURRENCIES, profile_first_with(profile, HAS_OTHER_CURRENCY), first);
    bool whole = !(profile->any & IS_FRACTIONAL) && profile_all(profile, FITS_HUGEINT);
    if (!whole && profile_all(profile, FITS_DOUBLE))
        return (Inference){.type = "DOUBLE"};
    if (profile_all(profile, FITS_HUGEINT))
        return (Inference){.type = profile_all(profile, FITS_BIGINT) ? "BIGINT" : "HUGEINT"};
    return mixed(MIX_ROUNDING, profile_first_without(profile, FITS_DOUBLE), NULL);
}

static Inference infer_datetime(const Profile *profile)
{
    const Example *zoned = profile_first_with(profile, HAS_OFFSET);
    const Example *local = profile_first_with(profile, HAS_LOCAL_TIME);
    if (zoned && local)
        return mixed(MIX_OFFSETS, MAX(zoned, local), MIN(zoned, local));
    if (profile->any & HAS_NANOS)
        return mixed(MIX_NANOS, profile_first_with(profile, HAS_NANOS), NULL);
    return (Inference){.type = zoned ? TIMESTAMPTZ : local ? "TIMESTAMP" : "DATE"};
}

/* The largest family; of equals, the first value's. */
static Family usual_family(const Profile *profile)
{
    Family usual = family_of(g_array_index(profile->examples, Example, 0).traits);
    for (Family family = 0; family < FAMILY_COUNT; family++)
        if (profile->families[family] > profile->families[usual])
            usual = family;
    return profile->any & family_trait(usual) ? usual : FAMILY_TEXT;
}

/* Text, of which little or nothing spells something else; or digits, some of them with zeros in front. */
static bool is_plain_text(const Profile *profile)
{
    if (!profile_all(profile, IS_STRING))
        return false;
    int64_t typed = profile->count - profile->families[FAMILY_TEXT];
    if (profile->any & LIKE_CODE && !(profile->any & IS_FRACTIONAL))
        typed -= profile->families[FAMILY_NUMBER];
    return typed * CHANCE_ONE_IN < profile->count;
}

Inference infer_type(const Profile *profile)
{
    if (profile_all(profile, LIKE_IP_ADDRESS))
        return (Inference){.type = "VARCHAR"};
    if (profile_all(profile, IS_NUMBER))
        return infer_number(profile);
    if (profile_all(profile, IS_DATETIME))
        return infer_datetime(profile);
    if (profile_all(profile, IS_BOOLEAN))
        return (Inference){.type = "BOOLEAN"};
    if (profile_all(profile, IS_NESTED))
        return (Inference){.type = "JSON"};
    if (profile_all(profile, IS_BYTES))
        return (Inference){.type = "BLOB"};
    if (profile_all(profile, LIKE_QUANTITY))
        return mixed(MIX_UNITS, profile_first_with(profile, LIKE_QUANTITY), NULL);
    if (is_plain_text(profile))
        return (Inference){.type = "VARCHAR"};

    Traits usual = family_trait(usual_family(profile));
    const Example *odd = profile_first_without(profile, usual);
    const Example *first = profile_first_with(profile, usual);
    if (!first)
        return mixed(MIX_LOCALE, odd, NULL);
    return mixed(odd ? MIX_FAMILIES : MIX_NONE, odd, first);
}

static bool name_matches(const char *pattern, const char *column)
{
    return g_regex_match_simple(pattern, column, 0, 0);
}

static const char NAMED_LIKE_TIME[] = "(?i:(^|_)(at|timestamp|datetime))$|[a-z](At|Timestamp)$";
static const char NAMED_LIKE_DATE[] = "(?i:(^|_)(date|datum|day|on))$|(?i:^date_)|[a-z]Date$";

const char *guess_type(const char *column)
{
    if (name_matches(NAMED_LIKE_TIME, column))
        return TIMESTAMPTZ;
    if (name_matches(NAMED_LIKE_DATE, column))
        return "DATE";
    if (name_matches("^(?i:is|has)_|^(is|has)[A-Z]", column))
        return "BOOLEAN";
    return name_matches("(?i:(^|_)(id|count))$|[a-z](Id|Count)$", column) ? "BIGINT" : "VARCHAR";
}

bool named_like_date(const char *column)
{
    return name_matches(NAMED_LIKE_TIME, column) || name_matches(NAMED_LIKE_DATE, column) ||
           name_matches("(?i:(datum|dato)$|^(data|fecha)(_|$))", column);
}

static bool is_number(const Storage *storage)
{
    return storage->kind >= STORAGE_INTEGER && storage->kind <= STORAGE_DOUBLE;
}

bool type_may_widen(const char *from, const char *to)
{
    g_autoptr(Storage) old = storage_of(from);
    g_autoptr(Storage) wider = storage_of(to);
    switch (wider->kind) {
    case STORAGE_INTEGER:
        return old->kind == STORAGE_INTEGER &&
               (wider->bytes > old->bytes || (old->is_unsigned && wider->bytes >= 8));
    case STORAGE_DECIMAL:
        return old->kind == STORAGE_INTEGER || old->kind == STORAGE_DECIMAL;
    case STORAGE_DOUBLE:
        return is_number(old);
    case STORAGE_TIMESTAMP:
        return old->kind == STORAGE_DATE || (old->kind == STORAGE_TIMESTAMP && wider->scale > old->scale);
    case STORAGE_TIMESTAMPTZ:
        return old->kind == STORAGE_DATE;
    default:
        return false;
    }
}

bool type_may_enter(const char *from, const char *to)
{
    g_autoptr(Storage) value = storage_of(from);
    g_autoptr(Storage) column = storage_of(to);
    if (value->kind == STORAGE_DOUBLE && column->kind == STORAGE_FLOAT)
        return false;
    return g_str_equal(from, to) || column->kind == STORAGE_VARCHAR ||
           (is_number(value) && is_number(column)) ||
           (column->kind == STORAGE_JSON && value->members->len > 0) ||
           (column->kind == STORAGE_ARRAY && value->kind == STORAGE_LIST) ||
           (column->kind == STORAGE_TIMESTAMP && value->kind == STORAGE_TIMESTAMP) ||
           type_may_widen(from, to);
}
