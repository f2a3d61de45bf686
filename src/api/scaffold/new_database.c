#include "api/scaffold/new_database.h"

#include "api/scaffold/template.h"
#include "base/file.h"
#include "base/words.h"
#include "load/names.h"
#include "load/read/declared.h"
#include "load/value/type_name.h"
#include "project/code_asset.h"
#include "worker/worker.h"

#define USUAL_SECRET "DATABASE_URL"
#define CHANGED_NAME "(?i)updat|modif|chang|edit|synced|^mtime$|^write_date$"
#define CREATED_NAME "(?i)creat|insert|added"

enum {
    COMMENT_WIDTH = 110,
    WORKER_TIMEOUT_S = 60,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DatabaseOption, database_option_free)

/* Those that other ingests load from; failing that, those in .env and in files/. */
static GStrv known_databases(const NewAsset *new_asset)
{
    GStrv known = strings_copy(NULL);
    FOR_EACH (const Asset, asset, new_asset->facts->graph->assets) {
        bool loads = asset->kind == ASSET_INGEST && !asset_is_broken(asset) && asset->code->database;
        g_autofree char *spelling = loads ? database_option_place(asset->code->database) : NULL;
        if (spelling)
            strings_add(&known, spelling);
    }
    if (known[0])
        return known;
    const Secrets *secrets = new_asset->project->secrets;
    g_auto(GStrv) names = secrets_file_names(secrets);
    FOR_EACH_STRING (name, names) {
        g_autofree char *spelling = g_strconcat("$", name, NULL);
        if (g_regex_match_simple("^(postgres|postgresql|mysql|mariadb)://", secrets_get(secrets, name), 0, 0))
            strings_add(&known, spelling);
    }
    g_autofree char *folder = g_build_filename(new_asset->project->root, "files", NULL);
    g_auto(GStrv) files = folder_list(folder);
    FOR_EACH_STRING (file, files) {
        g_autofree char *path = g_strconcat("files/", file, NULL);
        if (g_regex_match_simple("\\.(db|sqlite3?)$", file, G_REGEX_CASELESS, 0))
            strings_add(&known, path);
    }
    return known;
}

/* A shell takes $NAME for its own, so the bare name of a secret will do. */
static bool locate(const NewAsset *new_asset, const char *given, DatabaseOption *database, GError **error)
{
    g_auto(GStrv) known = given ? strings_copy(NULL) : known_databases(new_asset);
    if (known[0] && known[1]) {
        g_autofree char *list = strings_join(STRINGS(known), ", ");
        fail(error, PROBLEM_USAGE_ERROR, "the project has several databases: %s", list);
        return problem_hint(*error, "Name one, as in `--database %s`.", known[0] + (*known[0] == '$'));
    }
    const char *text = given ? given : known[0] ? known[0] : "$" USUAL_SECRET;
    g_autofree char *path = g_build_filename(new_asset->project->root, text, NULL);
    g_autofree char *spelling =
        g_strconcat(secret_name_is_valid(text) && !file_exists(path) ? "$" : "", text, NULL);
    if (database_option_locate(database, spelling, error))
        return true;
    g_autofree char *cause = g_strdup((*error)->message + strlen("`database` "));
    problem_recode(*error, PROBLEM_USAGE_ERROR);
    problem_reword(*error, "--database %s", cause);
    return problem_hint(*error, "Save a server's URL with `croft secrets set SHOP_DB`, and give `--database "
                                "SHOP_DB`. For SQLite, give the file's path.");
}

/* The message that describeTable of runtime/database/open.ts sends. */
static json_t *ask_catalog(const Project *project, const DatabaseOption *database, GError **error)
{
    g_autoptr(Worker) worker = worker_start(project->root, error);
    if (!worker)
        return NULL;
    const char *url = database->secret ? secrets_get(project->secrets, database->secret) : NULL;
    secrets_declare(project->secrets, WORDS(database->secret));
    worker_send(worker, json_pack("{s:s, s:s, s:o, s:o}", "type", "start", "job", "catalog", "source",
                                  database_option_to_json(database), "url", json_text(url)));
    g_autoptr(json_t) message = worker_await(worker, WORKER_TIMEOUT_S, project->cancel, error);
    if (json_object_get(message, "problem"))
        *error = worker_problem(json_object_get(message, "problem"));
    else if (!message && !*error)
        fail(error, PROBLEM_SOURCE_ERROR, "the database did not describe %s", database->table);
    return *error ? NULL : g_steal_pointer(&message);
}

static char *shown(const char *name)
{
    return g_regex_match_simple("^\\w+$", name, G_REGEX_DOLLAR_ENDONLY, 0) ? g_strdup(name)
                                                                           : typescript_string(name);
}

static char *columns_comment(const DeclaredFields *fields)
{
    GString *comment = g_string_new("// Columns:");
    size_t line_start = 0;
    FOR_EACH (const DeclaredField, field, fields) {
        g_autofree char *name = shown(field->name);
        g_autofree char *item = g_strdup_printf(" %s%s%s%c", name, field->types[0] ? " " : "",
                                                field->types[0] ? type_name_short(field->types[0]) : "",
                                                field_index + 1 < fields->len ? ',' : '.');
        if (comment->len - line_start + strlen(item) > COMMENT_WIDTH) {
            line_start = comment->len + 1;
            g_string_append(comment, "\n//");
        }
        g_string_append(comment, item);
    }
    return g_string_free(comment, FALSE);
}

/* The first time whose name is like that, or NULL. SQLite's times are often declared as text. */
static const char *time_named(const DeclaredFields *fields, const char *pattern)
{
    FOR_EACH (const DeclaredField, field, fields) {
        const char *type = field->types[0] ? field->types[0] : "VARCHAR";
        bool time = g_str_has_prefix(type, "TIMESTAMP") ||
                    (field->tagged && g_str_equal(type, "VARCHAR") && g_str_has_suffix(field->name, "_at"));
        if (time && g_regex_match_simple(pattern, field->name, 0, 0))
            return field->name;
    }
    return NULL;
}

static const char *counting_key(const DeclaredFields *fields, Strings key)
{
    FOR_EACH (const DeclaredField, field, fields)
        if (strings_equal(key, WORDS(field->name)) && field->types[0] &&
            g_regex_match_simple("INT(EGER)?$", field->types[0], 0, 0))
            return field->name;
    return NULL;
}

#define add_line(text, ...) text_item(text, "\n", "  " __VA_ARGS__)

static void add_key(GString *options, Strings key)
{
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH_STRING (column, key) {
        /* A name such as `#` is no column's here, and the primary key is the default. */
        g_autofree char *clean = name_clean(column);
        if (!*clean)
            return;
        g_autofree char *name = typescript_string(column);
        text_item(names, ", ", "%s", name);
    }
    if (!key[0])
        add_line(options,
                 "// The table has no primary key. If some columns tell its rows apart, list them as `key`.");
    else
        add_line(options, "key: %s%s%s,", key[1] ? "[" : "", names->str, key[1] ? "]" : "");
}

/* Only a time of change is sure to be a cursor. Any other misses updates, so it is left to the reader. */
static void add_cursor(GString *options, NewAsset *new_asset, const DeclaredFields *fields,
                       const json_t *table)
{
    g_auto(GStrv) key = json_get_strings(table, "primaryKey");
    g_auto(GStrv) indexed = json_get_strings(table, "indexed");
    const char *changed = time_named(fields, CHANGED_NAME), *created = time_named(fields, CREATED_NAME);
    const char *cursor = changed ? changed : created ? created : counting_key(fields, STRINGS(key));
    add_key(options, STRINGS(key));
    if (!cursor) {
        add_line(options, "// No column looks like a time of change, so each run reads the whole table.");
        return;
    }
    new_asset->cursor = g_strdup(cursor);
    g_autofree char *name = typescript_string(cursor);
    if (!changed || !key[0]) {
        add_line(options, "// Each run reads the whole table. %s, this reads only the new ones:",
                 changed ? "With a key" : "If rows are only ever added");
        add_line(options, "// incremental: %s,%s", name, key[0] || changed ? "" : " write: \"append\",");
        return;
    }
    add_line(options,
             "// Each run reads the rows that changed. The lookback catches those that were committed late.");
    if (!strings_contain(STRINGS(indexed), cursor))
        add_line(options, "// No index starts with this column, so the source scans the table to find them.");
    add_line(options, "incremental: { field: %s, lookback: \"10 minutes\" },", name);
    add_line(options, "// A cursor cannot see a deleted row. This reads everything once a day.");
    add_line(options, "reconcile: \"1 day\",");
}

char *new_asset_database(NewAsset *new_asset, const char *database, const char *table, GError **error)
{
    const Project *project = new_asset->project;
    g_autoptr(DatabaseOption) source = g_new0(DatabaseOption, 1);
    source->table = g_strdup(table ? table : new_asset->name);
    if (!locate(new_asset, database, source, error))
        return NULL;
    g_autofree char *path = source->path ? g_canonicalize_filename(source->path, project->root) : NULL;
    bool reachable = path ? file_exists(path) : secrets_get(project->secrets, source->secret) != NULL;
    g_autoptr(json_t) found = reachable ? ask_catalog(project, source, error) : NULL;
    if (*error)
        return NULL;

    g_autoptr(DeclaredFields) fields = declared_fields_from_json(json_object_get(found, "fields"));
    g_autoptr(GString) options = g_string_new(NULL);
    if (found) {
        add_cursor(options, new_asset, fields, found);
    } else {
        add_line(options, "// To read only the rows that changed, name the column that tells when they did:");
        add_line(options, "// incremental: \"updated_at\",");
        new_asset->secret = g_strdup(source->secret);
        new_asset->file = g_strdup(source->path);
    }
    g_autofree char *columns = found
                                   ? columns_comment(fields)
                                   : g_strdup("// The columns, their types and the key come from the table.");
    g_autofree char *spelling = database_option_place(source);
    g_autofree char *database_text = typescript_string(spelling),
                    *table_text = typescript_string(source->table);
    new_asset->source = database_option_text(source);
    return template_fill("templates/new/database.ts", WORDS("columns", columns, "database", database_text,
                                                            "table", table_text, "options", options->str));
}
