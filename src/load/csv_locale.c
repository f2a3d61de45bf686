#include "load/csv_locale.h"

#include "load/value/infer.h"

typedef struct {
    Traits needs_usual, needs_other, either;
    Family family;
    const char *readings[2]; /* by convention, less one */
    const char *options[2];
} SettingInfo;

static const SettingInfo SETTINGS[SETTING_COUNT] = {
    {NEEDS_POINT,
     NEEDS_COMMA,
     IS_TWO_NUMBERS,
     FAMILY_NUMBER,
     {"with a decimal point, and commas between thousands",
      "with a decimal comma, and points between thousands"},
     {"decimal: \".\"", "decimal: \",\""}},
    {NEEDS_MONTH_FIRST,
     NEEDS_DAY_FIRST,
     IS_TWO_DATES,
     FAMILY_DATETIME,
     {"with the month first", "with the day first"},
     {"dayFirst: false", "dayFirst: true"}},
};

static Conventions opposite(Conventions convention)
{
    return CONVENTION_BOTH ^ convention;
}

static bool is_single(Conventions conventions)
{
    return conventions == CONVENTION_USUAL || conventions == CONVENTION_OTHER;
}

static Conventions convention_given(const CsvOptions *options, LocaleSetting setting)
{
    if (setting == SETTING_DECIMAL)
        return !options->decimal         ? CONVENTION_NONE
               : options->decimal == ',' ? CONVENTION_OTHER
                                         : CONVENTION_USUAL;
    return options->day_first == CHOICE_OPEN  ? CONVENTION_NONE
           : options->day_first == CHOICE_YES ? CONVENTION_OTHER
                                              : CONVENTION_USUAL;
}

static Conventions conventions_needed(Traits traits, LocaleSetting setting)
{
    return (traits & SETTINGS[setting].needs_usual ? CONVENTION_USUAL : 0) |
           (traits & SETTINGS[setting].needs_other ? CONVENTION_OTHER : 0);
}

static const Example *first_unambiguous(const Profile *profile, LocaleSetting setting)
{
    return profile_first_with(profile, SETTINGS[setting].needs_usual | SETTINGS[setting].needs_other);
}

/* By the file's other columns, or else by the habits that go with its delimiter and its dates' look. */
static Conventions guess_convention(const MappedField *mapped, LocaleSetting setting)
{
    Conventions others = CONVENTION_NONE;
    FOR_EACH (const Field, field, mapped->file->fields)
        if (field->profile.families[SETTINGS[setting].family] * 2 > field->profile.count)
            others |= conventions_needed(field->profile.any, setting);
    if (is_single(others))
        return others;
    bool unslashed = setting == SETTING_DATE_ORDER && !(mapped->field->profile.any & IS_SLASHED);
    return mapped->file->delimiter == ';' || unslashed ? CONVENTION_OTHER : CONVENTION_USUAL;
}

static Problem *add_format_warning(ColumnPlan *plan, const SourceFile *file, const Example *example,
                                   const char *saying)
{
    BadValue value = {example->excerpt, file, example->place};
    g_autofree char *text = bad_value_text(&value);
    Problem *warning = problems_add(plan->format_warnings, SEVERITY_WARNING, PROBLEM_AMBIGUOUS_FORMAT,
                                    "in `%s`, %s %s", plan->name, text, saying);
    bad_value_locate(&value, plan, warning);
    return warning;
}

static void warn_of_guess(ColumnPlan *plan, const MappedField *mapped, LocaleSetting setting,
                          Conventions convention)
{
    const SettingInfo *info = &SETTINGS[setting];
    g_autofree char *saying =
        g_strdup_printf("can be read in two ways, and was read %s", info->readings[convention - 1]);
    Problem *warning = add_format_warning(plan, mapped->file,
                                          profile_first_with(&mapped->field->profile, info->either), saying);
    problem_hint(warning,
                 "If that is wrong, set `csv: { %s }`; if it is right, `csv: { %s }` ends this warning.",
                 info->options[opposite(convention) - 1], info->options[convention - 1]);
}

static void warn_of_earlier_guess(ColumnPlan *plan, const MappedField *mapped, LocaleSetting setting,
                                  Conventions convention)
{
    const SettingInfo *info = &SETTINGS[setting];
    g_autofree char *saying =
        g_strdup_printf("is written %s, but an earlier load had to guess, and read the column %s",
                        info->readings[convention - 1], info->readings[opposite(convention) - 1]);
    Problem *warning =
        add_format_warning(plan, mapped->file, first_unambiguous(&mapped->field->profile, setting), saying);
    problem_hint(warning,
                 "If rows of that load are still in the table, set `csv: { %s }` and run with --rebuild.",
                 info->options[convention - 1]);
}

static void note_what_values_show(ColumnPlan *plan, LocaleSetting setting)
{
    ColumnState *state = &plan->state;
    FOR_EACH (const MappedField, mapped, plan->fields) {
        Conventions convention = conventions_needed(mapped->field->profile.any, setting);
        if (!is_single(convention))
            continue;
        if (state->guessed[setting] & opposite(convention))
            warn_of_earlier_guess(plan, mapped, setting, convention);
        state->guessed[setting] = CONVENTION_NONE;
        state->shown[setting] |= convention;
    }
}

static Conventions convention_of_field(ColumnPlan *plan, const MappedField *mapped, LocaleSetting setting,
                                       Conventions *warned)
{
    ColumnState *state = &plan->state;
    const Example *unambiguous = first_unambiguous(&mapped->field->profile, setting);
    if (unambiguous)
        return conventions_needed(unambiguous->traits, setting);
    if (is_single(state->shown[setting]) || !(mapped->field->profile.any & SETTINGS[setting].either))
        return state->shown[setting] == CONVENTION_OTHER ? CONVENTION_OTHER : CONVENTION_USUAL;

    Conventions convention = is_single(state->guessed[setting]) && !state->shown[setting]
                                 ? state->guessed[setting]
                                 : guess_convention(mapped, setting);
    if (!(*warned & convention))
        warn_of_guess(plan, mapped, setting, convention);
    *warned |= convention;
    state->guessed[setting] |= convention;
    return convention;
}

static void resolve_setting(ColumnPlan *plan, LocaleSetting setting, Conventions given)
{
    if (given)
        plan->state.guessed[setting] = CONVENTION_NONE;
    else
        note_what_values_show(plan, setting);
    Conventions warned = CONVENTION_NONE;
    FOR_EACH (MappedField, mapped, plan->fields) {
        bool other =
            (given ? given : convention_of_field(plan, mapped, setting, &warned)) == CONVENTION_OTHER;
        *(setting == SETTING_DECIMAL ? &mapped->locale.decimal_comma : &mapped->locale.day_first) = other;
    }
}

static void warn_of_dates(ColumnPlan *plan, const GPtrArray *files, const CsvOptions *options)
{
    const Profile *profile = &plan->profile;
    const Example *example = NULL;
    const char *saying = NULL, *hint = NULL;
    g_autofree char *year_first = NULL;
    if (profile->any & HAS_FAR_CENTURY) {
        example = profile_first_with(profile, HAS_FAR_CENTURY);
        saying = "has a year of two digits, which was read as one between 1969 and 2068";
        hint = "If that is wrong, add the century with `map`.";
    } else if (profile_all(profile, MAY_BE_YEAR_FIRST) && options->day_first == CHOICE_OPEN &&
               !plan->stored) {
        example = profile_first_with(profile, MAY_BE_YEAR_FIRST);
        saying = "could start with the year, and was read as ending with it";
        char mark = example->excerpt[strcspn(example->excerpt, "-./")];
        mark = mark ? mark : '-';
        hint = year_first = g_strdup_printf(
            "If that is wrong, pin the column as { type: \"DATE\", format: \"%%y%c%%m%c%%d\" }; if it is right, set "
            "`csv.dayFirst`.",
            mark, mark);
    } else if (profile_all(profile, LIKE_DAY_NUMBER) && !plan->stored && !plan->pin &&
               named_like_date(plan->name)) {
        example = profile_first_with(profile, LIKE_DAY_NUMBER);
        saying = "looks like a spreadsheet's serial number for a date, and was loaded as a number";
        hint =
            "Format the column as a date and export it again, or add the number to DATE '1899-12-30' in SQL.";
    } else if (profile_all(profile, LIKE_PACKED_DATE) && !plan->stored && !plan->pin &&
               named_like_date(plan->name)) {
        example = profile_first_with(profile, LIKE_PACKED_DATE);
        saying = "looks like a date, and was loaded as a number";
        hint = "If it is a date, pin the column as { type: \"DATE\", format: \"%Y%m%d\" }.";
    }
    if (example)
        problem_hint(add_format_warning(plan, files->pdata[example->place.source], example, saying), "%s",
                     hint);
}

void csv_locale_resolve(ColumnPlan *plan, const GPtrArray *files, const CsvOptions *options)
{
    for (LocaleSetting setting = 0; setting < SETTING_COUNT; setting++)
        resolve_setting(plan, setting, convention_given(options, setting));
    plan->decimal_comma = options->decimal == ',';
    FOR_EACH (const MappedField, mapped, plan->fields) {
        plan->decimal_comma |= mapped->locale.decimal_comma;
        plan->values += mapped->field->profile.count;
        if (!mapped->field->type)
            profile_merge(&plan->profile, &mapped->field->profile, mapped->locale);
    }
    warn_of_dates(plan, files, options);
}
