#include "base/fault.h"
#include "cli/arguments.h"
#include "cli/report.h"
#include "cli/signals.h"

#include <fcntl.h>
#include <unistd.h>

/* Were one of them closed, the next file to be opened would take its place, and get what is printed. */
static void occupy_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != fd)
            _exit(EXIT_FAILED);
}

/* The words for invocation_run. --json is taken from anywhere before they are parsed, because it also
 * decides how a mistake in them is told. */
static GStrv command_line(Strings arguments, bool *json)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    int count = 0;
    FOR_EACH_STRING (word, arguments) {
        if (g_str_equal(word, "--json"))
            *json = true;
        else if (count++ > 0)
            g_strv_builder_add(builder, word);
        else if (strings_contain(WORDS("--version", "-V", "-v"), word))
            g_strv_builder_add(builder, "version");
        else
            g_strv_builder_add(builder, is_help_flag(word) ? "help" : word);
    }
    if (count == 0)
        g_strv_builder_add(builder, "help");
    return g_strv_builder_end(builder);
}

static int run(Strings arguments)
{
    bool json = false;
    g_auto(GStrv) words = command_line(arguments, &json);
    g_autoptr(Invocation) call = invocation_new(json, signals_install());
    g_autoptr(GError) error = NULL;
    invocation_run(call, STRINGS(words), &error);
    return (int)report_print(call, &error);
}

int main(int argc, char **argv)
{
    occupy_standard_streams();
    int status = run(argc > 0 ? STRINGS(argv + 1) : NULL);
    if (!CHECKED_BUILD)
        _exit(status); /* DuckDB is still open, so its destructors must not run */
    return status;
}
