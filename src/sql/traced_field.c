#include "sql/traced_field.h"

#include "base/hash.h"
#include "sql/tree.h"

TracedField *traced_new(Arena *arena, const char *name)
{
    GHashTable *sources = g_hash_table_new(g_str_hash, g_str_equal);
    return ARENA_NEW(arena, TracedField, .name = name, .formula = "",
                     .sources = arena_own(arena, sources, (GDestroyNotify)g_hash_table_unref));
}

TracedField *traced_alias(Arena *arena, const TracedField *field)
{
    return arena_own(arena, g_memdup2(field, sizeof *field), g_free);
}

void traced_extend_formula(Arena *arena, TracedField *field, const char *part)
{
    g_autofree char *both = g_strconcat(field->formula, part, NULL);
    field->formula = arena_own(arena, hash_text(both), g_free);
}

void traced_absorb(Arena *arena, TracedField *into, const TracedField *from)
{
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, from->sources);
    for (gpointer source; g_hash_table_iter_next(&iter, &source, NULL);)
        g_hash_table_add(into->sources, source);
    into->inexact |= from->inexact;
    traced_extend_formula(arena, into, from->formula);
}

void traced_absorb_all(Arena *arena, TracedField *into, const TracedFields *fields)
{
    FOR_EACH (const TracedField, field, fields)
        traced_absorb(arena, into, field);
}

TracedField *traced_merge(Arena *arena, const TracedField *a, const TracedField *b)
{
    TracedField *both = traced_new(arena, a->name);
    traced_absorb(arena, both, a);
    traced_absorb(arena, both, b);
    both->open = a->open;
    return both;
}

TracedField *traced_find(const TracedFields *fields, const char *table, const char *name)
{
    FOR_EACH (TracedField, field, fields)
        if (names_are_same(field->name, name) &&
            (table ? names_are_same(field->table, table) : !field->hidden))
            return field;
    return NULL;
}

bool traced_is_in_star(const json_t *star, const TracedField *field)
{
    const char *table = tree_name(star, "relation_name");
    const char *pattern = tree_literal(tree_child(star, "expr"));
    FOR_EACH_STRING (list, WORDS("exclude_list", "qualified_exclude_list"))
        FOR_EACH_CHILD (name, star, list)
            if (tree_names_column(name, field->table, field->name))
                return false;
    return (table ? names_are_same(table, field->table) : !field->hidden) &&
           (!pattern || !field->name || g_regex_match_simple(pattern, field->name, 0, 0));
}

TracedFields *traced_as_table(Arena *arena, const TracedFields *fields, const char *table,
                              const json_t *aliases)
{
    TracedFields *renamed = arena_list(arena);
    FOR_EACH (const TracedField, field, fields) {
        TracedField *copy = traced_alias(arena, field);
        copy->table = table;
        const char *name = json_string_value(json_array_get(aliases, field_index))
                               ? json_string_value(json_array_get(aliases, field_index))
                               : field->name;
        copy->name = name;
        for (int number = 1; traced_find(renamed, NULL, copy->name); number++)
            copy->name = arena_own(arena, g_strdup_printf("%s_%d", name, number), g_free);
        g_ptr_array_add(renamed, copy);
    }
    return renamed;
}

TracedFields *traced_unite(Arena *arena, const TracedFields *first, const TracedFields *second, bool by_name)
{
    TracedFields *united = arena_list(arena);
    FOR_EACH (const TracedField, field, first) {
        const TracedField *other = by_name                     ? traced_find(second, NULL, field->name)
                                   : first->len == second->len ? second->pdata[field_index]
                                                               : NULL;
        TracedField *both = traced_merge(arena, field, other ? other : field);
        both->inexact |= !other && !by_name;
        if (!other && !by_name)
            traced_absorb_all(arena, both, second);
        g_ptr_array_add(united, both);
    }
    FOR_EACH (TracedField, field, second)
        if (by_name && !traced_find(first, NULL, field->name))
            g_ptr_array_add(united, field);
    return united;
}

guint traced_count_sources(const TracedFields *fields)
{
    guint count = 0;
    FOR_EACH (const TracedField, field, fields)
        count += g_hash_table_size(field->sources);
    return count;
}
