#include "cli/invocation.h"
#include "cli/manpage.h"

enum {
    PLAIN_WIDTH = 100,
    COMMAND_COLUMNS = 12,
    MOST_OPTION_COLUMNS = 28,
};

static void add_options_to_json(json_t *list, const Option *options)
{
    FOR_EACH_OPTION (option, options)
        json_array_append_new(list, json_pack("{s:s+, s:s?, s:s, s:o*}", "name", "--", option->name, "value",
                                              option->value, "help", option->help, "choices",
                                              option->choices ? json_from_strings(option->choices) : NULL));
}

static json_t *command_to_json(const Command *command)
{
    g_autofree char *usage = command_usage(command);
    json_t *options = json_array();
    add_options_to_json(options, command->options);
    return json_pack("{s:s, s:s, s:s, s:s?, s:o, s:o}", "name", command->name, "summary", command->summary,
                     "usage", usage, "about", command->about, "options", options, "examples",
                     json_from_strings(command->examples));
}

static void draw_term(Page *page, const char *term, int columns, const char *text)
{
    page_add(page, STYLE_ACCENT, "  %s", term);
    int padding = columns - text_width(term);
    if (padding < 2) {
        page_newline(page);
        padding = columns + 2;
    }
    page_pad(page, padding);
    page_wrap(page, STYLE_PLAIN, columns + 2, text);
}

static int option_columns(const Option *options, int columns)
{
    FOR_EACH_OPTION (option, options) {
        g_autofree char *usage = option_usage(option);
        if (text_width(usage) + 2 <= MOST_OPTION_COLUMNS)
            columns = MAX(columns, text_width(usage) + 2);
    }
    return columns;
}

static void draw_options(Page *page, const Option *options, int columns)
{
    FOR_EACH_OPTION (option, options) {
        g_autofree char *usage = option_usage(option);
        draw_term(page, usage, columns, option->help);
    }
}

static void draw_title(Page *page, const char *name, const char *summary, const char *usage)
{
    page_add(page, STYLE_STRONG, "%s: ", name);
    page_wrap(page, STYLE_PLAIN, 0, summary);
    page_newline(page);
    page_add(page, STYLE_STRONG, "Usage: ");
    page_line(page, STYLE_ACCENT, "%s", usage);
}

static void draw_command(Page *page, const Command *command)
{
    g_autofree char *usage = command_usage(command);
    draw_title(page, command->name, command->summary, usage);
    if (command->about) {
        page_newline(page);
        page_wrap(page, STYLE_PLAIN, 0, command->about);
    }

    int columns = option_columns(command->options, option_columns(COMMON_OPTIONS, 0));
    page_heading(page, "Options");
    draw_options(page, command->options, columns);
    draw_options(page, COMMON_OPTIONS, columns);
    if (command->examples)
        page_heading(page, "Examples");
    FOR_EACH_STRING (example, command->examples)
        page_line(page, STYLE_PLAIN, "  %s", example);
}

static void draw_overview(Page *page)
{
    draw_title(page, "croft", CROFT_PURPOSE, "croft COMMAND [ARGUMENTS] [OPTIONS]");
    for (const CommandEntry *entry = COMMANDS; entry->command; entry++) {
        if (entry == COMMANDS || !g_str_equal(entry->group, entry[-1].group))
            page_heading(page, entry->group);
        draw_term(page, entry->command->name, COMMAND_COLUMNS, entry->command->summary);
    }
    page_newline(page);
    page_wrap(
        page, STYLE_PLAIN, 0,
        "Every command takes --json and --help. `croft docs tutorial` is a first project, step by step.");
}

static bool show_help(Invocation *call, GError **error)
{
    if (invocation_flag(call, "man")) {
        g_autofree char *roff = manpage_text();
        operation_set(call->op, "text", json_text(roff));
        page_block(call->out, STYLE_PLAIN, 0, roff);
        return true;
    }
    const Command *only = NULL;
    if (call->arguments[0] && !(only = command_require(call->arguments[0], error)))
        return false;

    json_t *commands = json_array();
    for (const CommandEntry *entry = COMMANDS; entry->command; entry++)
        if (!only || only == entry->command)
            json_array_append_new(commands, command_to_json(entry->command));
    operation_set(call->op, "commands", commands);

    if (!call->out->width)
        call->out->width = PLAIN_WIDTH;
    if (only)
        draw_command(call->out, only);
    else
        draw_overview(call->out);
    return true;
}

const Command command_help = {
    .name = "help",
    .summary = "list the commands, or show how to use one",
    .arguments = ARGUMENTS({"COMMAND", .kind = WORD_COMMAND, .optional = true}),
    .options = OPTIONS({"man", .help = "print all of it as a man page, in roff"}),
    .examples = WORDS("croft help run", "croft help --man | man -l -"),
    .run = show_help,
};
