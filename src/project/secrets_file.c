#include "project/secrets_file.h"

#define BLANKS " \t"
#define LINE_ENDS "\r\n"
#define QUOTES "\"'`"
#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

static const char ESCAPE_LETTERS[] = "nrt\"\\";
static const char ESCAPED[] = "\n\r\t\"\\";

bool secret_name_is_valid(const char *name)
{
    return *name && !g_ascii_isdigit(*name) && !name[strspn(name, NAME_CHARACTERS)];
}

static void entry_free(EnvEntry *entry)
{
    g_free(entry->name);
    g_free(entry->value);
    g_free(entry);
}

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, BLANKS);
}

/* A quote that has more text after it on its line is no closing one: it opens some later value. */
static char *read_quoted(const char **cursor)
{
    char quote = **cursor;
    g_autoptr(GString) value = g_string_new(NULL);
    const char *at = *cursor + 1;
    for (; *at && *at != quote; at++) {
        const char *escape = quote == '"' && *at == '\\' && at[1] ? strchr(ESCAPE_LETTERS, at[1]) : NULL;
        if (escape) {
            g_string_append_c(value, ESCAPED[escape - ESCAPE_LETTERS]);
            at++;
        } else if (at[0] != '\r' || at[1] != '\n') {
            g_string_append_c(value, *at);
        }
    }
    bool closed = *at && strchr("#" LINE_ENDS, *skip_blanks(at + 1));
    *cursor = closed ? at + 1 : *cursor + strcspn(*cursor, LINE_ENDS);
    return closed ? g_strdup(value->str) : NULL;
}

static char *read_bare(const char **cursor)
{
    const char *start = *cursor;
    for (const char *at = start; !strchr(LINE_ENDS, *at) && !(*at == '#' && strchr(BLANKS, at[-1])); at++)
        if (!strchr(BLANKS, *at))
            *cursor = at + 1;
    return g_strndup(start, (gsize)(*cursor - start));
}

static EnvEntry *read_entry(const char *text, const char *at)
{
    at = skip_blanks(at);
    if (g_str_has_prefix(at, "export ") || g_str_has_prefix(at, "export\t"))
        at = skip_blanks(at + strlen("export"));
    size_t name_length = strspn(at, NAME_CHARACTERS);
    const char *sign = skip_blanks(at + name_length);
    if (name_length == 0 || *sign != '=')
        return NULL;

    EnvEntry *entry = g_new0(EnvEntry, 1);
    entry->name = g_strndup(at, name_length);
    entry->start = (size_t)(at - text);
    at = skip_blanks(sign + 1);
    entry->value = *at && strchr(QUOTES, *at) ? read_quoted(&at) : read_bare(&at);
    entry->end = (size_t)(at - text);
    return entry;
}

GPtrArray *env_file_parse(const char *text)
{
    static const char bom[] = "\xEF\xBB\xBF";
    GPtrArray *entries = g_ptr_array_new_with_free_func((GDestroyNotify)entry_free);
    int line = 1;
    for (const char *at = g_str_has_prefix(text, bom) ? text + strlen(bom) : text; *at;) {
        EnvEntry *entry = read_entry(text, at);
        if (entry) {
            entry->line = line;
            g_ptr_array_add(entries, entry);
        }
        const char *next = entry ? text + entry->end : at;
        next += strcspn(next, LINE_ENDS);
        for (next += strspn(next, LINE_ENDS); at < next; at++)
            line += *at == '\n';
    }
    return entries;
}

/* In the plainest way that reads back the same, here and in a shell as far as it can. */
static void append_assignment(GString *text, const char *name, const char *value)
{
    if (!value[strspn(value, NAME_CHARACTERS "+-./:=@,%")]) {
        g_string_append_printf(text, "%s=%s", name, value);
    } else if (!strpbrk(value, "'" LINE_ENDS)) {
        g_string_append_printf(text, "%s='%s'", name, value);
    } else {
        g_string_append_printf(text, "%s=\"", name);
        for (; *value; value++) {
            const char *special = strchr(ESCAPED, *value);
            if (special)
                g_string_append_c(text, '\\');
            g_string_append_c(text, special ? ESCAPE_LETTERS[special - ESCAPED] : *value);
        }
        g_string_append_c(text, '"');
    }
}

char *secrets_file_with(const char *env_text, const char *name, const char *value)
{
    g_autoptr(GPtrArray) entries = env_file_parse(env_text);
    GString *text = g_string_new(NULL);
    size_t copied = 0;
    FOR_EACH (const EnvEntry, entry, entries) {
        if (!g_str_equal(entry->name, name))
            continue;
        g_string_append_len(text, env_text + copied, (gssize)(entry->start - copied));
        append_assignment(text, name, value);
        copied = entry->end;
        if (env_text[copied] == '#')
            g_string_append_c(text, ' ');
    }
    g_string_append(text, env_text + copied);
    if (copied == 0) {
        const char *line_end = strstr(env_text, "\r\n") ? "\r\n" : "\n";
        if (text->len > 0 && text->str[text->len - 1] != '\n')
            g_string_append(text, line_end);
        append_assignment(text, name, value);
        g_string_append(text, line_end);
    }
    return g_string_free(text, FALSE);
}
