#include "cli/commands/serve.h"

#include <unistd.h>

/* The browser outlives a Ctrl-C that is meant for the server. */
static void part_from_terminal(gpointer unused)
{
    (void)unused;
    setsid();
}

static void open_browser(const Invocation *call, const ServerLink *link)
{
    if (invocation_flag(call, "no-open"))
        return;
    const char *chosen = g_getenv("BROWSER");
    /* Any user of the machine can read a command line, so the token is not in this one. */
    g_autofree char *address = g_filename_to_uri(link->redirect_path, NULL, NULL);
    const char *argv[] = {chosen && *chosen ? chosen : "xdg-open", address, NULL};
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL;
    if (g_spawn_async(NULL, (char **)argv, NULL, flags, part_from_terminal, NULL, NULL, NULL))
        return;
    g_autoptr(Page) page = page_new(STDERR_FILENO, NULL);
    page_line(page, STYLE_WARNING, "Cannot start %s. Open the address yourself, or set BROWSER to a program.",
              argv[0]);
    page_flush(page);
}

static bool open_running(Invocation *call, GError **error)
{
    const ServerLink *link = api_serve_link(call->op, error);
    if (!link)
        return false;
    operation_set(call->op, "url", json_text(link->url));
    open_browser(call, link);
    serve_show_page(link);
    return true;
}

static bool ui(Invocation *call, GError **error)
{
    ServerPlace place = {0};
    if (!serve_read_port(call, &place.port, error))
        return false;
    place.or_free_port = place.port < 0;
    g_autoptr(Server) server = server_open(call->op, &place, error);
    if (!server && serve_found_another(*error)) {
        g_clear_error(error);
        return open_running(call, error);
    }
    if (!server)
        return false;
    ServerLink link = server_link(server);
    open_browser(call, &link);
    serve_until_stopped(call, server);
    return true;
}

const Command command_ui = {
    .name = "ui",
    .summary = "open the project's web page",
    .about =
        "The page shows the assets, their graph, rows and runs, and has a SQL editor. A person can run, "
        "preview and confirm there. If the project has no server, this command is one until it is stopped.",
    .options = OPTIONS(
        {"port", "N", "the port for a new server; that of `serve`, or else a free one", .kind = WORD_COUNT},
        {"no-open", .help = "start no browser"}),
    .examples = WORDS("croft ui", "croft ui --no-open"),
    .run = ui,
};
