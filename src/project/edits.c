#include "project/edits.h"

#include "base/file.h"
#include "base/hash.h"

enum {
    DEEPEST_FOLDER = 8 /* a link can lead back to one */
};

static void append_identity(GString *out, const char *path, int depth)
{
    struct stat info;
    if (stat(path, &info) != 0)
        return;
    g_autofree char *identity = file_identity_of(&info);
    g_string_append_printf(out, "%s/", identity);
    g_auto(GStrv) names = S_ISDIR(info.st_mode) && depth > 0 ? folder_list(path) : NULL;
    FOR_EACH_STRING (name, names) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        if (*name != '.' && !g_str_equal(name, "node_modules"))
            append_identity(out, inner, depth - 1);
    }
}

static GString *identities(const Project *project, Strings names, int depth)
{
    GString *out = g_string_new(NULL);
    FOR_EACH_STRING (name, names) {
        g_autofree char *path = g_build_filename(project->root, name, NULL);
        append_identity(out, path, depth);
    }
    return out;
}

char *project_settings_identity(const Project *project)
{
    GString *out = identities(project, WORDS("croft.json", ".env", secrets_top_file(project->secrets)), 0);
    g_autofree char *database = g_canonicalize_filename(project->config->database, project->root);
    g_autofree char *target = g_file_read_link(database, NULL);
    return g_string_free(g_string_append(out, target ? target : ""), FALSE);
}

char *project_sources_identity(const Project *project)
{
    g_autoptr(GString) all = identities(project, WORDS("assets", "lib"), DEEPEST_FOLDER);
    return hash_text(all->str);
}
