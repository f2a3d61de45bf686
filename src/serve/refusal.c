#include "serve/refusal.h"

static void explain(HttpStatus status, GError **error)
{
    if (status == STATUS_TOO_LARGE) {
        fail(error, PROBLEM_LIMIT_EXCEEDED, "the request is larger than %d MiB", REQUEST_BODY_BYTES >> 20);
        problem_hint(*error, "Load the values with an ingest, and join to its table.");
    } else if (status == STATUS_STALLED) {
        fail(error, PROBLEM_TIMEOUT, "the request did not arrive whole within %d seconds", REQUEST_S);
        problem_hint(*error, "Check that Content-Length is the length of the body in bytes.");
    } else if (status == STATUS_UNAVAILABLE) {
        fail(error, PROBLEM_SERVE_UNAVAILABLE, "too many large requests are arriving at once");
        problem_hint(*error, "Try again in a moment.");
    } else {
        fail(error, PROBLEM_USAGE_ERROR, "the request is not HTTP/1.1, or has over %d KiB of headers",
             REQUEST_HEADERS_BYTES >> 10);
        problem_hint(*error, "The server speaks plain HTTP. For HTTPS, put a proxy in front of it.");
    }
}

GString *refusal_response(const ProjectAddress *project, HttpStatus status)
{
    g_autoptr(GError) error = NULL;
    explain(status, &error);
    GString *response = http_envelope(project, "serve", &error);
    g_autofree char *head = g_strdup_printf(
        "HTTP/1.1 %d %s\r\nContent-Type: " JSON_TYPE "\r\nContent-Length: %zu\r\n%sConnection: close\r\n\r\n",
        (int)status, http_reason(status), response->len,
        status == STATUS_UNAVAILABLE ? "Retry-After: " RETRY_AFTER_S "\r\n" : "");
    return g_string_prepend(response, head);
}
