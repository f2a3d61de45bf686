#include "run/engine/checks.h"

#include "sql/check_report.h"

typedef struct {
    Step *step;
    Engine *engine;
    const EngineScope *scope;
    EngineTable table;
    int64_t rows;
    GPtrArray *checks;
    int64_t *offenders; /* for each of them; negative where they are not counted */
} Checked;

/* Logs the error and goes on without what failed, unless the run was interrupted. */
static bool do_without(const Checked *checked, const char *what, GError **error)
{
    if (problem_is(*error, PROBLEM_INTERRUPTED))
        return false;
    step_log(checked->step, "%s: %s", what, (*error)->message);
    g_clear_error(error);
    return true;
}

static bool report_on(CheckReport *report, const Checked *checked, const Check *check, GError **error)
{
    g_autoptr(json_t) samples = json_array();
    if (check->kind == CHECK_MIN_ROWS) {
        if (checked->rows < check->min_rows)
            check_report_add(report, check, checked->rows, samples);
        return true;
    }
    guint index = 0;
    g_ptr_array_find(checked->checks, check, &index);
    int64_t count = checked->offenders[index];
    if (count < 0 &&
        !engine_check_count(checked->engine, &checked->table, checked->scope, check, &count, error))
        return false;
    if (count == 0)
        return true;
    if (!engine_check_sample(checked->engine, &checked->table, checked->scope, check, samples, error) &&
        !do_without(checked, "no sample rows", error))
        return false;
    check_report_add(report, check, count, samples);
    return true;
}

static int64_t *uncounted(const GPtrArray *checks)
{
    int64_t *counts = g_new(int64_t, checks->len);
    for (guint i = 0; i < checks->len; i++)
        counts[i] = -1;
    return counts;
}

/* One check may be at fault, or all together may need more time or memory than a query has. After a failure
 * each is counted by itself. */
static bool count_at_once(const Checked *checked, GError **error)
{
    return checked->checks->len < 2 ||
           engine_count_offenders(checked->engine, &checked->table, checked->scope, checked->checks,
                                  checked->offenders, error) ||
           do_without(checked, "the checks get a query each", error);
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

bool engine_enforce_checks(Step *step, Engine *engine, const EngineScope *scope, const Columns *columns,
                           int64_t rows, Problems *warnings, GError **error)
{
    const Asset *asset = step->asset;
    bool inconclusive = step->coverage.partial_needs != NULL;
    g_autoptr(GPtrArray) of_key = key_checks(STRINGS(asset->key));
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_ptr_array_extend(all, of_key, NULL, NULL);
    g_ptr_array_extend(all, asset->checks, NULL, NULL);
    g_autofree int64_t *offenders = uncounted(all);
    Checked checked = {step, engine, scope,    {asset->name, columns, STRINGS(asset->key)},
                       rows, all,    offenders};
    if (!count_at_once(&checked, error))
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
    g_autofree int64_t *offenders = uncounted(checks);
    *holds = engine_count_offenders(engine, table, &(EngineScope){0}, checks, offenders, error);
    for (guint i = 0; i < checks->len; i++)
        *holds &= offenders[i] == 0;
    return !*error;
}
