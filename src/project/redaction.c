#include "project/redaction.h"

#include "base/json.h"

enum {
    SHORTEST_FORM_BYTES = 4,
    SHORTEST_PART_BYTES = 8,
};

static char *json_escaped(const char *value, size_t flags)
{
    g_autoptr(json_t) json = json_text(value);
    g_autofree char *quoted = json_dumps(json, JSON_ENCODE_ANY | flags);
    return g_strndup(quoted + 1, strlen(quoted) - 2);
}

/* With \u00e9 for a letter beyond ASCII, as Python and PHP write it. Jansson's own digits are capitals. */
static char *json_escaped_lower(const char *value, size_t flags)
{
    g_autofree char *escaped = json_escaped(value, JSON_ENSURE_ASCII | flags);
    g_autoptr(GRegex) escapes = g_regex_new("\\\\u[0-9A-F]{4}", 0, 0, NULL);
    return g_regex_replace(escapes, escaped, -1, 0, "\\L\\0", 0, NULL);
}

/* As URLSearchParams writes it. */
static char *form_encoded(const char *value)
{
    g_autofree char *escaped = g_uri_escape_string(value, "* ", FALSE);
    GString *text = g_string_new(g_strdelimit(escaped, " ", '+'));
    g_string_replace(text, "~", "%7E", 0);
    return g_string_free(text, FALSE);
}

/* The part of a longer text's base64 that the value alone decides, when `before` bytes of a group of three
 * precede it: Basic authentication puts a user's name there. A short value gives itself, since so few
 * characters would turn up anywhere. */
static char *base64_within(const char *value, size_t before)
{
    if (strlen(value) < SHORTEST_PART_BYTES)
        return g_strdup(value);
    g_autofree char *bytes = g_strdup_printf("%*s%s", (int)before, "", value);
    g_autofree char *text = g_base64_encode((const guchar *)bytes, strlen(bytes));
    size_t start = (before * 8 + 5) / 6;
    return g_strndup(text + start, strlen(bytes) * 8 / 6 - start);
}

GStrv secret_forms(const char *value)
{
    char *forms[] = {
        g_strdup(value),
        g_uri_escape_string(value, NULL, FALSE),
        g_uri_escape_string(value, "!'()*", FALSE), /* encodeURIComponent */
        /* pasted into a URL, which is then parsed */
        g_uri_escape_string(value, "!$%&()*+,/:;=?@[\\]^`{|}", FALSE),
        form_encoded(value),
        json_escaped(value, 0),
        json_escaped(value, JSON_ESCAPE_SLASH),
        base64_within(value, 0),
        base64_within(value, 1),
        base64_within(value, 2),
        json_escaped(value, JSON_ENSURE_ASCII),
        json_escaped_lower(value, 0),
        json_escaped_lower(value, JSON_ESCAPE_SLASH),
        NULL,
    };
    return g_memdup2((void *)forms, sizeof forms);
}

static int longer_first(const void *a, const void *b)
{
    return (int)strlen(*(char *const *)b) - (int)strlen(*(char *const *)a);
}

void hidden_texts_add(HiddenTexts *texts, const char *value)
{
    if (!value)
        return;
    if (strlen(value) < SHORTEST_FORM_BYTES) {
        strings_add(&texts->words, value);
        return;
    }
    g_auto(GStrv) forms = secret_forms(value);
    FOR_EACH_STRING (form, forms)
        strings_add(&texts->forms, form);

    /* Logs are redacted line by line, and a private key has many. */
    g_auto(GStrv) lines = g_strsplit_set(value, "\r\n", -1);
    for (char **line = lines; *line; line++)
        if (strlen(g_strstrip(*line)) >= SHORTEST_PART_BYTES)
            strings_add(&texts->forms, *line);
    qsort((void *)texts->forms, g_strv_length(texts->forms), sizeof(char *), longer_first);
}

/* Text that is searched for secrets. They may overlap, so all are found before any is replaced. */
typedef struct {
    const char *bytes;
    size_t length;
    Strings spared;
    bool *hidden; /* for each byte; NULL until one is */
} Redaction;

static bool is_word_byte(const Redaction *search, size_t at)
{
    return at < search->length && (g_ascii_isalnum(search->bytes[at]) || search->bytes[at] == '_');
}

static bool is_word(const Redaction *search, size_t at, size_t size)
{
    return !(at > 0 && is_word_byte(search, at - 1)) && !is_word_byte(search, at + size);
}

static bool is_within_spared_name(const Redaction *search, size_t at, size_t size)
{
    FOR_EACH_STRING (name, search->spared) {
        size_t length = strlen(name);
        for (size_t start = at + size - MIN(length, at + size); start <= at; start++)
            if (start + length <= search->length && memcmp(search->bytes + start, name, length) == 0 &&
                is_word(search, start, length))
                return true;
    }
    return false;
}

static void search_hide(Redaction *search, size_t at, size_t size)
{
    if (!search->hidden)
        search->hidden = g_new0(bool, search->length);
    memset(search->hidden + at, true, size);
}

static void search_mark(Redaction *search, const char *form, bool as_word)
{
    size_t size = strlen(form);
    const char *end = search->bytes + search->length;
    for (const char *found = search->bytes; (found = memmem(found, (size_t)(end - found), form, size));
         found++) {
        size_t at = (size_t)(found - search->bytes);
        if ((!as_word || is_word(search, at, size)) && !is_within_spared_name(search, at, size))
            search_hide(search, at, size);
    }
}

/* Messages cut a long value short, which may leave the start of a secret before "…" or a quote and "…". */
static void search_mark_cut(Redaction *search, Strings forms)
{
    static const char ellipsis[] = "…";
    const char *end = search->bytes + search->length;
    for (const char *found = search->bytes;
         (found = memmem(found, (size_t)(end - found), ellipsis, strlen(ellipsis))); found++) {
        size_t cut = (size_t)(found - search->bytes);
        cut -= cut > 0 && (found[-1] == '"' || found[-1] == '\'');
        FOR_EACH_STRING (form, forms) {
            size_t size = strnlen(form, cut);
            while (size >= SHORTEST_PART_BYTES && memcmp(search->bytes + cut - size, form, size) != 0)
                size--;
            if (size >= SHORTEST_PART_BYTES)
                search_hide(search, cut - size, size);
        }
    }
}

GString *redact(const HiddenTexts *texts, Strings spared, const char *bytes, size_t length)
{
    Redaction search = {bytes, length, spared, NULL};
    FOR_EACH_STRING (form, texts->forms)
        search_mark(&search, form, false);
    FOR_EACH_STRING (word, texts->words)
        search_mark(&search, word, true);
    if (texts->forms)
        search_mark_cut(&search, STRINGS(texts->forms));
    g_autofree bool *hidden = search.hidden;
    if (!hidden)
        return NULL;

    GString *text = g_string_sized_new(length);
    for (size_t i = 0; i < length; i++) {
        if (!hidden[i])
            g_string_append_c(text, bytes[i]);
        else if (i == 0 || !hidden[i - 1])
            g_string_append(text, SECRET_MARK);
    }
    return text;
}
