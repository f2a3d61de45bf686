#include "serve/responder.h"

#include "api/envelope.h"
#include "api/query_service.h"
#include "base/file.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/uio.h>

enum {
    SOCKET_FD = 3,
    REST_MS = 250,
};

const char *responder_command(const Call *call)
{
    return call ? call->command : "query";
}

static bool refuse_body(GError **error)
{
    return problem_hint(*error, "Send {\"sql\": \"SELECT $1 AS n\", \"params\": [7], \"limit\": 100}; "
                                "only `sql` is needed.");
}

static bool check_fields(json_t *body, GError **error)
{
    Strings fields = WORDS("sql", "params", "limit");
    FOR_EACH_MEMBER (name, value, body) {
        if (strings_contain(fields, name))
            continue;
        fail(error, PROBLEM_USAGE_ERROR, "a query does not take `%.100s`", name);
        refuse_body(error);
        return problem_suggest(*error, name, fields);
    }
    return true;
}

/* A field that is null counts as missing. */
static const json_t *field(const json_t *body, const char *name)
{
    const json_t *value = json_object_get(body, name);
    return json_is_null(value) ? NULL : value;
}

/* `request` points into the JSON that is returned. */
static json_t *parse_query(const GString *text, ServedQueryRequest *request, GError **error)
{
    json_error_t cause;
    g_autoptr(json_t) body =
        json_loadb(text->str, text->len, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_ANY, &cause);
    if (!check_fields(body, error))
        return NULL;
    const json_t *sql = field(body, "sql"), *limit = field(body, "limit");
    if (!body)
        fail(error, PROBLEM_USAGE_ERROR, "the body is not valid JSON: %s", cause.text);
    else if (!json_is_string(sql) || strlen(json_string_value(sql)) != json_string_length(sql))
        fail(error, PROBLEM_USAGE_ERROR, "the body has no text in `sql`, or text with a NUL");
    else if (limit && (!json_is_integer(limit) || json_integer_value(limit) < 0))
        fail(error, PROBLEM_USAGE_ERROR, "`limit` is not a whole number from 0");
    if (*error) {
        refuse_body(error);
        return NULL;
    }
    *request = (ServedQueryRequest){json_string_value(sql), field(body, "params"),
                                    limit ? json_integer_value(limit) : -1};
    return g_steal_pointer(&body);
}

static HttpStatus status_of(const Problem *problem)
{
    if (!problem)
        return STATUS_OK;
    if (problem_is(problem, PROBLEM_QUERY_TOO_MANY_ROWS))
        return STATUS_TOO_MANY_ROWS;
    if (problem_is(problem, PROBLEM_CONFIG_INVALID) || problem_is(problem, PROBLEM_PROJECT_NOT_FOUND) ||
        problem_is(problem, PROBLEM_DB_NEWER_FORMAT))
        return STATUS_FAILED;
    ExitStatus exit = problem_fields(problem)->exit;
    if (exit == EXIT_INVALID || problem_is(problem, PROBLEM_LIMIT_EXCEEDED))
        return STATUS_BAD_REQUEST;
    return exit == EXIT_BUSY ? STATUS_UNAVAILABLE : STATUS_FAILED;
}

static bool send_message(HttpStatus status, const GString *body)
{
    g_autoptr(GError) server_gone = NULL;
    Frame frame = {body ? body->len : 0, .status = status};
    ssize_t sent = writev(
        SOCKET_FD, (struct iovec[]){{&frame, sizeof frame}, {body ? body->str : NULL, frame.length}}, 2);
    if (sent < (ssize_t)sizeof frame)
        return false;
    size_t done = (size_t)sent - sizeof frame;
    return !body || stream_write(SOCKET_FD, body->str + done, body->len - done, &server_gone);
}

static bool answer(const Call *call, const ProjectAddress *project, QueryService *service,
                   const GString *text)
{
    g_autoptr(Operation) op = operation_new(project, NULL, NULL);
    g_autoptr(GError) error = NULL;
    const GString *rows = NULL;
    if (call) {
        call_carry_out(call, op, text->str, &error);
    } else {
        ServedQueryRequest request;
        g_autoptr(json_t) body = parse_query(text, &request, &error);
        rows = body ? api_served_query(op, service, &request, &error) : NULL;
    }
    HttpStatus status = status_of(error);
    operation_finish(op, &error);
    size_t data_end = 0;
    g_autoptr(GString) envelope = envelope_text(op, responder_command(call), &data_end);
    if (rows) {
        g_string_insert_len(envelope, (gssize)data_end, rows->str, (gssize)rows->len);
        g_string_insert(envelope, (gssize)data_end, ",\"rows\":");
    }
    return send_message(status, envelope);
}

static bool receive_all(void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t received = recv(SOCKET_FD, (char *)bytes + done, length - done, MSG_WAITALL);
        if (received <= 0)
            return false;
        done += (size_t)received;
    }
    return true;
}

/* NULL when the server has closed the socket. */
static GString *receive_request(QueryService *service, Frame *frame)
{
    while (poll(&(struct pollfd){SOCKET_FD, .events = POLLIN}, 1, REST_MS) <= 0)
        query_service_rest(service);
    if (!receive_all(frame, sizeof *frame))
        return NULL;
    g_autoptr(GString) body = g_string_set_size(g_string_new(NULL), frame->length);
    return receive_all(body->str, body->len) ? g_steal_pointer(&body) : NULL;
}

static void respond(ResponderKind kind, const ProjectAddress *project)
{
    g_autoptr(QueryService) service = query_service_new(project);
    if (kind == RESPONDER_QUERY)
        query_service_warm_up(service);
    for (bool going = send_message(STATUS_OK, NULL); going;) {
        Frame frame = {0};
        g_autoptr(GString) request = receive_request(service, &frame);
        going =
            request && answer(kind == RESPONDER_CALL ? &CALLS[frame.call] : NULL, project, service, request);
    }
}

static void pass_over(int number)
{
    (void)number;
}

/* The server says when a query is to end: a signal to its whole group or service must not cut one short. When
 * memory runs out, the kernel takes a responder first. */
static void part_from_server(int fd)
{
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = pass_over, .sa_flags = SA_RESTART}, NULL);
    g_file_set_contents_full("/proc/self/oom_score_adj", "1000", -1, G_FILE_SET_CONTENTS_NONE, 0, NULL);
    dup2(fd, SOCKET_FD);
    closefrom(SOCKET_FD + 1);
}

void responder_main(ResponderKind kind, const ProjectAddress *project, int fd)
{
    part_from_server(fd);
    respond(kind, project);
    _exit(EXIT_DONE);
}
