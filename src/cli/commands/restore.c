#include "base/duration.h"
#include "cli/asking.h"
#include "cli/terminal/grid.h"
#include "cli/terminal/units.h"
#include "run/discard.h"
#include "run/recover.h"

static json_t *entry_to_json(const TrashEntry *entry, const char *timezone)
{
    return json_pack("{s:o, s:o, s:I, s:s}", "asset", json_text(entry->state->name), "trashedAt",
                     time_to_json(entry->trashed_us, timezone), "rows", (json_int_t)entry->state->rows,
                     "reason", entry->reason);
}

static void list_trash(Invocation *call, const GPtrArray *entries)
{
    json_t *list = json_array();
    g_autoptr(Grid) grid = grid_new(call->out, GRID_PLAIN, 0);
    grid_column(grid, "asset", NULL, ALIGN_LEFT);
    grid_column(grid, "trashed at", NULL, ALIGN_LEFT);
    grid_column(grid, "rows", NULL, ALIGN_RIGHT);
    grid_column(grid, "by", NULL, ALIGN_LEFT);
    FOR_EACH (const TrashEntry, entry, entries) {
        json_t *json = entry_to_json(entry, call->project->config->timezone);
        grid_cell(grid, STYLE_STRONG, "%s", entry->state->name);
        grid_cell(grid, STYLE_PLAIN, "%s", json_get_text(json, "trashedAt"));
        grid_count(grid, entry->state->rows);
        grid_cell(grid, STYLE_PLAIN, "%s", entry->reason);
        json_array_append_new(list, json);
    }
    invocation_set(call, "trash", list);
    if (entries->len)
        grid_draw(grid);
    else
        page_line(call->out, STYLE_PLAIN, "The trash is empty.");
}

/* The last moment that `text` stands for: a day, a minute, a second or a millisecond ends there. */
static bool parse_moment(const char *text, const char *timezone, int64_t *moment_us, GError **error)
{
    int64_t ago_ms = 0;
    if (*text == '-' && duration_parse(text + 1, &ago_ms)) {
        *moment_us = g_get_real_time() - ago_ms * G_TIME_SPAN_MILLISECOND;
        return true;
    }
    static const char last[] = "0000-00-00T23:59:59.999999";
    size_t date = strlen("0000-00-00");
    size_t length = strlen(text) > date ? date + 1 + strspn(text + date + 1, "0123456789:.") : strlen(text);
    g_autofree char *whole =
        g_strdup_printf("%.*s%s%s", (int)length, text, last + MIN(length, strlen(last)), text + length);
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(timezone);
    g_autoptr(GDateTime) time = length >= date ? g_date_time_new_from_iso8601(whole, zone) : NULL;
    if (!time) {
        fail(error, PROBLEM_USAGE_ERROR, "--at takes a date or a time, and `%s` is neither", text);
        return problem_hint(
            *error,
            "Copy a time from the list that `croft restore` prints, or give one like 2026-03-01T09:30 or -1h.");
    }
    *moment_us = g_date_time_to_unix(time) * G_USEC_PER_SEC + g_date_time_get_microsecond(time);
    return true;
}

static const TrashEntry *choose(const Invocation *call, const GPtrArray *entries, GError **error)
{
    const char *name = call->arguments[0];
    const char *at = invocation_text(call, "at");
    int64_t moment_us = G_MAXINT64;
    if (at && !parse_moment(at, call->project->config->timezone, &moment_us, error))
        return NULL;
    g_auto(GStrv) names = NULL;
    FOR_EACH (const TrashEntry, entry, entries) {
        if (g_str_equal(entry->state->name, name) && entry->trashed_us <= moment_us)
            return entry;
        strings_add(&names, entry->state->name);
    }
    if (strings_contain(STRINGS(names), name))
        fail(error, PROBLEM_NOT_IN_TRASH, "every version of `%s` in the trash went there after %s", name, at);
    else
        fail(error, PROBLEM_NOT_IN_TRASH, "the trash has no table `%s`", name);
    problem_suggest(*error, name, STRINGS(names));
    return NULL;
}

static bool restore(Invocation *call, GError **error)
{
    const char *name = call->arguments[0];
    if (!name && invocation_text(call, "at"))
        return fail(error, PROBLEM_USAGE_ERROR, "--at needs the name of the asset to restore");
    Project *project = invocation_project(call, name ? PROJECT_TO_WRITE : PROJECT_TO_READ, error);
    if (!project)
        return false;
    g_auto(Asking) asking = asking_begin(call);
    if (name && !recover_project(project, error))
        return false;
    g_autoptr(GPtrArray) entries = trash_list(project->trash, NULL);
    if (!name) {
        list_trash(call, entries);
        return true;
    }

    const TrashEntry *entry = choose(call, entries, error);
    if (!entry)
        return false;
    g_autoptr(json_t) chosen = entry_to_json(entry, project->config->timezone);
    /* A token is for this version, whatever goes to the trash before it is used. */
    g_autofree char *at = g_strconcat("--at=", json_get_text(chosen, "trashedAt"), NULL);
    strings_add(&call->words, at);
    WriteCounts counts = {0};
    if (!asset_restore(project, entry, &asking.consent, &counts, error))
        return false;
    json_object_update(call->data, chosen);
    g_autofree char *when = time_text(entry->trashed_us, project->config->timezone);
    g_autofree char *changes = counts_text(&counts, entry->state->rows);
    page_line(call->out, STYLE_PLAIN, "Restored `%s` as it was on %s (%s).", name, when, changes);
    invocation_next(call, "see what is stale now", "croft status");
    return true;
}

const Command command_restore = {
    .name = "restore",
    .summary = "list the trash, or bring a table back from it",
    .about =
        "The newest version comes back, with its cursor or position. Over an existing table it asks first, and "
        "moves that one to the trash. Rows that differ reach the table's readers on the next run.",
    .arguments = ARGUMENTS({"ASSET", .kind = WORD_ASSET, .optional = true}),
    .options = OPTIONS(
        {"at", "TIME", .help = "take the newest version that was trashed at or before TIME, such as -1h"}),
    .examples = WORDS("croft restore", "croft restore labels --at 2026-03-01T09:30"),
    .run = restore,
};
