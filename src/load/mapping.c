#include "load/mapping.h"

#include "load/names.h"

typedef struct {
    GPtrArray *drafts;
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

static void index_field(Mapping *mapping, Draft *draft)
{
    const ColumnMemory *memory = &draft->memory;
    g_hash_table_insert(mapping->by_field, field_key(memory->field, memory->nth, false), draft);
    g_autofree char *folded = field_key(memory->field, memory->nth, true);
    if (!g_hash_table_contains(mapping->by_folded_field, folded))
        g_hash_table_insert(mapping->by_folded_field, g_steal_pointer(&folded), draft);
}

static bool is_free_in(const Draft *draft, const Part *part)
{
    return draft->taps->len == 0 || draft_tap(draft, draft->taps->len - 1)->part != part;
}

static Draft *connect_tap(Mapping *mapping, Draft *draft, const Part *part, const Field *field)
{
    Tap tap = {.part = part, .field = field};
    g_array_append_val(draft->taps, tap);
    if (!draft->memory.field) {
        draft->memory.field = g_strdup(field->name);
        draft->memory.nth = field->nth;
        index_field(mapping, draft);
    }
    return draft;
}

static Draft *by_field(Mapping *mapping, const Part *part, const Field *field, bool folded)
{
    g_autofree char *key = field_key(field->name, field->nth, folded);
    Draft *draft = g_hash_table_lookup(folded ? mapping->by_folded_field : mapping->by_field, key);
    return draft && is_free_in(draft, part) ? connect_tap(mapping, draft, part, field) : NULL;
}

static Draft *by_own_field(Mapping *mapping, const Part *part, const Field *field)
{
    return by_field(mapping, part, field, false);
}

static Draft *by_field_in_any_case(Mapping *mapping, const Part *part, const Field *field)
{
    return by_field(mapping, part, field, true);
}

static char *column_name(const Field *field)
{
    g_autofree char *clean = name_clean(field->name);
    return *clean ? g_steal_pointer(&clean) : g_strdup_printf("column_%d", field->index + 1);
}

/* Connects a new column, unless the name is taken. */
static Draft *make_column(Mapping *mapping, const char *name, const Part *part, const Field *field)
{
    g_autofree char *folded = name_fold(name);
    if (g_hash_table_contains(mapping->by_name, folded) || strings_contain(mapping->reserved, folded))
        return NULL;
    Draft *draft = draft_new(name);
    g_hash_table_insert(mapping->by_name, g_steal_pointer(&folded), draft);
    return connect_tap(mapping, draft, part, field);
}

/* Whether the column was made for a field that cleans to the same name, and not numbered after a collision.
 */
static bool is_named_for(const Draft *draft, const char *folded)
{
    if (!draft->memory.field)
        return true;
    g_autofree char *clean = name_clean(draft->memory.field);
    g_autofree char *own = name_fold(clean);
    return !*clean || g_str_equal(own, folded);
}

static Draft *by_name(Mapping *mapping, const Part *part, const Field *field)
{
    g_autofree char *name = column_name(field);
    g_autofree char *folded = name_fold(name);
    Draft *draft = g_hash_table_lookup(mapping->by_name, folded);
    if (!draft)
        return make_column(mapping, name, part, field);
    return is_free_in(draft, part) && is_named_for(draft, folded) ? connect_tap(mapping, draft, part, field)
                                                                  : NULL;
}

/* A stored column may have been made under DuckDB's name for the second of two Parquet columns that differ
 * only by case: `a` and `A_1`. It goes on taking that column's values. */
static Draft *by_duckdb_name(Mapping *mapping, const Part *part, const Field *field)
{
    if (part->format != FORMAT_PARQUET && (part->format != FORMAT_SPOOL || !part->label || part->delimiter))
        return NULL;
    int namesakes = -1;
    FOR_EACH (const Field, other, part->fields)
        namesakes += g_ascii_strcasecmp(other->name, field->name) == 0;
    for (int number = 1; number <= namesakes; number++) {
        g_autofree char *name = g_strdup_printf("%s_%d", field->name, number);
        g_autofree char *key = field_key(name, 0, true);
        Draft *draft = g_hash_table_lookup(mapping->by_folded_field, key);
        if (draft && is_free_in(draft, part)) {
            g_clear_pointer(&draft->memory.field, g_free);
            return connect_tap(mapping, draft, part, field);
        }
    }
    return NULL;
}

static Draft *by_number(Mapping *mapping, const Part *part, const Field *field)
{
    g_autofree char *base = column_name(field);
    Draft *draft = by_duckdb_name(mapping, part, field);
    for (int number = MAX(field->nth + 1, 2); !draft; number++) {
        g_autofree char *name = g_strdup_printf("%s_%d", base, number);
        draft = make_column(mapping, name, part, field);
    }
    g_autofree char *source = part_name(part);
    Problem *warning = problems_add(mapping->warnings, SEVERITY_WARNING, PROBLEM_COLUMN_NAME_COLLISION,
                                    "the field `%s` of %s loads as `%s`, because the name `%s` is taken",
                                    field->name, source, draft->name, base);
    problem_detail(warning, "column", json_text(draft->name));
    problem_at(warning, part->label, 0, 0);
    return draft;
}

static void add_part(Mapping *mapping, const Part *part, GHashTable *listed)
{
    /* Each way has its turn with all fields, so that none takes a column to which another has a better right.
     */
    static Draft *(*const ways[])(Mapping *, const Part *,
                                  const Field *) = {by_own_field, by_field_in_any_case, by_name, by_number};
    int width = part_width(part);
    g_autofree Draft **fed = g_new0(Draft *, width);
    for (size_t way = 0; way < G_N_ELEMENTS(ways); way++)
        for (int i = 0; i < width; i++)
            if (!fed[i])
                fed[i] = ways[way](mapping, part, part_field(part, i));
    for (int i = 0; i < width; i++)
        if (g_hash_table_add(listed, fed[i]))
            g_ptr_array_add(mapping->drafts, fed[i]);
}

void mapping_add_parts(GPtrArray *drafts, const GPtrArray *parts, Strings reserved, Problems *warnings)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) fields = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) folded_fields = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    Mapping mapping = {drafts, reserved, warnings, names, fields, folded_fields};
    FOR_EACH (Draft, draft, drafts) {
        g_hash_table_add(listed, draft);
        g_hash_table_insert(names, name_fold(draft->name), draft);
        if (draft->memory.field)
            index_field(&mapping, draft);
    }
    FOR_EACH (const Part, part, parts)
        add_part(&mapping, part, listed);
}
