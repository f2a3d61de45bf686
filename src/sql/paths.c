#include "sql/paths.h"

#include "sql/token.h"

#include <glob.h>
#include <stdlib.h>

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(glob_t, globfree)

static bool is_under(const char *path, const char *folder)
{
    return path && folder && g_str_has_prefix(path, folder) && path[strlen(folder)] == '/';
}

/* DuckDB also takes a backslash for a separator, and `~` for the home folder. */
static bool is_plain(const char *path)
{
    g_auto(GStrv) parts = g_strsplit_set(path, "/\\", -1);
    return !strings_contain(STRINGS(parts), "..") && *path != '~';
}

/* Whether a link takes some match of `pattern`, which is relative to `folder`, out of it. */
static bool leads_outside(const char *folder, const char *pattern)
{
    g_autoptr(GString) whole = g_string_new(NULL);
    for (const char *at = folder; *at; at++)
        g_string_append_printf(whole, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    g_string_append(whole, pattern);

    g_autofree char *real_folder = realpath(folder, NULL);
    g_auto(glob_t) matches = {0};
    if (glob(whole->str, GLOB_NOSORT, NULL, &matches) != 0)
        return false;
    for (size_t i = 0; i < matches.gl_pathc; i++) {
        g_autofree char *target = realpath(matches.gl_pathv[i], NULL);
        if (target && !is_under(target, real_folder))
            return true;
    }
    return false;
}

bool path_check_readable(const char *root, const char *path, GError **error)
{
    g_autofree char *folder = g_build_filename(root, "files", NULL);
    g_autofree char *absolute = g_canonicalize_filename(path, root);
    if (is_plain(path) && is_under(absolute, folder))
        return !leads_outside(folder, absolute + strlen(folder)) ||
               fail(error, PROBLEM_QUERY_PATH_DENIED, "`%s` is a link to a place outside files/", path);

    fail(error, PROBLEM_QUERY_PATH_DENIED, "`%s` is not under files/", path);
    g_autofree char *meant = g_build_filename(folder, path, NULL);
    if (is_plain(path) && g_file_test(meant, G_FILE_TEST_IS_REGULAR))
        problem_hint(*error, "Did you mean `files/%s`? Paths start at the project's root.", path);
    else if (strstr(path, "://"))
        problem_hint(*error, "Download it to files/, or load it with an ingest (`croft new file NAME`).");
    return false;
}

static bool starts_at_one_of(const GArray *offsets, ptrdiff_t offset)
{
    for (guint i = 0; offsets && i < offsets->len; i++)
        if (g_array_index(offsets, int, i) == offset)
            return true;
    return false;
}

char *paths_anchor(const char *sql, const GArray *offsets, const char *root)
{
    GString *anchored = g_string_new(NULL);
    const char *rest = sql;
    FOR_EACH_TOKEN (token, sql) {
        char quote = *token.start;
        if ((quote != '\'' && quote != '"') || !starts_at_one_of(offsets, token.start - sql))
            continue;
        g_string_append_len(anchored, rest, token.start + 1 - rest);
        rest = token.start + 1;
        for (const char *at = root; *at; at++)
            g_string_append_printf(anchored,
                                   *at == quote         ? "%c%c"
                                   : strchr("*?[", *at) ? "[%c]"
                                                        : "%c",
                                   *at, *at);
        g_string_append_c(anchored, '/');
    }
    return g_string_free(g_string_append(anchored, rest), FALSE);
}
