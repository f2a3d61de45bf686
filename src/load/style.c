#include "load/style.h"

#include "load/value/infer.h"

typedef struct {
    Traits needs_usual, needs_other, either;
    Family family;
    const char *readings[2]; /* by way, less one */
    const char *options[2];
} Question;

static const Question QUESTIONS[AXIS_COUNT] = {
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
     FAMILY_MOMENT,
     {"with the month first", "with the day first"},
     {"dayFirst: false", "dayFirst: true"}},
};

static Ways opposite(Ways way)
{
    return WAY_BOTH ^ way;
}

static bool is_one_way(Ways ways)
{
    return ways == WAY_USUAL || ways == WAY_OTHER;
}

static Ways way_given(const CsvOptions *options, Axis axis)
{
    if (axis == AXIS_DECIMAL)
        return !options->decimal ? WAY_NONE : options->decimal == ',' ? WAY_OTHER : WAY_USUAL;
    return options->day_first == CHOICE_OPEN  ? WAY_NONE
           : options->day_first == CHOICE_YES ? WAY_OTHER
                                              : WAY_USUAL;
}

static Ways ways_needed(Traits traits, Axis axis)
{
    return (traits & QUESTIONS[axis].needs_usual ? WAY_USUAL : 0) |
           (traits & QUESTIONS[axis].needs_other ? WAY_OTHER : 0);
}

static const Example *first_telling(const Profile *profile, Axis axis)
{
    return profile_first_with(profile, QUESTIONS[axis].needs_usual | QUESTIONS[axis].needs_other);
}

/* By the file's other columns, or else by the habits that go with its delimiter and its dates' look. */
static Ways guess_way(const Tap *tap, Axis axis)
{
    Ways others = WAY_NONE;
    FOR_EACH (const Field, field, tap->part->fields)
        if (field->profile.families[QUESTIONS[axis].family] * 2 > field->profile.count)
            others |= ways_needed(field->profile.any, axis);
    if (is_one_way(others))
        return others;
    bool unslashed = axis == AXIS_ORDER && !(tap->field->profile.any & IS_SLASHED);
    return tap->part->delimiter == ';' || unslashed ? WAY_OTHER : WAY_USUAL;
}

static Problem *add_doubt(Draft *draft, const Part *part, const Example *example, const char *saying)
{
    Misfit value = {example->excerpt, part, example->place};
    g_autofree char *text = misfit_text(&value);
    Problem *doubt = problems_add(draft->doubts, SEVERITY_WARNING, PROBLEM_AMBIGUOUS_FORMAT, "in `%s`, %s %s",
                                  draft->name, text, saying);
    misfit_locate(&value, draft, doubt);
    return doubt;
}

static void doubt_guess(Draft *draft, const Tap *tap, Axis axis, Ways way)
{
    const Question *question = &QUESTIONS[axis];
    g_autofree char *saying =
        g_strdup_printf("can be read in two ways, and was read %s", question->readings[way - 1]);
    Problem *doubt =
        add_doubt(draft, tap->part, profile_first_with(&tap->field->profile, question->either), saying);
    problem_hint(doubt,
                 "If that is wrong, set `csv: { %s }`; if it is right, `csv: { %s }` ends this warning.",
                 question->options[opposite(way) - 1], question->options[way - 1]);
}

static void doubt_earlier_guess(Draft *draft, const Tap *tap, Axis axis, Ways way)
{
    const Question *question = &QUESTIONS[axis];
    g_autofree char *saying =
        g_strdup_printf("is written %s, but an earlier load had to guess, and read the column %s",
                        question->readings[way - 1], question->readings[opposite(way) - 1]);
    Problem *doubt = add_doubt(draft, tap->part, first_telling(&tap->field->profile, axis), saying);
    problem_hint(doubt,
                 "If rows of that load are still in the table, set `csv: { %s }` and run with --rebuild.",
                 question->options[way - 1]);
}

static void note_what_values_show(Draft *draft, Axis axis)
{
    ColumnMemory *memory = &draft->memory;
    for (guint i = 0; i < draft->taps->len; i++) {
        Ways way = ways_needed(draft_tap(draft, i)->field->profile.any, axis);
        if (!is_one_way(way))
            continue;
        if (memory->guessed[axis] & opposite(way))
            doubt_earlier_guess(draft, draft_tap(draft, i), axis, way);
        memory->guessed[axis] = WAY_NONE;
        memory->shown[axis] |= way;
    }
}

static Ways way_of_tap(Draft *draft, const Tap *tap, Axis axis, Ways *said)
{
    ColumnMemory *memory = &draft->memory;
    const Example *telling = first_telling(&tap->field->profile, axis);
    if (telling)
        return ways_needed(telling->traits, axis);
    if (is_one_way(memory->shown[axis]) || !(tap->field->profile.any & QUESTIONS[axis].either))
        return memory->shown[axis] == WAY_OTHER ? WAY_OTHER : WAY_USUAL;

    Ways way = is_one_way(memory->guessed[axis]) && !memory->shown[axis] ? memory->guessed[axis]
                                                                         : guess_way(tap, axis);
    if (!(*said & way))
        doubt_guess(draft, tap, axis, way);
    *said |= way;
    memory->guessed[axis] |= way;
    return way;
}

static void settle_axis(Draft *draft, Axis axis, Ways given)
{
    if (given)
        draft->memory.guessed[axis] = WAY_NONE;
    else
        note_what_values_show(draft, axis);
    Ways said = WAY_NONE;
    for (guint i = 0; i < draft->taps->len; i++) {
        Tap *tap = draft_tap(draft, i);
        bool other = (given ? given : way_of_tap(draft, tap, axis, &said)) == WAY_OTHER;
        *(axis == AXIS_DECIMAL ? &tap->style.decimal_comma : &tap->style.day_first) = other;
    }
}

static void doubt_dates(Draft *draft, const GPtrArray *parts, const CsvOptions *options)
{
    const Profile *profile = &draft->profile;
    const Example *example = NULL;
    const char *saying = NULL, *hint = NULL;
    g_autofree char *year_first = NULL;
    if (profile->any & HAS_FAR_CENTURY) {
        example = profile_first_with(profile, HAS_FAR_CENTURY);
        saying = "has a year of two digits, which was read as one between 1969 and 2068";
        hint = "If that is wrong, add the century with `map`.";
    } else if (profile_all(profile, MAY_BE_YEAR_FIRST) && options->day_first == CHOICE_OPEN &&
               !draft->stored) {
        example = profile_first_with(profile, MAY_BE_YEAR_FIRST);
        saying = "could start with the year, and was read as ending with it";
        char mark = example->excerpt[strcspn(example->excerpt, "-./")];
        mark = mark ? mark : '-';
        hint = year_first = g_strdup_printf(
            "If that is wrong, pin the column as { type: \"DATE\", format: \"%%y%c%%m%c%%d\" }; if it is right, set "
            "`csv.dayFirst`.",
            mark, mark);
    } else if (profile_all(profile, LIKE_DAY_NUMBER) && !draft->stored && !draft->pin &&
               named_like_date(draft->name)) {
        example = profile_first_with(profile, LIKE_DAY_NUMBER);
        saying = "looks like a spreadsheet's serial number for a date, and was loaded as a number";
        hint =
            "Format the column as a date and export it again, or add the number to DATE '1899-12-30' in SQL.";
    } else if (profile_all(profile, LIKE_PACKED_DATE) && !draft->stored && !draft->pin &&
               named_like_date(draft->name)) {
        example = profile_first_with(profile, LIKE_PACKED_DATE);
        saying = "looks like a date, and was loaded as a number";
        hint = "If it is a date, pin the column as { type: \"DATE\", format: \"%Y%m%d\" }.";
    }
    if (example)
        problem_hint(add_doubt(draft, parts->pdata[example->place.source], example, saying), "%s", hint);
}

void style_settle(Draft *draft, const GPtrArray *parts, const CsvOptions *options)
{
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        settle_axis(draft, axis, way_given(options, axis));
    draft->decimal_comma = options->decimal == ',';
    for (guint i = 0; i < draft->taps->len; i++) {
        const Tap *tap = draft_tap(draft, i);
        draft->decimal_comma |= tap->style.decimal_comma;
        draft->values += tap->field->profile.count;
        if (!tap->field->type)
            profile_merge(&draft->profile, &tap->field->profile, tap->style);
    }
    doubt_dates(draft, parts, options);
}
