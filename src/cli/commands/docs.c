#include "cli/invocation.h"
#include "cli/manual.h"
#include "cli/terminal/grid.h"
#include "cli/terminal/markdown.h"

/* The groups share one grid, so that their titles line up. */
static void add_heading(Grid *grid, const char *group)
{
    grid_cell(grid, STYLE_PLAIN, "%s", "");
    grid_cell(grid, STYLE_PLAIN, "%s", "");
    grid_cell(grid, STYLE_STRONG, "%c%s", g_ascii_toupper(*group), group + 1);
    grid_cell(grid, STYLE_PLAIN, "%s", "");
}

static bool list_pages(Invocation *call, GError **error)
{
    json_t *topics = json_array();
    operation_set(call->op, "topics", topics);
    g_autoptr(Grid) grid = grid_new(call->out, GRID_PLAIN, 0);
    grid_column(grid, NULL, NULL, ALIGN_WHOLE);
    grid_column(grid, NULL, NULL, ALIGN_WRAP);

    g_auto(GStrv) pages = manual_pages();
    const char *last_group = NULL;
    FOR_EACH_STRING (page, pages) {
        g_autofree char *text = manual_text(page, error);
        if (!text)
            return false;
        g_autofree char *title = markdown_title(text);
        const char *group = manual_group(page);
        json_array_append_new(topics,
                              json_pack("{s:s, s:s, s:s}", "name", page, "title", title, "group", group));
        if (g_strcmp0(group, last_group) != 0)
            add_heading(grid, group);
        last_group = group;
        grid_cell(grid, STYLE_ACCENT, "  %s", page);
        grid_cell(grid, STYLE_PLAIN, "%s", title);
    }
    page_line(call->out, STYLE_STRONG, "Pages, for `croft docs PAGE`");
    grid_draw(grid);
    return true;
}

static void list_codes(Invocation *call)
{
    g_auto(GStrv) codes = manual_codes();
    operation_set(call->op, "codes", json_from_strings(STRINGS(codes)));
    page_newline(call->out);
    if (!invocation_flag(call, "list")) {
        page_wrap(
            call->out, STYLE_PLAIN, 0,
            "`croft docs CODE` explains a problem, as in `croft docs CHECK_FAILED`; --list has them all.");
        return;
    }
    page_line(call->out, STYLE_STRONG, "Problem codes, for `croft docs CODE`");
    FOR_EACH_STRING (code, codes)
        page_line(call->out, STYLE_ACCENT, "  %s", code);
}

static bool show_docs(Invocation *call, GError **error)
{
    const char *topic = call->arguments[0];
    if (topic && invocation_flag(call, "list")) {
        fail(error, PROBLEM_USAGE_ERROR, "--list takes no topic");
        return problem_hint(*error, "Use either `croft docs %s` or `croft docs --list`.", topic);
    }
    if (!topic) {
        if (!list_pages(call, error))
            return false;
        list_codes(call);
        return true;
    }
    g_autofree char *text = manual_text(topic, error);
    if (!text)
        return false;
    operation_set(call->op, "topic", json_text(topic));
    operation_set(call->op, "text", json_text(text));
    markdown_draw(call->out, text);
    return true;
}

const Command command_docs = {
    .name = "docs",
    .summary = "read the manual, or look up a problem code",
    .about = "The manual is built in, so it needs no network and always matches this version. A topic is a "
             "page, a PAGE/SECTION, a problem code or a command.",
    .arguments = ARGUMENTS({"TOPIC", .kind = WORD_TOPIC, .optional = true}),
    .options = OPTIONS({"list", .help = "list every page and problem code"}),
    .examples = WORDS("croft docs tutorial", "croft docs http/retries", "croft docs CHECK_FAILED"),
    .run = show_docs,
};
