#include "api/init.h"
#include "cli/commands/run.h"
#include "cli/terminal/sample_table.h"

static void list_files(Page *page, const char *label, GStrv names)
{
    g_autofree char *list = strings_join(STRINGS(names), ", ");
    if (!*list)
        return;
    page_add(page, STYLE_FAINT, "  %-9s", label);
    page_wrap(page, STYLE_PLAIN, 11, list);
}

static void draw_files(Page *page, const InitResult *result)
{
    bool fresh = strings_contain(STRINGS(result->created), "croft.json");
    page_add(page, STYLE_PLAIN, "%s", fresh ? "Made a croft project in " : "There is a croft project in ");
    page_add(page, STYLE_STRONG, "%s", result->root);
    page_line(page, STYLE_PLAIN, " (time zone %s)", result->timezone);
    list_files(page, "created", result->created);
    list_files(page, "kept", result->kept);
    if (!result->ignores_secrets)
        page_line(page, STYLE_WARNING,
                  "Add .env, .croft/ and *.duckdb to your .gitignore: .env is for secrets.");
    if (result->has_example)
        page_newline(page);
}

static bool init(Invocation *call, GError **error)
{
    InitRequest request = {call->arguments[0] ? call->arguments[0] : "."};
    const InitResult *made = api_init(call->op, &request, error);
    if (!made)
        return false;
    draw_files(call->out, made);
    if (made->has_example && !invocation_flush(call, error))
        return false;
    const InitExample *example = api_init_finish(call->op, &request, made, error);
    if (example && example->run)
        run_draw(call, example->run);
    if (example && example->sample) {
        page_newline(call->out);
        sample_print(call->out, example->sample);
    }
    return example != NULL;
}

const Command command_init = {
    .name = "init",
    .summary = "make a project, with an example table",
    .about =
        "Makes a project in DIR, or in the working directory, with the system's time zone and an example "
        "ingest, which it runs. Files that are already there stay as they are.",
    .arguments = ARGUMENTS({"DIR", .kind = WORD_FOLDER, .optional = true}),
    .examples = WORDS("croft init shop"),
    .run = init,
};
