#include "worker/worker.h"

#include "base/limits.h"
#include "worker/process.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum {
    WAIT_MS = 25,
    EXIT_WAIT_MS = 1,
    READ_BYTES = 64 << 10, /* all that a pipe holds */
    LONGEST_MESSAGE_BYTES = 2 * LIMIT_ROW_BYTES,
    LONGEST_PROBLEM_CHARACTERS = 1000,
};

struct Worker {
    Process process;

    GMutex sending;
    GString *outbox;
    size_t sent;

    GString *partial; /* the start of a line */
    GQueue inbox;
    bool messages_closed, output_closed;
    char *ending;
};

static Worker *start(const char *root, Strings words, ProcessMode mode, GError **error)
{
    g_autoptr(Worker) worker = g_new0(Worker, 1);
    g_mutex_init(&worker->sending);
    worker->outbox = g_string_new(NULL);
    worker->partial = g_string_new(NULL);
    return process_start(&worker->process, root, words, mode, error) ? g_steal_pointer(&worker) : NULL;
}

Worker *worker_start(const char *root, GError **error)
{
    return start(root, NULL, PROCESS_TIED, error);
}

Worker *worker_start_trusted(const char *root, GError **error)
{
    return start(root, NULL, PROCESS_TRUSTED, error);
}

Worker *worker_start_offline(const char *root, GError **error)
{
    return start(root, NULL, PROCESS_OFFLINE, error);
}

Worker *worker_start_tests(const char *root, Strings words, GError **error)
{
    return start(root, words, PROCESS_OFFLINE, error);
}

void worker_free(Worker *worker)
{
    process_clear(&worker->process);
    g_mutex_clear(&worker->sending);
    g_string_free(worker->outbox, TRUE);
    g_string_free(worker->partial, TRUE);
    g_queue_clear_full(&worker->inbox, (GDestroyNotify)json_decref);
    g_free(worker->ending);
    g_free(worker);
}

void worker_refuse(Worker *worker, const json_t *question, const Problem *problem)
{
    worker_send(worker,
                json_pack("{s:s, s:I, s:o}", "type", "answer", "id", (json_int_t)json_get_int(question, "id"),
                          "problem", problem_to_json(problem)));
}

void worker_kill(Worker *worker)
{
    process_kill(&worker->process);
}

/* Writes as much as the pipe takes, and returns whether more is waiting. */
static bool flush(Worker *worker)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&worker->sending);
    while (worker->sent < worker->outbox->len) {
        ssize_t written = write(worker->process.to_worker, worker->outbox->str + worker->sent,
                                worker->outbox->len - worker->sent);
        if (written < 0 && errno == EAGAIN)
            return true;
        worker->sent = written < 0 ? worker->outbox->len : worker->sent + (size_t)written;
    }
    g_string_truncate(worker->outbox, 0);
    worker->sent = 0;
    return false;
}

void worker_send(Worker *worker, json_t *message)
{
    g_autoptr(json_t) owned = message;
    g_autofree char *line = json_print(owned);
    g_assert(line);
    g_mutex_lock(&worker->sending);
    g_string_append_c(g_string_append(worker->outbox, line), '\n');
    g_mutex_unlock(&worker->sending);
    flush(worker);
}

void worker_answer(Worker *worker, const json_t *question, json_t *value)
{
    worker_send(worker, json_pack("{s:s, s:I, s:o?}", "type", "answer", "id",
                                  (json_int_t)json_get_int(question, "id"), "value", value));
}

/* Appends what the pipe holds. Returns false at its end. */
static bool read_some(int fd, GString *text)
{
    size_t before = text->len;
    g_string_set_size(text, before + READ_BYTES);
    ssize_t count = read(fd, text->str + before, READ_BYTES);
    bool open = count > 0 || (count < 0 && errno == EAGAIN);
    g_string_truncate(text, before + (size_t)MAX(count, 0));
    return open;
}

/* Only the user's code, by writing to the descriptor itself, can send what is no message. */
static void end_garbled(Worker *worker)
{
    string_set(&worker->ending, "wrote to descriptor 4, which is croft's own");
    worker->messages_closed = true;
    worker_kill(worker);
}

static json_t *parse_message(const char *line, size_t length)
{
    json_t *message = json_loadb(line, length, JSON_ALLOW_NUL, NULL);
    /* JavaScript writes 1e20 with all of its digits, which is too many for an integer. */
    return message ? message : json_loadb(line, length, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
}

static void read_messages(Worker *worker)
{
    GString *text = worker->partial;
    size_t searched = text->len;
    size_t start = 0;
    worker->messages_closed = !read_some(worker->process.from_worker, text);
    for (const char *end; (end = memchr(text->str + searched, '\n', text->len - searched));) {
        searched = (size_t)(end - text->str) + 1;
        g_autoptr(json_t) message = parse_message(text->str + start, searched - start);
        if (!json_get_text(message, "type")) {
            end_garbled(worker);
            return;
        }
        g_queue_push_tail(&worker->inbox, g_steal_pointer(&message));
        start = searched;
    }
    g_string_erase(text, 0, (gssize)start);
    if (text->len > LONGEST_MESSAGE_BYTES)
        end_garbled(worker);
}

static void read_pipes(Worker *worker, GString *output, int timeout_ms)
{
    const Process *process = &worker->process;
    struct pollfd pipes[] = {
        {.fd = worker->output_closed ? -1 : process->output, .events = POLLIN},
        {.fd = worker->messages_closed ? -1 : process->from_worker, .events = POLLIN},
        {.fd = flush(worker) ? process->to_worker : -1, .events = POLLOUT},
    };
    poll(pipes, G_N_ELEMENTS(pipes), timeout_ms);
    if (pipes[0].revents)
        worker->output_closed = !read_some(process->output, output);
    if (pipes[1].revents)
        read_messages(worker);
}

json_t *worker_wait(Worker *worker, GString *output)
{
    if (g_queue_is_empty(&worker->inbox) && !worker->ending) {
        /* A child may hold the pipes open, so the end of the process is what counts. It is looked for before
         * they are read, so that nothing written just before it is missed. */
        worker->ending = process_ending(&worker->process);
        if (worker->ending)
            worker_kill(worker);
        read_pipes(worker, output, worker->ending ? 0 : worker->messages_closed ? EXIT_WAIT_MS : WAIT_MS);
    }
    return g_queue_pop_head(&worker->inbox);
}

json_t *worker_await(Worker *worker, int timeout_s, const Cancel *cancel, GError **error)
{
    g_autoptr(GString) output = g_string_new(NULL);
    g_autoptr(GTimer) timer = g_timer_new();
    g_autoptr(json_t) message = NULL;
    while (!message && !worker_ending(worker) && g_timer_elapsed(timer, NULL) < timeout_s) {
        message = worker_wait(worker, g_string_truncate(output, 0));
        if (!cancel_check(cancel, error))
            return NULL;
    }
    return g_steal_pointer(&message);
}

const char *worker_ending(const Worker *worker)
{
    return worker->inbox.length == 0 ? worker->ending : NULL;
}

static void shorten_message(Problem *problem)
{
    g_auto(GStrv) lines = g_strsplit_set(problem->message, "\r\n", -1);
    g_autoptr(GString) text = g_string_new(NULL);
    for (char **line = lines; *line; line++)
        if (*g_strstrip(*line))
            g_string_append_printf(text, "%s%s", text->len ? " " : "", *line);
    if (g_utf8_strlen(text->str, -1) > LONGEST_PROBLEM_CHARACTERS) {
        const char *end = g_utf8_offset_to_pointer(text->str, LONGEST_PROBLEM_CHARACTERS);
        g_string_append(g_string_truncate(text, (gsize)(end - text->str)), "…");
    }
    problem_reword(problem, "%s", text->str);
}

Problem *worker_problem(const json_t *json)
{
    Problem *problem = problem_from_json(json);
    shorten_message(problem);
    if (json_get_bool(json, "own")) {
        problem_recode(problem, PROBLEM_ASSET_CODE_ERROR);
        problem_hint(problem, "The asset's own code ended the step here, with fail().");
        string_set(&problem_fields(problem)->user_code, json_get_text(json, "code"));
    }
    const json_t *suggestion = json_object_get(json, "suggest");
    g_auto(GStrv) candidates = json_get_strings(suggestion, "candidates");
    if (json_get_text(suggestion, "word"))
        problem_suggest(problem, json_get_text(suggestion, "word"), STRINGS(candidates));
    return problem;
}
