/* croft init. It only adds what is missing, so it can be run in a folder that is in use, and run again. */
#include "base/embedded.h"
#include "base/file.h"
#include "cli/invocation.h"
#include "cli/template.h"
#include "cli/terminal/sample_table.h"
#include "project/discovery.h"
#include "project/zones.h"
#include "run/query/sample.h"
#include "validate/row_types.h"

#define EXAMPLE "example_sales"

enum {
    SHOWN_ROWS = 5
};

typedef struct {
    Invocation *call;
    char *root;
    char *timezone;
    GStrv created, kept; /* relative to the root */
} Founding;

static void founding_clear(Founding *founding)
{
    g_free(founding->root);
    g_free(founding->timezone);
    g_strfreev(founding->created);
    g_strfreev(founding->kept);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Founding, founding_clear)

/* UTC when the system's zone has no IANA name. TZ is read here since GLib knows only the zones that the
 * system has files for, and DuckDB brings its own. */
static char *system_timezone(void)
{
    g_autoptr(GTimeZone) local = g_time_zone_new_local();
    const char *given = g_getenv("TZ") ? g_getenv("TZ") : g_time_zone_get_identifier(local);
    const char *in_path = strstr(given, "zoneinfo/");
    char *name = zone_find(in_path ? in_path + strlen("zoneinfo/") : given + (*given == ':'));
    return name ? name : g_strdup("UTC");
}

/* Copies a folder of templates. "dot.env" there is ".env" here, to have no effect on croft's checkout. */
static bool add_files(Founding *founding, const char *folder, GError **error)
{
    g_auto(GStrv) templates = embedded_list(folder);
    FOR_EACH_STRING (template, templates) {
        const char *name = template + strlen(folder);
        name += g_str_has_prefix(name, "dot.") ? strlen("dot") : 0;
        g_autofree char *text = template_fill(template, WORDS("timezone", founding->timezone));
        g_autofree char *path = g_build_filename(founding->root, name, NULL);
        bool created = false;
        if (!template_write(path, text, g_str_equal(name, ".env") ? 0600 : 0666, &created, error))
            return false;
        strings_add(created ? &founding->created : &founding->kept, name);
    }
    return true;
}

static bool add_example(Founding *founding, GError **error)
{
    g_autoptr(GPtrArray) assets = asset_files_find(founding->root, error);
    if (!assets)
        return false;
    FOR_EACH (const AssetFile, asset, assets) {
        if (g_str_equal(asset->name, EXAMPLE)) {
            strings_add(&founding->kept, asset->file);
            return true;
        }
    }
    return add_files(founding, "templates/example/", error);
}

static bool ignores_secrets(const Founding *founding)
{
    g_autofree char *path = g_build_filename(founding->root, ".gitignore", NULL);
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) &&
           g_regex_match_simple("^[/*]*\\.env\\*?\\s*$", text, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

static void list_files(Page *page, const char *label, GStrv names)
{
    g_autofree char *list = strings_join(STRINGS(names), ", ");
    if (!*list)
        return;
    page_add(page, STYLE_FAINT, "  %-9s", label);
    page_wrap(page, STYLE_PLAIN, 11, list);
}

static void report_files(const Founding *founding, const Project *project)
{
    Invocation *call = founding->call;
    invocation_set(call, "root", json_text(project->root));
    invocation_set(call, "created", json_from_strings(STRINGS(founding->created)));
    invocation_set(call, "kept", json_from_strings(STRINGS(founding->kept)));

    bool fresh = strings_contain(STRINGS(founding->created), "croft.json");
    page_add(call->out, STYLE_PLAIN, "%s",
             fresh ? "Made a croft project in " : "There is a croft project in ");
    page_add(call->out, STYLE_STRONG, "%s", project->root);
    page_line(call->out, STYLE_PLAIN, " (time zone %s)", project->config->timezone);
    list_files(call->out, "created", founding->created);
    list_files(call->out, "kept", founding->kept);
    if (!ignores_secrets(founding))
        page_line(call->out, STYLE_WARNING,
                  "Add .env, .croft/ and *.duckdb to your .gitignore: .env is for secrets.");
}

static bool run_example(Invocation *call, const Project *project, GError **error)
{
    page_newline(call->out);
    if (!invocation_flush(call, error) || !invocation_run(call, WORDS("run", EXAMPLE, "--only"), error))
        return false;
    if (call->json || problems_first_error(call->problems))
        return true;
    g_autoptr(Session) session = session_open(project->warehouse, ACCESS_READ, error);
    const char *select =
        "SELECT * EXCLUDE (" FILE_COLUMN ", " STAMP_COLUMN ") FROM " EXAMPLE " ORDER BY order_id";
    g_autoptr(json_t) sample =
        session ? sample_take(session->db, select, SHOWN_ROWS, project->secrets, error) : NULL;
    if (!sample)
        return false;
    page_newline(call->out);
    sample_print(call->out, sample);
    return true;
}

/* As a word of a shell command that `cd` takes for a folder. */
static char *folder_word(const char *folder)
{
    g_autofree char *path = g_strconcat(*folder == '-' ? "./" : "", folder, NULL);
    return g_regex_match_simple("^[\\w./-]+\\z", path, 0, 0) ? g_steal_pointer(&path) : g_shell_quote(path);
}

static void suggest_next(Invocation *call, const char *folder, bool with_example)
{
    json_array_clear(call->next);
    g_autofree char *word = folder_word(folder);
    if (!g_str_equal(folder, "."))
        invocation_next(call, "croft works in the project's folder", "cd %s", word);
    if (with_example) {
        invocation_next(call, "look at the table", "croft query \"FROM " EXAMPLE "\"");
        invocation_next(call, "start a table of your own", "croft new sql my_sales");
        invocation_next(call, "build what is new or stale", "croft run");
    } else {
        invocation_next(call, "see the project's assets", "croft status");
    }
    invocation_next(call, "read the manual", "croft docs");
}

static bool init(Invocation *call, GError **error)
{
    g_autofree char *folder = g_strdup(call->arguments[0] ? call->arguments[0] : ".");
    g_auto(Founding) founding = {call, g_canonicalize_filename(folder, NULL), .timezone = system_timezone()};
    if (file_exists(founding.root) && !g_file_test(founding.root, G_FILE_TEST_IS_DIR)) {
        fail(error, PROBLEM_USAGE_ERROR, "%s is a file, not a folder", folder);
        return problem_hint(*error, "Name a new folder, or one that is there.");
    }
    if (!add_files(&founding, "templates/init/", error) || !add_example(&founding, error))
        return false;
    Project *project = invocation_project_at(call, founding.root, PROJECT_TO_WRITE, error);
    if (!project || !row_types_install(project, error))
        return false;
    report_files(&founding, project);

    /* An asset of that name that was there before is not ours to fetch. */
    bool with_example = strings_contain(STRINGS(founding.created), "assets/" EXAMPLE ".ts");
    if (with_example && !run_example(call, project, error))
        return false;
    if (!problems_first_error(call->problems))
        suggest_next(call, folder, with_example);
    return true;
}

const Command command_init = {
    .name = "init",
    .summary = "make a project, with an example table",
    .about =
        "Makes a project in DIR, or in the working directory, with the system's time zone and an example "
        "ingest, which it runs. Files that are already there stay as they are.",
    .arguments = ARGUMENTS({"DIR", .kind = WORD_FOLDER, .optional = true}),
    .examples = WORDS("croft init shop"),
    .run = init,
};
