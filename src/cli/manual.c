#include "cli/manual.h"

#include "base/embedded.h"
#include "base/suggest.h"
#include "cli/command.h"
#include "cli/terminal/markdown.h"

GStrv manual_pages(void)
{
    g_auto(GStrv) paths = embedded_list("docs/");
    GStrv pages = strings_copy(NULL);
    FOR_EACH_STRING (path, paths) {
        g_autofree char *page = g_strndup(path + strlen("docs/"), strlen(path) - strlen("docs/.md"));
        strings_add(&pages, page);
    }
    return pages;
}

GStrv manual_codes(void)
{
    GStrv codes = g_new0(char *, PROBLEM_CODE_COUNT + 1);
    for (int code = 0; code < PROBLEM_CODE_COUNT; code++)
        codes[code] = g_strdup(problem_code_name((ProblemCode)code));
    return codes;
}

static const char *page_text(const char *page)
{
    g_autofree char *path = g_strconcat("docs/", page, ".md", NULL);
    return embedded_text(path);
}

/* The page that has the word most often, in any case; NULL when none has it. */
static const char *page_about(Strings pages, const char *word)
{
    g_autofree char *wanted = g_ascii_strdown(word, -1);
    const char *best = NULL;
    int most = 0;
    FOR_EACH_STRING (page, *word ? pages : NULL) {
        g_autofree char *text = g_ascii_strdown(page_text(page), -1);
        int count = 0;
        for (const char *at = text; (at = strstr(at, wanted)); at++)
            count += at == text || !g_ascii_isalnum(at[-1]);
        if (count > most) {
            best = page;
            most = count;
        }
    }
    return best;
}

static bool fail_unknown_topic(const char *topic, GError **error)
{
    g_auto(GStrv) pages = manual_pages();
    g_auto(GStrv) codes = manual_codes();
    g_auto(GStrv) commands = command_names();
    g_autofree char *listed = strings_join(STRINGS(pages), ", ");
    const char *about = page_about(STRINGS(pages), topic);
    g_auto(GStrv) topics = strings_copy(STRINGS(pages));
    FOR_EACH_STRING (command, commands)
        strings_add(&topics, command);
    FOR_EACH_STRING (code, codes)
        strings_add(&topics, code);
    const char *meant = suggest(topic, STRINGS(topics));
    fail(error, PROBLEM_USAGE_ERROR, "the manual has nothing called `%s`", topic);
    if (meant && page_text(meant))
        problem_hint(*error, "`croft docs --list` has every topic.");
    else if (about)
        problem_hint(*error, "`croft docs %s` says most about it; `croft docs --list` has every topic.",
                     about);
    else
        problem_hint(*error, "Its pages are %s; `croft docs --list` adds the problem codes.", listed);
    return problem_suggest(*error, topic, STRINGS(topics));
}

char *manual_text(const char *topic, GError **error)
{
    g_autofree char *name = g_ascii_strdown(topic, -1);
    g_autofree char *code = g_strdelimit(g_ascii_strup(topic, -1), "-", '_');
    char *text = g_strdup(page_text(name));
    if (!text)
        text = markdown_section(page_text("problems"), code);
    if (!text)
        text = markdown_section(page_text("commands"), name);
    if (!text)
        fail_unknown_topic(topic, error);
    return text;
}
