#include "run/engine/checks.h"

#include "sql/check_report.h"

typedef struct {
    Engine *engine;
    const EngineScope *scope;
    EngineTable table;
    int64_t rows;
} Checked;

static bool report_on(CheckReport *report, const Checked *checked, const Check *check, GError **error)
{
    int64_t count = checked->rows;
    g_autoptr(json_t) samples = json_array();
    if (check->kind != CHECK_MIN_ROWS &&
        !engine_check(checked->engine, &checked->table, checked->scope, check, &count, samples, error))
        return false;
    if (check->kind == CHECK_MIN_ROWS ? count < check->min_rows : count > 0)
        check_report_add(report, check, count, samples);
    return true;
}

/* One statement tells that a key holds. Only one that does not needs more. */
static bool report_on_key(CheckReport *report, const Checked *checked, GError **error)
{
    EngineTable stored = checked->table;
    stored.name = g_hash_table_lookup(checked->scope->tables, stored.name);
    bool holds = true;
    if (!engine_key_holds(checked->engine, &stored, &holds, error) || holds)
        return !*error;
    g_autoptr(GPtrArray) checks = key_checks(stored.key);
    FOR_EACH (const Check, check, checks)
        if (!report_on(report, checked, check, error))
            return false;
    report->key_failed = true;
    return true;
}

/* A check that makes no sense for the table is a fault of the asset, whether it blocks or not. */
static bool warn_of(const Checked *checked, const Check *check, Problems *warnings, GError **error)
{
    g_auto(CheckReport) report = {0};
    if (report_on(&report, checked, check, error) && check_report_raise(&report, error))
        return true;
    if (!problem_is(*error, PROBLEM_CHECK_FAILED) && !problem_is(*error, PROBLEM_QUERY_FAILED))
        return false;
    check_warn(check, warnings, error);
    return true;
}

bool engine_enforce_checks(const Step *step, Engine *engine, const EngineScope *scope, const Columns *columns,
                           int64_t rows, Problems *warnings, GError **error)
{
    const Asset *asset = step->asset;
    Checked checked = {engine, scope, {asset->name, columns, STRINGS(asset->key)}, rows};
    bool inconclusive = step->coverage.partial_needs != NULL;
    g_auto(CheckReport) report = {0};
    if (!report_on_key(&report, &checked, error))
        return false;
    FOR_EACH (const Check, check, asset->checks)
        if (check->blocking && !inconclusive && !report_on(&report, &checked, check, error))
            return false;
    if (!check_report_raise(&report, error))
        return false;
    FOR_EACH (const Check, check, asset->checks)
        if ((!check->blocking || inconclusive) && !warn_of(&checked, check, warnings, error))
            return false;
    return true;
}
