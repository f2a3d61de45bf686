#include "validate/saved_columns.h"

#include "base/file.h"
#include "project/source.h"
#include "sql/token.h"

#define MEND_HINT \
    "If a merge has left it so, take either side, or remove it; then `croft validate --save` writes it anew."

static char *file_path(const Project *project)
{
    return g_build_filename(project->root, SAVED_COLUMNS_FILE, NULL);
}

/* A type goes into a CREATE TABLE as it stands, so it must not reach past its column. */
static bool is_one_type(const char *type)
{
    int depth = 0;
    for (Token token = token_scan(type); token.kind != TOKEN_END; token = token_scan(token.end)) {
        depth += token_is(token, "(") - token_is(token, ")");
        if (depth < 0 || token.kind == TOKEN_COMMENT || token_is(token, ";") ||
            (!depth && token_is(token, ",")))
            return false;
    }
    return *type && !depth;
}

static bool check_shape(json_t *saved, GError **error)
{
    FOR_EACH_MEMBER (table, columns, saved) {
        if (!json_is_object(columns))
            return fail(error, PROBLEM_CONFIG_INVALID, "`%s` must be an object of columns and their types",
                        table);
        FOR_EACH_MEMBER (column, type, columns)
            if (!json_is_string(type) || !is_one_type(json_string_value(type)))
                return fail(error, PROBLEM_CONFIG_INVALID, "`%s.%s` must be a type, such as \"BIGINT\"",
                            table, column);
    }
    return json_is_object(saved) ||
           fail(error, PROBLEM_CONFIG_INVALID, SAVED_COLUMNS_FILE " must hold an object");
}

json_t *saved_columns_load(const Project *project, GError **error)
{
    g_autofree char *path = file_path(project);
    if (!file_exists(path))
        return json_object();
    g_autofree char *text = source_read(project->root, SAVED_COLUMNS_FILE, PROBLEM_CONFIG_INVALID, error);
    json_error_t cause = {0};
    g_autoptr(json_t) saved = text ? json_loads(text, JSON_REJECT_DUPLICATES, &cause) : NULL;
    if (saved && check_shape(saved, error))
        return g_steal_pointer(&saved);
    if (!*error)
        fail(error, PROBLEM_CONFIG_INVALID, SAVED_COLUMNS_FILE " is not valid JSON: %s", cause.text);
    problem_at(*error, SAVED_COLUMNS_FILE, MAX(cause.line, 0), 0);
    problem_hint(*error, MEND_HINT);
    return NULL;
}

Columns *saved_columns_of(const json_t *saved, const char *table)
{
    json_t *entry = json_object_get(saved, table);
    if (!json_object_size(entry))
        return NULL;
    Columns *columns = columns_new();
    FOR_EACH_MEMBER (name, type, entry)
        columns_add(columns, name, json_string_value(type));
    return columns;
}

static json_t *entry_of(const Columns *columns)
{
    json_t *entry = json_object();
    FOR_EACH (const Column, column, columns)
        json_object_set_new(entry, column->name, json_text(column->type));
    return entry;
}

static Lock *lock_file(const Project *project, GError **error)
{
    g_autofree char *path = project_shared_path(project, "locks/columns");
    return lock_wait(path, &project->policy, "another command to write " SAVED_COLUMNS_FILE, error);
}

static bool replace(const Project *project, const json_t *before, const json_t *after, GError **error)
{
    g_autofree char *path = file_path(project);
    g_autofree char *old_text = json_dumps(before, JSON_INDENT(2));
    g_autofree char *text = json_dumps(after, JSON_INDENT(2));
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    return (g_str_equal(text, old_text) && file_exists(path)) || file_write(path, line, -1, 0666, error);
}

static void warn_of_lag(const Problem *cause, Problems *warnings)
{
    GError *warning = g_error_copy(cause);
    problem_fields(warning)->severity = SEVERITY_WARNING;
    problem_effect(warning, SAVED_COLUMNS_FILE " was not brought up to date.");
    problems_take(warnings, &warning);
}

bool saved_columns_write(const Project *project, const Graph *graph, GHashTable *known, GError **error)
{
    g_autoptr(Lock) lock = lock_file(project, error);
    g_autoptr(json_t) before = lock ? saved_columns_load(project, error) : NULL;
    if (!before)
        return false;
    g_autoptr(json_t) after = json_object();
    g_auto(GStrv) names = sorted_keys(graph->by_name);
    FOR_EACH_STRING (name, names) {
        AssetKind kind = graph_find(graph, name)->asset->kind;
        const Columns *columns = g_hash_table_lookup(known, name);
        if (kind != ASSET_SQL && kind != ASSET_PUBLISH)
            json_object_set_new(after, name,
                                columns && columns->len ? entry_of(columns)
                                                        : json_incref(json_object_get(before, name)));
    }
    return replace(project, before, after, error);
}

void saved_columns_rename(const Project *project, const char *from, const char *to, Problems *warnings)
{
    g_autofree char *path = file_path(project);
    g_autoptr(GError) error = NULL;
    g_autoptr(Lock) lock = file_exists(path) ? lock_file(project, &error) : NULL;
    g_autoptr(json_t) before = lock ? saved_columns_load(project, &error) : NULL;
    if (json_object_get(before, from)) {
        g_autoptr(GHashTable) entries = g_hash_table_new(g_str_hash, g_str_equal);
        FOR_EACH_MEMBER (table, entry, before)
            if (!g_str_equal(table, to))
                g_hash_table_insert(entries, (char *)(g_str_equal(table, from) ? to : table), entry);
        g_autoptr(json_t) after = json_object();
        g_auto(GStrv) names = sorted_keys(entries);
        FOR_EACH_STRING (name, names)
            json_object_set(after, name, g_hash_table_lookup(entries, name));
        replace(project, before, after, &error);
    }
    if (error)
        warn_of_lag(error, warnings);
}

/* A table that earlier code built says nothing of the code that is to be committed. */
void saved_columns_follow(const Project *project, const Graph *graph, Problems *warnings)
{
    g_autofree char *path = file_path(project);
    g_autoptr(GError) error = NULL;
    g_autoptr(States) states = file_exists(path) ? warehouse_peek(project->warehouse, &error) : NULL;
    if (!states)
        return;
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const Asset, asset, graph->assets) {
        const TableState *state = states_built(states, asset->name);
        if (state && g_strcmp0(state->fingerprint, asset->fingerprint) == 0)
            g_hash_table_insert(known, asset->name, state->columns);
    }
    if (!saved_columns_write(project, graph, known, &error))
        warn_of_lag(error, warnings);
}
