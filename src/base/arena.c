#include "base/arena.h"

typedef struct {
    void *value;
    GDestroyNotify release;
} ArenaItem;

static void item_free(gpointer data)
{
    ArenaItem *item = data;
    item->release(item->value);
    g_free(item);
}

Arena *arena_new(void)
{
    return g_ptr_array_new_with_free_func(item_free);
}

void *arena_own(Arena *arena, void *value, GDestroyNotify release)
{
    g_ptr_array_add(arena, g_memdup2(&(ArenaItem){value, release}, sizeof(ArenaItem)));
    return value;
}

GPtrArray *arena_list(Arena *arena)
{
    return arena_own(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}
