#include "store/left_join.h"

char *left_join_type(const Column *column)
{
    const char *type = column->type;
    return g_str_has_suffix(type, "]") ? g_strdup_printf("%.*s[]", (int)(strrchr(type, '[') - type), type)
                                       : g_strdup(type);
}
