/* The note is {lineage, file, iteration, since}. It is believed while the database is the `file` that it
 * names, or while the writer that began from that file holds the tracking lock. */
#include "store/replica/block_map.h"

#include "store/database_file.h"

#define NOTE "blocks.json"
#define TRACKING "tracking"

/* NULL unless it can be believed. */
static json_t *load_note(const Primary *primary, const PrimaryView *view)
{
    g_autofree char *lock_path = primary_lock_path(primary, TRACKING);
    bool tracked = lock_is_held(lock_path, false);
    g_autoptr(json_t) note = primary_load_note(primary, NOTE);
    bool current = tracked || g_strcmp0(json_get_text(note, "file"), view->file_name) == 0;
    return current && json_get_text(note, "lineage") ? g_steal_pointer(&note) : NULL;
}

BlockMap *block_map_new(const Primary *primary, const PrimaryView *view)
{
    GByteArray *uses = checkpoint_block_uses(&view->checkpoint, view->fd);
    if (!uses)
        return NULL;
    g_autoptr(json_t) note = load_note(primary, view);
    BlockMap *map = g_new(BlockMap, 1);
    /* Named after the file it starts with, a lineage has one name whoever sees it first. */
    *map = (BlockMap){g_strdup(note ? json_get_text(note, "lineage") : view->file_name),
                      view->checkpoint.iteration, uses, g_array_new(FALSE, FALSE, sizeof(int64_t))};

    int64_t steps = map->iteration - json_get_int(note, "iteration");
    const json_t *known = steps == 0 || steps == 1 ? json_object_get(note, "since") : NULL;
    for (guint block = 0; block < uses->len; block++) {
        int64_t before = json_integer_value(json_array_get(known, block));
        int64_t since = uses->data[block] != BLOCK_DATA ? 0 : before ? before : map->iteration;
        g_array_append_val(map->since, since);
    }
    return map;
}

void block_map_free(BlockMap *map)
{
    g_free(map->lineage);
    g_byte_array_unref(map->uses);
    g_array_unref(map->since);
    g_free(map);
}

bool block_map_is_unchanged(const BlockMap *map, int64_t block, int64_t since_iteration)
{
    int64_t since = block < map->since->len ? g_array_index(map->since, int64_t, block) : 0;
    return since > 0 && since <= since_iteration && since_iteration <= map->iteration;
}

static bool save(const Primary *primary, const PrimaryView *view, GError **error)
{
    g_autoptr(BlockMap) map = block_map_new(primary, view);
    if (!map)
        return false;
    json_t *since = json_array();
    for (guint block = 0; block < map->since->len; block++)
        json_array_append_new(since, json_integer(g_array_index(map->since, int64_t, block)));
    g_autoptr(json_t) note =
        json_pack("{s:s, s:s, s:I, s:o}", "lineage", map->lineage, "file", view->file_name, "iteration",
                  (json_int_t)map->iteration, "since", since);
    return primary_save_note(primary, NOTE, note, error);
}

Lock *block_map_begin_write(const Primary *primary)
{
    if (!primary->folder || !file_exists(primary->folder))
        return NULL;
    g_autoptr(GError) only_slower = NULL;
    g_autoptr(PrimaryView) view = primary_view(primary, &only_slower);
    g_autoptr(json_t) note = view ? load_note(primary, view) : NULL;
    if (!view || !(note || save(primary, view, &only_slower)))
        return NULL;
    g_autofree char *lock_path = primary_lock_path(primary, TRACKING);
    return lock_try(lock_path, true, &only_slower);
}

void block_map_end_write(const Primary *primary, Lock *tracking)
{
    g_autoptr(Lock) held = tracking;
    g_autoptr(GError) only_slower = NULL;
    g_autoptr(PrimaryView) view = held ? primary_view(primary, &only_slower) : NULL;
    if (view)
        save(primary, view, &only_slower);
}

void block_map_tidy(const Primary *primary)
{
    g_auto(GStrv) names = folder_list(primary->folder);
    FOR_EACH_STRING (name, names)
        if (!g_str_equal(name, NOTE) && !g_str_has_suffix(name, TEMP_SUFFIX))
            return;
    path_remove(primary->folder);
}
