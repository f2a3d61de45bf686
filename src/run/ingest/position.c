#include "run/ingest/position.h"

#include "base/words.h"
#include "run/ingest/plan.h"

enum {
    FILES_NAMED = 5
};

bool ingest_files_changed(Project *project, const Asset *asset, const TableState *state)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(IngestState) saved = ingest_state_for(asset, state, &error);
    if (!saved || !saved->known || reading_has_changed(project, asset, state))
        return true;
    g_autoptr(DataFiles) files = data_files_list(project, asset, saved, NULL, &error);
    if (!files || !data_files_hash(files, project, asset->name, &error))
        return true;
    g_autoptr(FilePlan) plan = file_plan_new(files, saved, asset, false);
    return plan->outdated[0] != NULL;
}

static char *files_text(GHashTable *files)
{
    g_auto(GStrv) labels = sorted_keys(files);
    int count = strings_count(STRINGS(labels));
    g_autofree char *counted = count_of(count, "file");
    g_autofree char *last = g_strjoinv(", ", labels + MAX(count - FILES_NAMED, 0));
    return g_strdup_printf("%s loaded%s %s", counted, count > FILES_NAMED ? ", ending with" : ":", last);
}

static char *position_text(const IngestState *saved)
{
    if (saved->checkpoint)
        return g_strdup("a fetch stopped part-way; the next run resumes it");
    if (saved->rewind.text)
        return g_strdup_printf("%s is at %s; pages shifted, so the next run looks back to %s",
                               saved->cursor_field, saved->cursor.text, saved->rewind.text);
    if (saved->cursor.text)
        return g_strdup_printf("%s is at %s", saved->cursor_field, saved->cursor.text);
    if (saved->cursor_field)
        return g_strdup_printf("%s has had no value yet", saved->cursor_field);
    return g_hash_table_size(saved->files) ? files_text(saved->files) : NULL;
}

/* As in a query's result, a number that JSON readers would round is a string. */
static json_t *cursor_json(const CursorValue *cursor)
{
    const int64_t exact = INT64_C(1) << 53;
    gint64 number = 0;
    if (cursor->text && !cursor->quoted &&
        g_ascii_string_to_signed(cursor->text, 10, -exact, exact, &number, NULL))
        return json_integer(number);
    return json_text(cursor->text);
}

void ingest_describe_position(const TableState *state, json_t *description)
{
    g_autoptr(IngestState) saved = ingest_state_new(state);
    g_auto(GStrv) labels = sorted_keys(saved->files);
    json_t *cursor = saved->cursor_field ? json_pack("{s:s, s:o}", "field", saved->cursor_field, "value",
                                                     cursor_json(&saved->cursor))
                                         : NULL;
    g_autofree char *text = position_text(saved);
    json_object_update_new(description,
                           json_pack("{s:o, s:o?, s:o}", "position", json_from_strings(WORDS(text)), "cursor",
                                     cursor, "files", json_from_strings(STRINGS(labels))));
}

bool ingest_check_config(const Asset *asset, const TableState *state, GError **error)
{
    g_autoptr(IngestState) saved = ingest_state_for(asset, state, error);
    return saved != NULL;
}
