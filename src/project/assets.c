/* What DuckDB and Bun have said of each file is cached in the ledger, in one note:
 *
 *     {croft: the build that wrote it, library: its identity then,
 *      files: {path: {hash, description, checksHash, checks, checkProblems}}}
 *
 * Invariants:
 * - An Asset is always made from such an entry, cached or new, so the two cannot differ.
 * - An entry depends only on its own sources and the library. What needs the file's name or other assets is
 * added each time.
 * - The note is read once, and written only if it changed. */
#include "project/assets.h"

#include "base/file.h"
#include "base/hash.h"
#include "project/code_asset.h"
#include "project/discovery.h"
#include "project/engine_asset.h"
#include "project/engine_description.h"
#include "project/engines.h"
#include "project/library_use.h"
#include "project/s3_url.h"
#include "project/source.h"
#include "project/sql_asset.h"
#include "store/writer.h"

#define NOTE "all"

/* An asset on its way. */
typedef struct {
    const AssetFile *found;
    bool is_sql;
    char *source;        /* of an SQL asset */
    char *hash;          /* of that source */
    Problem *unreadable; /* if set, nothing below is */
    json_t *cached;      /* its entry in the note, borrowed; may be out of date, or NULL */
    json_t *description;
} PendingAsset;

typedef struct {
    Project *project;
    const GPtrArray *files; /* of AssetFile */
    GPtrArray *pending;     /* of PendingAsset */
    Db *db;                 /* NULL until it is needed */
    bool same_library;      /* as when the note was written */
} Loading;

static void pending_free(gpointer data)
{
    PendingAsset *pending = data;
    g_free(pending->source);
    g_free(pending->hash);
    g_clear_error(&pending->unreadable);
    json_decref(pending->description);
    g_free(pending);
}

static void loading_clear(Loading *loading)
{
    g_ptr_array_unref(loading->pending);
    g_clear_pointer(&loading->db, db_close);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loading, loading_clear)

static Db *parser(Loading *loading, GError **error)
{
    if (!loading->db)
        loading->db = db_connect(loading->project->duck, error);
    return loading->db;
}

static PendingAsset *pending_new(const Loading *loading, const AssetFile *found, json_t *cached)
{
    const char *root = loading->project->root;
    PendingAsset *pending = g_new0(PendingAsset, 1);
    *pending = (PendingAsset){.found = found, .is_sql = asset_file_is_sql(found), .cached = cached};
    json_t *description = json_object_get(cached, "description");
    bool current = false;
    if (pending->is_sql) {
        pending->source = source_read(root, found->file, PROBLEM_ASSET_INVALID, &pending->unreadable);
        pending->hash = pending->source ? hash_text(pending->source) : NULL;
        current = loading->same_library && pending->hash &&
                  g_strcmp0(pending->hash, json_get_text(cached, "hash")) == 0;
    } else if (source_check(root, found->file, &pending->unreadable)) {
        current = description && code_description_is_current(description, root);
    }
    pending->description = current ? json_incref(description) : NULL;
    return pending;
}

/* Describes all the SQL files, or all the others, that the note does not know as they are. */
static bool describe_new(Loading *loading, bool sql, GError **error)
{
    g_autoptr(GPtrArray) undescribed = g_ptr_array_new();
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    FOR_EACH (PendingAsset, pending, loading->pending) {
        if (pending->is_sql == sql && !pending->description && !pending->unreadable) {
            g_ptr_array_add(undescribed, pending);
            g_ptr_array_add(texts, sql ? pending->source : pending->found->file);
        }
    }
    if (!undescribed->len)
        return true;
    g_ptr_array_add(texts, NULL);
    const Project *project = loading->project;
    /* What is new or edited is about to be built or bound, which cannot be said of code that is never cached.
     */
    const PendingAsset *first = undescribed->pdata[0];
    if (!project->loadable && (!first->cached || json_object_get(first->cached, "description")))
        duck_warm_up(project->duck);
    g_autoptr(json_t) descriptions =
        sql ? sql_describe(project->duck, project->library, STRINGS(texts->pdata), error)
            : code_describe(project->root, project->secrets, STRINGS(texts->pdata), project->loadable,
                            project->cancel, error);
    FOR_EACH (PendingAsset, pending, undescribed)
        pending->description = json_incref(json_array_get(descriptions, pending_index));
    return descriptions != NULL;
}

static bool parse_checks(Loading *loading, bool on_engine, json_t *entry, const json_t *texts, GError **error)
{
    const Library *library = loading->project->library;
    if (!on_engine && !parser(loading, error))
        return false;
    g_autoptr(json_t) checks = json_array();
    g_autoptr(json_t) problems = json_array();
    FOR_EACH_JSON (rule, texts) {
        const char *text = json_get_text(rule, "text");
        bool blocking = json_get_bool(rule, "blocking");
        int line = (int)json_get_int(rule, "line");
        g_autoptr(Check) check = on_engine ? engine_check_parse(library, text, blocking, line, error)
                                           : check_parse(loading->db, library, text, blocking, line, error);
        if (problem_is(*error, PROBLEM_INTERRUPTED) || problem_is(*error, PROBLEM_OUT_OF_MEMORY))
            return false;
        json_array_append_new(check ? checks : problems,
                              check ? check_to_json(check) : problem_to_json(*error));
        g_clear_error(error);
    }
    json_object_set(entry, "checks", checks);
    if (json_array_size(problems))
        json_object_set(entry, "checkProblems", problems);
    return true;
}

/* Code that must be loaded every time still has its checks parsed only when they change. */
static bool add_checks(Loading *loading, const PendingAsset *pending, json_t *entry, GError **error)
{
    g_autoptr(json_t) texts = pending->is_sql ? sql_description_checks(pending->description)
                                              : code_description_checks(pending->description);
    if (!json_array_size(texts))
        return true;
    bool on_engine = json_object_get(pending->description, "engine") != NULL;
    g_autoptr(json_t) rules = json_pack("[O, b]", texts, on_engine);
    g_autofree char *printed = json_print(rules);
    g_autofree char *hash = hash_text(printed);
    json_object_set_new(entry, "checksHash", json_string(hash));
    if (!loading->same_library || g_strcmp0(hash, json_get_text(pending->cached, "checksHash")) != 0)
        return parse_checks(loading, on_engine, entry, texts, error);
    json_object_set(entry, "checks", json_object_get(pending->cached, "checks"));
    json_object_set(entry, "checkProblems", json_object_get(pending->cached, "checkProblems"));
    return true;
}

static json_t *make_entry(Loading *loading, const PendingAsset *pending, GError **error)
{
    if (loading->same_library && pending->description == json_object_get(pending->cached, "description"))
        return json_incref(pending->cached);
    bool keep = pending->is_sql || code_description_is_cacheable(pending->description);
    g_autoptr(json_t) entry =
        json_pack("{s:s*, s:O*}", "hash", pending->hash, "description", keep ? pending->description : NULL);
    return add_checks(loading, pending, entry, error) ? g_steal_pointer(&entry) : NULL;
}

static char *sql_definition(const Asset *asset)
{
    g_autofree char *checks = checks_fingerprint(STRINGS(asset->key), asset->checks);
    return g_strjoin(" ", asset->fingerprint, checks, asset->schedule ? asset->schedule->fields : NULL, NULL);
}

static Asset *make_asset(const Loading *loading, const PendingAsset *pending, const json_t *entry)
{
    const Library *library = loading->project->library;
    const AssetFile *found = pending->found;
    Asset *asset = pending->is_sql ? sql_asset_new(found->name, found->file, pending->source, library,
                                                   pending->description)
                                   : code_asset_new(found->name, found->file, pending->description);
    if (asset->kind == ASSET_ENGINE)
        engine_asset_configure(asset, pending->description, loading->project->config, loading->files);
    if (!pending->is_sql)
        code_asset_use_library(asset, library, pending->description);
    FOR_EACH_JSON (item, json_object_get(entry, "checks")) {
        Check *check = check_from_json(library, item);
        g_ptr_array_add(asset->checks, check);
        FOR_EACH_STRING (table, check->tables)
            asset_note_read(asset, table, (Place){.line = check->line});
    }
    asset_add_problems(asset, json_object_get(entry, "checkProblems"));
    if (pending->is_sql && !asset_is_broken(asset))
        asset->definition = sql_definition(asset);
    return asset;
}

static void check_name(Asset *asset, const AssetFile *found)
{
    g_autoptr(GError) error = NULL;
    if (!asset_name_check(asset->name, &error))
        problems_take(asset->problems, &error);
    FOR_EACH_STRING (rival, found->rivals)
        problems_add(asset->problems, SEVERITY_ERROR, PROBLEM_NAME_CONFLICT,
                     "%s and %s both make the table `%s`", found->file, rival, asset->name);
}

/* Also adds its entry to `entries`. */
static Asset *finish(Loading *loading, PendingAsset *pending, json_t *entries, GError **error)
{
    const AssetFile *found = pending->found;
    Asset *asset = NULL;
    if (pending->unreadable) {
        asset = asset_new(found->name, found->file, pending->is_sql ? ASSET_SQL : ASSET_TRANSFORM);
        problems_take(asset->problems, &pending->unreadable);
    } else {
        g_autoptr(json_t) entry = make_entry(loading, pending, error);
        if (!entry)
            return NULL;
        json_object_set(entries, found->file, entry);
        asset = make_asset(loading, pending, entry);
    }
    check_name(asset, found);
    return asset;
}

static void check_input_keys(Asset *asset, const GPtrArray *assets)
{
    if (asset->kind != ASSET_TRANSFORM || !asset->incremental || !asset->code)
        return;
    FOR_EACH (const Asset, input, assets) {
        if (input->key[0] || input->key_from_source || input->kind == ASSET_PUBLISH ||
            asset_is_broken(input) || input->unloaded ||
            !strings_contain(STRINGS(asset->code->new_rows_inputs), input->name))
            continue;
        Problem *problem =
            problems_add(asset->problems, SEVERITY_ERROR, PROBLEM_INPUT_NEEDS_KEY,
                         "`%s` has no key, so croft cannot remember which of its rows are new", input->name);
        problem_hint(
            problem,
            "Add %s to %s. An input that is only looked up needs none: read it with rows() or query().",
            asset_is_sql(input) ? "`-- key: COLUMN`" : "`key`", input->file);
        problem_at(problem, NULL, code_option_line(asset, "inputs"), 0);
    }
}

static void check_destination(Asset *asset, const GPtrArray *assets)
{
    if (asset->kind != ASSET_PUBLISH)
        return;
    FOR_EACH (const Asset, other, assets) {
        if (other == asset || other->kind != ASSET_PUBLISH ||
            !publish_options_collide(&asset->code->publish, &other->code->publish))
            continue;
        Problem *problem = problems_add(asset->problems, SEVERITY_ERROR, PROBLEM_PUBLISH_CONFLICT,
                                        "`%s` and `%s` publish to the same place", asset->name, other->name);
        problem_hint(problem, "Give each a destination of its own.");
        problem_at(problem, NULL, code_option_line(asset, asset->code->publish.database ? "table" : "file"),
                   0);
    }
}

static bool has_main_destination(const PublishOptions *publish, const Secrets *secrets)
{
    const char *secret = publish->database ? publish->database->secret : NULL;
    bool same = !secret || (secrets_get(secrets, secret) && secrets_same_as_main(secrets, secret));
    FOR_EACH_STRING (name, publish->file && is_s3_url(publish->file) ? WORDS(S3_ENDPOINTS) : NULL)
        same &= secrets_same_as_main(secrets, name);
    return same;
}

/* An environment that says `publish: true` may mean to, so this is no error. */
static void warn_of_main_destination(Asset *asset, const Project *project)
{
    if (!project->config->environment || asset->kind != ASSET_PUBLISH || asset->disabled ||
        asset_is_broken(asset) || !asset->code->constant ||
        !has_main_destination(&asset->code->publish, project->secrets))
        return;
    const DatabaseOption *database = asset->code->publish.database;
    g_autofree char *place = database ? database_option_text(database) : g_strdup(asset->code->publish.file);
    Problem *problem = problems_add(asset->problems, SEVERITY_WARNING, PROBLEM_PUBLISH_CONFLICT,
                                    "the environment `%s` publishes to %s, as the main one does",
                                    project->config->environment, place);
    problem_effect(problem, "Each writes over the other's copy.");
    if (database && database->secret)
        problem_hint(problem, "Give it a database of its own with `croft secrets set %s`.", database->secret);
    else
        problem_hint(
            problem,
            "Remove its `publish: true` from croft.json, or give it another destination: see `croft docs environments/publishing`.");
    problem_at(problem, NULL, code_option_line(asset, database ? "database" : "file"), 0);
}

static void apply_environment(Asset *asset, const Config *config)
{
    asset->disabled = asset->kind == ASSET_PUBLISH && !config->publish;
    /* A clone has the record of what the main environment sent, and its own destination has none of that. */
    if (asset->kind == ASSET_PUBLISH && config->environment && asset->fingerprint) {
        g_autofree char *shared = asset->fingerprint;
        asset->fingerprint = g_strjoin(" in ", shared, config->environment, NULL);
    }
    if (!config->schedules) {
        g_clear_pointer(&asset->schedule, schedule_free);
        asset->max_age_ms = 0;
    }
}

char *assets_build_name(void)
{
    g_autofree char *program = file_identity("/proc/self/exe");
    return g_strconcat(CROFT_VERSION " ", program, NULL);
}

static GPtrArray *define_all(Project *project, const GPtrArray *files, json_t *cached, bool same_library,
                             json_t *entries, GError **error)
{
    g_auto(Loading) loading = {.project = project,
                               .files = files,
                               .pending = g_ptr_array_new_with_free_func(pending_free),
                               .same_library = same_library};
    FOR_EACH (const AssetFile, found, files)
        g_ptr_array_add(loading.pending, pending_new(&loading, found, json_object_get(cached, found->file)));
    if (!describe_new(&loading, false, error) || !describe_new(&loading, true, error))
        return NULL;
    g_autoptr(GPtrArray) assets = g_ptr_array_new_with_free_func((GDestroyNotify)asset_free);
    FOR_EACH (PendingAsset, pending, loading.pending) {
        Asset *asset = finish(&loading, pending, entries, error);
        if (!asset)
            return NULL;
        g_ptr_array_add(assets, asset);
    }
    return g_steal_pointer(&assets);
}

GPtrArray *assets_load(Project *project, GError **error)
{
    g_autoptr(GPtrArray) files = asset_files_find(project->root, error);
    if (!files)
        return NULL;
    g_autofree char *build = assets_build_name();
    g_autoptr(json_t) old_note = ledger_get(project->ledger, NOTE_DEFINITIONS, NOTE);
    json_t *cached =
        g_strcmp0(json_get_text(old_note, "croft"), build) == 0 ? json_object_get(old_note, "files") : NULL;
    g_clear_pointer(&project->library, library_free);
    project->library = library_load(project);
    g_autofree char *library = library_identity(project->library);
    bool same_library = g_strcmp0(json_get_text(old_note, "library"), library) == 0;
    g_autoptr(json_t) note = json_pack("{s:s, s:s, s:{}}", "croft", build, "library", library, "files");
    GPtrArray *assets =
        define_all(project, files, cached, same_library, json_object_get(note, "files"), error);
    if (!assets)
        return NULL;
    if (!json_equal(note, old_note))
        ledger_put(project->ledger, NOTE_DEFINITIONS, NOTE, note);

    FOR_EACH (Asset, asset, assets) {
        apply_environment(asset, project->config);
        check_input_keys(asset, assets);
        check_destination(asset, assets);
        warn_of_main_destination(asset, project);
        s3_declare_token(asset, project->secrets);
        secrets_declare(project->secrets, STRINGS(asset->secrets));
        FOR_EACH (Problem, problem, asset->problems) {
            problem_attribute(problem, asset->name, asset->file);
            problem_fields(problem)->exit = EXIT_INVALID;
        }
    }
    engines_declare_secrets(project->config->engines, project->secrets);
    if (project->config->environment)
        secrets_spare_name(project->secrets, project->config->environment);
    FOR_EACH (const Asset, asset, assets) {
        secrets_spare_name(project->secrets, asset->name);
        FOR_EACH_STRING (column, asset->key)
            secrets_spare_name(project->secrets, column);
    }
    return assets;
}
