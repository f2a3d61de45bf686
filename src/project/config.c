#include "project/config.h"

#include "base/duration.h"
#include "base/file.h"
#include "project/config_error.h"
#include "project/engines.h"
#include "project/secrets_file.h"
#include "project/source.h"
#include "project/zones.h"
#include "sql/place.h"
#include "store/replica/read_copy.h"

#include <stdlib.h>

#define CONFIG_FILE "croft.json"

enum {
    DEFAULT_CONCURRENCY = 8,
    MOST_THREADS = 1024
};

#define SETTINGS                                                                                 \
    "database", "timezone", "memoryLimit", "threads", "concurrency", "notify", "incrementalSql", \
        "keepChanges", "readCopy", "serve", "vars", "engines"
static const Strings KEYS = WORDS(SETTINGS, "environments", "$schema");
static const Strings ENVIRONMENT_KEYS = WORDS(SETTINGS, "publish", "schedules");

/* Settings that other programs have, and what takes their place here. */
static const struct {
    const char *key, *hint;
} FOREIGN_KEYS[] = {
    {"stateDir",
     "Remove it: croft's working files are always in .croft/, which may be a link to another folder. "
     "`database` says where the tables are."},
    {"secretsFrom",
     "Remove it, and have your secret manager start croft, as in `op run -- croft run`: secrets come "
     "from the environment and from .env, which may be a link."},
};

char *config_find_root(const char *folder, GError **error)
{
    g_autofree char *start = realpath(folder, NULL);
    for (g_autofree char *at = g_strdup(start); at;) {
        g_autofree char *path = g_build_filename(at, CONFIG_FILE, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&at);
        g_autofree char *parent = g_str_equal(at, "/") ? NULL : g_path_get_dirname(at);
        string_set(&at, parent);
    }
    fail(error, PROBLEM_PROJECT_NOT_FOUND, "there is no " CONFIG_FILE " in %s or above it",
         start ? start : folder);
    return NULL;
}

static bool is_inside(const char *path, const char *root, const char *name)
{
    g_autofree char *folder = g_strconcat(root, "/", name, "/", NULL);
    return g_str_has_prefix(path, folder);
}

static bool read_database(Config *config, const char *root, const json_t *value, GError **error)
{
    const char *name = json_string_value(value);
    g_autofree char *path = name ? g_canonicalize_filename(name, root) : NULL;
    bool is_file = name && !g_str_has_suffix(name, "/") && !g_file_test(path, G_FILE_TEST_IS_DIR);
    if (!is_file || *name == ':' || *name == '~' || g_str_has_prefix(name, "md:") || strstr(name, "://")) {
        fail_setting(error, "database", value, "the path of a file");
        return problem_hint(*error, "Write it relative to the project, or in full: \"warehouse.duckdb\".");
    }
    if (is_inside(path, root, "files") || is_inside(path, root, ".croft")) {
        fail_setting(error, "database", value, "outside files/ and .croft/");
        return problem_hint(
            *error, "Queries can read all of files/, and .croft/ may be deleted. Choose another folder.");
    }
    string_set(&config->database, name);
    return true;
}

static bool read_timezone(Config *config, const json_t *value, GError **error)
{
    const char *name = json_string_value(value);
    g_autofree char *zone = name ? zone_find(name) : NULL;
    if (zone) {
        string_set(&config->timezone, zone);
        return true;
    }
    fail_setting(error, "timezone", value, "the IANA name of a time zone");
    problem_hint(*error, "Names look like \"Europe/Berlin\", \"America/New_York\" and \"UTC\".");
    g_auto(GStrv) zones = zone_names();
    g_autofree char *typed = g_strdelimit(g_strdup(name ? name : ""), " ", '_');
    /* Every abbreviation is one letter from another. */
    return strlen(typed) > 3 && problem_suggest(*error, typed, STRINGS(zones));
}

static bool read_memory_limit(Config *config, const json_t *value, GError **error)
{
    const char *size = json_string_value(value);
    if (size &&
        g_regex_match_simple("^\\d{1,9}(\\.\\d+)? ?([KMGT]i?B|[KMGT])$", size,
                             G_REGEX_CASELESS | G_REGEX_DOLLAR_ENDONLY, 0) &&
        g_ascii_strtod(size, NULL) > 0) {
        string_set(&config->memory_limit, size);
        return true;
    }
    fail_setting(error, "memoryLimit", value, "a size with its unit");
    return problem_hint(*error, "Write it as \"512MB\" or \"4GB\".");
}

static bool read_count(int *count, const char *key, const json_t *value, GError **error)
{
    double number = json_number_value(value);
    if (number >= 1 && number <= MOST_THREADS && number == (int)number) {
        *count = (int)number;
        return true;
    }
    g_autofree char *wanted = g_strdup_printf("a whole number from 1 to %d", MOST_THREADS);
    return fail_setting(error, key, value, wanted);
}

const char *config_webhook_secret(const Config *config)
{
    return config->webhook && *config->webhook == '$' ? config->webhook + 1 : NULL;
}

/* A wrong one is not quoted, since it may be nearly right. */
static bool read_webhook(Config *config, const json_t *value, GError **error)
{
    const char *text = json_string_value(value);
    if (text && (*text == '$' ? secret_name_is_valid(text + 1)
                              : g_regex_match_simple("^https?://\\S+\\z", text, 0, 0))) {
        string_set(&config->webhook, text);
        return true;
    }
    fail(error, PROBLEM_CONFIG_INVALID,
         "`notify.webhook` must be an http(s) URL, or $ and the name of a secret");
    return problem_hint(*error, "Write \"$ALERTS\", and save the URL with `croft secrets set ALERTS`.");
}

static bool read_notify(Config *config, const json_t *notify, GError **error)
{
    if (!json_is_object(notify))
        return fail(error, PROBLEM_CONFIG_INVALID,
                    "`notify` must be an object, such as {\"webhook\": \"$ALERTS\"}");
    FOR_EACH_MEMBER (key, value, notify) {
        if (!strings_contain(WORDS("webhook", "desktop"), key)) {
            fail(error, PROBLEM_CONFIG_INVALID, "`notify` does not take `%s`", key);
            problem_hint(*error, "Its keys are webhook and desktop.");
            return problem_suggest(*error, key, WORDS("webhook", "desktop"));
        }
    }
    const json_t *desktop = json_object_get(notify, "desktop");
    const json_t *webhook = json_object_get(notify, "webhook");
    config->desktop = json_is_true(desktop);
    return (!desktop || json_is_boolean(desktop) ||
            fail_setting(error, "notify.desktop", desktop, "true or false")) &&
           (!webhook || read_webhook(config, webhook, error));
}

static bool read_incremental_sql(Config *config, const json_t *value, GError **error)
{
    int index = json_is_string(value)
                    ? strings_index(WORDS("auto", "always", "never"), json_string_value(value))
                    : -1;
    config->incremental_sql = MAX(index, 0);
    return index >= 0 || fail_setting(error, "incrementalSql", value, "\"auto\", \"always\" or \"never\"");
}

static bool read_keep_changes(Config *config, const json_t *value, GError **error)
{
    int64_t ms = 0;
    bool parsed = json_is_string(value) && duration_parse(json_string_value(value), &ms);
    config->keep_changes_us = ms * 1000;
    return parsed || fail_setting(error, "keepChanges", value, "a length of time, such as \"7 days\"");
}

/* DuckDB does not tell names apart by case. */
static bool read_variables(Config *config, const json_t *variables, GError **error)
{
    if (!json_is_object(variables))
        return fail_setting(error, "vars", variables, "an object, such as {\"region\": \"EU\"}");
    config->variables = config->variables ? config->variables : json_object();
    FOR_EACH_MEMBER (name, value, variables) {
        if (!*name)
            return fail(error, PROBLEM_CONFIG_INVALID, "a variable in `vars` has no name");
        FOR_EACH_MEMBER (other, known, config->variables)
            if (g_ascii_strcasecmp(name, other) == 0 && !g_str_equal(name, other))
                return fail(error, PROBLEM_CONFIG_INVALID, "the variables `%s` and `%s` are one name in SQL",
                            other, name);
        json_object_set(config->variables, name, value);
    }
    return true;
}

static bool read_flag(bool *flag, const char *key, const json_t *value, GError **error)
{
    *flag = json_is_true(value);
    return json_is_boolean(value) || fail_setting(error, key, value, "true or false");
}

static bool require_known(const char *key, const char *owner, Strings keys, GError **error)
{
    if (strings_contain(keys, key))
        return true;
    fail(error, PROBLEM_CONFIG_INVALID, "%s does not take `%s`", owner, key);
    for (size_t i = 0; i < G_N_ELEMENTS(FOREIGN_KEYS); i++)
        if (g_str_equal(FOREIGN_KEYS[i].key, key))
            return problem_hint(*error, "%s", FOREIGN_KEYS[i].hint);
    g_autofree char *known = strings_join(keys, ", ");
    problem_hint(*error, "Its keys are %s.", known);
    return problem_suggest(*error, key, keys);
}

static bool read_key(Config *config, const char *root, const char *key, const json_t *value, GError **error)
{
    if (g_str_equal(key, "database"))
        return read_database(config, root, value, error);
    if (g_str_equal(key, "timezone"))
        return read_timezone(config, value, error);
    if (g_str_equal(key, "memoryLimit"))
        return read_memory_limit(config, value, error);
    if (g_str_equal(key, "threads"))
        return read_count(&config->threads, key, value, error);
    if (g_str_equal(key, "concurrency"))
        return read_count(&config->concurrency, key, value, error);
    if (g_str_equal(key, "notify"))
        return read_notify(config, value, error);
    if (g_str_equal(key, "incrementalSql"))
        return read_incremental_sql(config, value, error);
    if (g_str_equal(key, "keepChanges"))
        return read_keep_changes(config, value, error);
    if (g_str_equal(key, "readCopy"))
        return read_flag(&config->read_copy, key, value, error);
    if (g_str_equal(key, "publish"))
        return read_flag(&config->publish, key, value, error);
    if (g_str_equal(key, "schedules"))
        return read_flag(&config->schedules, key, value, error);
    if (g_str_equal(key, "vars"))
        return read_variables(config, value, error);
    if (g_str_equal(key, "engines"))
        return engines_read(&config->engines, value, error);
    if (g_str_equal(key, "serve"))
        return serve_config_read(&config->serve, value, error);
    if (g_str_equal(key, "environments"))
        return json_is_object(value) || fail_setting(error, key, value, "an object, such as {\"dev\": {}}");
    return json_is_string(value) || fail_setting(error, key, value, "the path of a JSON schema");
}

static json_t *parse(const char *text, GError **error)
{
    json_error_t cause;
    g_autoptr(json_t) json = json_loads(text, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &cause);
    if (json_is_object(json))
        return g_steal_pointer(&json);
    if (json) {
        fail(error, PROBLEM_CONFIG_INVALID, CONFIG_FILE " must hold an object");
    } else {
        fail(error, PROBLEM_CONFIG_INVALID, CONFIG_FILE " is not valid JSON: %s", cause.text);
        problem_at(*error, CONFIG_FILE, MAX(cause.line, 0), MAX(cause.column, 0));
    }
    problem_hint(*error,
                 "Write it as {\"timezone\": \"Europe/Berlin\"}, or {} for the defaults: double quotes, "
                 "no comments, and no comma after the last value.");
    return NULL;
}

/* croft.json, as it was read. */
typedef struct {
    const char *root, *text;
    json_t *json;
} ConfigFile;

/* Puts the error where the text has each of these keys after the one before. */
static bool locate(const ConfigFile *source, Strings keys, GError **error)
{
    const char *found = source->text;
    FOR_EACH_STRING (key, keys) {
        g_autofree char *quoted = g_strconcat("\"", key, "\"", NULL);
        found = found ? strstr(found, quoted) : NULL;
    }
    problem_offset(*error, found ? (int)(found - source->text) : -1);
    return problem_locate(*error, CONFIG_FILE, source->text);
}

static Config *default_config(void)
{
    Config *config = g_new0(Config, 1);
    config->database = g_strdup("warehouse.duckdb");
    config->timezone = g_strdup("UTC");
    config->keep_changes_us = 7 * G_TIME_SPAN_DAY;
    config->concurrency = DEFAULT_CONCURRENCY;
    config->publish = config->schedules = true;
    serve_config_init(&config->serve);
    return config;
}

static Config *main_config(const ConfigFile *source, GError **error)
{
    g_autoptr(Config) config = default_config();
    FOR_EACH_MEMBER (key, value, source->json) {
        if (!require_known(key, CONFIG_FILE, KEYS, error) ||
            !read_key(config, source->root, key, value, error)) {
            locate(source, WORDS(key), error);
            return NULL;
        }
    }
    return g_steal_pointer(&config);
}

/* The name is part of the names of files and schemas. */
static bool check_environment(const char *name, const json_t *settings, GError **error)
{
    if (!g_regex_match_simple("^[a-z][a-z0-9_-]{0,39}\\z", name, 0, 0)) {
        fail(error, PROBLEM_CONFIG_INVALID, "`%s` cannot be the name of an environment", name);
        return problem_hint(*error, "Use up to 40 small letters, digits, _ and -, and start with a letter.");
    }
    return json_is_object(settings) ||
           fail_setting(error, name, settings, "an object of settings, such as {}");
}

/* Whatever reaches beyond the project is left behind, until the environment asks for it. */
static bool enter_environment(Config *config, const ConfigFile *source, const char *name, json_t *settings,
                              GError **error)
{
    if (!check_environment(name, settings, error))
        return locate(source, WORDS("environments", name), error);
    config->environment = g_strdup(name);
    g_free(config->database);
    config->database = g_strdup_printf("warehouse.%s.duckdb", name);
    g_clear_pointer(&config->webhook, g_free);
    config->desktop = config->publish = config->schedules = false;
    FOR_EACH_MEMBER (key, value, settings)
        if (!require_known(key, "an environment", ENVIRONMENT_KEYS, error) ||
            !read_key(config, source->root, key, value, error))
            return locate(source, WORDS("environments", name, key), error);
    engines_enter_environment(config->engines, name);
    return true;
}

/* Adds the config's database to those that are taken, unless it is one of them or the read copy of one. */
static bool claim_database(GStrv *taken, const Config *config, const char *root, GError **error)
{
    g_autofree char *path = g_canonicalize_filename(config->database, root);
    g_autofree char *copy = read_copy_path(path);
    FOR_EACH_STRING (other, *taken) {
        g_autofree char *other_copy = read_copy_path(other);
        if (file_leads_to_same(path, other) || file_leads_to_same(path, other_copy) ||
            file_leads_to_same(copy, other)) {
            fail(error, PROBLEM_CONFIG_INVALID, "the environment `%s` would share %s with other settings",
                 config->environment, config->database);
            return problem_hint(*error, "Give it a `database` of its own.");
        }
    }
    strings_add(taken, path);
    return true;
}

/* Every environment is read, so that a mistake in one shows before it is used. Of the main settings, only
 * `vars` can make one. */
static bool check_environments(Config *config, const ConfigFile *source, GError **error)
{
    FOR_EACH_MEMBER (name, settings, json_object_get(source->json, "environments")) {
        g_autoptr(Config) trial = default_config();
        trial->variables = json_copy(config->variables);
        if (!enter_environment(trial, source, name, settings, error))
            return false;
        if (!claim_database(&config->databases, trial, source->root, error))
            return locate(source, WORDS("environments", name), error);
    }
    return true;
}

static bool fail_without_environment(json_t *environments, const char *wanted, GError **error)
{
    g_auto(GStrv) names = NULL;
    FOR_EACH_MEMBER (name, settings, environments)
        strings_add(&names, name);
    fail(error, PROBLEM_USAGE_ERROR, CONFIG_FILE " has no environment `%s`", wanted);
    problem_hint(*error, "Add \"environments\": {\"%s\": {}} to it, or leave out --env and CROFT_ENV.",
                 wanted);
    return problem_suggest(*error, wanted, STRINGS(names));
}

static bool choose_environment(Config *config, const ConfigFile *source, const char *name, GError **error)
{
    json_t *environments = json_object_get(source->json, "environments");
    json_t *settings = json_object_get(environments, name);
    return settings ? enter_environment(config, source, name, settings, error)
                    : fail_without_environment(environments, name, error);
}

Config *config_load(const char *root, const char *environment, GError **error)
{
    g_autofree char *text = source_read(root, CONFIG_FILE, PROBLEM_CONFIG_INVALID, error);
    g_autoptr(json_t) json = text ? parse(text, error) : NULL;
    ConfigFile source = {root, text, json};
    g_autoptr(Config) config = json ? main_config(&source, error) : NULL;
    if (config && claim_database(&config->databases, config, root, error) &&
        check_environments(config, &source, error) &&
        (!environment || choose_environment(config, &source, environment, error)))
        return g_steal_pointer(&config);
    problem_attribute(*error, NULL, CONFIG_FILE);
    problem_fields(*error)->exit = EXIT_INVALID;
    return NULL;
}

void config_free(Config *config)
{
    serve_config_clear(&config->serve);
    g_free(config->database);
    g_free(config->timezone);
    g_free(config->memory_limit);
    g_free(config->webhook);
    json_decref(config->variables);
    g_clear_pointer(&config->engines, g_ptr_array_unref);
    g_free(config->environment);
    g_strfreev(config->databases);
    g_free(config);
}
