#include "run/engine/checks.h"

#include "sql/check_report.h"

typedef struct {
    Engine *engine;
    const EngineScope *scope;
    EngineTable table;
    int64_t rows;
    const GPtrArray *passed; /* the checks that need no second look */
} Checked;

static bool report_on(CheckReport *report, const Checked *checked, const Check *check, GError **error)
{
    if (g_ptr_array_find((GPtrArray *)checked->passed, check, NULL))
        return true;
    int64_t count = checked->rows;
    g_autoptr(json_t) samples = json_array();
    if (check->kind != CHECK_MIN_ROWS &&
        !engine_check(checked->engine, &checked->table, checked->scope, check, &count, samples, error))
        return false;
    if (check->kind == CHECK_MIN_ROWS ? count < check->min_rows : count > 0)
        check_report_add(report, check, count, samples);
    return true;
}

/* After a failure that may be one check's fault, none counts as passed. */
static GPtrArray *find_passed(const Checked *checked, const GPtrArray *of_key, const GPtrArray *others,
                              GError **error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_ptr_array_extend(all, (GPtrArray *)of_key, NULL, NULL);
    g_ptr_array_extend(all, (GPtrArray *)others, NULL, NULL);
    GPtrArray *passed = engine_passed_checks(checked->engine, &checked->table, checked->scope, all, error);
    if (passed || problem_is(*error, PROBLEM_ENGINE_UNAVAILABLE) || problem_is(*error, PROBLEM_TIMEOUT) ||
        problem_is(*error, PROBLEM_INTERRUPTED))
        return passed;
    g_clear_error(error);
    return g_ptr_array_new();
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
    Checked checked = {engine, scope, {asset->name, columns, STRINGS(asset->key)}, .rows = rows};
    bool inconclusive = step->coverage.partial_needs != NULL;
    g_autoptr(GPtrArray) of_key = key_checks(checked.table.key);
    g_autoptr(GPtrArray) passed = find_passed(&checked, of_key, asset->checks, error);
    if (!(checked.passed = passed))
        return false;
    g_auto(CheckReport) report = {0};
    FOR_EACH (const Check, check, of_key)
        if (!report_on(&report, &checked, check, error))
            return false;
    report.key_failed = report.failures != NULL;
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

bool engine_key_holds(Engine *engine, const EngineTable *table, bool *holds, GError **error)
{
    g_autoptr(GPtrArray) checks = key_checks(table->key);
    g_autoptr(GPtrArray) passed = engine_passed_checks(engine, table, &(EngineScope){0}, checks, error);
    *holds = passed && passed->len == checks->len;
    return passed != NULL;
}
