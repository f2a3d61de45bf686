#include "base/collections.h"

#include <stdlib.h>

void string_set(char **field, const char *value)
{
    char *copy = g_strdup(value);
    g_free(*field);
    *field = copy;
}

int strings_count(Strings list)
{
    return list ? (int)g_strv_length((GStrv)list) : 0;
}

int strings_index(Strings list, const char *text)
{
    for (int i = 0; list && list[i]; i++)
        if (g_strcmp0(list[i], text) == 0)
            return i;
    return -1;
}

bool strings_contain(Strings list, const char *text)
{
    return strings_index(list, text) >= 0;
}

bool strings_equal(Strings a, Strings b)
{
    return a && b ? g_strv_equal(a, b) : strings_count(a) == strings_count(b);
}

GStrv strings_copy(Strings list)
{
    return list ? g_strdupv((GStrv)list) : g_new0(char *, 1);
}

void strings_replace(GStrv *field, GStrv list)
{
    g_strfreev(*field);
    *field = list;
}

void strings_add(GStrv *list, const char *text)
{
    if (strings_contain(STRINGS(*list), text))
        return;
    int count = strings_count(STRINGS(*list));
    *list = g_renew(char *, *list, count + 2);
    (*list)[count] = g_strdup(text);
    (*list)[count + 1] = NULL;
}

char *strings_join(Strings list, const char *separator)
{
    return list ? g_strjoinv(separator, (GStrv)list) : g_strdup("");
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(Strings)a, *(Strings)b);
}

GStrv sorted_keys(GHashTable *table)
{
    guint count = 0;
    g_autofree gpointer *keys = g_hash_table_get_keys_as_array(table, &count);
    qsort(keys, count, sizeof *keys, compare_strings);
    return g_strdupv((GStrv)keys);
}
