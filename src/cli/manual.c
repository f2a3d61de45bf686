#include "cli/manual.h"

#include "base/embedded.h"
#include "base/suggest.h"
#include "cli/command.h"
#include "cli/terminal/markdown.h"

static const struct {
    const char *prefix, *group;
} PLACES[] = {
    {"docs/tutorial", "tutorial"},
    {"docs/guides/", "guides"},
    {"docs/reference/", "reference"},
    {"docs/architecture", "reference"},
};

/* Jobs that have no page of their own, and where each is told. */
static const struct {
    const char *name, *topic;
} ALIASES[] = {
    {"budget-pipeline", "call-llm/run-it-every-night-on-a-budget"},
    {"change-prompt", "call-llm/change-the-prompt"},
    {"check-data", "checks"},
    {"export-data", "publish-table/just-once"},
    {"keep-cursor", "load-api/fetch-only-what-has-changed"},
    {"publish-database", "publish-table/to-a-database"},
    {"publish-file", "publish-table/as-a-file"},
    {"publish-s3", "s3/publishing"},
    {"restore-table", "undo-load/get-a-table-back"},
    {"resume-fetch", "load-api/resume-a-long-fetch"},
    {"use-proxy", "http/proxies-and-certificates"},
};

static char *page_name(const char *path)
{
    const char *file = strrchr(path, '/') + 1;
    return g_strndup(file, strlen(file) - strlen(".md"));
}

GStrv manual_pages(void)
{
    GStrv pages = strings_copy(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(PLACES); i++) {
        g_auto(GStrv) paths = embedded_list(PLACES[i].prefix);
        FOR_EACH_STRING (path, paths) {
            g_autofree char *page = page_name(path);
            strings_add(&pages, page);
        }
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

/* NULL when there is no such page. */
static char *page_path(const char *page)
{
    g_auto(GStrv) paths = embedded_list("docs/");
    FOR_EACH_STRING (path, paths) {
        g_autofree char *name = page_name(path);
        if (g_str_equal(name, page))
            return g_strdup(path);
    }
    return NULL;
}

static const char *page_text(const char *page)
{
    g_autofree char *path = page_path(page);
    return path ? embedded_text(path) : NULL;
}

const char *manual_group(const char *page)
{
    g_autofree char *path = page_path(page);
    for (size_t i = 0; i < G_N_ELEMENTS(PLACES); i++)
        if (g_str_has_prefix(path, PLACES[i].prefix))
            return PLACES[i].group;
    g_assert_not_reached();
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
    const char *about = page_about(STRINGS(pages), topic);
    g_auto(GStrv) topics = strings_copy(STRINGS(pages));
    FOR_EACH_STRING (command, commands)
        strings_add(&topics, command);
    FOR_EACH_STRING (code, codes)
        strings_add(&topics, code);
    const char *meant = suggest(topic, STRINGS(topics));
    fail(error, PROBLEM_USAGE_ERROR, "the manual has nothing called `%s`", topic);
    if (about && !(meant && page_text(meant)))
        problem_hint(*error, "`croft docs %s` says most about it; `croft docs --list` has every topic.",
                     about);
    else
        problem_hint(*error, "`croft docs --list` has every topic.");
    return problem_suggest(*error, topic, STRINGS(topics));
}

static gboolean spell_link(const GMatchInfo *link, GString *out, void *this_page)
{
    g_autofree char *words = g_match_info_fetch(link, 1);
    g_autofree char *named = g_match_info_fetch(link, 2);
    g_autofree char *section = g_match_info_fetch(link, 3);
    const char *page = *named ? named : this_page;
    g_autofree char *topic = g_strconcat(page, *section ? "/" : "", section, NULL);
    if (g_ascii_strcasecmp(words, topic) == 0)
        g_string_append_printf(out, "`croft docs %s`", topic);
    else
        g_string_append_printf(out, "%s (`croft docs %s`)", words, topic);
    return FALSE;
}

/* The section of a page, or with NULL all of it; NULL when there is no such page or section. */
static char *excerpt(const char *page, const char *section)
{
    const char *whole = page_text(page);
    g_autofree char *text = whole && section ? markdown_section(whole, section) : g_strdup(whole);
    if (!text)
        return NULL;
    /* [words](folder/page.md#section), where the page or the section may be left out. */
    g_autoptr(GRegex) link =
        g_regex_new("\\[([^][]+)\\]\\((?:[./a-z]*/)?(?:([a-z0-9-]+)\\.md)?#?([\\w-]*)\\)", 0, 0, NULL);
    return g_regex_replace_eval(link, text, -1, 0, 0, spell_link, (void *)page, NULL);
}

char *manual_text(const char *topic, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ALIASES); i++)
        if (g_ascii_strcasecmp(topic, ALIASES[i].name) == 0)
            return manual_text(ALIASES[i].topic, error);
    g_autofree char *name = g_ascii_strdown(topic, -1);
    g_autofree char *page = g_strndup(name, strcspn(name, "/"));
    g_autofree char *code = g_strdelimit(g_strdup(name), "-", '_');
    const char *slash = strchr(name, '/');
    char *text = excerpt(page, slash ? slash + 1 : NULL);
    if (!text)
        text = excerpt("problems", code);
    if (!text)
        text = excerpt("commands", name);
    if (!text)
        fail_unknown_topic(topic, error);
    return text;
}
