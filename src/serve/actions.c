#include "serve/actions.h"

#include "api/envelope.h"
#include "serve/child.h"

enum {
    MOST_RUNNING = 8,
    MOST_KEPT = 32,
};

typedef struct {
    char *id;
    const char *command;
    Child *child;
} StartedCommand;

struct Actions {
    const ProjectAddress *project;
    char *program;
    GPtrArray *started; /* oldest first */
};

static void started_free(void *data)
{
    StartedCommand *started = data;
    child_free(started->child);
    g_free(started->id);
    g_free(started);
}

Actions *actions_new(const ProjectAddress *project)
{
    return g_memdup2(&(Actions){project, child_program(), g_ptr_array_new_with_free_func(started_free)},
                     sizeof(Actions));
}

void actions_free(Actions *actions)
{
    g_ptr_array_unref(actions->started);
    g_free(actions->program);
    g_free(actions);
}

/* The command judges its arguments and flags. Here it is only made sure that no argument passes for a flag.
 */
static GStrv command_words(const char *command, const json_t *params, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, command, "--json", NULL);
    const char *given = json_get_text(params, g_str_equal(command, "confirm") ? "token" : "assets");
    g_auto(GStrv) arguments = g_strsplit(given ? given : "", " ", -1);
    FOR_EACH_STRING (argument, arguments) {
        if (*argument == '-') {
            fail(error, PROBLEM_USAGE_ERROR, "`%.100s` is neither an asset nor a token", argument);
            problem_hint(*error, "No name starts with a dash.");
            return NULL;
        }
        g_strv_builder_add(words, argument);
    }
    FOR_EACH_STRING (flag, WORDS("--upstream", "--only", "--rebuild"))
        if (g_strcmp0(json_get_text(params, flag + strlen("--")), "true") == 0)
            g_strv_builder_add(words, flag);
    return g_strv_builder_end(words);
}

static guint count_running(Actions *actions)
{
    guint running = 0;
    FOR_EACH (StartedCommand, started, actions->started)
        running += !child_has_ended(started->child);
    return running;
}

static void forget_oldest(Actions *actions)
{
    FOR_EACH (StartedCommand, started, actions->started) {
        if (actions->started->len >= MOST_KEPT && child_has_ended(started->child)) {
            g_ptr_array_remove_index(actions->started, started_index);
            return;
        }
    }
}

static void report_running(const Actions *actions, Exchange *exchange, const StartedCommand *started)
{
    g_autoptr(Operation) op = operation_new(actions->project, NULL, NULL);
    json_object_update_new(op->data, json_pack("{s:s, s:i, s:b}", "action", started->id, "pid",
                                               (int)child_pid(started->child), "running", true));
    size_t data_end = 0;
    g_autoptr(GString) text = envelope_text(op, started->command, &data_end);
    exchange_send(exchange, STATUS_OK, JSON_TYPE, text->str, text->len);
}

void actions_start(Actions *actions, Exchange *exchange, const char *command, const json_t *params)
{
    g_autoptr(GError) error = NULL;
    if (count_running(actions) >= MOST_RUNNING) {
        fail(&error, PROBLEM_SERVE_UNAVAILABLE, "%d commands from the page are going on already",
             MOST_RUNNING);
        problem_hint(error, "Wait for one of them to end, or stop one.");
        exchange_report(exchange, STATUS_UNAVAILABLE, command, &error);
        return;
    }
    g_auto(GStrv) words = command_words(command, params, &error);
    Child *child =
        words ? child_start(actions->program, actions->project, STRINGS(words), false, &error) : NULL;
    if (!child) {
        exchange_report(exchange, words ? STATUS_FAILED : STATUS_BAD_REQUEST, command, &error);
        return;
    }
    forget_oldest(actions);
    StartedCommand *started = g_memdup2(
        &(StartedCommand){g_strdup_printf("%08x", g_random_int()), command, child}, sizeof(StartedCommand));
    g_ptr_array_add(actions->started, started);
    report_running(actions, exchange, started);
}

static StartedCommand *find(const Actions *actions, const char *id)
{
    FOR_EACH (StartedCommand, started, actions->started)
        if (g_strcmp0(started->id, id) == 0)
            return started;
    return NULL;
}

void actions_report(Actions *actions, Exchange *exchange, const char *id)
{
    StartedCommand *started = find(actions, id);
    g_autoptr(GError) error = NULL;
    if (!started) {
        fail(&error, PROBLEM_USAGE_ERROR, "this result is no longer kept");
        problem_hint(error, "The server keeps the last %d until it stops. Start the command again.",
                     MOST_KEPT);
        exchange_report(exchange, STATUS_NOT_FOUND, "serve", &error);
    } else if (!child_has_ended(started->child)) {
        report_running(actions, exchange, started);
    } else if (g_str_has_suffix(child_output(started->child), "}\n")) {
        const char *envelope = child_output(started->child);
        exchange_send(exchange, STATUS_OK, JSON_TYPE, envelope, strlen(envelope));
    } else {
        fail(&error, PROBLEM_INTERRUPTED, "the process of `croft %s` was killed", started->command);
        problem_hint(error, "What it had committed stays. Start it again to go on.");
        exchange_report(exchange, STATUS_OK, started->command, &error);
    }
}

void actions_interrupt(Actions *actions, Exchange *exchange, const char *id)
{
    StartedCommand *started = find(actions, id);
    if (started)
        child_interrupt(started->child);
    actions_report(actions, exchange, id);
}

bool actions_tick(Actions *actions, bool winding_down)
{
    FOR_EACH (StartedCommand, started, actions->started)
        if (winding_down)
            child_wind_down(started->child);
    return count_running(actions) == 0;
}
