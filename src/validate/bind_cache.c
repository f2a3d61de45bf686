#include "validate/bind_cache.h"

#include "base/hash.h"
#include "project/assets.h"
#include "project/sql_asset.h"

#define NOTE "bound"

struct BindCache {
    const Project *project;
    GHashTable *columns;
    json_t *stored; /* {asset: [basis, name, type, name, type, …]} */
    json_t *used;   /* the same, of this pass */
    char *build;
    bool changed;
};

BindCache *bind_cache_open(const Project *project, GHashTable *columns)
{
    BindCache *cache = g_new(BindCache, 1);
    *cache = (BindCache){project, columns, ledger_get(project->ledger, NOTE_DEFINITIONS, NOTE), json_object(),
                         .build = assets_build_name()};
    return cache;
}

void bind_cache_close(BindCache *cache, bool prune)
{
    if (!prune)
        json_object_update_missing(cache->used, cache->stored);
    if (cache->changed)
        ledger_put(cache->project->ledger, NOTE_DEFINITIONS, NOTE, cache->used);
    json_decref(cache->stored);
    json_decref(cache->used);
    g_free(cache->build);
    g_free(cache);
}

static void append_columns(GString *text, const BindCache *cache, Strings tables)
{
    FOR_EACH_STRING (table, tables) {
        const Columns *columns = g_hash_table_lookup(cache->columns, table);
        g_autofree char *definition = columns ? columns_definition(columns) : NULL;
        g_string_append_printf(text, "\n%s(%s)", table, definition ? definition : "");
    }
}

static char *basis_of(const BindCache *cache, const Asset *asset)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s\n%s\n%s\n%s", cache->build, cache->project->config->timezone, asset->definition,
                    asset->sql->source);
    g_auto(GStrv) checked = asset_checked_tables(asset);
    append_columns(text, cache, STRINGS(asset->inputs));
    append_columns(text, cache, STRINGS(checked));
    return hash_text(text->str);
}

Columns *bind_cache_get(BindCache *cache, const Asset *asset)
{
    json_t *entry = asset_is_broken(asset) ? NULL : json_object_get(cache->stored, asset->name);
    g_autofree char *basis = entry ? basis_of(cache, asset) : NULL;
    if (!entry || g_strcmp0(json_string_value(json_array_get(entry, 0)), basis) != 0)
        return NULL;
    json_object_set(cache->used, asset->name, entry);
    Columns *columns = columns_new();
    for (size_t i = 1; i + 1 < json_array_size(entry); i += 2)
        columns_add(columns, json_string_value(json_array_get(entry, i)),
                    json_string_value(json_array_get(entry, i + 1)));
    return columns;
}

void bind_cache_put(BindCache *cache, const Asset *asset)
{
    g_autofree char *basis = basis_of(cache, asset);
    json_t *entry = json_pack("[s]", basis);
    FOR_EACH (const Column, column, (Columns *)g_hash_table_lookup(cache->columns, asset->name)) {
        json_array_append_new(entry, json_text(column->name));
        json_array_append_new(entry, json_text(column->type));
    }
    json_object_set_new(cache->used, asset->name, entry);
    cache->changed = true;
}
