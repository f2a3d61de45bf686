/* What all the values of a field are like, gathered in one pass and in constant space.
 *
 * Each value has a set of traits. A profile keeps the traits that all values have, those that any has, and
 * each value that changed either set. So it can always name the first value with, or without, a given trait.
 */
#pragma once

#include "load/value/text_formats.h"

typedef uint64_t Traits;

/* A CSV cell may read differently with each decimal mark, and with the day or the month first. These traits
 * tell of the point and of month first; shifted by OTHER_LOCALE, they tell of the comma and of day first. */
#define IS_NUMBER (UINT64_C(1) << 0)
#define FITS_BIGINT (UINT64_C(1) << 1)
#define FITS_HUGEINT (UINT64_C(1) << 2)
#define FITS_DOUBLE (UINT64_C(1) << 3)
#define IS_FRACTIONAL (UINT64_C(1) << 4)
#define IS_NOT_FINITE (UINT64_C(1) << 5)
#define NUMBER_TRAITS (UINT64_C(0x3F))
#define IS_DATETIME (UINT64_C(1) << 6)
#define OTHER_LOCALE 7
#define IN_BOTH_LOCALES(traits) ((traits) | (traits) << OTHER_LOCALE)

#define IS_BOOLEAN (UINT64_C(1) << 14)
#define IS_NESTED (UINT64_C(1) << 15)
#define IS_BYTES (UINT64_C(1) << 16)
#define IS_TEXT (UINT64_C(1) << 17)   /* and nothing else */
#define IS_STRING (UINT64_C(1) << 18) /* written as text, whatever it spells */
#define IS_CSV (UINT64_C(1) << 19)    /* a CSV cell */
#define HAS_TIME (UINT64_C(1) << 20)
#define HAS_OFFSET (UINT64_C(1) << 21)
#define HAS_LOCAL_TIME (UINT64_C(1) << 22)
#define HAS_NANOS (UINT64_C(1) << 23)
#define HAS_OTHER_CURRENCY (UINT64_C(1) << 24)

/* What a value says of its file's locale. */
#define NEEDS_POINT (UINT64_C(1) << 25)
#define NEEDS_COMMA (UINT64_C(1) << 26)
#define IS_TWO_NUMBERS (UINT64_C(1) << 27)
#define NEEDS_MONTH_FIRST (UINT64_C(1) << 28)
#define NEEDS_DAY_FIRST (UINT64_C(1) << 29)
#define IS_TWO_DATES (UINT64_C(1) << 30)
#define IS_SLASHED (UINT64_C(1) << 31)
#define MAY_BE_YEAR_FIRST (UINT64_C(1) << 32)
#define HAS_FAR_CENTURY (UINT64_C(1) << 33)

/* What a CSV cell looks like, and is not loaded as. */
#define LIKE_CODE (UINT64_C(1) << 34)       /* 02134 */
#define LIKE_QUANTITY (UINT64_C(1) << 35)   /* 12 kg */
#define LIKE_DAY_NUMBER (UINT64_C(1) << 36) /* 45322, a date in a spreadsheet */
#define LIKE_YEAR (UINT64_C(1) << 37)
#define LIKE_PACKED_DATE (UINT64_C(1) << 38) /* 20260131 */
#define LIKE_IP_ADDRESS (UINT64_C(1) << 39)  /* 192.168.100.200, which is a number too */

/* Every value belongs to one family. */
typedef enum {
    FAMILY_TEXT,
    FAMILY_NUMBER,
    FAMILY_DATETIME,
    FAMILY_BOOLEAN,
    FAMILY_NESTED,
    FAMILY_BYTES,
    FAMILY_COUNT,
} Family;

/* How to read a CSV cell. */
typedef struct {
    bool decimal_comma;
    bool day_first;
} CsvLocale;

/* Where a row stands. */
typedef struct {
    int source;
    int64_t row;  /* in its source, from 0 */
    int64_t line; /* from 1; 0 when its source has no lines that a user could look at */
} RowLocation;

typedef struct {
    Traits traits;
    RowLocation place;
    char *excerpt;
} Example;

/* Near enough to know a row of totals by. */
typedef struct {
    double value;
    int64_t terms[2]; /* above zero, and below */
} Sum;

/* Numbers without a mark are the same in both locales, and so are added only once. */
enum {
    SUM_WITH_POINT,
    SUM_WITH_COMMA,
    SUM_UNMARKED,
    SUM_COUNT,
};

typedef struct {
    int64_t count; /* of values; NULL is none */
    int64_t families[FAMILY_COUNT];
    Traits all, any;
    GArray *examples; /* of Example, in order; NULL while there is no value */

    /* The most digits before and after the decimal mark, by CsvLocale.decimal_comma. */
    int whole_digits[2], scale[2];
    uint32_t currency; /* the first */

    bool sums_numbers;        /* as well as CSV cells: those of a sheet may end in a total too */
    Sum sums[SUM_COUNT];      /* of the CSV cells of one file */
    TextFormats text_formats; /* of the JSON strings that are only text */
} Profile;

/* A profile starts as all zeros. */
void profile_add(Profile *profile, const Cell *cell, const RowLocation *place);
void profile_clear(Profile *profile);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Profile, profile_clear)

/* Adds later values of the same field, whose rows and lines count from `origin`. They have no other currency.
 */
void profile_append(Profile *profile, const Profile *more, RowLocation origin);

/* Adds the values of `more`, which come later, as read in one locale. In a profile that was only merged into,
 * the unshifted traits and the digits at index 0 tell of each value in its own file's locale. */
void profile_merge(Profile *profile, const Profile *more, CsvLocale locale);

/* The first value with any of the traits, or that lacks one of them; NULL when there is none. */
const Example *profile_first_with(const Profile *profile, Traits traits);
const Example *profile_first_without(const Profile *profile, Traits traits);

/* The sum of a file's CSV cells, as read with one decimal mark. */
Sum profile_sum(const Profile *profile, bool decimal_comma);

static inline bool profile_all(const Profile *profile, Traits traits)
{
    return (profile->all & traits) == traits;
}

/* For profile_add: the cell's traits. Its digits, sum and formats are noted in the profile. */
Traits profile_read_cell(Profile *profile, const Cell *cell);

Traits cell_traits(const Cell *cell);
Family family_of(Traits traits);
Traits family_trait(Family family);
