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

/* What holds for every command, and may stand anywhere on the line. */
typedef struct {
    bool json;
    const char *environment; /* "" if --env has no value */
} CommonOptions;

/* The words for invocation_run. The common options are taken before those are parsed, because --json also
 * decides how a mistake in them is told. */
static GStrv command_line(Strings arguments, CommonOptions *common)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    int count = 0;
    bool literal = false;
    FOR_EACH_STRING (word, arguments) {
        literal |= g_str_equal(word, "--");
        if (g_str_equal(word, "--json"))
            common->json = true;
        else if (!literal && g_str_has_prefix(word, "--env="))
            common->environment = word + strlen("--env=");
        else if (!literal && g_str_equal(word, "--env"))
            common->environment = word_at[1] && *word_at[1] != '-' ? *++word_at : "";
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
    const char *inherited = g_getenv("CROFT_ENV");
    CommonOptions common = {.environment = inherited && *inherited ? inherited : NULL};
    g_auto(GStrv) words = command_line(arguments, &common);
    g_autoptr(Invocation) call = invocation_new(common.json, common.environment, signals_install());
    g_autoptr(GError) error = NULL;
    if (common.environment && !*common.environment) {
        call->name = g_strdup(words[0]);
        fail(&error, PROBLEM_USAGE_ERROR, "--env needs a value");
        problem_hint(error, "Write it as `--env NAME`.");
    } else {
        invocation_run(call, STRINGS(words), &error);
    }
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
