#include "serve/http.h"

#include "api/envelope.h"

const char *http_reason(HttpStatus status)
{
    static const struct {
        HttpStatus status;
        const char *reason;
    } reasons[] = {
        {STATUS_OK, "OK"},
        {STATUS_NO_CONTENT, "No Content"},
        {STATUS_BAD_REQUEST, "Bad Request"},
        {STATUS_UNAUTHORIZED, "Unauthorized"},
        {STATUS_FORBIDDEN, "Forbidden"},
        {STATUS_NOT_FOUND, "Not Found"},
        {STATUS_WRONG_METHOD, "Method Not Allowed"},
        {STATUS_STALLED, "Request Timeout"},
        {STATUS_TOO_LARGE, "Content Too Large"},
        {STATUS_TOO_MANY_ROWS, "Unprocessable Content"},
        {STATUS_UNAVAILABLE, "Service Unavailable"},
        {STATUS_TIMEOUT, "Gateway Timeout"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++)
        if (reasons[i].status == status)
            return reasons[i].reason;
    return "Internal Server Error";
}

GString *http_envelope(const ProjectAddress *project, const char *command, GError **error)
{
    g_autoptr(Operation) op = operation_new(project, NULL, NULL);
    operation_finish(op, error);
    size_t data_end = 0;
    return envelope_text(op, command, &data_end);
}
