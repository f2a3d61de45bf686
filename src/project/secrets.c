#include "project/secrets.h"

enum {
    SHORTEST_FORM_BYTES = 4,
    SHORTEST_PART_BYTES = 8,
};

struct Secrets {
    bool invented;
    char *top_file;
    GPtrArray *entries; /* of EnvEntry; of two for one name, the later counts */
    GStrv forms;        /* hidden wherever they stand */
    GStrv words;        /* too short for that */
    GMutex mutex;       /* guards `spared` */
    GStrv spared;       /* the names that hold one of the above */
};

static bool read_entries(Secrets *secrets, const char *root, const char *file, GError **error)
{
    g_autofree char *path = g_build_filename(root, file, NULL);
    g_autofree char *text = NULL;
    gsize length = 0;
    /* A folder of that name is a Python environment. */
    bool present = g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_DIR);
    if (present && !g_file_get_contents(path, &text, &length, error))
        return fail_as(error, PROBLEM_IO_ERROR);
    if (text && strlen(text) != length) {
        fail(error, PROBLEM_CONFIG_INVALID, "%s holds NUL bytes, as a file saved in UTF-16 does", file);
        problem_at(*error, file, 0, 0);
        return problem_hint(*error, "Save it as UTF-8.");
    }
    GPtrArray *entries = env_file_parse(text ? text : "");
    FOR_EACH (EnvEntry, entry, entries)
        entry->file = file;
    if (secrets->entries)
        g_ptr_array_extend_and_steal(secrets->entries, entries);
    else
        secrets->entries = entries;
    return true;
}

Secrets *secrets_load(const char *root, const char *environment, GError **error)
{
    g_autoptr(Secrets) secrets = g_new0(Secrets, 1);
    g_mutex_init(&secrets->mutex);
    secrets->top_file = g_strjoin(".", ".env", environment, NULL);
    bool read = read_entries(secrets, root, ".env", error) &&
                (!environment || read_entries(secrets, root, secrets->top_file, error));
    return read ? g_steal_pointer(&secrets) : NULL;
}

Secrets *secrets_invent(json_t *values)
{
    Secrets *secrets = g_new0(Secrets, 1);
    g_mutex_init(&secrets->mutex);
    secrets->invented = true;
    secrets->top_file = g_strdup(".env");
    secrets->entries = env_file_parse("");
    const char *name;
    json_t *value;
    json_object_foreach (values, name, value)
        g_ptr_array_add(secrets->entries,
                        g_memdup2(&(EnvEntry){g_strdup(name), .value = g_strdup(json_string_value(value))},
                                  sizeof(EnvEntry)));
    return secrets;
}

void secrets_free(Secrets *secrets)
{
    if (!secrets)
        return;
    g_free(secrets->top_file);
    g_clear_pointer(&secrets->entries, g_ptr_array_unref);
    g_strfreev(secrets->forms);
    g_strfreev(secrets->words);
    g_strfreev(secrets->spared);
    g_mutex_clear(&secrets->mutex);
    g_free(secrets);
}

static const EnvEntry *last_entry(const Secrets *secrets, const char *name)
{
    const EnvEntry *last = NULL;
    FOR_EACH (const EnvEntry, entry, secrets->entries)
        if (g_str_equal(entry->name, name))
            last = entry;
    return last;
}

static const char *file_value(const Secrets *secrets, const char *name)
{
    const EnvEntry *entry = last_entry(secrets, name);
    return entry && entry->value && *entry->value ? entry->value : NULL;
}

bool secrets_in_file(const Secrets *secrets, const char *name)
{
    const char *value = file_value(secrets, name);
    return value && *value;
}

const char *secrets_top_file(const Secrets *secrets)
{
    return secrets->top_file;
}

const char *secrets_file_of(const Secrets *secrets, const char *name)
{
    return secrets_in_file(secrets, name) ? last_entry(secrets, name)->file : NULL;
}

GStrv secrets_file_names(const Secrets *secrets)
{
    GStrv names = strings_copy(NULL);
    FOR_EACH (const EnvEntry, entry, secrets->entries)
        if (secrets_in_file(secrets, entry->name))
            strings_add(&names, entry->name);
    return names;
}

bool secrets_in_environment(const Secrets *secrets, const char *name)
{
    const char *value = secrets->invented ? NULL : g_getenv(name);
    return value && *value;
}

const char *secrets_get(const Secrets *secrets, const char *name)
{
    return secrets_in_environment(secrets, name) ? g_getenv(name) : file_value(secrets, name);
}

bool secrets_require(const Secrets *secrets, const char *name, GError **error)
{
    if (secrets_get(secrets, name))
        return true;
    const EnvEntry *entry = last_entry(secrets, name);
    fail(error, PROBLEM_SECRET_MISSING, "the secret %s %s", name,
         !entry         ? "is not set"
         : entry->value ? "is empty"
                        : "has a quote that does not close its value");
    problem_hint(*error, "Set it with `croft secrets set %s`, in %s, or in the environment.", name,
                 secrets->top_file);
    problem_detail(*error, "secret", json_text(name));
    if (entry)
        return problem_at(*error, entry->file, entry->line, 0);

    g_auto(GStrv) names = NULL;
    FOR_EACH (const EnvEntry, other, secrets->entries)
        strings_add(&names, other->name);
    return problem_suggest(*error, name, STRINGS(names));
}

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

/* Saved responses refer to a form by its index, so new ones go last. */
static GStrv value_forms(const char *value)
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

static void hide_value(Secrets *secrets, const char *value)
{
    if (!value)
        return;
    if (strlen(value) < SHORTEST_FORM_BYTES) {
        strings_add(&secrets->words, value);
        return;
    }
    g_auto(GStrv) forms = value_forms(value);
    FOR_EACH_STRING (form, forms)
        strings_add(&secrets->forms, form);

    /* Logs are redacted line by line, and a private key has many. */
    g_auto(GStrv) lines = g_strsplit_set(value, "\r\n", -1);
    for (char **line = lines; *line; line++)
        if (strlen(g_strstrip(*line)) >= SHORTEST_PART_BYTES)
            strings_add(&secrets->forms, *line);
}

static int longer_first(const void *a, const void *b)
{
    return (int)strlen(*(char *const *)b) - (int)strlen(*(char *const *)a);
}

void secrets_declare(Secrets *secrets, Strings names)
{
    FOR_EACH_STRING (name, names) {
        hide_value(secrets, secrets_get(secrets, name));
        hide_value(secrets, file_value(secrets, name));
    }
    if (secrets->forms)
        qsort((void *)secrets->forms, g_strv_length(secrets->forms), sizeof(char *), longer_first);
}

GStrv secrets_hidden_forms(const Secrets *secrets)
{
    return strings_copy(STRINGS(secrets->forms));
}

json_t *secrets_to_json(const Secrets *secrets, Strings names)
{
    json_t *json = json_object();
    FOR_EACH_STRING (name, names) {
        const char *value = secrets_get(secrets, name);
        g_auto(GStrv) forms = value ? value_forms(value) : NULL;
        if (forms)
            json_object_set_new(json, name, json_from_strings(STRINGS(forms)));
    }
    return json;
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

/* NULL when there is nothing to hide. */
static GString *redacted(const Secrets *secrets, Strings spared, const char *bytes, size_t length)
{
    Redaction search = {bytes, length, spared, NULL};
    FOR_EACH_STRING (form, secrets->forms)
        search_mark(&search, form, false);
    FOR_EACH_STRING (word, secrets->words)
        search_mark(&search, word, true);
    if (secrets->forms)
        search_mark_cut(&search, STRINGS(secrets->forms));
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

static GString *redacted_but_for_names(const Secrets *secrets, const char *bytes, size_t length)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new((GMutex *)&secrets->mutex);
    return redacted(secrets, STRINGS(secrets->spared), bytes, length);
}

void secrets_spare_name(Secrets *secrets, const char *name)
{
    g_autoptr(GString) altered = redacted(secrets, NULL, name, strlen(name));
    if (!altered)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&secrets->mutex);
    strings_add(&secrets->spared, name);
}

void secrets_spare_columns(Secrets *secrets, const Columns *columns)
{
    if (secrets->forms || secrets->words)
        FOR_EACH (const Column, column, columns)
            secrets_spare_name(secrets, column->name);
}

char *secrets_redact(const Secrets *secrets, const char *text)
{
    GString *changed = text ? redacted_but_for_names(secrets, text, strlen(text)) : NULL;
    return changed ? g_string_free(changed, FALSE) : g_strdup(text);
}

char *secrets_redact_value(const Secrets *secrets, const char *text)
{
    GString *changed = redacted(secrets, NULL, text, strlen(text));
    return changed ? g_string_free(changed, FALSE) : g_strdup(text);
}

/* Whether a field holds a name, a time or one of croft's own words, and never free text. */
static bool is_fixed_field(const char *name, const json_t *value)
{
    static const char *const fixed[] = {"action", "asset", "docs",      "expiresAt",     "finishedAt",
                                        "kind",   "runId", "severity",  "lastSuccessAt", "startedAt",
                                        "status", "token", "trashedAt", "type",          NULL};
    const char *text = json_string_value(value);
    return text && (g_str_equal(name, "code") ? problem_code_is_known(text) : strings_contain(fixed, name));
}

json_t *secrets_redact_json(const Secrets *secrets, const json_t *json)
{
    if (json_is_string(json)) {
        g_autoptr(GString) text =
            redacted_but_for_names(secrets, json_string_value(json), json_string_length(json));
        return text ? json_text(text->str) : json_deep_copy(json);
    }
    if (json_is_array(json)) {
        json_t *array = json_array();
        FOR_EACH_JSON (item, json)
            json_array_append_new(array, secrets_redact_json(secrets, item));
        return array;
    }
    if (!json_is_object(json))
        return json_deep_copy(json);
    json_t *object = json_object();
    const char *name = NULL;
    size_t length = 0;
    json_t *value = NULL;
    json_object_keylen_foreach((json_t *)json, name, length, value)
    {
        json_t *copy =
            is_fixed_field(name, value) ? json_deep_copy(value) : secrets_redact_json(secrets, value);
        json_object_setn_new_nocheck(object, name, length, copy);
    }
    return object;
}
