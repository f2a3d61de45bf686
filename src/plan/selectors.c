#include "plan/selectors.h"

#include "base/words.h"

#include <fnmatch.h>

/* A shell completes files and folders from the project's root, and people also leave out the assets/. */
static bool matches(const char *pattern, const Asset *asset)
{
    pattern += g_str_has_prefix(pattern, "./") ? 2 : 0;
    if (g_str_has_suffix(pattern, "/"))
        return g_str_has_prefix(asset->file, pattern) ||
               g_str_has_prefix(asset->file + strlen("assets/"), pattern);
    return fnmatch(pattern, asset->name, 0) == 0 || g_str_equal(pattern, asset->file);
}

static bool fail_unmatched(const Graph *graph, const char *pattern, GError **error)
{
    g_autofree char *folder = g_strconcat(pattern, "/", NULL);
    if (!g_str_has_suffix(pattern, "/") && !strpbrk(pattern, GLOB_SIGNS)) {
        if (graph_require(graph, pattern, error))
            return true;
        FOR_EACH (const Asset, asset, graph->assets)
            if (matches(folder, asset))
                return problem_hint(*error, "Did you mean the folder `%s`?", folder);
        return false;
    }
    fail(error, PROBLEM_USAGE_ERROR,
         g_str_has_suffix(pattern, "/") ? "there is no asset in the folder `%s`"
                                        : "no asset's name matches `%s`",
         pattern);
    return problem_hint(*error, "`croft status` lists the project's assets.");
}

static bool mark(const Graph *graph, const char *selector, bool *marks, GError **error)
{
    bool upstream = *selector == '+';
    g_autofree char *pattern = g_strdup(selector + upstream);
    bool downstream = g_str_has_suffix(pattern, "+");
    pattern[strlen(pattern) - downstream] = '\0';

    guint count = graph->nodes->len;
    g_autofree bool *above = g_new0(bool, count + 1);
    g_autofree bool *below = g_new0(bool, count + 1);
    bool matched = false;
    FOR_EACH (const Node, node, graph->nodes)
        matched |= above[node->index] = below[node->index] = matches(pattern, node->asset);
    if (upstream)
        graph_mark_upstream(graph, above);
    if (downstream)
        graph_mark_downstream(graph, below);
    for (guint i = 0; i < count; i++)
        marks[i] |= above[i] || below[i];
    return matched || fail_unmatched(graph, pattern, error);
}

bool *selectors_match(const Graph *graph, Strings list, GError **error)
{
    g_autofree bool *marks = g_new0(bool, graph->nodes->len + 1);
    FOR_EACH_STRING (selector, list)
        if (!mark(graph, selector, marks, error))
            return NULL;
    return g_steal_pointer(&marks);
}

bool *selectors_choose(const Graph *graph, const Selectors *selectors, GError **error)
{
    g_autofree bool *chosen = selectors_match(graph, selectors->include, error);
    g_autofree bool *excluded = chosen ? selectors_match(graph, selectors->exclude, error) : NULL;
    if (!excluded)
        return NULL;
    bool all = !strings_count(selectors->include);
    for (guint i = 0; i < graph->nodes->len; i++)
        chosen[i] = (all || chosen[i]) && !excluded[i];
    return g_steal_pointer(&chosen);
}

bool selectors_are_given(const Selectors *selectors)
{
    return strings_count(selectors->include) || strings_count(selectors->exclude);
}

static void append_words(GString *text, const char *option, Strings words)
{
    FOR_EACH_STRING (word, words) {
        g_autofree char *quoted = shell_word(word);
        text_item(text, " ", "%s%s", option, quoted);
    }
}

char *selectors_text(const Selectors *selectors)
{
    GString *text = g_string_new(NULL);
    append_words(text, "", selectors->include);
    append_words(text, "--exclude ", selectors->exclude);
    return g_string_free(text, FALSE);
}
