#include "api/secrets.h"
#include "cli/input.h"
#include "cli/invocation.h"
#include "cli/terminal/grid.h"

#include <unistd.h>

static bool list(Invocation *call, GError **error)
{
    const json_t *entries = api_list_secrets(call->op, error);
    if (!entries)
        return false;
    g_autoptr(Grid) grid = grid_new(call->out, GRID_PLAIN, 0);
    FOR_EACH_STRING (heading, WORDS("secret", "status", "from", "declared by"))
        grid_column(grid, heading, NULL, ALIGN_LEFT);
    FOR_EACH_JSON (entry, entries) {
        const char *source = json_get_text(entry, "source");
        g_auto(GStrv) users = json_get_strings(entry, "declaredBy");
        g_autofree char *user_list = strings_join(STRINGS(users), ", ");
        grid_cell(grid, STYLE_STRONG, "%s", json_get_text(entry, "name"));
        grid_cell(grid, source ? STYLE_GOOD : STYLE_BAD, "%s", json_get_text(entry, "status"));
        grid_cell(grid, STYLE_PLAIN, "%s", source ? source : "");
        grid_cell(grid, STYLE_PLAIN, "%s", user_list);
    }
    if (json_array_size(entries))
        grid_draw(grid);
    else
        page_line(call->out, STYLE_PLAIN,
                  "No asset declares a secret. One does so with `secrets: [\"NAME\"]`.");
    return true;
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
    problem_effect(*error, "Nothing was saved.");
    return NULL;
}

static bool set(Invocation *call, GError **error)
{
    const char *name = call->arguments[1];
    const SetSecretResult *result = api_set_secret(call->op, &(SetSecretRequest){name, read_value}, error);
    if (!result)
        return false;
    page_line(call->out, STYLE_PLAIN, "Saved %s in %s", name, result->file);
    if (result->overridden)
        page_line(call->out, STYLE_WARNING,
                  "The environment also sets it, and wins. Run `unset %s` to use this value.", name);
    if (!result->declared && result->near)
        page_line(call->out, STYLE_WARNING, "No asset declares it. Did you mean `%s`?", result->near);
    else if (!result->declared)
        page_line(call->out, STYLE_PLAIN, "An asset can read it once it has `secrets: [\"%s\"]`.", name);
    return true;
}

static bool secrets(Invocation *call, GError **error)
{
    return call->arguments[0] ? set(call, error) : list(call, error);
}

const Command command_secrets = {
    .name = "secrets",
    .summary = "list the declared secrets, or set one",
    .about =
        "Shows which of the secrets that assets declare are set, and never their values. `set` saves one in "
        ".env, and reads the value from a hidden prompt or from standard input. The environment wins over .env.",
    .arguments =
        ARGUMENTS({"ACTION", WORD_CHOICE, WORDS("set"), .optional = true}, {"NAME", .optional = true}),
    .surplus_hint = SECRET_VALUE_HINT,
    .examples =
        WORDS("croft secrets", "croft secrets set API_KEY", "croft secrets set SIGNING_KEY < key.pem"),
    .run = secrets,
};
