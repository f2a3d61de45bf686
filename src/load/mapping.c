#include "load/mapping.h"

#include "load/names.h"

typedef struct {
    GPtrArray *plans;
    Strings reserved;
    Problems *warnings;
    GHashTable *by_name;         /* folded */
    GHashTable *by_field;        /* as field_key spells it */
    GHashTable *by_folded_field; /* the first of each */
} Mapping;

static char *field_key(const char *field, int nth, bool folded)
{
    g_autofree char *lower = folded ? name_fold(field) : NULL;
    return g_strdup_printf("%d:%s", nth, folded ? lower : field);
}

static void index_field(Mapping *mapping, ColumnPlan *plan)
{
    const ColumnState *state = &plan->state;
    g_hash_table_insert(mapping->by_field, field_key(state->field, state->nth, false), plan);
    g_autofree char *folded = field_key(state->field, state->nth, true);
    if (!g_hash_table_contains(mapping->by_folded_field, folded))
        g_hash_table_insert(mapping->by_folded_field, g_steal_pointer(&folded), plan);
}

static bool is_free_in(const ColumnPlan *plan, const SourceFile *file)
{
    const MappedField *last = plan->fields->len ? plan->fields->pdata[plan->fields->len - 1] : NULL;
    return !last || last->file != file;
}

static ColumnPlan *map_field(Mapping *mapping, ColumnPlan *plan, const SourceFile *file, const Field *field)
{
    MappedField mapped = {.file = file, .field = field};
    g_ptr_array_add(plan->fields, g_memdup2(&mapped, sizeof mapped));
    if (!plan->state.field) {
        plan->state.field = g_strdup(field->name);
        plan->state.nth = field->nth;
        index_field(mapping, plan);
    }
    return plan;
}

static ColumnPlan *by_field(Mapping *mapping, const SourceFile *file, const Field *field, bool folded)
{
    g_autofree char *key = field_key(field->name, field->nth, folded);
    ColumnPlan *plan = g_hash_table_lookup(folded ? mapping->by_folded_field : mapping->by_field, key);
    return plan && is_free_in(plan, file) ? map_field(mapping, plan, file, field) : NULL;
}

static ColumnPlan *by_own_field(Mapping *mapping, const SourceFile *file, const Field *field)
{
    return by_field(mapping, file, field, false);
}

static ColumnPlan *by_field_in_any_case(Mapping *mapping, const SourceFile *file, const Field *field)
{
    return by_field(mapping, file, field, true);
}

/* Connects a new column, unless the name is taken. */
static ColumnPlan *make_column(Mapping *mapping, const char *name, const SourceFile *file, const Field *field)
{
    g_autofree char *folded = name_fold(name);
    if (g_hash_table_contains(mapping->by_name, folded) || strings_contain(mapping->reserved, folded))
        return NULL;
    ColumnPlan *plan = column_plan_new(name);
    g_hash_table_insert(mapping->by_name, g_steal_pointer(&folded), plan);
    return map_field(mapping, plan, file, field);
}

/* Whether the column was made for a field that cleans to the same name, and not numbered after a collision.
 */
static bool is_named_for(const ColumnPlan *plan, const char *folded)
{
    if (!plan->state.field)
        return true;
    g_autofree char *clean = name_clean(plan->state.field);
    g_autofree char *own = name_fold(clean);
    return !*clean || g_str_equal(own, folded);
}

static ColumnPlan *by_name(Mapping *mapping, const SourceFile *file, const Field *field)
{
    g_autofree char *name = name_of_field(field->name, field->index);
    g_autofree char *folded = name_fold(name);
    ColumnPlan *plan = g_hash_table_lookup(mapping->by_name, folded);
    if (!plan)
        return make_column(mapping, name, file, field);
    return is_free_in(plan, file) && is_named_for(plan, folded) ? map_field(mapping, plan, file, field)
                                                                : NULL;
}

/* A stored column may have been made under DuckDB's name for the second of two Parquet columns that differ
 * only by case: `a` and `A_1`. It goes on taking that column's values. */
static ColumnPlan *by_duckdb_name(Mapping *mapping, const SourceFile *file, const Field *field)
{
    if (file->format != FORMAT_PARQUET && (file->format != FORMAT_SPOOL || !file->label || file->delimiter))
        return NULL;
    int same_named = -1;
    FOR_EACH (const Field, other, file->fields)
        same_named += g_ascii_strcasecmp(other->name, field->name) == 0;
    for (int number = 1; number <= same_named; number++) {
        g_autofree char *name = g_strdup_printf("%s_%d", field->name, number);
        g_autofree char *key = field_key(name, 0, true);
        ColumnPlan *plan = g_hash_table_lookup(mapping->by_folded_field, key);
        if (plan && is_free_in(plan, file)) {
            g_clear_pointer(&plan->state.field, g_free);
            return map_field(mapping, plan, file, field);
        }
    }
    return NULL;
}

static ColumnPlan *by_number(Mapping *mapping, const SourceFile *file, const Field *field)
{
    g_autofree char *base = name_of_field(field->name, field->index);
    ColumnPlan *plan = by_duckdb_name(mapping, file, field);
    for (int number = MAX(field->nth + 1, 2); !plan; number++) {
        g_autofree char *name = g_strdup_printf("%s_%d", base, number);
        plan = make_column(mapping, name, file, field);
    }
    g_autofree char *source = source_file_name(file);
    Problem *warning = problems_add(mapping->warnings, SEVERITY_WARNING, PROBLEM_COLUMN_NAME_COLLISION,
                                    "the field `%s` of %s loads as `%s`, because the name `%s` is taken",
                                    field->name, source, plan->name, base);
    problem_detail(warning, "column", json_text(plan->name));
    problem_at(warning, file->label, 0, 0);
    return plan;
}

static void add_file(Mapping *mapping, const SourceFile *file, GHashTable *listed)
{
    /* Each matcher is tried on all fields, so that none takes a column to which another has a better right.
     */
    static ColumnPlan *(*const matchers[])(Mapping *, const SourceFile *, const Field *) = {
        by_own_field, by_field_in_any_case, by_name, by_number};
    int width = (int)file->fields->len;
    g_autofree ColumnPlan **fed = g_new0(ColumnPlan *, width);
    for (size_t pass = 0; pass < G_N_ELEMENTS(matchers); pass++)
        for (int i = 0; i < width; i++)
            if (!fed[i] && source_file_loads(file, source_file_field(file, i)))
                fed[i] = matchers[pass](mapping, file, source_file_field(file, i));
    for (int i = 0; i < width; i++)
        if (fed[i] && g_hash_table_add(listed, fed[i]))
            g_ptr_array_add(mapping->plans, fed[i]);
}

void mapping_add_files(GPtrArray *plans, const GPtrArray *files, Strings reserved, Problems *warnings)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) fields = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) folded_fields = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    Mapping mapping = {plans, reserved, warnings, names, fields, folded_fields};
    FOR_EACH (ColumnPlan, plan, plans) {
        g_hash_table_add(listed, plan);
        g_hash_table_insert(names, name_fold(plan->name), plan);
        if (plan->state.field)
            index_field(&mapping, plan);
    }
    FOR_EACH (const SourceFile, file, files)
        add_file(&mapping, file, listed);
}
