#include "load/type_resolver.h"

#include "load/cast.h"
#include "load/key_type.h"
#include "load/read/parquet.h"
#include "load/value/infer.h"
#include "load/value/number.h"
#include "load/value/type_name.h"

static bool set_type(ColumnPlan *plan, const char *type, Fit fit)
{
    string_set(&plan->type, type);
    plan->fit = fit;
    return true;
}

static bool has_stored_values(const TypeResolver *resolver, const ColumnPlan *plan)
{
    return resolver->evolve && plan->stored && !plan->state.provisional;
}

/* With no value to go by, nine decimals serve most. */
static void add_declared_types(const ColumnPlan *plan, GStrv *types)
{
    const DeclaredField *declared = column_plan_declared(plan);
    FOR_EACH_STRING (type, declared ? declared->types : NULL) {
        int scale = plan->values ? MIN(plan->profile.scale[0], NUMBER_DECIMAL_DIGITS) : 9;
        g_autofree char *widest = g_strdup_printf("DECIMAL(%d,%d)", NUMBER_DECIMAL_DIGITS, scale);
        strings_add(types, g_str_equal(type, ANY_DECIMAL) ? widest : type);
    }
}

/* The types that the column has in its database, or its name in the inputs, without repeats. */
static GStrv input_types(const TypeResolver *resolver, const ColumnPlan *plan)
{
    GStrv types = strings_copy(NULL);
    add_declared_types(plan, &types);
    FOR_EACH (const Column, column, resolver->inputs)
        if (g_ascii_strcasecmp(column->name, plan->name) == 0)
            strings_add(&types, column->type);
    return types;
}

static void add_parquet_types(const ColumnPlan *plan, GStrv *types)
{
    FOR_EACH (const MappedField, mapped, plan->fields)
        if (mapped->field->type && (mapped->field->profile.count > 0 || plan->values == 0))
            strings_add(types, parquet_column_type(mapped->field->type));
}

/* What the arriving values would be on their own, and for several files' types what could hold them all. */
static void add_own_types(const ColumnPlan *plan, GStrv *types)
{
    if (plan->profile.count > 0)
        strings_add(types, infer_type(&plan->profile).type);
    if (plan->values == plan->profile.count)
        return;
    add_parquet_types(plan, types);
    FOR_EACH_STRING (type, ((const char *[]){"BIGINT", "HUGEINT", "DOUBLE", NULL}))
        strings_add(types, type);
}

static char *pinned_type(const TypeResolver *resolver, const ColumnPlan *plan, GError **error)
{
    if (!type_name_is_compound(plan->pin->type))
        return g_strdup(plan->pin->type);
    g_autofree char *select = sql_format("SELECT CAST(NULL AS %s)", plan->pin->type);
    g_autoptr(Columns) columns = db_describe(resolver->fit_check.db, select, error);
    if (columns)
        return g_strdup(((const Column *)columns->pdata[0])->type);
    g_autofree char *cause = g_strdup((*error)->message);
    problem_recode(*error, PROBLEM_ASSET_INVALID);
    problem_reword(*error, "the pin of `%s` is not a type: %s", plan->name, cause);
    return NULL;
}

static bool resolve_pinned(TypeResolver *resolver, ColumnPlan *plan, GError **error)
{
    g_autofree char *type = pinned_type(resolver, plan, error);
    g_auto(BadValue) bad = {0};
    if (!type || !set_type(plan, type, FIT_PINNED) ||
        !fit_check_arriving(&resolver->fit_check, plan, type, FIT_PINNED, &bad, error))
        return false;
    if (!bad.excerpt && has_stored_values(resolver, plan) && !g_str_equal(type, plan->stored) &&
        !fit_check_stored(&resolver->fit_check, plan, type, &bad, error))
        return false;
    return !bad.excerpt || fail_pin(error, plan, &bad);
}

static bool resolve_empty(const TypeResolver *resolver, ColumnPlan *plan)
{
    g_auto(GStrv) known = input_types(resolver, plan);
    add_parquet_types(plan, &known);
    if (has_stored_values(resolver, plan) || (plan->stored && !known[0]))
        return set_type(plan, plan->stored, FIT_STORED);
    return set_type(plan, known[0] ? known[0] : guess_type(plan->name), FIT_STORED);
}

/* A type for a hint: one that holds the arriving values, and numbers stored beside them. */
static char *type_for_all(const ColumnPlan *plan, bool with_stored)
{
    const Profile *profile = &plan->profile;
    bool numbers = profile_all(profile, IS_NUMBER) &&
                   !(profile->any & (IS_NOT_FINITE | HAS_OTHER_CURRENCY)) &&
                   profile->whole_digits[0] + profile->scale[0] <= NUMBER_DECIMAL_DIGITS;
    if (!numbers || (with_stored && !type_may_widen(plan->stored, "DOUBLE")) ||
        (plan->state.currency && profile->currency && profile->currency != plan->state.currency))
        return g_strdup("VARCHAR");
    int scale = MAX(profile->scale[0], with_stored && g_str_equal(plan->stored, "DOUBLE") ? 9 : 0);
    return g_strdup_printf("DECIMAL(%d,%d)", NUMBER_DECIMAL_DIGITS, scale);
}

static bool fail_conflict(const ColumnPlan *plan, const BadValue *arriving, const char *wider,
                          const BadValue *stored, GError **error)
{
    g_autofree char *value = bad_value_text(arriving);
    g_autofree char *obstacle = wider ? g_strdup_printf(", and %s would change the stored value %s",
                                                        type_name_short(wider), stored->excerpt)
                                      : g_strdup("");
    fail(error, PROBLEM_TYPE_CONFLICT, "`%s` is %s, which cannot hold %s%s", plan->name,
         type_name_short(plan->stored), value, obstacle);
    bool local_times = g_str_equal(plan->stored, TIMESTAMPTZ) && profile_all(&plan->profile, IS_DATETIME) &&
                       !(plan->profile.any & HAS_NANOS);
    g_autofree char *type = local_times ? g_strdup("TIMESTAMPTZ") : type_for_all(plan, true);
    g_autofree char *pin = column_plan_pin_text(plan, type);
    problem_hint(*error, "%s, or pin a type that %s: %s.",
                 column_plan_declared(plan) ? "Convert the value with `sql`" : "Clean the value",
                 local_times ? "reads times without an offset in the project's zone"
                             : "holds old and new values alike",
                 pin);
    return bad_value_locate(arriving, plan, *error);
}

static bool widen(TypeResolver *resolver, ColumnPlan *plan, const char *type, const BadValue *cause)
{
    g_autofree char *value = bad_value_text(cause);
    Problem *note = problems_add(resolver->warnings, SEVERITY_WARNING, PROBLEM_TYPE_WIDENED,
                                 "`%s` went from %s to %s, to hold %s", plan->name,
                                 type_name_short(plan->stored), type_name_short(type), value);
    problem_effect(note, "No stored value changed.");
    bad_value_locate(cause, plan, note);
    return set_type(plan, type, FIT_STORED);
}

/* A column of text holds any value as it was written, but no longer tells 5 from "5". A database has said
 * what its column is, so there only bytes are news: they become base64. */
static void warn_of_new_kind(TypeResolver *resolver, const ColumnPlan *plan)
{
    const Example *example = column_plan_declared(plan) ? profile_first_with(&plan->profile, IS_BYTES)
                                                        : profile_first_without(&plan->profile, IS_STRING);
    if (!example || !g_str_equal(plan->stored, "VARCHAR"))
        return;
    BadValue odd = bad_value_of(resolver->fit_check.files, example);
    g_autofree char *value = bad_value_text(&odd);
    g_autofree char *pin = column_plan_pin_text(plan, "VARCHAR");
    Problem *warning = problems_add(resolver->warnings, SEVERITY_WARNING, PROBLEM_MIXED_TYPES,
                                    "`%s` is VARCHAR, so %s loads as text", plan->name, value);
    problem_hint(warning, "Pin the type that the column should have; %s ends this warning.", pin);
    bad_value_locate(&odd, plan, warning);
}

/* A FLOAT takes 1.1 by its digits. But the DOUBLE 1.1 is another number, also after it has passed through
 * code. */
static bool would_narrow(const TypeResolver *resolver, const ColumnPlan *plan)
{
    g_auto(GStrv) types = g_str_equal(plan->stored, "FLOAT") ? input_types(resolver, plan) : NULL;
    return types && g_strcmp0(types[0], "DOUBLE") == 0 && plan->profile.any & IS_FRACTIONAL;
}

static bool resolve_stored(TypeResolver *resolver, ColumnPlan *plan, GError **error)
{
    FitCheck *fit_check = &resolver->fit_check;
    g_auto(BadValue) cause = {0};
    if (would_narrow(resolver, plan)) {
        cause = bad_value_of(resolver->fit_check.files, profile_first_with(&plan->profile, IS_FRACTIONAL));
        cause.excerpt = g_strdup(cause.excerpt);
    } else if (!fit_check_arriving(fit_check, plan, plan->stored, FIT_STORED, &cause, error)) {
        return false;
    }
    if (!cause.excerpt) {
        warn_of_new_kind(resolver, plan);
        return set_type(plan, plan->stored, FIT_STORED);
    }

    g_auto(GStrv) types = input_types(resolver, plan);
    add_own_types(plan, &types);
    g_auto(BadValue) stored = {0};
    const char *refused = NULL;
    FOR_EACH_STRING (type, types) {
        g_auto(BadValue) arriving = {0};
        if (!type_may_widen(plan->stored, type))
            continue;
        if (!fit_check_arriving(fit_check, plan, type, FIT_STORED, &arriving, error))
            return false;
        if (arriving.excerpt)
            continue;
        bad_value_clear(&stored);
        if (!fit_check_stored(fit_check, plan, type, &stored, error))
            return false;
        if (!stored.excerpt)
            return widen(resolver, plan, type, &cause);
        refused = type;
    }
    return fail_conflict(plan, &cause, refused, &stored, error);
}

/* `user: row.user.login` is text, though the input's `user` is JSON and could hold it. Scalars alone keep
 * that type only if the input has such values too. */
static bool is_still_json(const TypeResolver *resolver, const ColumnPlan *plan, bool *json, GError **error)
{
    *json = plan->profile.any & IS_NESTED;
    FOR_EACH_STRING (input, resolver->spec->input_tables) {
        g_autoptr(TableState) state = *json ? NULL : session_state(resolver->session, input);
        const Column *column = state && state->built ? columns_find(state->columns, plan->name) : NULL;
        if (!column || !g_str_equal(column->type, "JSON"))
            continue;
        int64_t found = 0;
        if (!db_count(resolver->fit_check.db, &found, error,
                      "SELECT 1 FROM %I WHERE json_type(%I) NOT IN ('OBJECT', 'ARRAY', 'NULL') LIMIT 1",
                      input, column->name))
            return false;
        *json = found;
    }
    return true;
}

static bool pass_through(TypeResolver *resolver, ColumnPlan *plan, bool *passed, GError **error)
{
    g_auto(GStrv) types = input_types(resolver, plan);
    FOR_EACH_STRING (type, types) {
        g_auto(BadValue) bad = {0};
        bool eligible = true;
        if (g_str_equal(type, "JSON") && !is_still_json(resolver, plan, &eligible, error))
            return false;
        if (eligible && !fit_check_arriving(&resolver->fit_check, plan, type, FIT_SAME, &bad, error))
            return false;
        *passed = eligible && !bad.excerpt;
        if (*passed)
            return set_type(plan, type, FIT_SAME);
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

static const char *locale_option(const Example *example)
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
    case MIX_LOCALE:
        return g_strdup_printf("%s is not written as `%s` says", odd, locale_option(inference->odd));
    default:
        g_assert(inference->usual);
        return g_strdup_printf("%s is %s, while %s is %s", odd, family_name(inference->odd->traits), usual,
                               family_name(inference->usual->traits));
    }
}

static void warn_of_mix(TypeResolver *resolver, const ColumnPlan *plan, const Inference *inference)
{
    BadValue odd = bad_value_of(resolver->fit_check.files, inference->odd);
    BadValue usual = inference->usual ? bad_value_of(resolver->fit_check.files, inference->usual) : odd;
    g_autofree char *odd_text = bad_value_text(&odd);
    g_autofree char *usual_text = bad_value_text(&usual);
    g_autofree char *reason = mix_reason(inference, odd_text, usual_text);
    Problem *warning = problems_add(resolver->warnings, SEVERITY_WARNING, PROBLEM_MIXED_TYPES,
                                    "`%s` loads as text: %s", plan->name, reason);
    g_autofree char *type = type_for_all(plan, false);
    g_autofree char *pin = column_plan_pin_text(plan, type);
    bool maybe_missing = (odd.file->delimiter || odd.file->sheet) && inference->mix == MIX_FAMILIES;
    if (inference->mix == MIX_ROUNDING)
        problem_hint(warning, "Pin a type that holds every digit: %s.", pin);
    else if (inference->mix == MIX_LOCALE)
        problem_hint(warning, "Change or remove `%s`, and run with --rebuild.",
                     locale_option(inference->odd));
    else
        problem_hint(
            warning, "%s%s; or keep the text with %s.",
            maybe_missing
                ? "List what stands for a missing value in `csv.nulls`, or clean the values with `map`"
            : odd.file->declared ? "Convert the values with `sql`"
            : odd.file->label    ? "Clean the values with `map`"
                                 : "Clean the values in the code",
            resolver->spec->inputs ? "" : ", and run with --rebuild", pin);
    bad_value_locate(&odd, plan, warning);
}

/* With Parquet among the sources, whose types may differ from file to file. */
static bool resolve_among_files(TypeResolver *resolver, ColumnPlan *plan, GError **error)
{
    g_auto(GStrv) types = strings_copy(NULL);
    add_own_types(plan, &types);
    g_auto(BadValue) first = {0};
    FOR_EACH_STRING (type, types) {
        g_auto(BadValue) bad = {0};
        if (!fit_check_arriving(&resolver->fit_check, plan, type, FIT_STORED, &bad, error))
            return false;
        if (!bad.excerpt)
            return set_type(plan, type, FIT_STORED);
        if (!first.excerpt)
            first = (BadValue){g_steal_pointer(&bad.excerpt), bad.file, bad.place};
    }
    g_autofree char *value = bad_value_text(&first);
    bad_value_locate(&first, plan,
                     problems_add(resolver->warnings, SEVERITY_WARNING, PROBLEM_MIXED_TYPES,
                                  "`%s` loads as text: %s cannot hold %s", plan->name,
                                  type_name_short(types[0]), value));
    return set_type(plan, "VARCHAR", FIT_STORED);
}

static void note_typed_text(TypeResolver *resolver, const ColumnPlan *plan)
{
    const Profile *profile = &plan->profile;
    bool is_new = !plan->stored || plan->state.provisional;
    if (!is_new || !profile_all(profile, IS_STRING | IS_TEXT) || profile->any & IS_CSV)
        return;
    g_autofree char *type = text_formats_pin(&profile->text_formats, 0);
    if (!type)
        return;
    BadValue first = bad_value_of(resolver->fit_check.files, profile_first_with(profile, IS_TEXT));
    g_autofree char *value = bad_value_text(&first);
    Problem *note =
        problems_add(resolver->warnings, SEVERITY_INFO, PROBLEM_TEXT_LOOKS_TYPED,
                     "`%s` loads as text, as it was sent, but every value spells a %s, such as %s",
                     plan->name, profile->text_formats.no_numbers ? "date" : "number", value);
    g_autofree char *pin = column_plan_pin_option(plan, type);
    g_autofree char *other = text_formats_pin(&profile->text_formats, 1);
    if (other)
        problem_hint(note, "To convert them, add %s. They also fit `%s`: check which the source means.", pin,
                     other);
    else
        problem_hint(note, "To convert them, add %s.", pin);
    bad_value_locate(&first, plan, note);
}

/* A value that the declared type cannot hold is kept all the same: a zero date, a number of fifty digits, or
 * text in one of SQLite's integer columns. */
static bool fall_back(TypeResolver *resolver, ColumnPlan *plan, const char *declared, const BadValue *bad,
                      GError **error)
{
    const char *type = column_plan_declared(plan)->tagged ? infer_type(&plan->profile).type : "VARCHAR";
    g_autofree char *value = bad_value_text(bad);
    g_autofree char *pin = column_plan_pin_text(plan, type_name_short(type));
    bool as_text = g_str_equal(type, "VARCHAR");
    Problem *warning = problems_add(
        resolver->warnings, SEVERITY_WARNING, PROBLEM_MIXED_TYPES, "`%s` loads as %s: %s cannot hold %s",
        plan->name, as_text ? "text" : type_name_short(type), type_name_short(declared), value);
    problem_hint(
        warning,
        "Convert such values with `sql`, by CAST or NULLIF, and run with --rebuild; or keep them with %s.",
        pin);
    bad_value_locate(bad, plan, warning);
    return set_type(plan, type, FIT_STORED) && fit_check_prepare(&resolver->fit_check, plan, type, error);
}

static bool resolve_declared(TypeResolver *resolver, ColumnPlan *plan, GError **error)
{
    g_auto(GStrv) types = input_types(resolver, plan);
    g_auto(BadValue) bad = {0};
    const char *tried = NULL;
    FOR_EACH_STRING (type, types) {
        Fit fit = g_str_equal(type, "VARCHAR") ? FIT_SAME : FIT_STORED;
        bad_value_clear(&bad);
        if (!fit_check_arriving(&resolver->fit_check, plan, tried = type, fit, &bad, error))
            return false;
        if (!bad.excerpt)
            return set_type(plan, type, FIT_STORED);
    }
    return fall_back(resolver, plan, tried, &bad, error);
}

static bool resolve_new(TypeResolver *resolver, ColumnPlan *plan, GError **error)
{
    const DeclaredField *declared = column_plan_declared(plan);
    if (declared && declared->types[0])
        return resolve_declared(resolver, plan, error);
    bool passed = false;
    if (!pass_through(resolver, plan, &passed, error) || passed)
        return passed;
    if (plan->values > plan->profile.count)
        return resolve_among_files(resolver, plan, error);

    Inference inference = infer_type(&plan->profile);
    if (inference.mix != MIX_NONE)
        warn_of_mix(resolver, plan, &inference);
    else
        note_typed_text(resolver, plan);
    return set_type(plan, inference.type, FIT_STORED) &&
           fit_check_prepare(&resolver->fit_check, plan, inference.type, error);
}

static void update_state(const TypeResolver *resolver, ColumnPlan *plan)
{
    bool retyped = resolver->evolve && plan->stored && !g_str_equal(plan->stored, plan->type);
    if (retyped) {
        g_autofree char *value = sql_format("%I", plan->name);
        Cast cast = {plan->stored, plan->type, column_plan_format(plan), .lenient = true};
        plan->conversion =
            plan->state.provisional ? sql_format("CAST(NULL AS %s)", plan->type) : cast_sql(&cast, value);
    }
    plan->state.provisional = plan->values == 0 && !has_stored_values(resolver, plan);

    bool as_written = g_str_equal(plan->type, "VARCHAR") || column_plan_format(plan);
    if (as_written) {
        plan->state =
            (ColumnState){plan->state.field, plan->state.nth, .provisional = plan->state.provisional};
        return;
    }
    problems_copy(resolver->warnings, plan->format_warnings);
    if (plan->profile.currency)
        plan->state.currency = plan->profile.currency;
}

bool resolve_type(TypeResolver *resolver, ColumnPlan *plan, GError **error)
{
    bool resolved = plan->pin                           ? resolve_pinned(resolver, plan, error)
                    : plan->values == 0                 ? resolve_empty(resolver, plan)
                    : has_stored_values(resolver, plan) ? resolve_stored(resolver, plan, error)
                                                        : resolve_new(resolver, plan, error);
    if (!resolved || !key_type_resolve(plan, resolver->spec->key, has_stored_values(resolver, plan),
                                       resolver->warnings, error))
        return false;
    update_state(resolver, plan);
    return true;
}
