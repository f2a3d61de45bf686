#include "load/key.h"

#include "load/read/reader.h"
#include "load/value/number.h"

/* How the arriving keys are written. */
typedef struct {
    Decimals decimals;
    Misfit shortest, padded; /* the first cells that have those decimals */
    bool uneven_file;        /* one file alone has a padded key and a shorter one */
    bool has_exponent;
} KeyForms;

static void forms_clear(KeyForms *forms)
{
    misfit_clear(&forms->shortest);
    misfit_clear(&forms->padded);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KeyForms, forms_clear)

static bool is_key_of_fractions(const Draft *draft, Strings key)
{
    const Profile *profile = &draft->profile;
    FOR_EACH_STRING (name, key)
        if (g_ascii_strcasecmp(name, draft->name) == 0)
            return draft->values == profile->count && profile_all(profile, IS_LOOSE | IS_NUMBER) &&
                   profile->any & IS_FRACTIONAL;
    return false;
}

static Decimals written_decimals(const Cell *cell, Style style)
{
    const char *mark = memchr(cell->text, style.decimal_comma ? ',' : '.', cell->length);
    int count = 0;
    while (mark && mark + count + 1 < cell->text + cell->length && g_ascii_isdigit(mark[count + 1]))
        count++;
    return (Decimals){
        .known = true, .fewest = count, .most_padded = count > 0 && mark[count] == '0' ? count : 0};
}

static Decimals decimals_joined(Decimals a, Decimals b)
{
    if (!a.known || !b.known)
        return a.known ? a : b;
    return (Decimals){true, MIN(a.fewest, b.fewest), MAX(a.most_padded, b.most_padded)};
}

static void take_example(Misfit *example, const Cell *cell, const Reader *reader)
{
    misfit_clear(example);
    *example = (Misfit){cell_excerpt(cell), reader->part, reader->place};
}

static bool read_forms(const Tap *tap, KeyForms *forms, GError **error)
{
    Decimals of_file = {0};
    g_autoptr(Reader) reader = tap->field->profile.count > 0 ? reader_open(tap->part, error) : NULL;
    while (reader && reader_next(reader, error)) {
        const Cell *cell = reader_cell(reader, tap->field);
        if (!cell)
            continue;
        Decimals written = written_decimals(cell, tap->style);
        if (!forms->decimals.known || written.fewest < forms->decimals.fewest)
            take_example(&forms->shortest, cell, reader);
        if (written.most_padded > forms->decimals.most_padded)
            take_example(&forms->padded, cell, reader);
        forms->decimals = decimals_joined(forms->decimals, written);
        forms->has_exponent |= memchr(cell->text, 'E', cell->length) || memchr(cell->text, 'e', cell->length);
        of_file = decimals_joined(of_file, written);
    }
    forms->uneven_file |= of_file.most_padded > of_file.fewest;
    return !*error;
}

/* Whether a file writes one whole number in two ways, as 1 and 1.0. */
static bool find_two_spellings(const Tap *tap, bool *found, GError **error)
{
    g_autoptr(GHashTable) decimals_by_key = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autoptr(Reader) reader = reader_open(tap->part, error);
    while (reader && !*found && reader_next(reader, error)) {
        const Cell *cell = reader_cell(reader, tap->field);
        Number number;
        Int128 whole = 0;
        if (!cell || !number_read(cell, tap->style.decimal_comma ? ',' : '.', &number) ||
            !number_to_integer(&number, 0, &whole))
            continue;
        int64_t key = (int64_t)whole;
        gpointer decimals = GINT_TO_POINTER(written_decimals(cell, tap->style).fewest), earlier = NULL;
        if (g_hash_table_lookup_extended(decimals_by_key, &key, NULL, &earlier))
            *found = earlier != decimals;
        else
            g_hash_table_insert(decimals_by_key, g_memdup2(&key, sizeof key), decimals);
    }
    return !*error;
}

static void warn_of_zeros(Problems *warnings, const Draft *draft, const Misfit *example, bool replaces)
{
    g_autofree char *value = misfit_text(example);
    g_autofree char *pin = draft_pin_text(draft, "VARCHAR");
    Problem *warning =
        problems_add(warnings, SEVERITY_WARNING, PROBLEM_AMBIGUOUS_FORMAT,
                     "the key `%s` loads as %s: as a number, %s is the same key with or without a last zero",
                     draft->name, draft->type, value);
    if (replaces)
        problem_effect(warning, "Any row whose key differs only by such zeros is replaced.");
    problem_hint(warning, "Pin the type that it should have; %s%s keeps such keys apart.", pin,
                 replaces ? " with --rebuild" : "");
    misfit_locate(example, draft, warning);
}

/* An arriving key that may stand for a stored one which was written otherwise. Stored fractions whose
 * decimals are not known count as written without last zeros. */
static const Misfit *clash_with_stored(const Draft *draft, const KeyForms *forms)
{
    Decimals stored = draft->memory.decimals;
    if (!stored.known)
        return forms->padded.excerpt && g_str_equal(draft->stored, "DOUBLE") ? &forms->padded : NULL;
    if (forms->decimals.most_padded > stored.fewest)
        return &forms->padded;
    return stored.most_padded > forms->decimals.fewest ? &forms->shortest : NULL;
}

bool key_settle(Draft *draft, Strings key, bool has_stored_values, Problems *warnings, GError **error)
{
    if (draft->pin || g_str_equal(draft->type, "VARCHAR") || !is_key_of_fractions(draft, key))
        return true;
    g_auto(KeyForms) forms = {0};
    for (guint i = 0; i < draft->taps->len; i++)
        if (!read_forms(draft_tap(draft, i), &forms, error))
            return false;

    /* pandas writes whole numbers as 1.0 whenever a column has had a gap, so files may differ in that. An
     * exponent is a spreadsheet's rounding, which BIGINT would pass off as exact. */
    bool whole = profile_all(&draft->profile, FITS_BIGINT) && !forms.has_exponent;
    bool uneven = !whole && forms.decimals.most_padded > forms.decimals.fewest;
    for (guint i = 0; whole && forms.uneven_file && !uneven && i < draft->taps->len; i++)
        if (!find_two_spellings(draft_tap(draft, i), &uneven, error))
            return false;
    if (!has_stored_values && (uneven || whole))
        string_set(&draft->type, uneven ? "VARCHAR" : "BIGINT");

    const Misfit *clash = uneven ? &forms.padded : NULL;
    if (!clash && has_stored_values && (!whole || draft->memory.decimals.known))
        clash = clash_with_stored(draft, &forms);
    if (clash)
        warn_of_zeros(warnings, draft, clash, has_stored_values);
    if (!whole)
        draft->memory.decimals = decimals_joined(draft->memory.decimals, forms.decimals);
    return true;
}
