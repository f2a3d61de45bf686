#include "api/scaffold/template.h"

#include "base/embedded.h"
#include "base/file.h"

#include <sys/stat.h>

static const char *value_of(const char *name, Strings values)
{
    for (; *values; values += 2)
        if (g_str_equal(values[0], name))
            return values[1];
    g_assert_not_reached();
}

char *template_fill(const char *path, Strings values)
{
    GString *text = g_string_new(NULL);
    const char *rest = embedded_text(path);
    for (const char *open; (open = strstr(rest, "{{"));) {
        const char *close = strstr(open, "}}");
        g_autofree char *name = g_strndup(open + 2, (size_t)(close - open - 2));
        g_string_append(g_string_append_len(text, rest, open - rest), value_of(name, values));
        rest = close + 2;
    }
    return g_string_free(g_string_append(text, rest), FALSE);
}

bool template_write(const char *path, const char *text, int mode, bool *created, GError **error)
{
    struct stat info;
    g_autofree char *folder = g_path_get_dirname(path);
    *created = lstat(path, &info) != 0;
    return !*created || (folder_make(folder, error) && file_write(path, text, -1, mode, error));
}

char *typescript_string(const char *text)
{
    g_autoptr(json_t) json = json_text(text);
    g_autofree char *printed = json_print(json);
    GString *literal = g_string_new(printed);
    g_string_replace(literal, "\u2028", "\\u2028", 0);
    g_string_replace(literal, "\u2029", "\\u2029", 0);
    return g_string_free(literal, FALSE);
}
