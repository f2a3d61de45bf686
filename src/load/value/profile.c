#include "load/value/profile.h"

Traits family_trait(Family family)
{
    static const Traits traits[] = {IS_TEXT, IS_NUMBER, IS_DATETIME, IS_BOOLEAN, IS_NESTED, IS_BYTES};
    return traits[family];
}

Family family_of(Traits traits)
{
    if (traits & IS_TEXT)
        return FAMILY_TEXT;
    if (traits & IN_BOTH_LOCALES(IS_NUMBER))
        return FAMILY_NUMBER;
    if (traits & IN_BOTH_LOCALES(IS_DATETIME))
        return FAMILY_DATETIME;
    return traits & IS_BOOLEAN ? FAMILY_BOOLEAN : traits & IS_NESTED ? FAMILY_NESTED : FAMILY_BYTES;
}

static inline bool changes_traits(const Profile *profile, Traits traits)
{
    return (profile->all & ~traits) || (traits & ~profile->any);
}

/* Takes the excerpt. */
static void add_example(Profile *profile, Example example)
{
    if (!profile->examples) {
        profile->examples = g_array_new(FALSE, FALSE, sizeof(Example));
        profile->all = example.traits;
    }
    profile->all &= example.traits;
    profile->any |= example.traits;
    g_array_append_val(profile->examples, example);
}

void profile_add(Profile *profile, const Cell *cell, const RowLocation *place)
{
    Traits traits = profile_read_cell(profile, cell);
    profile->count++;
    profile->families[family_of(traits)]++;
    if (G_UNLIKELY(changes_traits(profile, traits)))
        add_example(profile, (Example){traits, *place, cell_excerpt(cell)});
}

void profile_clear(Profile *profile)
{
    if (!profile->examples)
        return;
    for (guint i = 0; i < profile->examples->len; i++)
        g_free(g_array_index(profile->examples, Example, i).excerpt);
    g_array_unref(profile->examples);
}

static Traits in_locale(Traits traits, CsvLocale locale)
{
    Traits number = traits >> (locale.decimal_comma ? OTHER_LOCALE : 0) & NUMBER_TRAITS;
    Traits datetime = traits >> (locale.day_first ? OTHER_LOCALE : 0) & IS_DATETIME;
    return (traits & ~IN_BOTH_LOCALES(NUMBER_TRAITS | IS_DATETIME)) | number | datetime;
}

static void add_counts(Profile *profile, const Profile *more)
{
    profile->count += more->count;
    for (int family = 0; family < FAMILY_COUNT; family++)
        profile->families[family] += more->families[family];
    if (!profile->currency)
        profile->currency = more->currency;
    text_formats_merge(&profile->text_formats, &more->text_formats);
}

static Sum sum_of_both(Sum a, Sum b)
{
    return (Sum){a.value + b.value, {a.terms[0] + b.terms[0], a.terms[1] + b.terms[1]}};
}

Sum profile_sum(const Profile *profile, bool decimal_comma)
{
    return sum_of_both(profile->sums[SUM_UNMARKED],
                       profile->sums[decimal_comma ? SUM_WITH_COMMA : SUM_WITH_POINT]);
}

void profile_append(Profile *profile, const Profile *more, RowLocation origin)
{
    for (guint i = 0; more->examples && i < more->examples->len; i++) {
        const Example *example = &g_array_index(more->examples, Example, i);
        RowLocation place = {origin.source, origin.row + example->place.row,
                             origin.line + example->place.line};
        if (changes_traits(profile, example->traits))
            add_example(profile, (Example){example->traits, place, g_strdup(example->excerpt)});
    }
    add_counts(profile, more);
    for (int i = 0; i < SUM_COUNT; i++)
        profile->sums[i] = sum_of_both(profile->sums[i], more->sums[i]);
    for (int comma = 0; comma < 2; comma++) {
        profile->whole_digits[comma] = MAX(profile->whole_digits[comma], more->whole_digits[comma]);
        profile->scale[comma] = MAX(profile->scale[comma], more->scale[comma]);
    }
}

void profile_merge(Profile *profile, const Profile *more, CsvLocale locale)
{
    bool other_currency = profile->currency && more->currency && more->currency != profile->currency;
    for (guint i = 0; more->examples && i < more->examples->len; i++) {
        Example example = g_array_index(more->examples, Example, i);
        example.traits = in_locale(example.traits, locale);
        if (other_currency && example.traits & IS_NUMBER)
            example.traits |= HAS_OTHER_CURRENCY;
        if (changes_traits(profile, example.traits))
            add_example(profile, (Example){example.traits, example.place, g_strdup(example.excerpt)});
    }
    add_counts(profile, more);
    profile->whole_digits[0] = MAX(profile->whole_digits[0], more->whole_digits[locale.decimal_comma]);
    profile->scale[0] = MAX(profile->scale[0], more->scale[locale.decimal_comma]);
}

const Example *profile_first_with(const Profile *profile, Traits traits)
{
    for (guint i = 0; profile->examples && i < profile->examples->len; i++)
        if (g_array_index(profile->examples, Example, i).traits & traits)
            return &g_array_index(profile->examples, Example, i);
    return NULL;
}

const Example *profile_first_without(const Profile *profile, Traits traits)
{
    for (guint i = 0; profile->examples && i < profile->examples->len; i++)
        if ((g_array_index(profile->examples, Example, i).traits & traits) != traits)
            return &g_array_index(profile->examples, Example, i);
    return NULL;
}
