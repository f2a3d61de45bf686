#include "project/discovery.h"

#include "sql/vocabulary.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

typedef struct {
    const char *root;
    bool (*wanted)(const char *name);
    GPtrArray *found;
    GHashTable *visited; /* folders, by device and inode: a link can lead back to one */
} Search;

static void asset_file_free(gpointer data)
{
    AssetFile *found = data;
    g_free(found->name);
    g_free(found->file);
    g_strfreev(found->rivals);
    g_free(found);
}

bool asset_file_is_sql(const AssetFile *found)
{
    return g_str_has_suffix(found->file, ".sql");
}

static bool has_asset_ending(const char *name)
{
    return g_str_has_suffix(name, ".sql") ||
           (g_str_has_suffix(name, ".ts") && !g_str_has_suffix(name, ".d.ts") &&
            !g_str_has_suffix(name, ".test.ts"));
}

/* DT_DIR, DT_REG or another. A link that leads nowhere counts as a file, so that reading it reports it. */
static int type_of(DIR *folder, const struct dirent *entry)
{
    struct stat info;
    if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
        return entry->d_type;
    return fstatat(dirfd(folder), entry->d_name, &info, 0) == 0 ? IFTODT(info.st_mode) : DT_REG;
}

static bool first_visit(Search *search, DIR *folder)
{
    struct stat info = {0};
    fstat(dirfd(folder), &info);
    return g_hash_table_add(search->visited,
                            g_strdup_printf("%ju:%ju", (uintmax_t)info.st_dev, (uintmax_t)info.st_ino));
}

static bool search_folder(Search *search, const char *relative, GError **error)
{
    g_autofree char *path = g_build_filename(search->root, relative, NULL);
    g_autoptr(DIR) folder = opendir(path);
    if (!folder)
        return errno == ENOENT || fail_errno(error, "read", relative);
    if (!first_visit(search, folder))
        return true;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (strchr(".#~", *name) || g_str_equal(name, "node_modules"))
            continue;
        int type = type_of(folder, entry);
        g_autofree char *file = g_strconcat(relative, "/", name, NULL);
        if (type == DT_DIR && !search_folder(search, file, error))
            return false;
        if (type == DT_REG && search->wanted(name)) {
            AssetFile *found = g_new0(AssetFile, 1);
            found->name = g_utf8_make_valid(name, strrchr(name, '.') - name);
            found->file = g_steal_pointer(&file);
            g_ptr_array_add(search->found, found);
        }
    }
    return true;
}

static int compare_files(gconstpointer a, gconstpointer b)
{
    const AssetFile *left = *(AssetFile *const *)a;
    const AssetFile *right = *(AssetFile *const *)b;
    int by_name = strcmp(left->name, right->name);
    return by_name ? by_name : strcmp(left->file, right->file);
}

static GPtrArray *find_files(const char *root, const char *folder, bool (*wanted)(const char *),
                             GError **error)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(asset_file_free);
    g_autoptr(GHashTable) visited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!search_folder(&(Search){root, wanted, found, visited}, folder, error))
        return NULL;
    g_ptr_array_sort(found, compare_files);
    return g_steal_pointer(&found);
}

static bool has_sql_ending(const char *name)
{
    return g_str_has_suffix(name, ".sql");
}

GPtrArray *library_files_find(const char *root, GError **error)
{
    return find_files(root, "lib", has_sql_ending, error);
}

GPtrArray *asset_files_find(const char *root, GError **error)
{
    g_autoptr(GPtrArray) found = find_files(root, "assets", has_asset_ending, error);
    if (!found)
        return NULL;
    for (guint i = 1; i < found->len;) {
        AssetFile *first = found->pdata[i - 1];
        const AssetFile *next = found->pdata[i];
        if (g_str_equal(first->name, next->name)) {
            strings_add(&first->rivals, next->file);
            g_ptr_array_remove_index(found, i);
        } else {
            i++;
        }
    }
    return g_steal_pointer(&found);
}

static bool is_well_formed(const char *name)
{
    return g_ascii_islower(*name) && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")];
}

/* "dailySales" and "Daily sales" give "daily_sales". */
static char *snake_case(const char *name)
{
    g_autofree char *ascii = g_str_to_ascii(name, "C");
    GString *snake = g_string_new(NULL);
    for (const char *at = ascii; *at; at++) {
        if (!(snake->len ? g_ascii_isalnum(*at) : g_ascii_isalpha(*at)))
            continue;
        if (snake->len && (!g_ascii_isalnum(at[-1]) || (g_ascii_islower(at[-1]) && g_ascii_isupper(*at))))
            g_string_append_c(snake, '_');
        g_string_append_c(snake, g_ascii_tolower(*at));
    }
    return g_string_free(snake, FALSE);
}

bool asset_name_check(const char *name, GError **error)
{
    if (is_well_formed(name)) {
        if (!word_is_reserved(name))
            return true;
        fail(error, PROBLEM_NAME_RESERVED, "`%s` is an SQL keyword, and cannot name a table", name);
        return problem_hint(*error, "Choose another name, such as `%ss`.", name);
    }
    fail(error, PROBLEM_NAME_INVALID, "`%s` cannot name a table", name);
    g_autofree char *stem =
        has_asset_ending(name) ? g_strndup(name, (size_t)(strrchr(name, '.') - name)) : g_strdup(name);
    g_autofree char *better = snake_case(stem);
    if (*better && !word_is_reserved(better))
        problem_hint(*error, "Did you mean `%s`? %s", better, problem_fields(*error)->hint);
    return false;
}

static bool has_test_ending(const char *name)
{
    return g_str_has_suffix(name, ".test.ts");
}

GPtrArray *test_files_find(const char *root, GError **error)
{
    g_autoptr(GPtrArray) files = find_files(root, "tests", has_test_ending, error);
    GPtrArray *beside_assets = files ? find_files(root, "assets", has_test_ending, error) : NULL;
    if (!beside_assets)
        return NULL;
    g_ptr_array_extend_and_steal(files, beside_assets);
    return g_steal_pointer(&files);
}
