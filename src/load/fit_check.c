#include "load/fit_check.h"

#include "duck/statement.h"
#include "load/cast.h"
#include "load/read/parquet.h"
#include "load/source_scan.h"
#include "load/value/infer.h"

/* `select` gives a value as text and then, for an arriving one, its source, row among all, and line. */
static bool find_with_sql(const FitCheck *fit_check, const char *select, bool is_text, BadValue *bad,
                          GError **error)
{
    g_autoptr(Rows) rows = db_query(fit_check->db, error, "%s LIMIT 1", select);
    if (!rows || !rows_next(rows))
        return rows != NULL;
    size_t length = 0;
    Cell value = {.text = rows_bytes(rows, 0, &length), .kind = is_text ? CELL_STRING : CELL_NESTED};
    value.length = (uint32_t)length;
    *bad = (BadValue){.excerpt = cell_excerpt(&value)};
    if (rows_width(rows) > 1) {
        bad->file = fit_check->files->pdata[rows_int(rows, 1)];
        bad->place =
            (RowLocation){bad->file->number, rows_int(rows, 2) - bad->file->first_row, rows_int(rows, 3)};
    }
    return true;
}

static Cast cast_of(const ColumnPlan *plan, const char *from, const char *to, Fit fit)
{
    return (Cast){from, to, column_plan_format(plan), .lenient = fit != FIT_SAME};
}

static bool check_parquet(const FitCheck *fit_check, const ColumnPlan *plan, const MappedField *mapped,
                          const char *type, Fit fit, BadValue *bad, GError **error)
{
    const char *from = mapped->field->type;
    bool may_enter =
        fit == FIT_PINNED || type_may_enter(from, type) || g_str_equal(parquet_column_type(from), type);
    g_autofree char *value = g_strdup_printf("f%d", mapped->field->index);
    Cast cast = cast_of(plan, from, type, fit);
    g_autofree char *changes =
        may_enter ? cast_changes_sql(&cast, value) : sql_format("%s IS NOT NULL", value);
    if (!changes || g_str_equal(from, type))
        return true;
    g_autofree char *source = parquet_sql(&mapped->file, 1, "");
    g_autofree char *select = sql_format("SELECT %s::VARCHAR, %d, n + %D, 0 FROM %s WHERE %s", value,
                                         mapped->file->number, mapped->file->first_row - 1, source, changes);
    return find_with_sql(fit_check, select, g_str_equal(from, "VARCHAR"), bad, error);
}

static bool check_cells(const MappedField *mapped, FieldTarget target, BadValue *bad, GError **error)
{
    g_autofree FieldTarget *targets = g_new0(FieldTarget, mapped->file->fields->len);
    targets[mapped->field->index] = target;
    return bad_value_find(mapped->file, targets, bad, error) || !*error;
}

/* What SQL is to cast is checked in SQL, on a scan of this column alone. */
static bool check_casting(const FitCheck *fit_check, ColumnPlan *plan, const char *type, bool as_text,
                          Fit fit, BadValue *bad, GError **error)
{
    string_set(&plan->type, type);
    plan->fit = fit;
    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    g_ptr_array_add(alone, plan);
    g_autoptr(SourceScan) scan =
        source_scan_new(fit_check->db, fit_check->files, alone, NULL, fit_check->zone);
    Cast cast = cast_of(plan, as_text ? "VARCHAR" : type, type, fit);
    g_autofree char *changes = cast_changes_sql(&cast, CELLS_FIRST);
    g_autofree char *select =
        sql_format("SELECT %s::VARCHAR, %s, %s, %s FROM %s WHERE %s", CELLS_FIRST, CELLS_SOURCE, CELLS_ROW,
                   CELLS_LINE, source_scan_cells_sql(scan), changes);
    return find_with_sql(fit_check, select, as_text, bad, error);
}

bool fit_check_prepare(FitCheck *fit_check, const ColumnPlan *plan, const char *type, GError **error)
{
    if (fit_check->zone || !strstr(type, TIMESTAMPTZ) || plan->profile.count == 0 ||
        profile_all(&plan->profile, HAS_OFFSET))
        return true;
    g_autoptr(Rows) rows = db_query(fit_check->db, error, "SELECT current_setting('TimeZone')::VARCHAR");
    if (!rows || !rows_next(rows))
        return false;
    g_autofree char *name = rows_text(rows, 0);
    fit_check->zone = g_time_zone_new_identifier(name);
    return fit_check->zone ||
           fail(error, PROBLEM_CONFIG_INVALID, "this system has no data for the time zone %s", name);
}

bool fit_check_arriving(FitCheck *fit_check, ColumnPlan *plan, const char *type, Fit fit, BadValue *bad,
                        GError **error)
{
    const Profile *profile = &plan->profile;
    g_autoptr(Storage) storage = storage_of(type);
    if (!fit_check_prepare(fit_check, plan, type, error))
        return false;

    bool same_currency =
        !profile->currency || !plan->state.currency || profile->currency == plan->state.currency;
    /* A server's own UUIDs need no second look, which would cost two more readings. */
    const DeclaredField *declared = column_plan_declared(plan);
    if (declared && g_str_equal(type, "UUID") && strings_contain(STRINGS(declared->types), type))
        return true;
    bool proven = fit == FIT_PINNED || (same_currency && profile_proves_fit(profile, storage, fit));
    FOR_EACH (const MappedField, mapped, plan->fields) {
        FieldTarget target = {plan, .storage = storage,
                              .conversion = column_plan_conversion(plan, mapped, fit, fit_check->zone)};
        if (!bad->excerpt && mapped->field->profile.count > 0 &&
            !(mapped->field->type ? check_parquet(fit_check, plan, mapped, type, fit, bad, error)
                                  : proven || check_cells(mapped, target, bad, error)))
            return false;
    }
    bool formatted = column_plan_format(plan);
    if (bad->excerpt || profile->count == 0 || (!storage->spelled && !formatted))
        return true;
    return check_casting(fit_check, plan, type, formatted || storage->kind == STORAGE_TEXT_TO_CAST, fit, bad,
                         error);
}

bool fit_check_stored(const FitCheck *fit_check, const ColumnPlan *plan, const char *type, BadValue *bad,
                      GError **error)
{
    g_autofree char *value = sql_format("%I", plan->name);
    Cast cast = cast_of(plan, plan->stored, type, FIT_PINNED);
    cast.decimal_comma = plan->decimal_comma && g_str_equal(plan->stored, "VARCHAR");
    g_autofree char *changes = cast_changes_sql(&cast, value);
    if (!changes)
        return true;
    g_autofree char *select =
        sql_format("SELECT %s::VARCHAR FROM %s WHERE %s", value, fit_check->table, changes);
    return find_with_sql(fit_check, select, g_str_equal(plan->stored, "VARCHAR"), bad, error);
}
