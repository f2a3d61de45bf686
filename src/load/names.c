#include "load/names.h"

char *name_clean(const char *field)
{
    GString *name = g_string_new(NULL);
    bool gap = false;
    for (const char *at = field; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        bool joins_a_letter = g_unichar_ismark(letter) && name->len > 0 && !gap;
        if (letter != '_' && !g_unichar_isalnum(letter) && !joins_a_letter) {
            gap = true;
            continue;
        }
        if (gap && name->len > 0)
            g_string_append_c(name, '_');
        g_string_append_unichar(name, letter);
        gap = false;
    }
    return g_string_free(name, FALSE);
}

char *name_of_field(const char *field, int index)
{
    g_autofree char *clean = name_clean(field);
    return *clean ? g_steal_pointer(&clean) : g_strdup_printf("column_%d", index + 1);
}

char *name_fold(const char *name)
{
    g_autofree char *lower = g_utf8_strdown(name, -1);
    return g_utf8_normalize(lower, -1, G_NORMALIZE_DEFAULT_COMPOSE);
}
