#include "cli/manpage.h"

#include "cli/command.h"

/* Adds a line of text, in which nothing is a request or an escape. */
static void add_text(GString *roff, const char *text)
{
    g_string_append(roff, "\\&");
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '-')
            g_string_append(roff, "\\-");
        else if (character > 0x7f)
            g_string_append_printf(roff, "\\[u%04X]", character);
        else if (strchr("\\'`", *at))
            g_string_append(roff, *at == '\\' ? "\\(rs" : *at == '`' ? "\\(ga" : "\\(aq");
        else
            g_string_append_c(roff, *at);
    }
    g_string_append_c(roff, '\n');
}

static void add_entry(GString *roff, const char *term, const char *text)
{
    g_string_append(roff, ".TP\n.B\n");
    add_text(roff, term);
    add_text(roff, text);
}

static void add_options(GString *roff, const Option *options)
{
    FOR_EACH_OPTION (option, options) {
        g_autofree char *usage = option_usage(option);
        add_entry(roff, usage, option->help);
    }
}

static void add_command(GString *roff, const Command *command)
{
    g_autofree char *usage = command_usage(command);
    g_string_append(roff, ".SS\n");
    add_text(roff, usage);
    add_text(roff, command->summary);
    if (command->about) {
        g_string_append(roff, ".PP\n");
        add_text(roff, command->about);
    }
    add_options(roff, command->options);
    if (!command->examples)
        return;
    g_string_append(roff, ".PP\n.RS\n.EX\n");
    FOR_EACH_STRING (example, command->examples)
        add_text(roff, example);
    g_string_append(roff, ".EE\n.RE\n");
}

char *manpage_text(void)
{
    GString *roff = g_string_new(".TH CROFT 1 \"\" \"croft " CROFT_VERSION "\" \"User Commands\"\n"
                                 ".SH NAME\n"
                                 "croft \\- " CROFT_PURPOSE "\n"
                                 ".SH SYNOPSIS\n"
                                 ".B croft\n"
                                 ".I COMMAND\n"
                                 ".RI [ ARGUMENTS ]\n"
                                 ".RI [ OPTIONS ]\n"
                                 ".SH DESCRIPTION\n");
    add_text(roff, "A project is the nearest folder that holds croft.json. Each file in its assets/ folder "
                   "makes one table: an SQL SELECT, or TypeScript that ingests or transforms rows.");
    g_string_append(roff, ".SH OPTIONS\n");
    add_options(roff, COMMON_OPTIONS);
    g_string_append(roff, ".SH COMMANDS\n");
    for (const CommandEntry *entry = COMMANDS; entry->command; entry++)
        add_command(roff, entry->command);

    g_string_append(roff, ".SH EXIT STATUS\n");
    add_entry(roff, "0", "Done; there may be warnings.");
    add_entry(roff, "1", "A step failed.");
    add_entry(roff, "2", "The project or the command line is invalid.");
    add_entry(roff, "3", "Blocking checks failed, and nothing else did.");
    add_entry(roff, "4", "Another command or program is in the way.");
    add_entry(roff, "5", "A person must confirm, or a budget is spent.");
    add_entry(roff, "130", "Interrupted.");
    g_string_append(roff, ".SH ENVIRONMENT\n");
    add_entry(roff, "NO_COLOR", "Set to any text, it turns colour off.");
    g_string_append(roff, ".SH SEE ALSO\n");
    add_text(roff, "The full manual is built in: run croft docs.");
    return g_string_free(roff, FALSE);
}
