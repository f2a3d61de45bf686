#include "load/key_type.h"

#include "load/read/reader.h"
#include "load/value/number.h"

/* How the arriving keys are written. */
typedef struct {
    Decimals decimals;
    BadValue shortest, padded; /* the first cells that have those decimals */
    bool uneven_file;          /* one file alone has a padded key and a shorter one */
    bool has_exponent;
} KeyForms;

static void forms_clear(KeyForms *forms)
{
    bad_value_clear(&forms->shortest);
    bad_value_clear(&forms->padded);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KeyForms, forms_clear)

static bool is_key_of_fractions(const ColumnPlan *plan, Strings key)
{
    const Profile *profile = &plan->profile;
    FOR_EACH_STRING (name, key)
        if (g_ascii_strcasecmp(name, plan->name) == 0)
            return plan->values == profile->count && profile_all(profile, IS_CSV | IS_NUMBER) &&
                   profile->any & IS_FRACTIONAL;
    return false;
}

static Decimals written_decimals(const Cell *cell, CsvLocale locale)
{
    const char *mark = memchr(cell->text, locale.decimal_comma ? ',' : '.', cell->length);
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

static void take_example(BadValue *example, const Cell *cell, const Reader *reader)
{
    bad_value_clear(example);
    *example = (BadValue){cell_excerpt(cell), reader->file, reader->place};
}

static bool read_forms(const MappedField *mapped, KeyForms *forms, GError **error)
{
    Decimals of_file = {0};
    g_autoptr(Reader) reader = mapped->field->profile.count > 0 ? reader_open(mapped->file, error) : NULL;
    while (reader && reader_next(reader, error)) {
        const Cell *cell = reader_cell(reader, mapped->field);
        if (!cell)
            continue;
        Decimals written = written_decimals(cell, mapped->locale);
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
static bool find_two_spellings(const MappedField *mapped, bool *found, GError **error)
{
    g_autoptr(GHashTable) decimals_by_key = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autoptr(Reader) reader = reader_open(mapped->file, error);
    while (reader && !*found && reader_next(reader, error)) {
        const Cell *cell = reader_cell(reader, mapped->field);
        Number number;
        Int128 whole = 0;
        if (!cell || !number_read(cell, mapped->locale.decimal_comma ? ',' : '.', &number) ||
            !number_to_integer(&number, 0, &whole))
            continue;
        int64_t key = (int64_t)whole;
        gpointer decimals = GINT_TO_POINTER(written_decimals(cell, mapped->locale).fewest), earlier = NULL;
        if (g_hash_table_lookup_extended(decimals_by_key, &key, NULL, &earlier))
            *found = earlier != decimals;
        else
            g_hash_table_insert(decimals_by_key, g_memdup2(&key, sizeof key), decimals);
    }
    return !*error;
}

static void warn_of_zeros(Problems *warnings, const ColumnPlan *plan, const BadValue *example, bool replaces)
{
    g_autofree char *value = bad_value_text(example);
    g_autofree char *pin = column_plan_pin_text(plan, "VARCHAR");
    Problem *warning =
        problems_add(warnings, SEVERITY_WARNING, PROBLEM_AMBIGUOUS_FORMAT,
                     "the key `%s` loads as %s: as a number, %s is the same key with or without a last zero",
                     plan->name, plan->type, value);
    if (replaces)
        problem_effect(warning, "Any row whose key differs only by such zeros is replaced.");
    problem_hint(warning, "Pin the type that it should have; %s%s keeps such keys apart.", pin,
                 replaces ? " with --rebuild" : "");
    bad_value_locate(example, plan, warning);
}

/* An arriving key that may stand for a stored one which was written otherwise. Stored fractions whose
 * decimals are not known count as written without last zeros. */
static const BadValue *clash_with_stored(const ColumnPlan *plan, const KeyForms *forms)
{
    Decimals stored = plan->state.decimals;
    if (!stored.known)
        return forms->padded.excerpt && g_str_equal(plan->stored, "DOUBLE") ? &forms->padded : NULL;
    if (forms->decimals.most_padded > stored.fewest)
        return &forms->padded;
    return stored.most_padded > forms->decimals.fewest ? &forms->shortest : NULL;
}

bool key_type_resolve(ColumnPlan *plan, Strings key, bool has_stored_values, Problems *warnings,
                      GError **error)
{
    if (plan->pin || g_str_equal(plan->type, "VARCHAR") || !is_key_of_fractions(plan, key))
        return true;
    g_auto(KeyForms) forms = {0};
    FOR_EACH (const MappedField, mapped, plan->fields)
        if (!read_forms(mapped, &forms, error))
            return false;

    /* pandas writes whole numbers as 1.0 whenever a column has had a gap, so files may differ in that. An
     * exponent is a spreadsheet's rounding, which BIGINT would pass off as exact. */
    bool whole = profile_all(&plan->profile, FITS_BIGINT) && !forms.has_exponent;
    bool uneven = !whole && forms.decimals.most_padded > forms.decimals.fewest;
    FOR_EACH (const MappedField, mapped, plan->fields)
        if (whole && forms.uneven_file && !find_two_spellings(mapped, &uneven, error))
            return false;
    if (!has_stored_values && (uneven || whole))
        string_set(&plan->type, uneven ? "VARCHAR" : "BIGINT");

    const BadValue *clash = uneven ? &forms.padded : NULL;
    if (!clash && has_stored_values && (!whole || plan->state.decimals.known))
        clash = clash_with_stored(plan, &forms);
    if (clash)
        warn_of_zeros(warnings, plan, clash, has_stored_values);
    if (!whole)
        plan->state.decimals = decimals_joined(plan->state.decimals, forms.decimals);
    return true;
}
