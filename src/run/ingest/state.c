#include "run/ingest/state.h"

#include "base/words.h"
#include "run/ingest/plan.h"

enum {
    FILES_NAMED = 5
};

bool ingest_files_changed(Project *project, const Asset *asset, const TableState *state)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(IngestMemory) memory = ingest_memory_for(asset, state, &error);
    if (!memory || !memory->known || reading_has_changed(project, asset, state))
        return true;
    g_autoptr(DataFiles) files = data_files_list(project->root, asset, memory, &error);
    if (!files || !data_files_hash(files, project->ledger, asset->name, &error))
        return true;
    g_autoptr(FilePlan) plan = file_plan_new(files, memory, asset, false);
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

char *ingest_position_text(const TableState *state)
{
    g_autoptr(IngestMemory) memory = ingest_memory_new(state);
    if (memory->rewind.text)
        return g_strdup_printf("%s is at %s; pages shifted, so the next run looks back to %s",
                               memory->cursor_field, memory->cursor.text, memory->rewind.text);
    if (memory->cursor.text)
        return g_strdup_printf("%s is at %s", memory->cursor_field, memory->cursor.text);
    if (memory->cursor_field)
        return g_strdup_printf("%s has had no value yet", memory->cursor_field);
    return g_hash_table_size(memory->files) ? files_text(memory->files) : NULL;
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

json_t *ingest_position_json(const TableState *state)
{
    g_autoptr(IngestMemory) memory = ingest_memory_new(state);
    g_auto(GStrv) labels = sorted_keys(memory->files);
    json_t *cursor = memory->cursor_field ? json_pack("{s:s, s:o}", "field", memory->cursor_field, "value",
                                                      cursor_json(&memory->cursor))
                                          : NULL;
    return json_pack("{s:o?, s:o}", "cursor", cursor, "files", json_from_strings(STRINGS(labels)));
}
