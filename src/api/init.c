#include "api/init.h"

#include "api/query/sample.h"
#include "api/scaffold/template.h"
#include "base/embedded.h"
#include "base/file.h"
#include "base/words.h"
#include "project/discovery.h"
#include "project/gitignore.h"
#include "project/zones.h"
#include "validate/row_types.h"

#define EXAMPLE "example_sales"

enum {
    SHOWN_ROWS = 5
};

static void result_free(InitResult *result)
{
    g_free(result->root);
    g_free(result->timezone);
    g_strfreev(result->created);
    g_strfreev(result->kept);
    g_free(result);
}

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
static bool add_files(InitResult *result, const char *folder, GError **error)
{
    g_auto(GStrv) templates = embedded_list(folder);
    FOR_EACH_STRING (template, templates) {
        const char *name = template + strlen(folder);
        name += g_str_has_prefix(name, "dot.") ? strlen("dot") : 0;
        g_autofree char *text = template_fill(template, WORDS("timezone", result->timezone));
        g_autofree char *path = g_build_filename(result->root, name, NULL);
        bool created = false;
        if (!template_write(path, text, g_str_equal(name, ".env") ? 0600 : 0666, &created, error))
            return false;
        strings_add(created ? &result->created : &result->kept, name);
    }
    return true;
}

static bool add_example(InitResult *result, GError **error)
{
    g_autoptr(GPtrArray) assets = asset_files_find(result->root, error);
    if (!assets)
        return false;
    FOR_EACH (const AssetFile, asset, assets) {
        if (g_str_equal(asset->name, EXAMPLE)) {
            strings_add(&result->kept, asset->file);
            return true;
        }
    }
    return add_files(result, "templates/example/", error);
}

const InitResult *api_init(Operation *op, const InitRequest *request, GError **error)
{
    InitResult *result = OPERATION_OWN(op, g_new0(InitResult, 1), result_free);
    result->root = g_canonicalize_filename(request->folder, op->folder);
    result->timezone = system_timezone();
    if (file_exists(result->root) && !g_file_test(result->root, G_FILE_TEST_IS_DIR)) {
        fail(error, PROBLEM_USAGE_ERROR, "%s is a file, not a folder", request->folder);
        problem_hint(*error, "Name a new folder, or one that is there.");
        return NULL;
    }
    if (!add_files(result, "templates/init/", error) || !add_example(result, error))
        return NULL;
    string_set(&op->folder, result->root);
    Project *project = operation_project(op, PROJECT_TO_WRITE, error);
    if (!project || !row_types_install(project, error))
        return NULL;

    string_set(&result->root, project->root);
    string_set(&result->timezone, project->config->timezone);
    /* An asset of that name that was there before is not ours to fetch. */
    result->has_example = strings_contain(STRINGS(result->created), "assets/" EXAMPLE ".ts");
    result->ignores_secrets = gitignore_has(result->root, ".env");
    operation_set(op, "root", json_text(result->root));
    operation_set(op, "created", json_from_strings(STRINGS(result->created)));
    operation_set(op, "kept", json_from_strings(STRINGS(result->kept)));
    return result;
}

static bool run_example(Operation *op, InitExample *example, GError **error)
{
    RunRequest request = {.selectors.include = WORDS(EXAMPLE),
                          .only = true,
                          .options.max_requests = -1,
                          .command = "run " EXAMPLE " --only"};
    example->run = api_run(op, &request, error);
    if (!example->run || problems_first_error(op->problems))
        return example->run != NULL;
    g_autoptr(Session) session = session_open(op->project->warehouse, ACCESS_READ, error);
    const char *select =
        "SELECT * EXCLUDE (" FILE_COLUMN ", " STAMP_COLUMN ") FROM " EXAMPLE " ORDER BY order_id";
    json_t *sample =
        session ? sample_take(session->db, select, SHOWN_ROWS, op->project->secrets, error) : NULL;
    example->sample = OPERATION_OWN(op, sample, json_decref);
    return sample != NULL;
}

static void suggest_next(Operation *op, const char *folder, bool with_example)
{
    json_array_clear(op->next);
    g_autofree char *path = g_strconcat(*folder == '-' ? "./" : "", folder, NULL);
    g_autofree char *word = shell_word(path);
    if (!g_str_equal(folder, "."))
        operation_next(op, "croft works in the project's folder", "cd %s", word);
    if (with_example) {
        operation_next(op, "look at the table", "croft query \"FROM " EXAMPLE "\"");
        operation_next(op, "start a table of your own", "croft new sql my_sales");
        operation_next(op, "build what is new or stale", "croft run");
    } else {
        operation_next(op, "see the project's assets", "croft status");
    }
    operation_next(op, "read the manual", "croft docs");
}

const InitExample *api_init_finish(Operation *op, const InitRequest *request, const InitResult *made,
                                   GError **error)
{
    InitExample *example = OPERATION_RESULT(op, InitExample);
    if (made->has_example && !run_example(op, example, error))
        return NULL;
    if (!problems_first_error(op->problems))
        suggest_next(op, request->folder, made->has_example);
    return example;
}
