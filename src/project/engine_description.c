#include "project/engine_description.h"

#include "base/duration.h"
#include "engine/scan.h"
#include "sql/place.h"
#include "sql/token.h"

static void add_outside(json_t *description, const EngineScan *scan, const char *source, int line)
{
    FOR_EACH_MEMBER (table, offset, scan->outside) {
        if (json_object_get(json_object_get(description, "outsideAt"), table))
            continue;
        json_array_append_new(json_object_get(description, "outside"), json_text(table));
        json_object_set_new(
            json_object_get(description, "outsideAt"), table,
            json_integer(line ? line : place_of(source, (size_t)json_integer_value(offset)).line));
    }
}

static void describe_select(json_t *description, const char *source, const Library *library,
                            Problems *problems)
{
    g_autoptr(GError) fault = NULL;
    g_autoptr(EngineScan) scan = engine_scan(source, SCAN_SELECT, library, &fault);
    if (!scan) {
        problem_locate(problems_take(problems, &fault), NULL, source);
        return;
    }
    json_t *inputs = json_object();
    FOR_EACH_MEMBER (table, offset, scan->tables) {
        Place place = place_of(source, (size_t)json_integer_value(offset));
        json_object_set_new(inputs, table, json_pack("[i, i]", place.line, place.column));
    }
    json_object_update_new(description, json_pack("{s:o, s:s, s:b}", "inputs", inputs, "fingerprint",
                                                  scan->fingerprint, "aggregates", scan->aggregates));
    add_outside(description, scan, source, 0);
    if (scan->volatile_offset < 0)
        return;
    g_autofree char *call = token_text(token_first(source + scan->volatile_offset));
    Problem *warning =
        problems_add(problems, SEVERITY_WARNING, PROBLEM_VOLATILE_SQL,
                     "%s freezes at the last rebuild, and no run follows it as it changes", call);
    problem_offset(warning, scan->volatile_offset);
    problem_locate(warning, NULL, source);
}

static void describe_options(json_t *description, const Header *header)
{
    int64_t timeout_ms = 0;
    if (header->timeout.text && !(duration_parse(header->timeout.text, &timeout_ms) && timeout_ms > 0)) {
        Problem *problem = problems_add(header->problems, SEVERITY_ERROR, PROBLEM_ASSET_INVALID,
                                        "`timeout` must be a length of time above zero");
        problem_hint(problem, "Write a number and a unit: `-- timeout: 30 minutes`.");
        problem_at(problem, NULL, header->timeout.line, 0);
    }
    if (header->history_line) {
        Problem *problem = problems_add(header->problems, SEVERITY_ERROR, PROBLEM_ASSET_INVALID,
                                        "an asset on an engine cannot keep a `history`");
        problem_hint(problem, "Keep it in a local asset that reads this one.");
        problem_at(problem, NULL, header->history_line, 0);
    }
    json_object_update_new(description, json_pack("{s:s, s:i, s:[], s:{}, s:s*, s:i, s:I}", //
                                                  "engine", header->engine.text,            //
                                                  "engineLine", header->engine.line,        //
                                                  "outside", "outsideAt",                   //
                                                  "schedule", header->schedule.text,        //
                                                  "scheduleLine", header->schedule.line,    //
                                                  "timeoutMs", (json_int_t)timeout_ms));
}

void engine_asset_describe(json_t *description, const Header *header, const char *source,
                           const Library *library)
{
    describe_options(description, header);
    describe_select(description, source, library, header->problems);
    FOR_EACH (const HeaderCheck, check, header->checks) {
        g_autoptr(GError) met_again_when_parsed = NULL;
        g_autoptr(EngineScan) scan =
            engine_scan(check->text, SCAN_CONDITION, library, &met_again_when_parsed);
        if (scan)
            add_outside(description, scan, NULL, check->line);
    }
}

Check *engine_check_parse(const Library *library, const char *text, bool blocking, int line, GError **error)
{
    g_autoptr(Check) check = check_parse_form(text, blocking, line, error);
    if (!check || check->kind != CHECK_EXPRESSION)
        return g_steal_pointer(&check);
    g_autoptr(EngineScan) scan = engine_scan(check->text, SCAN_CONDITION, library, error);
    if (!scan) {
        problem_recode(*error, PROBLEM_CHECK_INVALID);
        problem_reword(*error, "the check `%s` is invalid: %s", check->text, (*error)->message);
        problem_at(*error, NULL, line, 0);
        return NULL;
    }
    check->fingerprint = g_strdup(scan->fingerprint);
    check->tables = strings_copy(NULL);
    FOR_EACH_MEMBER (table, offset, scan->tables)
        strings_add(&check->tables, table);
    return g_steal_pointer(&check);
}
