#include "cli/invocation.h"

#include "base/fault.h"
#include "base/file.h"
#include "cli/arguments.h"

void invocation_opened(void *invocation, const Project *project)
{
    Invocation *call = invocation;
    call->out->secrets = project->secrets;
    call->timezone = project->config->timezone;
}

Invocation *invocation_new(bool json, const char *environment, const Cancel *cancel)
{
    g_autofree char *folder = g_get_current_dir();
    Invocation *call = g_new0(Invocation, 1);
    call->json = json;
    call->out = page_new(STDOUT_FILENO, NULL);
    call->progress = progress_new(json, cancel, invocation_opened, call);
    call->op =
        operation_new(&(ProjectAddress){folder, environment}, cancel, progress_observer(call->progress));
    call->op->wants_data = json;
    return call;
}

Invocation *invocation_new_for_agent(const char *environment, const Cancel *cancel, Observer *observer)
{
    Invocation *call = invocation_new(true, environment, cancel);
    call->op->consent.observer = observer;
    call->op->consent.by_agent = true;
    return call;
}

void invocation_free(Invocation *call)
{
    bool process_goes_on = CHECKED_BUILD || call->op->consent.by_agent;
    progress_free(call->progress);
    page_free(call->out);
    (process_goes_on ? operation_free : operation_abandon)(call->op);
    g_free(call->source);
    g_free(call->name);
    g_free(call->line);
    g_strfreev(call->arguments);
    g_clear_pointer(&call->options, g_hash_table_unref);
    g_free(call);
}

static bool parse(Invocation *call, Strings words, GError **error)
{
    call->command = command_require(words[0], error);
    g_auto(Parsed) parsed = {0};
    if (!call->command || !arguments_parse(call->command, words, &parsed, error))
        return false;
    if (parsed.help)
        return parse(call, WORDS("help", call->command->name), error);
    call->arguments = g_steal_pointer(&parsed.arguments);
    call->options = g_steal_pointer(&parsed.options);
    return true;
}

bool invocation_run(Invocation *call, Strings words, GError **error)
{
    call->name = g_strdup(words[0]);
    call->line = strings_join(words, " ");
    return parse(call, words, error) && call->command->run(call, error);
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

Selectors invocation_selectors(const Invocation *call)
{
    return (Selectors){STRINGS(call->arguments), invocation_texts(call, "exclude")};
}

void invocation_advise(const Invocation *call, Style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *plain = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *line = operation_advice(call->op, plain);
    page_line(call->out, style, "%s", line);
}

bool invocation_flush(Invocation *call, GError **error)
{
    GString *text = call->out->text;
    bool written = call->json || stream_write(call->out->fd, text->str, text->len, error);
    g_string_truncate(text, 0);
    return written;
}
