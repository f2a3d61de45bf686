#include "run/transform/position.h"

#include "base/words.h"

Position *position_decode(const json_t *json)
{
    Position *position = g_new(Position, 1);
    *position = (Position){
        .slot = (int)json_get_int(json, "slot"),
        .stamp_us = json_get_int(json, "stampUs"),
        .key = columns_from_json(json_object_get(json, "key")),
        .after = json_object_get(json, "after") ? json_get_strings(json, "after") : NULL,
        .queued = json_get_int(json, "queued"),
        .failed = json_get_int(json, "failed"),
        .unread_by = g_strdup(json_get_text(json, "unreadBy")),
        .edited_us = json_get_int(json, "editedUs"),
        .redone = json_get_int(json, "redone"),
        .waiting = json_get_int(json, "waiting"),
        .due_us = json_get_int(json, "dueUs"),
        .digest = g_strdup(json_get_text(json, "digest")),
        .recorded = json_get_strings(json, "recorded"),
        .oldest_us = json_get_int(json, "oldestUs"),
        .read = json_get_strings(json, "read"),
        .read_by = g_strdup(json_get_text(json, "readBy")),
    };
    return position;
}

json_t *position_encode(const Position *position)
{
    json_t *json = json_drop_empty(
        json_pack("{s:o*, s:s*, s:I, s:I, s:I, s:I, s:s*, s:o, s:I, s:o, s:s*}",                 //
                  "after", position->after ? json_from_strings(STRINGS(position->after)) : NULL, //
                  "unreadBy", position->unread_by,                                               //
                  "editedUs", (json_int_t)position->edited_us,                                   //
                  "redone", (json_int_t)position->redone,                                        //
                  "waiting", (json_int_t)position->waiting,                                      //
                  "dueUs", (json_int_t)position->due_us,                                         //
                  "digest", position->digest,                                                    //
                  "recorded", json_from_strings(STRINGS(position->recorded)),                    //
                  "oldestUs", (json_int_t)position->oldest_us,                                   //
                  "read", json_from_strings(STRINGS(position->read)),                            //
                  "readBy", position->read_by));
    json_object_update_new(
        json, json_pack("{s:i, s:I, s:o, s:I, s:I}", "slot", position->slot, "stampUs",
                        (json_int_t)position->stamp_us, "key", columns_to_json(position->key), "queued",
                        (json_int_t)position->queued, "failed", (json_int_t)position->failed));
    return json;
}

Position *position_copy(const Position *position)
{
    g_autoptr(json_t) json = position_encode(position);
    return position_decode(json);
}

void position_free(Position *position)
{
    g_ptr_array_unref(position->key);
    g_strfreev(position->after);
    g_free(position->unread_by);
    g_free(position->digest);
    g_strfreev(position->recorded);
    g_strfreev(position->read);
    g_free(position->read_by);
    g_free(position);
}

void position_pass_stamp(Position *position, int64_t stamp_us)
{
    position->stamp_us = stamp_us;
    g_clear_pointer(&position->after, g_strfreev);
}

void position_note_due(Position *position, int64_t due_us)
{
    if (due_us && (!position->due_us || due_us < position->due_us))
        position->due_us = due_us;
}

char *key_in_words(const Columns *key, Strings values)
{
    GString *words = g_string_new(NULL);
    for (guint i = 0; i < key->len && values[i]; i++)
        text_item(words, ", ", "%s %s", ((const Column *)key->pdata[i])->name, values[i]);
    return g_string_free(words, FALSE);
}

static void append_place(GString *words, const Position *position)
{
    g_autoptr(GDateTime) second = g_date_time_new_from_unix_utc(position->stamp_us / G_USEC_PER_SEC);
    if (position->stamp_us <= 0 || !second) {
        g_string_append(words, "no row yet");
        return;
    }
    g_autofree char *time = g_date_time_format(second, "%FT%T");
    g_autofree char *key = position->after ? key_in_words(position->key, STRINGS(position->after)) : NULL;
    if (key)
        g_string_append_printf(words, "up to %s of the rows loaded at", key);
    else
        g_string_append(words, "all rows loaded up to");
    g_string_append_printf(words, " %s.%06dZ", time, (int)(position->stamp_us % G_USEC_PER_SEC));
}

static void append_count(GString *words, int64_t count, const char *what)
{
    g_autofree char *rows = count_of(count, "row");
    if (count > 0)
        g_string_append_printf(words, "; %s %s", rows, what);
}

void transform_describe_position(const TableState *state, json_t *description)
{
    g_autoptr(GHashTable) phrases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH_MEMBER (input, entry, state->positions) {
        g_autoptr(Position) position = position_decode(entry);
        if (position->unread_by && position->stamp_us == 0)
            continue;
        GString *words = g_string_new(input);
        g_string_append(words, ": ");
        append_place(words, position);
        append_count(words, position->queued - position->failed, "to do again");
        append_count(words, position->failed, "failed");
        append_count(words, position->waiting, "waiting");
        g_hash_table_add(phrases, g_string_free(words, FALSE));
    }
    g_auto(GStrv) sorted = sorted_keys(phrases);
    json_object_set_new(description, "position", json_from_strings(STRINGS(sorted)));
}
