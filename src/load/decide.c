#include "load/decide.h"

#include "load/cast.h"
#include "load/key.h"
#include "load/read/parquet.h"
#include "load/value/infer.h"
#include "load/value/number.h"
#include "load/value/type_name.h"

static bool settle(Draft *draft, const char *type, Fit fit)
{
    string_set(&draft->type, type);
    draft->fit = fit;
    return true;
}

static bool has_stored_values(const Deciding *deciding, const Draft *draft)
{
    return deciding->evolve && draft->stored && !draft->memory.provisional;
}

/* The types that the column's name has in the inputs, without repeats. */
static GStrv input_types(const Deciding *deciding, const Draft *draft)
{
    GStrv types = strings_copy(NULL);
    FOR_EACH (const Column, column, deciding->inputs)
        if (g_ascii_strcasecmp(column->name, draft->name) == 0)
            strings_add(&types, column->type);
    return types;
}

static void add_parquet_types(const Draft *draft, GStrv *types)
{
    for (guint i = 0; i < draft->taps->len; i++) {
        const Field *field = draft_tap(draft, i)->field;
        if (field->type && (field->profile.count > 0 || draft->values == 0))
            strings_add(types, parquet_column_type(field->type));
    }
}

/* What the arriving values would be on their own, and for several files' types what could hold them all. */
static void add_own_types(const Draft *draft, GStrv *types)
{
    if (draft->profile.count > 0)
        strings_add(types, infer_type(&draft->profile).type);
    if (draft->values == draft->profile.count)
        return;
    add_parquet_types(draft, types);
    FOR_EACH_STRING (type, ((const char *[]){"BIGINT", "HUGEINT", "DOUBLE", NULL}))
        strings_add(types, type);
}

static char *pinned_type(const Deciding *deciding, const Draft *draft, GError **error)
{
    if (!type_name_is_compound(draft->pin->type))
        return g_strdup(draft->pin->type);
    g_autofree char *select = sql_format("SELECT CAST(NULL AS %s)", draft->pin->type);
    g_autoptr(Columns) columns = db_describe(deciding->trial.db, select, error);
    if (columns)
        return g_strdup(((const Column *)columns->pdata[0])->type);
    g_autofree char *cause = g_strdup((*error)->message);
    problem_recode(*error, PROBLEM_ASSET_INVALID);
    problem_reword(*error, "the pin of `%s` is not a type: %s", draft->name, cause);
    return NULL;
}

static bool decide_pinned(Deciding *deciding, Draft *draft, GError **error)
{
    g_autofree char *type = pinned_type(deciding, draft, error);
    g_auto(Misfit) misfit = {0};
    if (!type || !settle(draft, type, FIT_PINNED) ||
        !trial_arriving(&deciding->trial, draft, type, FIT_PINNED, &misfit, error))
        return false;
    if (!misfit.excerpt && has_stored_values(deciding, draft) && !g_str_equal(type, draft->stored) &&
        !trial_stored(&deciding->trial, draft, type, &misfit, error))
        return false;
    return !misfit.excerpt || fail_pin(error, draft, &misfit);
}

static bool decide_empty(const Deciding *deciding, Draft *draft)
{
    g_auto(GStrv) known = input_types(deciding, draft);
    add_parquet_types(draft, &known);
    if (has_stored_values(deciding, draft) || (draft->stored && !known[0]))
        return settle(draft, draft->stored, FIT_STORED);
    return settle(draft, known[0] ? known[0] : guess_type(draft->name), FIT_STORED);
}

/* A type for a hint: one that holds the arriving values, and numbers stored beside them. */
static char *type_for_all(const Draft *draft, bool with_stored)
{
    const Profile *profile = &draft->profile;
    bool numbers = profile_all(profile, IS_NUMBER) &&
                   !(profile->any & (IS_NOT_FINITE | HAS_OTHER_CURRENCY)) &&
                   profile->whole_digits[0] + profile->scale[0] <= NUMBER_DECIMAL_DIGITS;
    if (!numbers || (with_stored && !type_may_widen(draft->stored, "DOUBLE")) ||
        (draft->memory.currency && profile->currency && profile->currency != draft->memory.currency))
        return g_strdup("VARCHAR");
    int scale = MAX(profile->scale[0], with_stored && g_str_equal(draft->stored, "DOUBLE") ? 9 : 0);
    return g_strdup_printf("DECIMAL(%d,%d)", NUMBER_DECIMAL_DIGITS, scale);
}

static bool fail_conflict(const Draft *draft, const Misfit *arriving, const char *wider, const Misfit *stored,
                          GError **error)
{
    g_autofree char *value = misfit_text(arriving);
    g_autofree char *obstacle = wider ? g_strdup_printf(", and %s would change the stored value %s",
                                                        type_name_short(wider), stored->excerpt)
                                      : g_strdup("");
    fail(error, PROBLEM_TYPE_CONFLICT, "`%s` is %s, which cannot hold %s%s", draft->name,
         type_name_short(draft->stored), value, obstacle);
    bool local_times = g_str_equal(draft->stored, TIMESTAMPTZ) && profile_all(&draft->profile, IS_MOMENT) &&
                       !(draft->profile.any & HAS_NANOS);
    g_autofree char *type = local_times ? g_strdup("TIMESTAMPTZ") : type_for_all(draft, true);
    g_autofree char *pin = draft_pin_text(draft, type);
    problem_hint(*error, "Clean the value, or pin a type that %s: %s.",
                 local_times ? "reads times without an offset in the project's zone"
                             : "holds old and new values alike",
                 pin);
    return misfit_locate(arriving, draft, *error);
}

static bool widen(Deciding *deciding, Draft *draft, const char *type, const Misfit *cause)
{
    g_autofree char *value = misfit_text(cause);
    Problem *note = problems_add(deciding->warnings, SEVERITY_WARNING, PROBLEM_TYPE_WIDENED,
                                 "`%s` went from %s to %s, to hold %s", draft->name,
                                 type_name_short(draft->stored), type_name_short(type), value);
    problem_effect(note, "No stored value changed.");
    misfit_locate(cause, draft, note);
    return settle(draft, type, FIT_STORED);
}

static Misfit misfit_of(const Deciding *deciding, const Example *example)
{
    return (Misfit){example->excerpt, deciding->trial.parts->pdata[example->place.source], example->place};
}

/* A column of text holds any value as it was written, but no longer tells 5 from "5". */
static void warn_of_new_kind(Deciding *deciding, const Draft *draft)
{
    const Example *example = profile_first_without(&draft->profile, IS_STRING);
    if (!example || !g_str_equal(draft->stored, "VARCHAR"))
        return;
    Misfit odd = misfit_of(deciding, example);
    g_autofree char *value = misfit_text(&odd);
    g_autofree char *pin = draft_pin_text(draft, "VARCHAR");
    Problem *warning = problems_add(deciding->warnings, SEVERITY_WARNING, PROBLEM_MIXED_TYPES,
                                    "`%s` is VARCHAR, so %s loads as text", draft->name, value);
    problem_hint(warning, "Pin the type that the column should have; %s ends this warning.", pin);
    misfit_locate(&odd, draft, warning);
}

/* A FLOAT takes 1.1 by its digits. But the DOUBLE 1.1 is another number, also after it has passed through
 * code. */
static bool would_narrow(const Deciding *deciding, const Draft *draft)
{
    g_auto(GStrv) types = g_str_equal(draft->stored, "FLOAT") ? input_types(deciding, draft) : NULL;
    return types && g_strcmp0(types[0], "DOUBLE") == 0 && draft->profile.any & IS_FRACTIONAL;
}

static bool decide_stored(Deciding *deciding, Draft *draft, GError **error)
{
    Trial *trial = &deciding->trial;
    g_auto(Misfit) cause = {0};
    if (would_narrow(deciding, draft)) {
        cause = misfit_of(deciding, profile_first_with(&draft->profile, IS_FRACTIONAL));
        cause.excerpt = g_strdup(cause.excerpt);
    } else if (!trial_arriving(trial, draft, draft->stored, FIT_STORED, &cause, error)) {
        return false;
    }
    if (!cause.excerpt) {
        warn_of_new_kind(deciding, draft);
        return settle(draft, draft->stored, FIT_STORED);
    }

    g_auto(GStrv) types = input_types(deciding, draft);
    add_own_types(draft, &types);
    g_auto(Misfit) stored = {0};
    const char *refused = NULL;
    FOR_EACH_STRING (type, types) {
        g_auto(Misfit) arriving = {0};
        if (!type_may_widen(draft->stored, type))
            continue;
        if (!trial_arriving(trial, draft, type, FIT_STORED, &arriving, error))
            return false;
        if (arriving.excerpt)
            continue;
        misfit_clear(&stored);
        if (!trial_stored(trial, draft, type, &stored, error))
            return false;
        if (!stored.excerpt)
            return widen(deciding, draft, type, &cause);
        refused = type;
    }
    return fail_conflict(draft, &cause, refused, &stored, error);
}

/* `user: row.user.login` is text, though the input's `user` is JSON and could hold it. Scalars alone keep
 * that type only if the input has such values too. */
static bool is_still_json(const Deciding *deciding, const Draft *draft, bool *json, GError **error)
{
    *json = draft->profile.any & IS_NESTED;
    FOR_EACH_STRING (input, deciding->spec->input_tables) {
        g_autoptr(TableState) state = *json ? NULL : session_state(deciding->session, input);
        const Column *column = state && state->built ? columns_find(state->columns, draft->name) : NULL;
        if (!column || !g_str_equal(column->type, "JSON"))
            continue;
        int64_t found = 0;
        if (!db_count(deciding->trial.db, &found, error,
                      "SELECT 1 FROM %I WHERE json_type(%I) NOT IN ('OBJECT', 'ARRAY', 'NULL') LIMIT 1",
                      input, column->name))
            return false;
        *json = found;
    }
    return true;
}

static bool pass_through(Deciding *deciding, Draft *draft, bool *passed, GError **error)
{
    g_auto(GStrv) types = input_types(deciding, draft);
    FOR_EACH_STRING (type, types) {
        g_auto(Misfit) misfit = {0};
        bool eligible = true;
        if (g_str_equal(type, "JSON") && !is_still_json(deciding, draft, &eligible, error))
            return false;
        if (eligible && !trial_arriving(&deciding->trial, draft, type, FIT_SAME, &misfit, error))
            return false;
        *passed = eligible && !misfit.excerpt;
        if (*passed)
            return settle(draft, type, FIT_SAME);
    }
    return true;
}

static const char *family_name(Traits traits)
{
    static const char *const names[] = {"text",      "a number",           "a date",
                                        "a boolean", "an object or array", "bytes"};
    for (Family family = 0; family < FAMILY_COUNT; family++)
        if (traits & family_trait(family))
            return names[family];
    return "written in another format";
}

static const char *style_option(const Example *example)
{
    return example->traits & (NEEDS_POINT | NEEDS_COMMA) ? "csv.decimal" : "csv.dayFirst";
}

static char *mix_reason(const Inference *inference, const char *odd, const char *usual)
{
    switch (inference->mix) {
    case MIX_CURRENCIES:
        return g_strdup_printf("%s has another currency than %s", odd, usual);
    case MIX_ROUNDING:
        return g_strdup_printf("a DOUBLE would round %s", odd);
    case MIX_OFFSETS:
        return g_strdup_printf("%s has %s offset, unlike %s", odd,
                               inference->odd->traits & HAS_OFFSET ? "an" : "no", usual);
    case MIX_NANOS:
        return g_strdup_printf("a timestamp would drop the digits past microseconds in %s", odd);
    case MIX_UNITS:
        return g_strdup_printf("its numbers have a unit, as in %s", odd);
    case MIX_STYLE:
        return g_strdup_printf("%s is not written as `%s` says", odd, style_option(inference->odd));
    default:
        g_assert(inference->usual);
        return g_strdup_printf("%s is %s, while %s is %s", odd, family_name(inference->odd->traits), usual,
                               family_name(inference->usual->traits));
    }
}

static void warn_of_mix(Deciding *deciding, const Draft *draft, const Inference *inference)
{
    Misfit odd = misfit_of(deciding, inference->odd);
    Misfit usual = inference->usual ? misfit_of(deciding, inference->usual) : odd;
    g_autofree char *odd_text = misfit_text(&odd);
    g_autofree char *usual_text = misfit_text(&usual);
    g_autofree char *reason = mix_reason(inference, odd_text, usual_text);
    Problem *warning = problems_add(deciding->warnings, SEVERITY_WARNING, PROBLEM_MIXED_TYPES,
                                    "`%s` loads as text: %s", draft->name, reason);
    g_autofree char *type = type_for_all(draft, false);
    g_autofree char *pin = draft_pin_text(draft, type);
    bool maybe_missing = odd.part->delimiter && inference->mix == MIX_FAMILIES;
    if (inference->mix == MIX_ROUNDING)
        problem_hint(warning, "Pin a type that holds every digit: %s.", pin);
    else if (inference->mix == MIX_STYLE)
        problem_hint(warning, "Change or remove `%s`, and run with --rebuild.", style_option(inference->odd));
    else
        problem_hint(
            warning, "%s%s; or keep the text with %s.",
            maybe_missing
                ? "List what stands for a missing value in `csv.nulls`, or clean the values with `map`"
            : odd.part->label ? "Clean the values with `map`"
                              : "Clean the values in the code",
            deciding->spec->inputs ? "" : ", and run with --rebuild", pin);
    misfit_locate(&odd, draft, warning);
}

/* With Parquet among the sources, whose types may differ from file to file. */
static bool decide_among_files(Deciding *deciding, Draft *draft, GError **error)
{
    g_auto(GStrv) types = strings_copy(NULL);
    add_own_types(draft, &types);
    g_auto(Misfit) first = {0};
    FOR_EACH_STRING (type, types) {
        g_auto(Misfit) misfit = {0};
        if (!trial_arriving(&deciding->trial, draft, type, FIT_STORED, &misfit, error))
            return false;
        if (!misfit.excerpt)
            return settle(draft, type, FIT_STORED);
        if (!first.excerpt)
            first = (Misfit){g_steal_pointer(&misfit.excerpt), misfit.part, misfit.place};
    }
    g_autofree char *value = misfit_text(&first);
    misfit_locate(&first, draft,
                  problems_add(deciding->warnings, SEVERITY_WARNING, PROBLEM_MIXED_TYPES,
                               "`%s` loads as text: %s cannot hold %s", draft->name,
                               type_name_short(types[0]), value));
    return settle(draft, "VARCHAR", FIT_STORED);
}

static void note_spelling(Deciding *deciding, const Draft *draft)
{
    const Profile *profile = &draft->profile;
    bool is_new = !draft->stored || draft->memory.provisional;
    if (!is_new || !profile_all(profile, IS_STRING | IS_TEXT) || profile->any & IS_LOOSE)
        return;
    g_autofree char *type = spelling_pin(&profile->spelling, 0);
    if (!type)
        return;
    Misfit first = misfit_of(deciding, profile_first_with(profile, IS_TEXT));
    g_autofree char *value = misfit_text(&first);
    Problem *note =
        problems_add(deciding->warnings, SEVERITY_INFO, PROBLEM_TEXT_LOOKS_TYPED,
                     "`%s` loads as text, as it was sent, but every value spells a %s, such as %s",
                     draft->name, profile->spelling.no_numbers ? "date" : "number", value);
    g_autofree char *pin = draft_pin_option(draft, type);
    g_autofree char *other = spelling_pin(&profile->spelling, 1);
    if (other)
        problem_hint(note, "To convert them, add %s. They also fit `%s`: check which the source means.", pin,
                     other);
    else
        problem_hint(note, "To convert them, add %s.", pin);
    misfit_locate(&first, draft, note);
}

static bool decide_new(Deciding *deciding, Draft *draft, GError **error)
{
    bool passed = false;
    if (!pass_through(deciding, draft, &passed, error) || passed)
        return passed;
    if (draft->values > draft->profile.count)
        return decide_among_files(deciding, draft, error);

    Inference inference = infer_type(&draft->profile);
    if (inference.mix != MIX_NONE)
        warn_of_mix(deciding, draft, &inference);
    else
        note_spelling(deciding, draft);
    return settle(draft, inference.type, FIT_STORED) &&
           trial_prepare(&deciding->trial, draft, inference.type, error);
}

static void remember(const Deciding *deciding, Draft *draft)
{
    bool retyped = deciding->evolve && draft->stored && !g_str_equal(draft->stored, draft->type);
    if (retyped) {
        g_autofree char *value = sql_format("%I", draft->name);
        Cast cast = {draft->stored, draft->type, draft->pin ? draft->pin->format : NULL, .lenient = true};
        draft->conversion =
            draft->memory.provisional ? sql_format("CAST(NULL AS %s)", draft->type) : cast_sql(&cast, value);
    }
    draft->memory.provisional = draft->values == 0 && !has_stored_values(deciding, draft);

    bool as_written = g_str_equal(draft->type, "VARCHAR") || (draft->pin && draft->pin->format);
    if (as_written) {
        draft->memory =
            (ColumnMemory){draft->memory.field, draft->memory.nth, .provisional = draft->memory.provisional};
        return;
    }
    problems_copy(deciding->warnings, draft->doubts);
    if (draft->profile.currency)
        draft->memory.currency = draft->profile.currency;
}

bool decide_type(Deciding *deciding, Draft *draft, GError **error)
{
    bool decided = draft->pin                           ? decide_pinned(deciding, draft, error)
                   : draft->values == 0                 ? decide_empty(deciding, draft)
                   : has_stored_values(deciding, draft) ? decide_stored(deciding, draft, error)
                                                        : decide_new(deciding, draft, error);
    if (!decided || !key_settle(draft, deciding->spec->key, has_stored_values(deciding, draft),
                                deciding->warnings, error))
        return false;
    remember(deciding, draft);
    return true;
}
