#include "run/ingest/glob.h"

#include "base/cancel.h"
#include "base/file.h"
#include "base/suggest.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

enum {
    MOST_CHOICES = 1024,
    NAMES_SHOWN = 5
};

/* Where the pattern starts, and the part of it that follows. */
static const char *pattern_base(const char *root, const char **pattern)
{
    if (g_str_has_prefix(*pattern, "~/")) {
        *pattern += 2;
        return g_get_home_dir();
    }
    return g_path_is_absolute(*pattern) ? "/" : root;
}

/* The pattern with its innermost choice made in each way; NULL when it has none. */
static GStrv choose(const char *pattern)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("^(.*?)\\{([^{}]*,[^{}]*)\\}(.*)$", pattern, G_REGEX_DOTALL, 0);
    if (g_strv_length(parts) < 4)
        return NULL;
    GStrv choices = g_strsplit(parts[2], ",", -1);
    for (GStrv choice = choices; *choice; choice++) {
        g_autofree char *middle = *choice;
        *choice = g_strconcat(parts[1], middle, parts[3], NULL);
    }
    return choices;
}

/* The pattern as written, then all that its choices make of it; NULL past MOST_CHOICES. */
static GPtrArray *expand(const char *pattern)
{
    g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(patterns, g_strdup(pattern));
    FOR_EACH (const char, next, patterns) {
        g_auto(GStrv) choices = choose(next);
        FOR_EACH_STRING (choice, choices)
            g_ptr_array_add(patterns, g_strdup(choice));
        if (patterns->len > MOST_CHOICES)
            return NULL;
    }
    return g_steal_pointer(&patterns);
}

static bool has_wildcard(const char *part)
{
    return strpbrk(part, "*?[") != NULL;
}

static bool name_matches(const char *part, const char *name)
{
    bool litter = g_str_has_prefix(name, "~$") || g_str_has_suffix(name, "~");
    return !litter && fnmatch(part, name, FNM_PERIOD) == 0;
}

static bool walk(const char *path, Strings parts, const Cancel *cancel, GPtrArray *found, GError **error);

static bool walk_entries(const char *folder, Strings parts, const Cancel *cancel, GPtrArray *found,
                         GError **error)
{
    g_autoptr(DIR) readable = opendir(folder);
    if (!readable)
        return errno == ENOENT || errno == ENOTDIR || fail_errno(error, "read", folder);
    bool deep = g_str_equal(parts[0], "**");
    g_auto(GStrv) names = folder_list(folder);
    FOR_EACH_STRING (name, names) {
        if (!name_matches(parts[0], name))
            continue;
        g_autofree char *path = g_build_filename(folder, name, NULL);
        bool descends =
            deep && g_file_test(path, G_FILE_TEST_IS_DIR) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK);
        if ((descends || !deep || !parts[1]) && !walk(path, parts + !descends, cancel, found, error))
            return false;
    }
    return cancel_check(cancel, error);
}

static bool walk(const char *path, Strings parts, const Cancel *cancel, GPtrArray *found, GError **error)
{
    if (!parts[0]) {
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(found, g_canonicalize_filename(path, "/"));
        return true;
    }
    if (g_str_equal(parts[0], "**"))
        return (!parts[1] || walk(path, parts + 1, cancel, found, error)) &&
               walk_entries(path, parts, cancel, found, error);
    g_autofree char *literal = g_build_filename(path, parts[0], NULL);
    if (file_exists(literal))
        return walk(literal, parts + 1, cancel, found, error);
    if (errno == EACCES)
        return fail_errno(error, "read", path);
    return !has_wildcard(parts[0]) || walk_entries(path, parts, cancel, found, error);
}

bool glob_find(const char *root, const char *pattern, const Cancel *cancel, GPtrArray *found, GError **error)
{
    g_autoptr(GPtrArray) patterns = expand(pattern);
    if (!patterns)
        return fail(error, PROBLEM_LIMIT_EXCEEDED, "the glob %s makes more than %d choices", pattern,
                    MOST_CHOICES);
    FOR_EACH (const char, each, patterns) {
        const char *base = pattern_base(root, &each);
        g_auto(GStrv) parts = g_strsplit(each, "/", -1);
        if (!walk(base, STRINGS(parts), cancel, found, error))
            return false;
    }
    return true;
}

static bool parts_match(Strings parts, Strings names)
{
    if (!parts[0] || !names[0])
        return !parts[0] && !names[0];
    if (!g_str_equal(parts[0], "**"))
        return (g_str_equal(parts[0], names[0]) || name_matches(parts[0], names[0])) &&
               parts_match(parts + 1, names + 1);
    return (parts[1] && parts_match(parts + 1, names)) ||
           (name_matches("*", names[0]) && parts_match(parts + !names[1], names + 1));
}

bool glob_matches(const char *pattern, const char *path)
{
    g_autoptr(GPtrArray) patterns = strchr(pattern, '{') ? expand(pattern) : NULL;
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    for (guint i = 0; i < (patterns ? patterns->len : 1); i++) {
        g_auto(GStrv) parts = g_strsplit(patterns ? patterns->pdata[i] : pattern, "/", -1);
        if (parts_match(STRINGS(parts), STRINGS(names)))
            return true;
    }
    return false;
}

static bool covers(const char *base, const char *pattern, const char *path)
{
    g_autofree char *literal = g_canonicalize_filename(pattern, base);
    g_autoptr(GString) loose = g_string_new(base);
    g_string_replace(loose, "\\", "\\\\", 0);
    g_string_replace(loose, "[", "\\[", 0);
    g_autofree char *whole = g_canonicalize_filename(pattern, loose->str);
    g_string_replace(g_string_assign(loose, whole), "**/", "*", 0);
    return g_str_equal(literal, path) || fnmatch(loose->str, path, 0) == 0;
}

bool glob_covers(const char *root, const char *pattern, const char *path)
{
    g_autoptr(GPtrArray) patterns = expand(pattern);
    for (guint i = 0; patterns && i < patterns->len; i++) {
        const char *each = patterns->pdata[i];
        const char *base = pattern_base(root, &each);
        if (covers(base, each, path))
            return true;
    }
    return false;
}

static void hint_contents(Problem *problem, const char *shown, GStrv names)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; names[i] && i <= NAMES_SHOWN; i++) {
        g_autofree char *name = g_utf8_make_valid(i < NAMES_SHOWN ? names[i] : "…", -1);
        g_string_append_printf(list, "%s%s", i ? ", " : "", name);
    }
    problem_hint(problem, "Paths start at the project's root. %s%s holds %s.",
                 *shown ? "The folder " : "The root", shown, names[0] ? list->str : "nothing");
}

/* Looks in the deepest folder that the pattern names and that exists. */
static void hint_near(Problem *problem, const char *base, const char *pattern, const char *rest)
{
    g_autofree char *folder = g_strdup(base);
    size_t length = strcspn(rest, "/");
    for (; rest[length]; rest += length + 1, length = strcspn(rest, "/")) {
        g_autofree char *deeper = g_strdup_printf("%s/%.*s", folder, (int)length, rest);
        if (!g_file_test(deeper, G_FILE_TEST_IS_DIR))
            break;
        string_set(&folder, deeper);
    }
    g_autofree char *shown = g_strndup(pattern, (gsize)(rest - pattern));
    g_autofree char *part = g_strndup(rest, length);
    g_auto(GStrv) names = folder_list(folder);
    const char *near = has_wildcard(part) ? NULL : suggest(part, STRINGS(names));
    if (near && g_utf8_validate(near, -1, NULL))
        problem_hint(problem, "Did you mean `%s%s%s`?", shown, near, rest + length);
    else
        hint_contents(problem, shown, names);
}

static bool finds_any(const char *root, const char *pattern)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) ignored = NULL;
    return glob_find(root, pattern, NULL, found, &ignored) && found->len > 0;
}

/* The slips of writing the path from files/, from assets/ or with Windows' separator. */
static char *usual_slip(const char *root, const char *pattern)
{
    g_autofree char *forward = g_strdelimit(g_strdup(pattern), "\\", '/');
    g_autofree char *in_files = g_strconcat("files/", forward, NULL);
    const char *from_root = g_str_has_prefix(forward, "../") ? forward + 3 : forward + (*forward == '/');
    FOR_EACH_STRING (attempt, ((const char *[]){from_root, in_files, NULL}))
        if (finds_any(root, attempt))
            return g_strdup(attempt);
    return NULL;
}

bool glob_fail(const char *root, const char *pattern, GError **error)
{
    if (g_regex_match_simple("^\\w+://", pattern, 0, 0)) {
        fail(error, PROBLEM_FILE_NOT_FOUND, "%.*s:// is no kind of URL that `file` can read",
             (int)strcspn(pattern, ":"), pattern);
        return problem_hint(*error,
                            "Give a path, an s3:// or an http(s) URL, or fetch the rows in `rows()`.");
    }
    const char *rest = pattern;
    const char *base = pattern_base(root, &rest);
    g_autofree char *literal = g_canonicalize_filename(rest, base);
    if (g_file_test(literal, G_FILE_TEST_IS_DIR)) {
        g_autofree char *glob = g_build_filename(pattern, "*.csv", NULL);
        fail(error, PROBLEM_FILE_NOT_FOUND, "%s is a folder, not a file", pattern);
        return problem_hint(*error, "Name its files with a glob, such as `%s`.", glob);
    }
    fail(error, PROBLEM_FILE_NOT_FOUND, "%s %s",
         strpbrk(rest, "*?[{") ? "no file matches" : "there is no file", pattern);
    g_autofree char *meant = usual_slip(root, pattern);
    if (meant)
        return problem_hint(*error, "Did you mean `%s`? Paths start at the project's root.", meant);
    hint_near(*error, base, pattern, rest);
    return false;
}
