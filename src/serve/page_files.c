#include "serve/page_files.h"

#include "base/file.h"

#define POLICY                                                                                      \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " \
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

bool page_files_have(const char *path)
{
    return g_str_equal(path, "/") ||
           (g_str_has_prefix(path, "/web/") &&
            g_regex_match_simple("^/web/[a-z0-9_-]+\\.(js|css|svg)\\z", path, G_REGEX_RAW, 0));
}

static const char *type_of(const char *name)
{
    return g_str_has_suffix(name, ".js")    ? "text/javascript; charset=utf-8"
           : g_str_has_suffix(name, ".css") ? "text/css; charset=utf-8"
           : g_str_has_suffix(name, ".svg") ? "image/svg+xml"
                                            : "text/html; charset=utf-8";
}

void page_files_answer(Exchange *exchange, struct evhttp_request *request, const char *path)
{
    const char *name = path[1] ? path + 1 : "web/index.html";
    g_autofree char *file = installed_path(name);
    g_autofree char *bytes = NULL;
    size_t length = 0;
    if (!g_file_get_contents(file, &bytes, &length, NULL)) {
        g_autoptr(GError) error = NULL;
        fail(&error, PROBLEM_USAGE_ERROR, "the page has no file %s", name);
        problem_hint(error, "Reload the page. If that does not help, install croft again.");
        exchange_report(exchange, STATUS_NOT_FOUND, "serve", &error);
        return;
    }
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Content-Security-Policy", POLICY);
    evhttp_add_header(headers, "Referrer-Policy", "no-referrer");
    exchange_send(exchange, STATUS_OK, type_of(name), bytes, length);
}
