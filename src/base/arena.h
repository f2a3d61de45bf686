/* Values that are freed together. */
#pragma once

#include <glib.h>

/* Owns all that an analysis makes. */
typedef GPtrArray Arena;
Arena *arena_new(void);
void *arena_own(Arena *arena, void *value, GDestroyNotify release);
GPtrArray *arena_list(Arena *arena);
#define ARENA_NEW(arena, Type, ...) \
    ((Type *)arena_own(arena, g_memdup2(&(Type){__VA_ARGS__}, sizeof(Type)), g_free))
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arena, g_ptr_array_unref)
