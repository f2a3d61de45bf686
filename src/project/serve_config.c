#include "project/serve_config.h"

#include "base/words.h"
#include "project/config_error.h"

enum {
    DAY_MS = 24 * 60 * 60 * 1000,
    MOST_CONCURRENT = 64,
    MOST_BYTES = 1 << 30,
};

#define HOST_PATTERN "([a-z0-9_.-]+|\\[[0-9a-f:.]+\\])"

void serve_config_init(ServeConfig *config)
{
    *config = (ServeConfig){.host = g_strdup("127.0.0.1"),
                            .port = 7447,
                            .query_timeout_ms = 30000,
                            .max_concurrent = 4,
                            .max_rows = 100000,
                            .max_bytes = 64 << 20};
}

void serve_config_clear(ServeConfig *config)
{
    g_free(config->host);
    g_strfreev(config->allow_origins);
    g_strfreev(config->allow_hosts);
}

static bool read_number(int64_t *field, int least, int most, const char *key, const json_t *value,
                        GError **error)
{
    double number = json_number_value(value);
    if (json_is_number(value) && number >= least && number <= most && number == (int)number) {
        *field = (int)number;
        return true;
    }
    g_autofree char *most_text = count_text(most);
    g_autofree char *wanted = g_strdup_printf("a whole number from %d to %s", least, most_text);
    return fail_setting(error, key, value, wanted);
}

static bool read_list(GStrv *list, const char *pattern, const char *wanted, const char *key,
                      const json_t *value, GError **error)
{
    FOR_EACH_JSON (item, value) {
        g_autofree char *text = g_ascii_strdown(json_is_string(item) ? json_string_value(item) : "", -1);
        if (!g_regex_match_simple(pattern, text, G_REGEX_ANCHORED, 0))
            return fail_setting(error, key, item, wanted);
        strings_add(list, text);
    }
    return json_is_array(value) || fail_setting(error, key, value, wanted);
}

static bool read_key(ServeConfig *config, const char *key, const json_t *value, GError **error)
{
    g_autofree char *path = g_strconcat("serve.", key, NULL);
    if (g_str_equal(key, "host")) {
        string_set(&config->host, json_string_value(value));
        return json_string_length(value) ||
               fail_setting(error, path, value, "an address, such as \"127.0.0.1\"");
    }
    if (g_str_equal(key, "port"))
        return read_number(&config->port, 0, HIGHEST_PORT, path, value, error);
    if (g_str_equal(key, "queryTimeoutMs"))
        return read_number(&config->query_timeout_ms, 1, DAY_MS, path, value, error);
    if (g_str_equal(key, "maxConcurrent"))
        return read_number(&config->max_concurrent, 1, MOST_CONCURRENT, path, value, error);
    if (g_str_equal(key, "maxRows"))
        return read_number(&config->max_rows, 1, G_MAXINT, path, value, error);
    if (g_str_equal(key, "maxBytes"))
        return read_number(&config->max_bytes, 1, MOST_BYTES, path, value, error);
    if (g_str_equal(key, "allowOrigins"))
        return read_list(&config->allow_origins, "(\\*|[a-z][a-z0-9+.-]*://" HOST_PATTERN "(:[0-9]+)?)\\z",
                         "a list of origins without a path, such as [\"https://app.example.com\"]", path,
                         value, error);
    if (g_str_equal(key, "allowHosts"))
        return read_list(&config->allow_hosts, HOST_PATTERN "\\z",
                         "a list of names without a port, such as [\"data.example.com\"]", path, value,
                         error);

    Strings keys = WORDS("host", "port", "queryTimeoutMs", "maxConcurrent", "maxRows", "maxBytes",
                         "allowOrigins", "allowHosts");
    g_autofree char *known = strings_join(keys, ", ");
    fail(error, PROBLEM_CONFIG_INVALID, "`serve` does not take `%s`", key);
    problem_hint(*error, "Its keys are %s.", known);
    return problem_suggest(*error, key, keys);
}

bool serve_config_read(ServeConfig *config, const json_t *json, GError **error)
{
    FOR_EACH_MEMBER (key, value, json)
        if (!read_key(config, key, value, error))
            return false;
    return json_is_object(json) ||
           fail(error, PROBLEM_CONFIG_INVALID, "`serve` must be an object, such as {\"port\": 7447}");
}
