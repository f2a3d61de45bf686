#include "store/state_cache.h"

#include "store/database_file.h"
#include "store/format.h"

#include <sys/stat.h>

/* The note is {format, identity, tables: {name: its state}}. */
#define NOTE "warehouse"

void state_cache_replace(StateCache *cache, States *states)
{
    g_clear_pointer(&cache->states, g_hash_table_unref);
    g_clear_pointer(&cache->identity, g_free);
    cache->states = states;
}

bool state_cache_has_database(const StateCache *cache)
{
    struct stat info;
    if (stat(cache->path, &info) != 0)
        return false;
    g_autoptr(json_t) note =
        info.st_size == 0 && cache->ledger ? ledger_get(cache->ledger, NOTE_STATE_CACHE, NOTE) : NULL;
    return info.st_size > 0 || note;
}

static bool is_current(const StateCache *cache)
{
    g_autofree char *identity = database_identity(cache->path);
    return identity && g_strcmp0(identity, cache->identity) == 0;
}

static void load(StateCache *cache)
{
    g_autoptr(json_t) note = ledger_get(cache->ledger, NOTE_STATE_CACHE, NOTE);
    if (json_get_int(note, "format") != STORE_FORMAT)
        return;
    state_cache_replace(cache, states_new());
    cache->identity = g_strdup(json_get_text(note, "identity"));
    FOR_EACH_MEMBER (name, json, json_object_get(note, "tables")) {
        g_autoptr(TableState) state = state_from_json(name, json);
        state->tamper = (Tamper)json_get_int(json, "tamper");
        states_put(cache->states, state);
    }
}

bool state_cache_validate(StateCache *cache)
{
    if (!state_cache_has_database(cache)) {
        state_cache_replace(cache, states_new());
        return true;
    }
    if (!is_current(cache) && cache->ledger)
        load(cache);
    return is_current(cache);
}

void state_cache_save(StateCache *cache, bool written)
{
    g_autofree char *before = cache->identity;
    cache->identity = database_identity(cache->path);
    if (!cache->ledger || !cache->identity || (!written && g_strcmp0(before, cache->identity) == 0))
        return;
    json_t *tables = json_object();
    g_auto(GStrv) names = sorted_keys(cache->states);
    FOR_EACH_STRING (name, names) {
        const TableState *state = g_hash_table_lookup(cache->states, name);
        json_t *json = state_to_json(state);
        if (state->tamper != TAMPER_NONE)
            json_object_set_new(json, "tamper", json_integer(state->tamper));
        json_object_set_new(tables, name, json);
    }
    g_autoptr(json_t) note =
        json_pack("{s:i, s:s, s:o}", "format", STORE_FORMAT, "identity", cache->identity, "tables", tables);
    ledger_put(cache->ledger, NOTE_STATE_CACHE, NOTE, note);
}
