#include "project/engines.h"

#include "base/duration.h"
#include "project/secrets_file.h"

#define NAME_PATTERN "^[a-z0-9_][a-z0-9_-]{0,63}\\z"

enum {
    DEFAULT_COPY_ROWS = 10 * 1000 * 1000,
    DEFAULT_TIMEOUT_MS = 6 * 60 * 60 * 1000,
};

static const Strings KEYS = WORDS("url", "token", "catalog", "schema", "maxCopyRows", "timeout");

static void engine_config_free(gpointer data)
{
    EngineConfig *config = data;
    g_free(config->name);
    g_free(config->url);
    g_free(config->token);
    g_free(config->catalog);
    g_free(config->schema);
    g_free(config);
}

/* The value is not quoted, since it may be a secret in the wrong place. */
static bool refuse(const EngineConfig *config, const char *key, const char *wanted, GError **error)
{
    return fail(error, PROBLEM_CONFIG_INVALID, "`engines.%s.%s` must be %s", config->name, key, wanted);
}

static bool read_url(EngineConfig *config, const char *text, GError **error)
{
    string_set(&config->url, text);
    return (*text == '$' ? secret_name_is_valid(text + 1)
                         : g_regex_match_simple("^https?://\\S+\\z", text, 0, 0)) ||
           refuse(config, "url", "an http(s) URL, or $ and the name of a secret", error);
}

static bool read_token(EngineConfig *config, const char *text, GError **error)
{
    string_set(&config->token, text + (*text == '$'));
    return secret_name_is_valid(config->token) ||
           refuse(config, "token", "the name of a secret, such as \"TRINO_TOKEN\", and not the token itself",
                  error);
}

static bool read_name(const EngineConfig *config, char **field, const char *key, const char *text,
                      GError **error)
{
    g_free(*field);
    *field = g_ascii_strdown(text, -1);
    return g_regex_match_simple(NAME_PATTERN, *field, 0, 0) ||
           refuse(config, key, "a name of letters, digits, _ and -", error);
}

static bool read_key(EngineConfig *config, const char *key, const json_t *value, GError **error)
{
    const char *text = json_is_string(value) ? json_string_value(value) : "";
    if (g_str_equal(key, "url"))
        return read_url(config, text, error);
    if (g_str_equal(key, "token"))
        return read_token(config, text, error);
    if (g_str_equal(key, "catalog") || g_str_equal(key, "schema"))
        return read_name(config, g_str_equal(key, "catalog") ? &config->catalog : &config->schema, key, text,
                         error);
    if (g_str_equal(key, "timeout"))
        return (duration_parse(text, &config->timeout_ms) && config->timeout_ms > 0) ||
               refuse(config, key, "a length of time, such as \"2 hours\"", error);
    if (g_str_equal(key, "maxCopyRows")) {
        double count = json_number_value(value);
        config->max_copy_rows = (int64_t)CLAMP(count, 0, 1e15);
        return (json_is_number(value) && (double)config->max_copy_rows == count) ||
               refuse(config, key, "a whole number", error);
    }
    g_autofree char *known = strings_join(KEYS, ", ");
    fail(error, PROBLEM_CONFIG_INVALID, "the engine `%s` does not take `%s`", config->name, key);
    problem_hint(*error, "Its keys are %s.", known);
    return problem_suggest(*error, key, KEYS);
}

static bool read_engine(GPtrArray *engines, const char *name, json_t *settings, GError **error)
{
    if (!g_regex_match_simple(NAME_PATTERN, name, 0, 0))
        return fail(error, PROBLEM_CONFIG_INVALID,
                    "an engine's name has small letters, digits, _ and -, unlike `%s`", name);
    EngineConfig *config = (EngineConfig *)engines_find(engines, name);
    if (!config) {
        config = g_new(EngineConfig, 1);
        *config = (EngineConfig){g_strdup(name), .schema = g_strdup("croft"),
                                 .max_copy_rows = DEFAULT_COPY_ROWS, .timeout_ms = DEFAULT_TIMEOUT_MS};
        g_ptr_array_add(engines, config);
    }
    FOR_EACH_MEMBER (key, value, settings)
        if (!read_key(config, key, value, error))
            return false;
    if (json_is_object(settings) && config->url && config->catalog)
        return true;
    fail(error, PROBLEM_CONFIG_INVALID, "the engine `%s` needs a `url` and a `catalog`", name);
    return problem_hint(*error,
                        "Write {\"url\": \"$TRINO_URL\", \"catalog\": \"lake\", \"schema\": \"croft\"}.");
}

/* One would copy the other's table over itself. */
static bool require_own_schemas(const GPtrArray *engines, GError **error)
{
    FOR_EACH (const EngineConfig, config, engines) {
        FOR_EACH (const EngineConfig, other, engines) {
            if (other_index >= config_index ||
                !strings_equal(WORDS(config->url, config->catalog, config->schema),
                               WORDS(other->url, other->catalog, other->schema)))
                continue;
            fail(error, PROBLEM_CONFIG_INVALID, "the engines `%s` and `%s` would share one schema",
                 other->name, config->name);
            return problem_hint(*error, "Give each a `schema` of its own.");
        }
    }
    return true;
}

bool engines_read(GPtrArray **engines, const json_t *value, GError **error)
{
    if (!json_is_object(value))
        return fail(error, PROBLEM_CONFIG_INVALID,
                    "`engines` must be an object, with an entry for each cluster");
    *engines = *engines ? *engines : g_ptr_array_new_with_free_func(engine_config_free);
    FOR_EACH_MEMBER (name, settings, value)
        if (!read_engine(*engines, name, settings, error))
            return false;
    return require_own_schemas(*engines, error);
}

void engines_enter_environment(GPtrArray *engines, const char *environment)
{
    for (guint i = 0; engines && i < engines->len; i++) {
        EngineConfig *config = engines->pdata[i];
        g_autofree char *shared = config->schema;
        config->schema = g_strjoin("_", shared, environment, NULL);
    }
}

const EngineConfig *engines_find(const GPtrArray *engines, const char *name)
{
    for (guint i = 0; engines && i < engines->len; i++)
        if (g_strcmp0(((const EngineConfig *)engines->pdata[i])->name, name) == 0)
            return engines->pdata[i];
    return NULL;
}

const EngineConfig *engines_require(const GPtrArray *engines, const char *name, ProblemCode code,
                                    GError **error)
{
    const EngineConfig *config = engines_find(engines, name);
    if (config)
        return config;
    g_auto(GStrv) names = NULL;
    for (guint i = 0; engines && i < engines->len; i++)
        strings_add(&names, ((const EngineConfig *)engines->pdata[i])->name);
    fail(error, code, "croft.json has no engine `%s`", name);
    problem_hint(*error, "Add it under `engines`: `croft docs engines` shows how.");
    problem_suggest(*error, name, STRINGS(names));
    return NULL;
}

GStrv engine_secrets(const EngineConfig *config)
{
    GStrv names = strings_copy(NULL);
    if (*config->url == '$')
        strings_add(&names, config->url + 1);
    if (config->token)
        strings_add(&names, config->token);
    return names;
}

void engines_declare_secrets(const GPtrArray *engines, Secrets *secrets)
{
    for (guint i = 0; engines && i < engines->len; i++) {
        g_auto(GStrv) names = engine_secrets(engines->pdata[i]);
        secrets_declare(secrets, STRINGS(names));
    }
}
