#include "cli/invocation.h"
#include "serve/server.h"

#include <unistd.h>

static void greet(const Address *address)
{
    g_autoptr(Page) page = page_new(STDERR_FILENO, NULL);
    page_add(page, STYLE_PLAIN, "Serving at ");
    page_line(page, STYLE_ACCENT, "%s", address->url);
    page_line(page, STYLE_FAINT, "The token is in .croft/serve.json. Ctrl-C stops the server.");
    if (!address->is_loopback)
        page_line(page, STYLE_WARNING,
                  "Other machines can reach %s, and nothing is encrypted: put a proxy with TLS in front.",
                  address->host);
    page_flush(page);
}

static bool serve(Invocation *call, GError **error)
{
    int64_t port = invocation_count(call, "port", -1);
    if (port > HIGHEST_PORT) {
        fail(error, PROBLEM_USAGE_ERROR, "there is no port %s", invocation_text(call, "port"));
        return problem_hint(*error, "Give --port a number up to %d; 0 takes a free one.", HIGHEST_PORT);
    }
    g_autoptr(Server) server = server_open(call->op, invocation_text(call, "host"), port, error);
    if (!server)
        return false;
    operation_set(call->op, "url", json_text(server_address(server)->url));
    greet(server_address(server));
    server_run(server);
    return true;
}

const Command command_serve = {
    .name = "serve",
    .summary = "answer queries over HTTP, and run what is due",
    .about =
        "Answers POST /query, GET /status and GET /health, and never waits for a run. Requests need the "
        "token in .croft/serve.json, which is CROFT_SERVE_TOKEN or else a random one. While schedules are "
        "on, it also runs what is due.",
    .options =
        OPTIONS({"host", "ADDRESS", .help = "where to listen; 127.0.0.1 unless croft.json says otherwise"},
                {"port", "N", "the port, or 0 for a free one; 7447 unless croft.json says otherwise",
                 .kind = WORD_COUNT}),
    .examples = WORDS("croft serve", "croft serve --port 0"),
    .run = serve,
};
