#include "load/draft.h"

#include "load/names.h"
#include "load/value/type_name.h"

Draft *draft_new(const char *name)
{
    Draft *draft = g_new(Draft, 1);
    *draft = (Draft){
        .name = g_strdup(name), .taps = g_array_new(FALSE, FALSE, sizeof(Tap)), .doubts = problems_new()};
    return draft;
}

void draft_free(Draft *draft)
{
    profile_clear(&draft->profile);
    g_array_unref(draft->taps);
    g_ptr_array_unref(draft->doubts);
    g_free(draft->name);
    g_free(draft->stored);
    g_free(draft->memory.field);
    g_free(draft->type);
    g_free(draft->conversion);
    g_free(draft);
}

Draft *drafts_find(const GPtrArray *drafts, const char *name)
{
    FOR_EACH (Draft, draft, drafts)
        if (g_ascii_strcasecmp(draft->name, name) == 0)
            return draft;
    FOR_EACH (Draft, draft, drafts)
        if (g_strcmp0(draft->memory.field, name) == 0)
            return draft;
    g_autofree char *clean = name_clean(name);
    g_autofree char *wanted = name_fold(clean);
    FOR_EACH (Draft, draft, drafts) {
        g_autofree char *folded = name_fold(draft->name);
        if (g_str_equal(folded, wanted))
            return draft;
    }
    return NULL;
}

GStrv drafts_fed(const GPtrArray *drafts)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    FOR_EACH (const Draft, draft, drafts)
        if (draft->taps->len > 0)
            g_strv_builder_add(names, draft->name);
    return g_strv_builder_end(names);
}

Conversion draft_conversion(const Draft *draft, const Tap *tap, Fit fit, GTimeZone *zone)
{
    bool remembered = draft->memory.currency && fit != FIT_PINNED;
    return (Conversion){
        .fit = fit,
        .style = tap->style,
        .currency = remembered ? draft->memory.currency : draft->profile.currency,
        .zone = zone,
        .stand_ins = tap->part->format == FORMAT_SPOOL && tap->part->label,
    };
}

char *draft_pin_option(const Draft *draft, const char *pin)
{
    g_autoptr(GString) name = g_string_new(NULL);
    if (g_regex_match_simple("^[A-Za-z_]\\w*$", draft->name, 0, 0))
        g_string_append(name, draft->name);
    else
        append_json_string(name, draft->name, strlen(draft->name));
    return g_strdup_printf("`columns: { %s: %s }`", name->str, pin);
}

char *draft_pin_text(const Draft *draft, const char *type)
{
    g_autofree char *quoted = g_strdup_printf("\"%s\"", type);
    return draft_pin_option(draft, quoted);
}

void misfit_clear(Misfit *misfit)
{
    g_clear_pointer(&misfit->excerpt, g_free);
}

char *misfit_text(const Misfit *misfit)
{
    if (!misfit->part)
        return g_strdup_printf("the stored value %s", misfit->excerpt);
    g_autofree char *place = part_place(misfit->part, misfit->place);
    return g_strdup_printf("%s (%s)", misfit->excerpt, place);
}

bool misfit_locate(const Misfit *misfit, const Draft *draft, Problem *problem)
{
    problem_detail(problem, "column", json_text(draft->name));
    problem_detail(problem, "value", json_text(misfit->excerpt));
    return misfit->part && part_locate(misfit->part, misfit->place, problem);
}

static const char *pin_hint(const Storage *storage, const Draft *draft, const Misfit *misfit)
{
    if (!misfit->part)
        return "Pin a type that holds it, or load the table anew with --rebuild.";
    if (storage->held >= HELD_DATE && storage->held <= HELD_TIMESTAMPTZ && !draft->pin->format)
        return "Clean the value, pin a type that holds it, or give its format: { type: \"DATE\", format: \"%d.%m.%Y\" }.";
    if (draft->pin->format && strstr(draft->pin->format, "%Z"))
        return "Clean the value. A zone such as BST or CST is ambiguous: replace it with its offset, and use %z.";
    if (storage->held == HELD_ARRAY)
        return "Give every row an array of that length, or null; or pin the length that the arrays have.";
    if (misfit->part->delimiter)
        return "Clean the value with `map`, list it in `csv.nulls`, or pin a type that holds it.";
    return "Clean the value in code, or pin a type that holds it.";
}

bool fail_pin(GError **error, const Draft *draft, const Misfit *misfit)
{
    g_autoptr(Storage) storage = storage_of(draft->type);
    g_autofree char *value = misfit_text(misfit);
    const char *type = type_name_short(draft->type);
    if (draft->pin->format)
        fail(error, PROBLEM_TYPE_PIN_VIOLATION,
             "`%s` is pinned as %s in the format %s, which does not fit %s", draft->name, type,
             draft->pin->format, value);
    else if (storage->held == HELD_ARRAY)
        fail(error, PROBLEM_TYPE_PIN_VIOLATION,
             "`%s` is pinned as %s, an array of exactly %d values, which cannot hold %s", draft->name, type,
             storage->size, value);
    else
        fail(error, PROBLEM_TYPE_PIN_VIOLATION, "`%s` is pinned as %s, which cannot hold %s as it is",
             draft->name, type, value);
    problem_hint(*error, "%s", pin_hint(storage, draft, misfit));
    return misfit_locate(misfit, draft, *error);
}
