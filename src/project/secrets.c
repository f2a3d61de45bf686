#include "project/secrets.h"

struct Secrets {
    bool invented;
    char *top_file;
    GPtrArray *entries; /* of EnvEntry; of two for one name, the later counts */
    HiddenTexts hidden;
    GMutex mutex; /* guards `spared` */
    GStrv spared; /* the names that hold one of those */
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
    FOR_EACH_MEMBER (name, value, values)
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
    g_strfreev(secrets->hidden.forms);
    g_strfreev(secrets->hidden.words);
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

bool secrets_same_as_main(const Secrets *secrets, const char *name)
{
    const char *value = NULL;
    FOR_EACH (const EnvEntry, entry, secrets->entries)
        if (g_str_equal(entry->name, name) && g_strcmp0(entry->file, ".env") == 0)
            value = entry->value && *entry->value ? entry->value : NULL;
    return g_strcmp0(value, secrets_get(secrets, name)) == 0;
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

void secrets_declare(Secrets *secrets, Strings names)
{
    FOR_EACH_STRING (name, names) {
        hidden_texts_add(&secrets->hidden, secrets_get(secrets, name));
        hidden_texts_add(&secrets->hidden, file_value(secrets, name));
    }
}

GStrv secrets_hidden_forms(const Secrets *secrets)
{
    return strings_copy(STRINGS(secrets->hidden.forms));
}

json_t *secrets_to_json(const Secrets *secrets, Strings names)
{
    json_t *json = json_object();
    FOR_EACH_STRING (name, names) {
        const char *value = secrets_get(secrets, name);
        g_auto(GStrv) forms = value ? secret_forms(value) : NULL;
        if (forms)
            json_object_set_new(json, name, json_from_strings(STRINGS(forms)));
    }
    return json;
}

static GString *redacted_but_for_names(const Secrets *secrets, const char *bytes, size_t length)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new((GMutex *)&secrets->mutex);
    return redact(&secrets->hidden, STRINGS(secrets->spared), bytes, length);
}

void secrets_spare_name(Secrets *secrets, const char *name)
{
    g_autoptr(GString) altered = redact(&secrets->hidden, NULL, name, strlen(name));
    if (!altered)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&secrets->mutex);
    strings_add(&secrets->spared, name);
}

void secrets_spare_columns(Secrets *secrets, const Columns *columns)
{
    if (secrets->hidden.forms || secrets->hidden.words)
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
    GString *changed = redact(&secrets->hidden, NULL, text, strlen(text));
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
