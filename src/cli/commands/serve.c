#include "cli/commands/serve.h"

#include <unistd.h>

bool serve_read_port(const Invocation *call, int64_t *port, GError **error)
{
    *port = invocation_count(call, "port", -1);
    if (*port <= HIGHEST_PORT)
        return true;
    fail(error, PROBLEM_USAGE_ERROR, "there is no port %s", invocation_text(call, "port"));
    return problem_hint(*error, "Give --port a number up to %d; 0 takes a free one.", HIGHEST_PORT);
}

void serve_show_page(const ServerLink *link)
{
    g_autoptr(Page) page = page_new(STDERR_FILENO, NULL);
    g_autofree char *address = page->terminal ? server_link_address(link) : g_strconcat(link->url, "/", NULL);
    page_add(page, STYLE_PLAIN, "The page is at ");
    page_line(page, STYLE_ACCENT, "%s", address);
    if (!page->terminal)
        page_line(page, STYLE_FAINT,
                  "`croft ui` opens it, and on a terminal shows its address with the token.");
    page_flush(page);
}

void serve_until_stopped(Invocation *call, Server *server)
{
    const Address *address = server_address(server);
    operation_set(call->op, "url", json_text(address->url));
    g_autoptr(Page) page = page_new(STDERR_FILENO, NULL);
    page_add(page, STYLE_PLAIN, "Serving at ");
    page_line(page, STYLE_ACCENT, "%s", address->url);
    page_line(page, STYLE_FAINT, "The token for apps is in .croft/serve.json. Ctrl-C stops the server.");
    if (!address->is_loopback)
        page_line(page, STYLE_WARNING,
                  "Other machines can reach %s, and nothing is encrypted: put a proxy with TLS in front.",
                  address->host);
    page_flush(page);
    ServerLink link = server_link(server);
    serve_show_page(&link);
    server_run(server);
}

static bool serve(Invocation *call, GError **error)
{
    ServerPlace place = {.host = invocation_text(call, "host")};
    g_autoptr(Server) server =
        serve_read_port(call, &place.port, error) ? server_open(call->op, &place, error) : NULL;
    if (server)
        serve_until_stopped(call, server);
    return server != NULL;
}

const Command command_serve = {
    .name = "serve",
    .summary = "answer queries over HTTP, and run what is due",
    .about =
        "Answers POST /query, GET /status and GET /health, and never waits for a run. Requests need the "
        "token in .croft/serve.json, which is CROFT_SERVE_TOKEN or else a random one. While schedules are "
        "on, it also runs what is due. The web page of `croft ui` is at the same address.",
    .options =
        OPTIONS({"host", "ADDRESS", .help = "where to listen; 127.0.0.1 unless croft.json says otherwise"},
                {"port", "N", "the port, or 0 for a free one; 7447 unless croft.json says otherwise",
                 .kind = WORD_COUNT}),
    .examples = WORDS("croft serve", "croft serve --port 0"),
    .run = serve,
};
