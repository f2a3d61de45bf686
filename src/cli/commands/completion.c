/* A shell's script only hands the line to `croft completion SHELL --line`, so it never goes out of date. The
 * answer is a candidate to a line, each with a tab and its description; or the one line ":files" or
 * ":folders", when the shell should offer those. */
#include "base/embedded.h"
#include "cli/invocation.h"
#include "cli/manual.h"
#include "project/discovery.h"

typedef struct {
    Invocation *call;
    const char *lead;  /* "--format=", when that opens the word and the shell wants it back */
    const char *typed; /* the rest of the word */
    json_t *candidates;
} Offer;

static void offer_word(Offer *offer, const char *word, const char *description)
{
    if (!g_str_has_prefix(word, offer->typed))
        return;
    json_array_append_new(offer->candidates, json_text(word));
    page_add(offer->call->out, STYLE_PLAIN, "%s%s", offer->lead, word);
    page_put(offer->call->out, STYLE_PLAIN, description ? "\t" : "");
    page_line(offer->call->out, STYLE_PLAIN, "%s", description ? description : "");
}

static void offer_words(Offer *offer, GStrv taken)
{
    g_auto(GStrv) words = taken;
    FOR_EACH_STRING (word, words)
        offer_word(offer, word, NULL);
}

static void offer_options(Offer *offer, const Option *options)
{
    FOR_EACH_OPTION (option, options) {
        g_autofree char *name = g_strconcat("--", option->name, NULL);
        offer_word(offer, name, option->help);
    }
}

/* By their files' names alone: a key press runs no code and writes nothing. */
static GStrv asset_names(void)
{
    g_autofree char *folder = g_get_current_dir();
    g_autoptr(GError) error = NULL;
    g_autofree char *root = config_find_root(folder, &error);
    g_autoptr(GPtrArray) files = root ? asset_files_find(root, &error) : NULL;
    if (!files)
        return NULL;
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    FOR_EACH (const AssetFile, file, files)
        g_strv_builder_add(names, file->name);
    return g_strv_builder_end(names);
}

static void offer_kind(Offer *offer, WordKind kind, Strings choices)
{
    switch (kind) {
    case WORD_CHOICE:
        offer_words(offer, strings_copy(choices));
        break;
    case WORD_ASSET:
        offer_words(offer, asset_names());
        break;
    case WORD_TOPIC:
        offer_words(offer, manual_pages());
        offer_words(offer, *offer->typed ? manual_codes() : NULL);
        break;
    case WORD_COMMAND:
        for (const CommandEntry *entry = COMMANDS; entry->command; entry++)
            offer_word(offer, entry->command->name, entry->command->summary);
        break;
    case WORD_FILE:
    case WORD_FOLDER:
        page_line(offer->call->out, STYLE_PLAIN, "%s", kind == WORD_FILE ? ":files" : ":folders");
        break;
    case WORD_TEXT:
    case WORD_COUNT:
    case WORD_AMOUNT:
        break;
    }
}

/* The option that `word` names, if it takes a value. */
static const Option *valued_option(const Command *command, const char *word, size_t length)
{
    g_autofree char *name = g_strndup(word, length);
    const Option *option = g_str_has_prefix(name, "--") ? command_option(command, name + 2) : NULL;
    return option && option->value ? option : NULL;
}

/* `before` are the words between the command's name and the one being typed. */
static void offer_for_command(Offer *offer, const Command *command, Strings before)
{
    const Option *waiting = NULL;
    int arguments = 0;
    FOR_EACH_STRING (word, before) {
        arguments += !waiting && word[0] != '-';
        waiting = waiting ? NULL : valued_option(command, word, strlen(word));
    }

    size_t name_length = strcspn(offer->typed, "=");
    const Option *joined =
        offer->typed[name_length] ? valued_option(command, offer->typed, name_length) : NULL;
    g_autofree char *lead = g_strndup(offer->typed, name_length + 1);
    const Argument *argument = command_argument(command, arguments);
    if (waiting) {
        offer_kind(offer, waiting->kind, waiting->choices);
    } else if (joined) {
        /* bash takes what follows the = for a word of its own. */
        Offer value = {offer->call, g_str_equal(offer->call->arguments[0], "bash") ? "" : lead,
                       offer->typed + name_length + 1, offer->candidates};
        offer_kind(&value, joined->kind, joined->choices);
    } else if (argument && offer->typed[0] != '-') {
        offer_kind(offer, argument->kind, argument->choices);
    } else {
        offer_options(offer, command->options);
        offer_options(offer, COMMON_OPTIONS);
    }
}

static void complete_line(Invocation *call, const char *line)
{
    Offer offer = {.call = call, .lead = "", .candidates = json_array()};
    operation_set(call->op, "candidates", offer.candidates);

    /* The mark makes a word of a last one that is still empty. Inside an open quote nothing is offered. */
    g_autofree char *marked = g_strconcat(line, "_", NULL);
    g_auto(GStrv) words = NULL;
    int count = 0;
    if (!g_shell_parse_argv(marked, &count, &words, NULL) || count < 2)
        return;
    g_autofree char *typed = g_steal_pointer(&words[count - 1]);
    typed[MAX(strlen(typed), 1) - 1] = '\0';
    offer.typed = typed;

    Strings rest = STRINGS(words + 1);
    while (*rest && **rest == '-')
        rest++;
    g_autoptr(GError) unknown = NULL;
    const Command *command = *rest ? command_require(*rest, &unknown) : NULL;
    if (command)
        offer_for_command(&offer, command, rest + 1);
    else if (!unknown && typed[0] == '-')
        offer_options(&offer, COMMON_OPTIONS);
    else if (!unknown)
        offer_kind(&offer, WORD_COMMAND, NULL);
}

static bool show_completion(Invocation *call, GError **error)
{
    (void)error;
    const char *line = invocation_text(call, "line");
    if (line) {
        complete_line(call, line);
        return true;
    }
    g_autofree char *path = g_strconcat("templates/completion/croft.", call->arguments[0], NULL);
    operation_set(call->op, "script", json_text(embedded_text(path)));
    page_block(call->out, STYLE_PLAIN, 0, embedded_text(path));
    return true;
}

const Command command_completion = {
    .name = "completion",
    .summary = "print the tab-completion script for a shell",
    .about = "It completes commands, options, topics and asset names. Put the line for your shell, from the "
             "examples, in its start-up file.",
    .arguments = ARGUMENTS({"SHELL", WORD_CHOICE, .choices = WORDS("bash", "zsh", "fish")}),
    .options =
        OPTIONS({"line", "TEXT", .help = "list what can follow this command line, as the script does"}),
    .examples = WORDS("source <(croft completion bash)", "source <(croft completion zsh)",
                      "croft completion fish | source"),
    .run = show_completion,
};
