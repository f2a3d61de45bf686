#include "store/state.h"

Columns *columns_stamped(const Columns *columns)
{
    Columns *stamped = columns_copy(columns);
    columns_add(stamped, STAMP_COLUMN, "TIMESTAMP WITH TIME ZONE");
    return stamped;
}

static json_t *object_at(const json_t *json, const char *name)
{
    json_t *value = json_object_get(json, name);
    return json_is_object(value) ? json_incref(value) : json_object();
}

static json_t *log_to_json(const LogState *log)
{
    return json_drop_empty(json_pack("{s:I, s:I, s:I, s:I, s:I, s:o, s:O*}",          //
                                     "since", (json_int_t)log->since,                 //
                                     "sinceUs", (json_int_t)log->since_us,            //
                                     "reshaped", (json_int_t)log->reshaped,           //
                                     "size", (json_int_t)log->size,                   //
                                     "oldestUs", (json_int_t)log->oldest_us,          //
                                     "parts", json_from_strings(STRINGS(log->parts)), //
                                     "latest", log->latest));
}

static LogState log_from_json(const json_t *json)
{
    return (LogState){
        .since = json_get_int(json, "since"),
        .since_us = json_get_int(json, "sinceUs"),
        .reshaped = json_get_int(json, "reshaped"),
        .size = json_get_int(json, "size"),
        .oldest_us = json_get_int(json, "oldestUs"),
        .parts = json_get_strings(json, "parts"),
        .latest = json_incref(json_object_get(json, "latest")),
    };
}

/* This is the stored shape: docs/reference/format.md describes it, and fields may only be added. */
json_t *state_to_json(const TableState *state)
{
    json_t *json = json_pack("{s:I, s:I, s:b, s:o, s:o, s:I, s:I, s:s*, s:s*, s:s*, s:s*, s:s*,"
                             " s:O, s:I, s:b, s:I, s:O, s:O, s:O, s:O, s:O, s:b, s:o}",
                             "version", (json_int_t)state->version,         //
                             "stampUs", (json_int_t)state->stamp_us,        //
                             "built", state->built,                         //
                             "columns", columns_to_json(state->columns),    //
                             "key", json_from_strings(STRINGS(state->key)), //
                             "rows", (json_int_t)state->rows,               //
                             "digest", (json_int_t)state->digest,           //
                             "engine", state->engine,                       //
                             "rules", state->checks,                        //
                             "kind", state->kind,                           //
                             "fingerprint", state->fingerprint,             //
                             "timezone", state->timezone,                   //
                             "inputs", state->inputs,                       //
                             "successUs", (json_int_t)state->success_us,    //
                             "unfinished", state->unfinished,               //
                             "failedRows", (json_int_t)state->failed_rows,  //
                             "fields", state->fields,                       //
                             "source", state->source,                       //
                             "positions", state->positions,                 //
                             "checked", state->checked,                     //
                             "inputStamps", state->input_stamps,            //
                             "history", state->history,                     //
                             "log", log_to_json(&state->log));
    json_object_set(json, "comments", state->comments);
    json_object_set_new(json, "remote", json_boolean(state->remote));
    json_object_set_new(json, "metered", json_boolean(state->metered));
    json_object_set_new(json, "unapproved", json_boolean(state->unapproved));
    return json_drop_empty(json);
}

TableState *state_from_json(const char *name, const json_t *json)
{
    TableState *state = g_atomic_rc_box_new(TableState);
    *state = (TableState){
        .name = g_strdup(name),
        .version = json_get_int(json, "version"),
        .stamp_us = json_get_int(json, "stampUs"),
        .metered = json_get_bool(json, "metered"),
        .built = json_get_bool(json, "built"),
        .remote = json_get_bool(json, "remote"),
        .unapproved = json_get_bool(json, "unapproved"),
        .columns = columns_from_json(json_object_get(json, "columns")),
        .key = json_get_strings(json, "key"),
        .rows = json_get_int(json, "rows"),
        .digest = json_get_int(json, "digest"),
        .engine = g_strdup(json_get_text(json, "engine")),
        .checks = g_strdup(json_get_text(json, "rules")),
        .kind = g_strdup(json_get_text(json, "kind")),
        .fingerprint = g_strdup(json_get_text(json, "fingerprint")),
        .timezone = g_strdup(json_get_text(json, "timezone")),
        .comments = object_at(json, "comments"),
        .checked = object_at(json, "checked"),
        .inputs = object_at(json, "inputs"),
        .input_stamps = object_at(json, "inputStamps"),
        .history = json_get_bool(json, "history"),
        .log = log_from_json(json_object_get(json, "log")),
        .success_us = json_get_int(json, "successUs"),
        .unfinished = json_get_bool(json, "unfinished"),
        .failed_rows = json_get_int(json, "failedRows"),
        .fields = object_at(json, "fields"),
        .source = object_at(json, "source"),
        .positions = object_at(json, "positions"),
    };
    return state;
}

TableState *state_new(const char *name)
{
    return state_from_json(name, NULL);
}

static TableState *copy_with(const TableState *state, bool log)
{
    g_autoptr(json_t) shallow = state_to_json(state);
    if (!log)
        json_object_del(shallow, "log");
    g_autoptr(json_t) deep = json_deep_copy(shallow);
    TableState *copy = state_from_json(state->name, deep);
    copy->tamper = state->tamper;
    return copy;
}

TableState *state_copy(const TableState *state)
{
    return copy_with(state, true);
}

TableState *state_without_log(const TableState *state)
{
    return copy_with(state, false);
}

TableState *state_restarted(const TableState *state)
{
    TableState *copy = state_copy(state);
    json_object_clear(copy->inputs);
    json_object_clear(copy->input_stamps);
    json_object_clear(copy->fields);
    json_object_clear(copy->source);
    json_object_clear(copy->positions);
    copy->unfinished = false;
    copy->failed_rows = 0;
    return copy;
}

TableState *state_unbuilt(const TableState *state)
{
    TableState *copy = state_new(state->name);
    copy->version = state->version + 1;
    copy->stamp_us = state->stamp_us;
    copy->metered = state->metered;
    return copy;
}

static void copy_object(json_t **object, const json_t *from)
{
    json_decref(*object);
    *object = json_deep_copy(from);
}

void state_take_origin(TableState *state, const TableState *from)
{
    string_set(&state->kind, from->kind);
    string_set(&state->fingerprint, from->fingerprint);
    state->unapproved = from->unapproved;
    string_set(&state->timezone, from->timezone);
    state->success_us = from->success_us;
    state->unfinished = from->unfinished;
    state->failed_rows = from->failed_rows;
    copy_object(&state->inputs, from->inputs);
    json_object_clear(state->input_stamps);
    copy_object(&state->fields, from->fields);
    copy_object(&state->source, from->source);
    copy_object(&state->positions, from->positions);
}

bool state_rename_input(TableState *state, const char *old_name, const char *new_name)
{
    bool read = json_rename(state->inputs, old_name, new_name);
    bool followed = json_rename(state->positions, old_name, new_name);
    json_rename(state->input_stamps, old_name, new_name);
    return read || followed;
}

bool state_is_published(const TableState *state)
{
    return !state->built && g_strcmp0(state->kind, "publish") == 0;
}

bool state_has_table(const TableState *state)
{
    return state->tamper == TAMPER_NONE ? state->built && !state->remote : state->tamper != TAMPER_DROPPED;
}

TableState *state_ref(const TableState *state)
{
    return g_atomic_rc_box_acquire((gpointer)state);
}

static void state_clear(gpointer data)
{
    TableState *state = data;
    g_free(state->name);
    g_ptr_array_unref(state->columns);
    g_strfreev(state->key);
    g_free(state->engine);
    g_free(state->checks);
    g_free(state->kind);
    g_free(state->fingerprint);
    g_free(state->timezone);
    json_decref(state->comments);
    json_decref(state->checked);
    json_decref(state->inputs);
    json_decref(state->input_stamps);
    json_decref(state->log.latest);
    g_strfreev(state->log.parts);
    json_decref(state->fields);
    json_decref(state->source);
    json_decref(state->positions);
}

void state_unref(TableState *state)
{
    g_atomic_rc_box_release_full(state, state_clear);
}

States *states_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)state_unref);
}

States *states_copy(States *states)
{
    States *copy = states_new();
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, states);
    for (gpointer state; g_hash_table_iter_next(&iter, NULL, &state);)
        states_put(copy, state);
    return copy;
}

void states_put(States *states, const TableState *state)
{
    g_hash_table_replace(states, state->name, state_ref(state));
}

const TableState *states_built(States *states, const char *name)
{
    const TableState *state = g_hash_table_lookup(states, name);
    return state && state->built ? state : NULL;
}

const TableState *states_made(States *states, const char *name)
{
    const TableState *state = g_hash_table_lookup(states, name);
    return state && (state->built || state_is_published(state)) ? state : NULL;
}
