#include "cli/invocation.h"

#include "cli/arguments.h"

#include <errno.h>
#include <unistd.h>

Invocation *invocation_new(void)
{
    Invocation *call = g_new0(Invocation, 1);
    call->started_us = g_get_monotonic_time();
    call->data = json_object();
    call->next = json_array();
    call->problems = problems_new();
    call->out = page_new(STDOUT_FILENO, NULL);
    return call;
}

void invocation_free(Invocation *call)
{
    if (call->stream.free_source)
        call->stream.free_source(call->stream.source);
    g_free(call->source);
    g_free(call->name);
    g_strfreev(call->words);
    g_strfreev(call->arguments);
    g_clear_pointer(&call->options, g_hash_table_unref);
    json_decref(call->data);
    json_decref(call->next);
    json_decref(call->confirmation);
    json_decref(call->grant);
    g_ptr_array_unref(call->problems);
    page_free(call->out);
    g_clear_pointer(&call->project, project_close);
    g_clear_pointer(&call->zone, g_time_zone_unref);
    g_free(call);
}

static bool parse_line(Invocation *call, Strings words, bool *help, GError **error)
{
    GStrv copy = strings_copy(words);
    g_strfreev(call->words);
    call->words = copy;
    if (!call->name)
        call->name = g_strdup(call->words[0]);
    call->command = command_require(call->words[0], error);

    g_auto(Parsed) parsed = {0};
    if (!call->command || !arguments_parse(call->command, STRINGS(call->words), &parsed, error))
        return false;
    g_strfreev(call->arguments);
    g_clear_pointer(&call->options, g_hash_table_unref);
    call->arguments = g_steal_pointer(&parsed.arguments);
    call->options = g_steal_pointer(&parsed.options);
    *help = parsed.help;
    return true;
}

/* What the stores met is told by whichever command met it, and once. */
static void hear_stores(Invocation *call)
{
    warehouse_take_problems(call->project->warehouse, call->problems);
    FOR_EACH (const Problem, problem, call->problems)
        if (problem_is(problem, PROBLEM_LEDGER_RESET))
            return;
    if (ledger_was_reset(call->project->ledger))
        problems_add(call->problems, SEVERITY_WARNING, PROBLEM_LEDGER_RESET,
                     ".croft/ledger.sqlite was damaged, and the history of runs starts anew");
}

bool invocation_run(Invocation *call, Strings words, GError **error)
{
    bool help = false;
    bool done = parse_line(call, words, &help, error) &&
                (!help || parse_line(call, WORDS("help", call->command->name), &help, error)) &&
                call->command->run(call, error);
    if (call->project)
        hear_stores(call);
    return done;
}

static Strings option_values(const Invocation *call, const char *name)
{
    g_assert(command_option(call->command, name));
    return g_hash_table_lookup(call->options, name);
}

bool invocation_flag(const Invocation *call, const char *name)
{
    return option_values(call, name) != NULL;
}

Strings invocation_texts(const Invocation *call, const char *name)
{
    static const char *const none[] = {NULL};
    Strings values = option_values(call, name);
    return values ? values : none;
}

const char *invocation_text(const Invocation *call, const char *name)
{
    Strings values = invocation_texts(call, name);
    return values[0] ? values[strings_count(values) - 1] : NULL;
}

int64_t invocation_count(const Invocation *call, const char *name, int64_t otherwise)
{
    const char *text = invocation_text(call, name);
    return text ? g_ascii_strtoll(text, NULL, 10) : otherwise;
}

/* A step's thread says nothing: it has a live line, which a notice would tear. */
static void tell_of_wait(const char *what)
{
    if (gettid() != getpid())
        return;
    g_autoptr(Page) page = page_new(STDERR_FILENO, NULL);
    page_line(page, STYLE_FAINT, "Waiting for %s.", what);
    page_flush(page);
}

Project *invocation_project_at(Invocation *call, const char *folder, ProjectUse use, GError **error)
{
    g_clear_pointer(&call->project, project_close);
    call->project = project_open(
        folder, use, &(WaitPolicy){call->cancel, false, isatty(STDERR_FILENO) ? tell_of_wait : NULL}, error);
    if (call->project && !call->zone)
        call->zone = g_time_zone_new_identifier(call->project->config->timezone);
    call->out->secrets = call->project ? call->project->secrets : NULL;
    return call->project;
}

Project *invocation_project(Invocation *call, ProjectUse use, GError **error)
{
    g_autofree char *folder = g_get_current_dir();
    return call->project ? call->project : invocation_project_at(call, folder, use, error);
}

void invocation_set(Invocation *call, const char *name, json_t *value)
{
    json_object_set_new(call->data, name, value);
}

void invocation_next(Invocation *call, const char *reason, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *command = g_strdup_vprintf(format, args);
    va_end(args);
    json_array_append_new(
        call->next, json_pack("{s:o, s:o}", "command", json_text(command), "reason", json_text(reason)));
}

bool invocation_put(Invocation *call, const char *bytes, size_t length, GError **error)
{
    if (stream_write(call->out->fd, bytes, length))
        return true;
    call->reader_gone = errno == EPIPE;
    return fail_errno(error, "write", "standard output");
}

bool invocation_flush(Invocation *call, GError **error)
{
    GString *text = call->out->text;
    bool written = call->json || invocation_put(call, text->str, text->len, error);
    g_string_truncate(text, 0);
    return written;
}
