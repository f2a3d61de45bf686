#include "project/secrets_file.h"

#include "base/words.h"

#define BLANKS " \t"
#define LINE_ENDS "\r\n"
#define QUOTES "\"'`"
#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

enum {
    BYTE_ORDER_MARK = 0xFEFF
};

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

/* As skip_blanks, and past what editors and pasting leave unseen: a no-break space, a byte order mark. */
static const char *skip_unseen(const char *at)
{
    for (gunichar c; c = g_utf8_get_char_validated(at, -1), *at && !strchr(LINE_ENDS, *at);
         at = g_utf8_next_char(at))
        if (c != BYTE_ORDER_MARK && !(g_unichar_validate(c) && g_unichar_isspace(c)))
            break;
    return at;
}

/* A quote that has more text after it on its line is no closing one: it opens some later value. */
static bool ends_value(const char *quote)
{
    return *quote && strchr("#" LINE_ENDS, *skip_blanks(quote + 1));
}

/* A backslash before one of `letters` stands for the character in its place in `meanings`. NULL if the quote
 * is not closed. */
static char *read_quoted(const char **cursor, const char *letters, const char *meanings)
{
    char quote = **cursor;
    g_autoptr(GString) value = g_string_new(NULL);
    const char *at = *cursor + 1;
    for (; *at && *at != quote; at++) {
        const char *escape = *at == '\\' && at[1] ? strchr(letters, at[1]) : NULL;
        if (escape) {
            g_string_append_c(value, meanings[escape - letters]);
            at++;
        } else if (at[0] != '\r' || at[1] != '\n') {
            g_string_append_c(value, *at);
        }
    }
    if (!ends_value(at))
        return NULL;
    *cursor = at + 1;
    return g_strdup(value->str);
}

/* One line between outer quotes, whatever stands inside, as npm's dotenv reads "{"a": 1}" and "C:\dir\". */
static char *read_enclosed(const char **cursor)
{
    const char *start = *cursor, *at = start + 1;
    while (!strchr(LINE_ENDS, *at) && !(*at == *start && ends_value(at)))
        at++;
    if (*at != *start)
        return NULL;
    GString *value = g_string_new_len(start + 1, at - start - 1);
    if (*start == '"') {
        g_string_replace(value, "\\n", "\n", 0);
        g_string_replace(value, "\\r", "\r", 0);
    }
    *cursor = at + 1;
    return g_string_free(value, FALSE);
}

static char *read_bare(const char **cursor)
{
    const char *start = *cursor;
    for (const char *at = start; !strchr(LINE_ENDS, *at) && !(*at == '#' && strchr(BLANKS, at[-1])); at++)
        if (!strchr(BLANKS, *at))
            *cursor = at + 1;
    return g_strndup(start, (gsize)(*cursor - start));
}

/* Whether the line after this one is neither empty, a comment nor an assignment. */
static bool next_line_continues(const char *at)
{
    at += strcspn(at, LINE_ENDS);
    at = skip_blanks(at + strspn(at, LINE_ENDS));
    const char *sign = at + strspn(at, NAME_CHARACTERS BLANKS ".-'");
    return *at && *at != '#' && *sign != '=' && *sign != ':';
}

/* Quotes that do not enclose the value are part of it: "Big" Joe. NULL for what looks like a value of several
 * lines whose closing quote is missing, since its first line alone would be wrong. */
static char *read_unenclosed(const char **cursor)
{
    const char *start = *cursor;
    size_t line_length = strcspn(start, LINE_ENDS);
    const char *closing = memchr(start + 1, *start, line_length - 1);
    if (!closing && next_line_continues(start)) {
        *cursor += line_length;
        return NULL;
    }
    *cursor = closing ? closing : start;
    g_free(read_bare(cursor));
    return g_strndup(start, (gsize)(*cursor - start));
}

/* Sets `usual` unless the value has one of the further forms. */
static char *read_value(const char **cursor, bool *usual)
{
    char quote = **cursor;
    *usual = true;
    if (!quote || !strchr(QUOTES, quote))
        return read_bare(cursor);
    char *value = read_quoted(cursor, quote == '"' ? ESCAPE_LETTERS : "", ESCAPED);
    *usual = value != NULL;
    if (!value && quote != '"')
        value = read_quoted(cursor, (char[]){quote, '\\', '\0'}, (char[]){quote, '\\'});
    value = value ? value : read_enclosed(cursor);
    return value ? value : read_unenclosed(cursor);
}

/* Moves the cursor to where the search for the next entry goes on. */
static EnvEntry *read_entry(const char *text, const char **cursor)
{
    const char *start = skip_unseen(*cursor);
    bool unusual = start != skip_blanks(*cursor);
    if (g_str_has_prefix(start, "export ") || g_str_has_prefix(start, "export\t"))
        start = skip_blanks(start + strlen("export"));
    bool quoted = *start == '\'';
    size_t name_length = strspn(start + quoted, NAME_CHARACTERS);
    const char *name_end = start + quoted + name_length;
    if (name_length == 0 || (quoted && *name_end != '\''))
        return NULL;
    const char *sign = skip_unseen(name_end + quoted);
    if (*sign != '=' && *sign != ':')
        return NULL;

    EnvEntry *entry = g_new0(EnvEntry, 1);
    entry->name = g_strndup(start + quoted, name_length);
    entry->start = (size_t)(start - text);
    entry->unusual = unusual || quoted || *sign == ':' || sign != skip_blanks(name_end);
    const char *at = skip_blanks(sign + 1);
    bool usual_value = false;
    entry->value = read_value(&at, &usual_value);
    entry->end = (size_t)(at - text);
    if (usual_value && !entry->unusual)
        *cursor = at;
    return entry;
}

static void drop_overruled(GPtrArray *entries)
{
    g_autoptr(GHashTable) usual = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (EnvEntry, entry, entries)
        if (!entry->unusual)
            g_hash_table_add(usual, entry->name);
    for (guint i = entries->len; i-- > 0;) {
        const EnvEntry *entry = entries->pdata[i];
        if (entry->unusual && g_hash_table_contains(usual, entry->name))
            g_ptr_array_remove_index(entries, i);
    }
}

GPtrArray *env_file_parse(const char *text)
{
    GPtrArray *entries = g_ptr_array_new_with_free_func((GDestroyNotify)entry_free);
    int line = 1;
    for (const char *at = skip_byte_order_mark(text); *at;) {
        const char *next = at;
        EnvEntry *entry = read_entry(text, &next);
        if (entry) {
            entry->line = line;
            g_ptr_array_add(entries, entry);
        }
        next += strcspn(next, LINE_ENDS);
        for (next += strspn(next, LINE_ENDS); at < next; at++)
            line += *at == '\n';
    }
    drop_overruled(entries);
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

static bool assigns(const char *text, const char *name, const char *value)
{
    g_autoptr(GPtrArray) entries = env_file_parse(text);
    const char *last = NULL;
    FOR_EACH (const EnvEntry, entry, entries)
        last = g_str_equal(entry->name, name) ? entry->value : last;
    return g_strcmp0(last, value) == 0;
}

char *secrets_file_with(const char *env_text, const char *name, const char *value)
{
    g_autoptr(GPtrArray) entries = env_file_parse(env_text);
    GString *text = g_string_new(NULL);
    size_t copied = 0;
    FOR_EACH (const EnvEntry, entry, entries) {
        if (!g_str_equal(entry->name, name) || entry->start < copied)
            continue;
        g_string_append_len(text, env_text + copied, (gssize)(entry->start - copied));
        append_assignment(text, name, value);
        copied = entry->end;
        if (env_text[copied] == '#')
            g_string_append_c(text, ' ');
    }
    g_string_append(text, env_text + copied);

    /* A quote that an earlier line leaves open may take in the assignment, once for each kind of quote. */
    for (size_t tries = 0; tries <= strlen(QUOTES) && !assigns(text->str, name, value); tries++) {
        const char *line_end = strstr(env_text, "\r\n") ? "\r\n" : "\n";
        if (text->len > 0 && text->str[text->len - 1] != '\n')
            g_string_append(text, line_end);
        append_assignment(text, name, value);
        g_string_append(text, line_end);
    }
    return g_string_free(text, FALSE);
}
