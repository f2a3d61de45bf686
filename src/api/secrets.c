#include "api/secrets.h"

#include "base/file.h"
#include "base/suggest.h"
#include "project/assets.h"
#include "project/gitignore.h"
#include "project/secrets_file.h"

#include <stdlib.h>
#include <sys/stat.h>

enum {
    PRIVATE_MODE = 0600
};

static GStrv declared_names(const Config *config, const GPtrArray *assets)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const Asset, asset, assets)
        FOR_EACH_STRING (name, asset->secrets)
            g_hash_table_add(names, (gpointer)name);
    if (config_webhook_secret(config))
        g_hash_table_add(names, (gpointer)config_webhook_secret(config));
    return sorted_keys(names);
}

static GStrv declarers(const Config *config, const GPtrArray *assets, const char *secret)
{
    GStrv names = strings_copy(NULL);
    FOR_EACH (const Asset, asset, assets)
        if (strings_contain(STRINGS(asset->secrets), secret))
            strings_add(&names, asset->name);
    if (g_strcmp0(config_webhook_secret(config), secret) == 0)
        strings_add(&names, "croft.json");
    return names;
}

/* NULL for a secret that is missing. */
static const char *source_of(const Secrets *secrets, const char *name)
{
    if (!secrets_get(secrets, name))
        return NULL;
    return secrets_in_environment(secrets, name) ? "environment" : secrets_file_of(secrets, name);
}

static void note_unread_assets(Operation *op, const GPtrArray *assets)
{
    FOR_EACH (const Asset, asset, assets) {
        if (!asset_is_sql(asset) && asset_is_broken(asset) && !asset->secrets[0]) {
            Problem *problem =
                problems_add(op->problems, SEVERITY_WARNING, PROBLEM_ASSET_INVALID,
                             "`%s` is broken, so any secrets that it declares are not listed", asset->name);
            problem_hint(problem, "`croft validate %s` tells what is wrong.", asset->name);
            problem_attribute(problem, asset->name, asset->file);
        }
    }
}

const json_t *api_list_secrets(Operation *op, GError **error)
{
    Project *project = operation_project(op, PROJECT_TO_READ, error);
    g_autoptr(GPtrArray) assets = project ? assets_load(project, error) : NULL;
    if (!assets)
        return NULL;
    g_auto(GStrv) names = declared_names(project->config, assets);
    json_t *entries = json_array();
    FOR_EACH_STRING (name, names) {
        const char *source = source_of(project->secrets, name);
        g_auto(GStrv) users = declarers(project->config, assets, name);
        json_array_append_new(entries, json_pack("{s:o, s:s, s:s?, s:o}", "name", json_text(name), "status",
                                                 source ? "set" : "missing", "source", source, "declaredBy",
                                                 json_from_strings(STRINGS(users))));
        if (!source)
            operation_next(op, "give it a value", "croft secrets set %s", name);
    }
    operation_set(op, "secrets", entries);
    note_unread_assets(op, assets);
    return entries;
}

static bool check_name(const char *name, GError **error)
{
    if (name && secret_name_is_valid(name))
        return true;
    fail(error, PROBLEM_USAGE_ERROR, "%s",
         name ? "a secret's name is letters, digits and underscores, and does not start with a digit"
              : "`croft secrets set` needs the secret's name");
    return problem_hint(*error, "%s", SECRET_VALUE_HINT);
}

static bool store(const Project *project, const char *name, const char *value, GError **error)
{
    /* Two commands that set a secret at once must not lose one of the two. */
    g_autofree char *lock_path = project_shared_path(project, "locks/.env");
    g_autoptr(Lock) lock = lock_wait(lock_path, &project->policy, "another command to write .env", error);
    if (!lock)
        return false;
    /* A .env that links to a shared file stays a link. */
    g_autofree char *path = g_build_filename(project->root, secrets_top_file(project->secrets), NULL);
    g_autofree char *target = realpath(path, NULL);
    g_autofree char *before = NULL;
    if (target && !g_file_get_contents(target, &before, NULL, error))
        return fail_as(error, PROBLEM_IO_ERROR);
    /* GLib gives the new file the mode of the one that it replaces. */
    if (target && chmod(target, PRIVATE_MODE) != 0)
        return fail_errno(error, "protect", target);
    g_autofree char *after = secrets_file_with(before ? before : "", name, value);
    return file_write(target ? target : path, after, -1, PRIVATE_MODE, error);
}

/* A .gitignore from before the project had environments names .env alone. */
static void warn_unless_ignored(Operation *op, const char *file)
{
    if (op->project->config->environment && !gitignore_has(op->project->root, file))
        problem_hint(problems_add(op->problems, SEVERITY_WARNING, PROBLEM_CONFIG_INVALID,
                                  "the project's .gitignore does not name %s", file),
                     "Add the line `.env.*` to it, so that no secret is committed.");
}

const SetSecretResult *api_set_secret(Operation *op, const SetSecretRequest *request, GError **error)
{
    const char *name = request->name;
    Project *project = operation_project(op, PROJECT_TO_READ, error);
    g_autoptr(GPtrArray) assets = project ? assets_load(project, error) : NULL;
    g_autofree char *value =
        assets && check_name(name, error) ? request->read_value(name, op->cancel, error) : NULL;
    if (!value || !store(project, name, value, error))
        return NULL;

    Strings declared = OPERATION_OWN(op, declared_names(project->config, assets), g_strfreev);
    SetSecretResult *result = OPERATION_RESULT(op, SetSecretResult);
    *result =
        (SetSecretResult){strings_contain(declared, name), secrets_in_environment(project->secrets, name),
                          suggest(name, declared), secrets_top_file(project->secrets)};
    warn_unless_ignored(op, result->file);
    operation_set(op, "name", json_text(name));
    operation_set(op, "declared", json_boolean(result->declared));
    operation_set(op, "overridden", json_boolean(result->overridden));
    return result;
}
