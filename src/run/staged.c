#include "run/staged.h"

#include "base/file.h"

/* {basis, keptUs, note} */
#define NOTE_FILE ".note.json"

char *staged_path(const Step *step, const char *name)
{
    g_autofree char *folder = project_asset_path(step->project, ASSET_PATH_STAGED, step->asset->name);
    return g_build_filename(folder, name, NULL);
}

static void drop_note(const Step *step)
{
    g_autofree char *path = staged_path(step, NOTE_FILE);
    path_remove(path);
}

void staged_drop(const Step *step)
{
    if (!step->target->durable)
        return;
    g_autofree char *folder = staged_path(step, "");
    drop_note(step);
    path_remove(folder);
}

static bool replace_files(const Step *step, Strings files, GError **error)
{
    g_autofree char *folder = staged_path(step, "");
    if (!folder_make(folder, error))
        return false;
    g_autoptr(GHashTable) wanted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH_STRING (file, files) {
        char *name = g_path_get_basename(file);
        g_autofree char *path = staged_path(step, name);
        g_hash_table_add(wanted, name);
        if (!file_move(file, path, error))
            return false;
    }
    g_auto(GStrv) present = folder_list(folder);
    FOR_EACH_STRING (name, present) {
        g_autofree char *path = staged_path(step, name);
        if (!g_hash_table_contains(wanted, name))
            path_remove(path);
    }
    return true;
}

bool staged_save(const Step *step, const char *basis, const json_t *note, Strings files, GError **error)
{
    if (!step->target->durable)
        return false;
    g_autoptr(json_t) record =
        json_pack("{s:s, s:I, s:O}", "basis", basis, "keptUs", (json_int_t)g_get_real_time(), "note", note);
    g_autofree char *text = json_print(record);
    g_autofree char *path = staged_path(step, NOTE_FILE);
    drop_note(step);
    return replace_files(step, files, error) && file_write(path, text, -1, 0600, error);
}

json_t *staged_find(const Step *step, const char *basis, int64_t max_age_s)
{
    if (!step->target->durable)
        return NULL;
    g_autofree char *path = staged_path(step, NOTE_FILE);
    g_autofree char *text = NULL;
    g_autoptr(json_t) record =
        g_file_get_contents(path, &text, NULL, NULL) ? json_loads(text, JSON_ALLOW_NUL, NULL) : NULL;
    int64_t age_s = (g_get_real_time() - json_get_int(record, "keptUs")) / G_USEC_PER_SEC;
    if (g_strcmp0(json_get_text(record, "basis"), basis) == 0 && age_s >= 0 && age_s <= max_age_s)
        return json_incref(json_object_get(record, "note"));
    staged_drop(step);
    return NULL;
}
