#include "cli/manual.h"

#include "base/embedded.h"
#include "cli/command.h"
#include "cli/markdown.h"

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

static bool fail_unknown_topic(const char *topic, GError **error)
{
    g_auto(GStrv) pages = manual_pages();
    g_auto(GStrv) codes = manual_codes();
    g_auto(GStrv) commands = command_names();
    g_autofree char *listed = strings_join(STRINGS(pages), ", ");
    FOR_EACH_STRING (command, commands)
        strings_add(&pages, command);
    FOR_EACH_STRING (code, codes)
        strings_add(&pages, code);
    fail(error, PROBLEM_USAGE_ERROR, "the manual has nothing called `%s`", topic);
    problem_hint(*error, "Its pages are %s; `croft docs --list` adds the problem codes.", listed);
    return problem_suggest(*error, topic, STRINGS(pages));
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
