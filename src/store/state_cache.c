#include "store/state_cache.h"

#include "base/file.h"
#include "store/format.h"

char *database_log(const char *path)
{
    return g_strconcat(path, ".wal", NULL);
}

char *database_identity(const char *path)
{
    g_autofree char *log = database_log(path);
    return file_exists(log) ? NULL : file_identity(path);
}

void database_remove(const char *path)
{
    g_autofree char *log = database_log(path);
    path_remove(log);
    path_remove(path);
}

bool mirror_was_saved(Ledger *ledger)
{
    g_autoptr(json_t) note = ledger_get(ledger, NOTE_STATE_CACHE, "warehouse");
    return note != NULL;
}

bool mirror_is_current(const Mirror *mirror, const char *path)
{
    g_autofree char *identity = database_identity(path);
    return identity && g_strcmp0(identity, mirror->identity) == 0;
}

void mirror_load(Mirror *mirror, Ledger *ledger)
{
    g_autoptr(json_t) note = ledger_get(ledger, NOTE_STATE_CACHE, "warehouse");
    if (json_get_int(note, "format") != STORE_FORMAT)
        return;
    mirror_clear(mirror);
    mirror->identity = g_strdup(json_get_text(note, "identity"));
    mirror->states = states_new();
    const char *name = NULL;
    json_t *json = NULL;
    json_object_foreach (json_object_get(note, "tables"), name, json) {
        g_autoptr(TableState) state = state_from_json(name, json);
        state->tamper = (Tamper)json_get_int(json, "tamper");
        states_put(mirror->states, state);
    }
}

void mirror_save(const Mirror *mirror, Ledger *ledger)
{
    json_t *tables = json_object();
    g_auto(GStrv) names = sorted_keys(mirror->states);
    FOR_EACH_STRING (name, names) {
        const TableState *state = g_hash_table_lookup(mirror->states, name);
        json_t *json = state_to_json(state);
        if (state->tamper != TAMPER_NONE)
            json_object_set_new(json, "tamper", json_integer(state->tamper));
        json_object_set_new(tables, name, json);
    }
    g_autoptr(json_t) note =
        json_pack("{s:i, s:s, s:o}", "format", STORE_FORMAT, "identity", mirror->identity, "tables", tables);
    ledger_put(ledger, NOTE_STATE_CACHE, "warehouse", note);
}

void mirror_clear(Mirror *mirror)
{
    g_clear_pointer(&mirror->states, g_hash_table_unref);
    g_clear_pointer(&mirror->identity, g_free);
}
