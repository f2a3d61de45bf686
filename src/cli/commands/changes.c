#include "api/changes.h"
#include "base/units.h"
#include "base/words.h"
#include "cli/invocation.h"
#include "cli/terminal/sample_table.h"

enum {
    DEFAULT_LIMIT = 20,
    HIGHEST_LIMIT = 100 * 1000
};

static void draw_heading(Page *page, const char *title, const json_t *sample, int64_t count)
{
    size_t shown = json_array_size(json_object_get(sample, "rows"));
    g_autofree char *total = count_text(count);
    g_autofree char *heading =
        (int64_t)shown < count ? g_strdup_printf("%s (%zu of %s)", title, shown, total) : g_strdup(title);
    page_heading(page, heading);
}

static void draw_rows(Page *page, const char *title, const json_t *sample, int64_t count)
{
    if (!json_array_size(json_object_get(sample, "rows")))
        return;
    draw_heading(page, title, sample, count);
    sample_print(page, sample);
}

/* The key, and each column that changed in some row. */
static void draw_updated(Page *page, const ChangesResult *result)
{
    const json_t *columns = json_object_get(result->changes, "columns");
    g_auto(GStrv) shown = strings_copy(result->key);
    g_autoptr(GString) counts = g_string_new(NULL);
    FOR_EACH_JSON (column, columns) {
        g_autofree char *rows = count_of(json_get_int(column, "changed"), "row");
        text_item(counts, ", ", "%s in %s", json_get_text(column, "name"), rows);
        strings_add(&shown, json_get_text(column, "name"));
    }
    draw_heading(page, "Updated", result->updated_to, json_get_int(result->changes, "updated"));
    sample_print_changes(page, result->updated_from, result->updated_to, STRINGS(shown));
    page_add(page, STYLE_FAINT, "changed: ");
    page_wrap(page, STYLE_PLAIN, (int)strlen("changed: "), counts->str);
}

static void draw_changes(const Invocation *call, const ChangesResult *result)
{
    const json_t *data = result->changes;
    Page *page = call->out;
    g_autofree char *when = time_text(result->at_us, call->timezone);
    page_add(page, STYLE_STRONG, "%s", json_get_text(data, "asset"));
    page_add(page, STYLE_FAINT, " (run %s, %s)", json_get_text(data, "runId"), when);
    FOR_EACH_STRING (field, WORDS("added", "updated", "deleted")) {
        g_autofree char *count = count_text(json_get_int(data, field));
        page_add(page, STYLE_PLAIN, "%s %s %s", g_str_equal(field, "added") ? ":" : ",", count, field);
    }
    page_newline(page);
    if (json_array_size(json_object_get(result->updated_to, "rows")))
        draw_updated(page, result);
    draw_rows(page, "Added", result->added, json_get_int(data, "added"));
    draw_rows(page, "Deleted", result->deleted, json_get_int(data, "deleted"));
    if (json_get_text(data, "undo")) {
        page_newline(page);
        page_line(page, STYLE_PLAIN, "If this write was wrong, `%s` takes the run back. It asks first.",
                  json_get_text(data, "undo"));
    }
}

static bool changes(Invocation *call, GError **error)
{
    ChangesRequest request = {call->arguments[0], invocation_text(call, "run"),
                              (int)MIN(invocation_count(call, "limit", DEFAULT_LIMIT), HIGHEST_LIMIT)};
    const ChangesResult *result = api_changes(call->op, &request, error);
    if (result)
        draw_changes(call, result);
    return result != NULL;
}

const Command command_changes = {
    .name = "changes",
    .summary = "show what the last write did to a table",
    .about = "It gives the run, the counts, the columns that changed, and some rows before and after.",
    .arguments = ARGUMENTS({"ASSET", .kind = WORD_ASSET}),
    .options = OPTIONS({"run", "ID", .help = "show what that run did instead"},
                       {"limit", "N", "show up to N rows of each kind (20)", .kind = WORD_COUNT}),
    .examples = WORDS("croft changes orders", "croft changes orders --run 41"),
    .run = changes,
};
