/* croft secrets. No path through this file puts a value in a message. */
#include "base/file.h"
#include "base/suggest.h"
#include "cli/input.h"
#include "cli/invocation.h"
#include "cli/terminal/grid.h"
#include "project/assets.h"

#include <stdlib.h>
#include <sys/stat.h>

enum {
    PRIVATE_MODE = 0600
};

static const char VALUE_HINT[] =
    "Run `croft secrets set NAME`, and type or pipe the value: a command line would "
    "leave it in the shell's history.";

static GStrv declared_names(const GPtrArray *assets)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const Asset, asset, assets)
        FOR_EACH_STRING (name, asset->secrets)
            g_hash_table_add(names, (gpointer)name);
    return sorted_keys(names);
}

static GStrv declarers(const GPtrArray *assets, const char *secret)
{
    GStrv names = strings_copy(NULL);
    FOR_EACH (const Asset, asset, assets)
        if (strings_contain(STRINGS(asset->secrets), secret))
            strings_add(&names, asset->name);
    return names;
}

/* NULL for a secret that is missing. */
static const char *source_of(const Secrets *secrets, const char *name)
{
    if (!secrets_get(secrets, name))
        return NULL;
    return secrets_in_environment(secrets, name) ? "environment" : ".env";
}

static void note_unread_assets(Invocation *call, const GPtrArray *assets)
{
    FOR_EACH (const Asset, asset, assets) {
        if (asset->kind != ASSET_SQL && asset_is_broken(asset) && !asset->secrets[0]) {
            Problem *problem =
                problems_add(call->problems, SEVERITY_WARNING, PROBLEM_ASSET_INVALID,
                             "`%s` is broken, so any secrets that it declares are not listed", asset->name);
            problem_hint(problem, "`croft validate %s` tells what is wrong.", asset->name);
            problem_attribute(problem, asset->name, asset->file);
        }
    }
}

static void list(Invocation *call, const Project *project, const GPtrArray *assets)
{
    g_auto(GStrv) names = declared_names(assets);
    json_t *entries = json_array();
    g_autoptr(Grid) grid = grid_new(call->out, GRID_PLAIN, 0);
    FOR_EACH_STRING (heading, WORDS("secret", "status", "from", "declared by"))
        grid_column(grid, heading, NULL, ALIGN_LEFT);
    FOR_EACH_STRING (name, names) {
        const char *source = source_of(project->secrets, name);
        const char *status = source ? "set" : "missing";
        g_auto(GStrv) users = declarers(assets, name);
        g_autofree char *user_list = strings_join(STRINGS(users), ", ");
        json_array_append_new(entries,
                              json_pack("{s:o, s:s, s:s?, s:o}", "name", json_text(name), "status", status,
                                        "source", source, "declaredBy", json_from_strings(STRINGS(users))));
        grid_cell(grid, STYLE_STRONG, "%s", name);
        grid_cell(grid, source ? STYLE_GOOD : STYLE_BAD, "%s", status);
        grid_cell(grid, STYLE_PLAIN, "%s", source ? source : "");
        grid_cell(grid, STYLE_PLAIN, "%s", user_list);
        if (!source)
            invocation_next(call, "give it a value", "croft secrets set %s", name);
    }
    invocation_set(call, "secrets", entries);
    if (names[0])
        grid_draw(grid);
    else
        page_line(call->out, STYLE_PLAIN,
                  "No asset declares a secret. One does so with `secrets: [\"NAME\"]`.");
    note_unread_assets(call, assets);
}

static bool check_name(const char *name, GError **error)
{
    if (name && secret_name_is_valid(name))
        return true;
    fail(error, PROBLEM_USAGE_ERROR, "%s",
         name ? "a secret's name is letters, digits and underscores, and does not start with a digit"
              : "`croft secrets set` needs the secret's name");
    return problem_hint(*error, "%s", VALUE_HINT);
}

static char *read_value(const char *name, const Cancel *cancel, GError **error)
{
    g_autofree char *prompt = g_strdup_printf("Value of %s (not shown): ", name);
    g_autofree char *value = isatty(STDIN_FILENO) ? input_read_hidden(prompt, "the value", cancel, error)
                                                  : input_read_all("the value", cancel, error);
    if (!value)
        return NULL;
    for (size_t end = strlen(value); end > 0 && strchr("\r\n", value[end - 1]); end--)
        value[end - 1] = '\0';
    if (*value)
        return g_steal_pointer(&value);
    fail(error, PROBLEM_USAGE_ERROR, "no value was given for %s", name);
    problem_hint(*error, "Type it at the prompt, or pipe it in: `croft secrets set %s < FILE`.", name);
    problem_effect(*error, ".env is unchanged.");
    return NULL;
}

static bool store(const Project *project, const char *name, const char *value, GError **error)
{
    /* Two commands that set a secret at once must not lose one of the two. */
    g_autofree char *lock_path = project_state_path(project, "locks/.env");
    g_autoptr(Lock) lock = lock_wait(lock_path, &project->policy, "another command to write .env", error);
    if (!lock)
        return false;
    /* A .env that links to a shared file stays a link. */
    g_autofree char *path = g_build_filename(project->root, ".env", NULL);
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

static bool set(Invocation *call, const Project *project, const GPtrArray *assets, GError **error)
{
    const char *name = call->arguments[1];
    g_autofree char *value = check_name(name, error) ? read_value(name, call->cancel, error) : NULL;
    if (!value || !store(project, name, value, error))
        return false;

    g_auto(GStrv) declared = declared_names(assets);
    bool is_declared = strings_contain(STRINGS(declared), name);
    bool overridden = secrets_in_environment(project->secrets, name);
    invocation_set(call, "name", json_text(name));
    invocation_set(call, "declared", json_boolean(is_declared));
    invocation_set(call, "overridden", json_boolean(overridden));
    page_line(call->out, STYLE_PLAIN, "Saved %s in .env", name);
    if (overridden)
        page_line(call->out, STYLE_WARNING,
                  "The environment also sets it, and wins. Run `unset %s` to use this value.", name);
    const char *near = suggest(name, STRINGS(declared));
    if (!is_declared && near)
        page_line(call->out, STYLE_WARNING, "No asset declares it. Did you mean `%s`?", near);
    else if (!is_declared)
        page_line(call->out, STYLE_PLAIN, "An asset can read it once it has `secrets: [\"%s\"]`.", name);
    return true;
}

static bool secrets(Invocation *call, GError **error)
{
    Project *project = invocation_project(call, PROJECT_TO_READ, error);
    g_autoptr(GPtrArray) assets = project ? assets_load(project, error) : NULL;
    if (!assets)
        return false;
    if (call->arguments[0])
        return set(call, project, assets, error);
    list(call, project, assets);
    return true;
}

const Command command_secrets = {
    .name = "secrets",
    .summary = "list the declared secrets, or set one",
    .about =
        "Shows which of the secrets that assets declare are set, and never their values. `set` saves one in "
        ".env, and reads the value from a hidden prompt or from standard input. The environment wins over .env.",
    .arguments =
        ARGUMENTS({"ACTION", WORD_CHOICE, WORDS("set"), .optional = true}, {"NAME", .optional = true}),
    .surplus_hint = VALUE_HINT,
    .examples =
        WORDS("croft secrets", "croft secrets set API_KEY", "croft secrets set SIGNING_KEY < key.pem"),
    .run = secrets,
};
