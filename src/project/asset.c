#include "project/asset.h"

static void column_note_free(gpointer data)
{
    ColumnNote *note = data;
    g_free(note->column);
    g_free(note->description);
    g_free(note);
}

Asset *asset_new(const char *name, const char *file, AssetKind kind)
{
    Asset *asset = g_new0(Asset, 1);
    asset->name = g_strdup(name);
    asset->file = g_strdup(file);
    asset->kind = kind;
    asset->retries = DEFAULT_RETRIES;
    asset->problems = problems_new();
    asset->column_notes = g_ptr_array_new_with_free_func(column_note_free);
    asset->key = strings_copy(NULL);
    asset->checks = g_ptr_array_new_with_free_func((GDestroyNotify)check_free);
    asset->inputs = strings_copy(NULL);
    asset->secrets = strings_copy(NULL);
    asset->read_at = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return asset;
}

void asset_free(Asset *asset)
{
    g_free(asset->name);
    g_free(asset->file);
    g_ptr_array_unref(asset->problems);
    g_free(asset->description);
    g_ptr_array_unref(asset->column_notes);
    g_strfreev(asset->key);
    g_ptr_array_unref(asset->checks);
    g_strfreev(asset->inputs);
    g_strfreev(asset->secrets);
    g_hash_table_unref(asset->read_at);
    g_free(asset->fingerprint);
    g_free(asset->definition);
    g_clear_pointer(&asset->schedule, schedule_free);
    if (asset->free_definition)
        asset->free_definition(asset->sql ? (gpointer)asset->sql : (gpointer)asset->code);
    g_free(asset);
}

void asset_note_read(Asset *asset, const char *table, Place place)
{
    if (place.line && !g_hash_table_contains(asset->read_at, table))
        g_hash_table_insert(asset->read_at, g_strdup(table), g_memdup2(&place, sizeof place));
}

const char *asset_kind_name(AssetKind kind)
{
    static const char *const names[] = {[ASSET_INGEST] = "ingest",
                                        [ASSET_SQL] = "sql",
                                        [ASSET_TRANSFORM] = "transform",
                                        [ASSET_PUBLISH] = "publish",
                                        [ASSET_ENGINE] = "sql"};
    return names[kind];
}

GStrv asset_checked_tables(const Asset *asset)
{
    GStrv tables = NULL;
    FOR_EACH (const Check, check, asset->checks)
        FOR_EACH_STRING (table, check->tables)
            if (!g_str_equal(table, asset->name))
                strings_add(&tables, table);
    return tables;
}

GStrv asset_tables_read(const Asset *asset)
{
    GStrv tables = strings_copy(STRINGS(asset->inputs));
    g_auto(GStrv) checked = asset_checked_tables(asset);
    FOR_EACH_STRING (table, checked)
        strings_add(&tables, table);
    return tables;
}

bool asset_is_sql(const Asset *asset)
{
    return asset->kind == ASSET_SQL || asset->kind == ASSET_ENGINE;
}

bool asset_has_sources(const Asset *asset)
{
    return asset->kind == ASSET_INGEST || asset->kind == ASSET_ENGINE;
}

bool asset_is_broken(const Asset *asset)
{
    return problems_first_error(asset->problems) != NULL;
}

void asset_add_problems(Asset *asset, const json_t *problems)
{
    FOR_EACH_JSON (problem, problems)
        g_ptr_array_add(asset->problems, problem_from_json(problem));
}

bool asset_is_derived(const Asset *asset)
{
    return asset->kind != ASSET_INGEST && !asset->incremental && !asset->requests;
}

void asset_keep_history(Asset *asset, int line)
{
    asset->history = true;
    if (asset->key[0] || asset->key_from_source)
        return;
    Problem *problem = problems_add(asset->problems, SEVERITY_ERROR, PROBLEM_ASSET_INVALID,
                                    "`history` needs a key, to tell which row a version is of");
    problem_hint(problem, "Give the asset a `key`.");
    problem_at(problem, asset->file, line, 0);
    problem_attribute(problem, asset->name, asset->file);
}

Strings asset_key(const Asset *asset, const TableState *state)
{
    return STRINGS(asset->key_from_source && state ? state->key : asset->key);
}

static ColumnNote *find_note(const Asset *asset, const char *column)
{
    FOR_EACH (ColumnNote, note, asset->column_notes)
        if (g_ascii_strcasecmp(note->column, column) == 0)
            return note;
    return NULL;
}

void asset_describe_column(Asset *asset, const char *column, const char *description, int line)
{
    ColumnNote *note = find_note(asset, column);
    g_autofree char *joined = note ? g_strconcat(note->description, " ", description, NULL) : NULL;
    if (note)
        string_set(&note->description, joined);
    else
        g_ptr_array_add(
            asset->column_notes,
            g_memdup2(&(ColumnNote){g_strdup(column), g_strdup(description), line}, sizeof(ColumnNote)));
}

const char *asset_column_description(const Asset *asset, const char *column)
{
    const ColumnNote *note = find_note(asset, column);
    return note ? note->description : NULL;
}

json_t *asset_comments(const Asset *asset, const Columns *columns)
{
    json_t *comments = json_object();
    FOR_EACH (const ColumnNote, note, asset->column_notes) {
        const Column *column = columns_find(columns, note->column);
        if (column)
            json_object_set_new(comments, column->name, json_text(note->description));
    }
    return comments;
}
