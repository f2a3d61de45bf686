#include "load/column_plan.h"

#include "load/names.h"
#include "load/read/reader.h"
#include "load/value/type_name.h"

ColumnPlan *column_plan_new(const char *name)
{
    ColumnPlan *plan = g_new(ColumnPlan, 1);
    *plan = (ColumnPlan){.name = g_strdup(name),
                         .fields = g_ptr_array_new_with_free_func(g_free),
                         .format_warnings = problems_new()};
    return plan;
}

void column_plan_free(ColumnPlan *plan)
{
    profile_clear(&plan->profile);
    g_ptr_array_unref(plan->fields);
    g_ptr_array_unref(plan->format_warnings);
    g_free(plan->name);
    g_free(plan->stored);
    g_free(plan->state.field);
    g_free(plan->type);
    g_free(plan->conversion);
    g_free(plan);
}

ColumnPlan *column_plans_find(const GPtrArray *plans, const char *name)
{
    FOR_EACH (ColumnPlan, plan, plans)
        if (g_ascii_strcasecmp(plan->name, name) == 0)
            return plan;
    FOR_EACH (ColumnPlan, plan, plans)
        if (g_strcmp0(plan->state.field, name) == 0)
            return plan;
    g_autofree char *clean = name_clean(name);
    g_autofree char *wanted = name_fold(clean);
    FOR_EACH (ColumnPlan, plan, plans) {
        g_autofree char *folded = name_fold(plan->name);
        if (g_str_equal(folded, wanted))
            return plan;
    }
    return NULL;
}

GStrv column_plans_arriving(const GPtrArray *plans)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    FOR_EACH (const ColumnPlan, plan, plans)
        if (plan->fields->len > 0)
            g_strv_builder_add(names, plan->name);
    return g_strv_builder_end(names);
}

Conversion column_plan_conversion(const ColumnPlan *plan, const MappedField *mapped, Fit fit, GTimeZone *zone)
{
    bool remembered = plan->state.currency && fit != FIT_PINNED;
    return (Conversion){
        .fit = fit,
        .locale = mapped->locale,
        .currency = remembered ? plan->state.currency : plan->profile.currency,
        .zone = zone,
        .any_year = mapped->field->declared && !mapped->field->declared->tagged,
        .stand_ins = mapped->file->format == FORMAT_SPOOL && mapped->file->label,
    };
}

char *column_plan_pin_option(const ColumnPlan *plan, const char *pin)
{
    g_autoptr(GString) name = g_string_new(NULL);
    if (g_regex_match_simple("^[A-Za-z_]\\w*$", plan->name, 0, 0))
        g_string_append(name, plan->name);
    else
        append_json_string(name, plan->name, strlen(plan->name));
    return g_strdup_printf("`columns: { %s: %s }`", name->str, pin);
}

char *column_plan_pin_text(const ColumnPlan *plan, const char *type)
{
    g_autofree char *quoted = g_strdup_printf("\"%s\"", type);
    return column_plan_pin_option(plan, quoted);
}

BadValue bad_value_of(const GPtrArray *files, const Example *example)
{
    return (BadValue){example->excerpt, files->pdata[example->place.source], example->place};
}

void bad_value_clear(BadValue *bad)
{
    g_clear_pointer(&bad->excerpt, g_free);
}

char *bad_value_text(const BadValue *bad)
{
    if (!bad->file)
        return g_strdup_printf("the stored value %s", bad->excerpt);
    g_autofree char *place = source_file_place(bad->file, bad->place);
    return g_strdup_printf("%s (%s)", bad->excerpt, place);
}

bool bad_value_locate(const BadValue *bad, const ColumnPlan *plan, Problem *problem)
{
    problem_detail(problem, "column", json_text(plan->name));
    problem_detail(problem, "value", json_text(bad->excerpt));
    return bad->file && source_file_locate(bad->file, bad->place, problem);
}

const FieldTarget *bad_value_find(const SourceFile *file, const FieldTarget *targets, BadValue *bad,
                                  GError **error)
{
    g_autoptr(Reader) reader = reader_open(file, error);
    while (reader && reader_next(reader, error)) {
        for (const Cell *cell = reader->cells; cell < reader->cells + reader->count; cell++) {
            const FieldTarget *target = &targets[cell->field];
            if (target->plan && !cell_store(cell, &target->conversion, target->storage, NULL, 0)) {
                *bad = (BadValue){cell_excerpt(cell), file, reader->place};
                return target;
            }
        }
    }
    return NULL;
}

static const char *pin_hint(const Storage *storage, const ColumnPlan *plan, const BadValue *bad)
{
    if (!bad->file)
        return "Pin a type that holds it, or load the table anew with --rebuild.";
    if (storage->kind >= STORAGE_DATE && storage->kind <= STORAGE_TIMESTAMPTZ && !plan->pin->format)
        return "Clean the value, pin a type that holds it, or give its format: { type: \"DATE\", format: \"%d.%m.%Y\" }.";
    if (plan->pin->format && strstr(plan->pin->format, "%Z"))
        return "Clean the value. A zone such as BST or CST is ambiguous: replace it with its offset, and use %z.";
    if (storage->kind == STORAGE_ARRAY)
        return "Give every row an array of that length, or null; or pin the length that the arrays have.";
    if (bad->file->delimiter || bad->file->sheet)
        return "Clean the value with `map`, list it in `csv.nulls`, or pin a type that holds it.";
    return "Clean the value in code, or pin a type that holds it.";
}

bool fail_pin(GError **error, const ColumnPlan *plan, const BadValue *bad)
{
    g_autoptr(Storage) storage = storage_of(plan->type);
    g_autofree char *value = bad_value_text(bad);
    const char *type = type_name_short(plan->type);
    if (plan->pin->format)
        fail(error, PROBLEM_TYPE_PIN_VIOLATION,
             "`%s` is pinned as %s in the format %s, which does not fit %s", plan->name, type,
             plan->pin->format, value);
    else if (storage->kind == STORAGE_ARRAY)
        fail(error, PROBLEM_TYPE_PIN_VIOLATION,
             "`%s` is pinned as %s, an array of exactly %d values, which cannot hold %s", plan->name, type,
             storage->size, value);
    else
        fail(error, PROBLEM_TYPE_PIN_VIOLATION, "`%s` is pinned as %s, which cannot hold %s as it is",
             plan->name, type, value);
    problem_hint(*error, "%s", pin_hint(storage, plan, bad));
    return bad_value_locate(bad, plan, *error);
}
