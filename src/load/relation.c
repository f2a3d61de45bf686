#include "base/limits.h"
#include "base/suggest.h"
#include "base/words.h"
#include "load/csv_locale.h"
#include "load/loader_private.h"
#include "load/mapping.h"
#include "load/names.h"
#include "load/read/reader.h"
#include "load/source_scan.h"
#include "load/type_resolver.h"

static bool are_labelled(const GPtrArray *files)
{
    return files->len > 0 && ((const SourceFile *)files->pdata[0])->label;
}

static GPtrArray *stored_plans(const Loader *loader, const TableState *state, const LoadSpec *spec)
{
    GPtrArray *plans = g_ptr_array_new_with_free_func((GDestroyNotify)column_plan_free);
    bool fieldless = true;
    FOR_EACH (const SourceFile, file, loader->files)
        fieldless &= file->fields->len == 0 && file->rows == 0;
    if (!state->built || (spec->shape == SHAPE_AFRESH && !fieldless))
        return plans;
    FOR_EACH (const Column, column, state->columns) {
        if (are_labelled(loader->files) && g_str_equal(column->name, FILE_COLUMN))
            continue;
        ColumnPlan *plan = column_plan_new(column->name);
        plan->state = column_state_read(state->fields, column->name);
        g_ptr_array_add(plans, plan);
    }
    return plans;
}

/* A pin makes its column exist, unless it looks like a slip for another. */
static void attach_pin(GPtrArray *plans, const Pin *pin, Strings reserved, Problems *warnings)
{
    ColumnPlan *plan = column_plans_find(plans, pin->column);
    if (plan) {
        plan->pin = pin;
        return;
    }
    g_auto(GStrv) fed = column_plans_arriving(plans);
    g_autofree char *name = name_clean(pin->column);
    g_autofree char *folded = name_fold(name);
    if (*name && !strings_contain(reserved, folded) && !suggest(pin->column, STRINGS(fed))) {
        g_ptr_array_add(plans, plan = column_plan_new(name));
        plan->pin = pin;
        return;
    }
    Problem *warning = problems_add(warnings, SEVERITY_WARNING, PROBLEM_UNKNOWN_COLUMN,
                                    "`columns` pins `%s`, which no row has", pin->column);
    problem_hint(warning, "A pin names a column of the table.");
    problem_suggest(warning, pin->column, STRINGS(fed));
}

static void add_key_columns(GPtrArray *plans, Strings key, Strings reserved)
{
    FOR_EACH_STRING (name, key) {
        const ColumnPlan *plan = column_plans_find(plans, name);
        g_autofree char *folded = name_fold(name);
        if (!strings_contain(reserved, folded) && (!plan || g_ascii_strcasecmp(plan->name, name) != 0))
            g_ptr_array_add(plans, column_plan_new(name));
    }
}

static GPtrArray *make_plans(const Loader *loader, const TableState *state, const LoadSpec *spec,
                             Problems *warnings)
{
    const char *reserved[] = {STAMP_COLUMN, are_labelled(loader->files) ? FILE_COLUMN : NULL, NULL};
    GPtrArray *plans = stored_plans(loader, state, spec);
    mapping_add_files(plans, loader->files, reserved, warnings);
    add_key_columns(plans, spec->key, reserved);
    for (int i = 0; i < loader->options->pin_count; i++)
        attach_pin(plans, &loader->options->pins[i], reserved, warnings);

    g_autoptr(GHashTable) stored = g_hash_table_new(g_str_hash, g_str_equal);
    if (state->built)
        FOR_EACH (Column, column, state->columns)
            g_hash_table_insert(stored, column->name, column->type);
    FOR_EACH (ColumnPlan, plan, plans) {
        plan->stored = g_strdup(g_hash_table_lookup(stored, plan->name));
        csv_locale_resolve(plan, loader->files, &loader->options->csv);
    }
    return plans;
}

static void describe_columns(Relation *relation, const GPtrArray *plans, bool labelled)
{
    g_autoptr(GStrvBuilder) absent = g_strv_builder_new();
    FOR_EACH (const ColumnPlan, plan, plans) {
        columns_add(relation->columns, plan->name, plan->type);
        column_state_write(relation->fields, plan->name, &plan->state);
        if (plan->fields->len == 0)
            g_strv_builder_add(absent, plan->name);
        if (plan->conversion)
            g_hash_table_insert(relation->conversions, g_strdup(plan->name), g_strdup(plan->conversion));
    }
    if (labelled)
        columns_add(relation->columns, FILE_COLUMN, "VARCHAR");
    relation->absent = g_strv_builder_end(absent);
}

static bool require_a_column(const Loader *loader, const GPtrArray *plans, GError **error)
{
    if (plans->len > 0 || loader->rows == 0 || are_labelled(loader->files))
        return true;
    g_autofree char *rows = count_of(loader->rows, "row");
    fail(error, PROBLEM_ROW_NOT_OBJECT, "the code gave %s without any field, and a table needs a column",
         rows);
    return problem_hint(*error,
                        "A field whose value is undefined is left out: check the names that the code reads.");
}

static bool resolve_types(TypeResolver *resolver, const GPtrArray *plans, GError **error)
{
    if (plans->len > LIMIT_COLUMNS)
        return fail_too_wide(error, "the table, with the columns of this load,");
    FOR_EACH (ColumnPlan, plan, plans)
        if (!resolve_type(resolver, plan, error))
            return false;
    return true;
}

Relation *loader_relation(Loader *loader, Session *session, const TableState *stored, const LoadSpec *spec,
                          GError **error)
{
    TableState met = *stored;
    met.built |= spec->continues;
    const TableState *state = &met;
    g_autoptr(Relation) relation = g_new(Relation, 1);
    *relation = (Relation){
        .columns = columns_new(),
        .rows = loader->rows,
        .evolve = spec->shape == SHAPE_EVOLVE,
        .conversions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .fields = json_object(),
        .warnings = problems_new(),
    };
    problems_copy(relation->warnings, loader->notes);
    g_autoptr(GPtrArray) plans = make_plans(loader, state, spec, relation->warnings);
    g_autofree char *table = session_table(session, state->name);
    TypeResolver resolver = {
        .fit_check = {.db = session->db, .table = table, .files = loader->files},
        .session = session,
        .spec = spec,
        .inputs = spec->inputs ? spec->inputs : loader->file_columns,
        .evolve = relation->evolve,
        .warnings = relation->warnings,
    };
    bool resolved = require_a_column(loader, plans, error) && resolve_types(&resolver, plans, error);
    g_autoptr(GTimeZone) zone = resolver.fit_check.zone;
    if (!resolved)
        return NULL;

    describe_columns(relation, plans, are_labelled(loader->files));
    relation->reshapes = !state->built || !columns_equal(relation->columns, state->columns);
    relation->scan = source_scan_new(session->db, loader->files, plans,
                                     spec->raw ? column_plans_find(plans, spec->raw) : NULL, zone);
    if (spec->presence)
        source_scan_add_presence(relation->scan);
    if (!source_scan_parallelize(relation->scan, session->db, error))
        return NULL;
    relation->source = source_scan_sql(relation->scan, are_labelled(loader->files));
    return g_steal_pointer(&relation);
}

void relation_free(Relation *relation)
{
    g_clear_pointer(&relation->scan, source_scan_free);
    g_ptr_array_unref(relation->columns);
    g_ptr_array_unref(relation->warnings);
    g_hash_table_unref(relation->conversions);
    json_decref(relation->fields);
    g_strfreev(relation->absent);
    g_free(relation->source);
    g_free(relation);
}

char *relation_has_sql(const Relation *relation, const char *column)
{
    guint index = 0;
    g_ptr_array_find(relation->columns, columns_find(relation->columns, column), &index);
    return sql_format(PRESENCE_SQL "[%d]", (int)index + 1);
}

int64_t relation_nulls(const Relation *relation, const char *column)
{
    if (are_labelled(source_scan_files(relation->scan)) && g_ascii_strcasecmp(column, FILE_COLUMN) == 0)
        return 0;
    const ColumnPlan *plan = column_plans_find(source_scan_plans(relation->scan), column);
    return relation->rows - (plan ? plan->values : 0);
}

/* The first file that has a row without a value in the column, and the column's field in it, if any. */
static const SourceFile *file_with_nulls(const Relation *relation, const ColumnPlan *plan,
                                         const Field **field)
{
    guint next_field = 0;
    FOR_EACH (const SourceFile, file, source_scan_files(relation->scan)) {
        const MappedField *mapped = next_field < plan->fields->len ? plan->fields->pdata[next_field] : NULL;
        *field = mapped && mapped->file == file ? mapped->field : NULL;
        next_field += *field != NULL;
        if (file->rows > (*field ? (*field)->profile.count : 0))
            return file;
    }
    g_assert_not_reached();
}

static bool fail_null(const Relation *relation, const ColumnPlan *plan, ProblemCode code, GError **error)
{
    const Field *field = NULL;
    const SourceFile *file = file_with_nulls(relation, plan, &field);
    g_autofree char *count = count_of(relation->rows - plan->values, "row");
    if (file->format == FORMAT_PARQUET) {
        fail(error, code, "`%s` has no value in %s, first in %s", plan->name, count, file->label);
        return problem_at(*error, file->label, 0, 0);
    }
    g_autoptr(Reader) reader = reader_open(file, error);
    while (reader && reader_next(reader, error) && field && reader_cell(reader, field))
        continue;
    if (!reader || *error)
        return false;
    g_autofree char *place = source_file_place(file, reader->place);
    if (relation->rows - plan->values == 1)
        fail(error, code, "`%s` has no value in %s", plan->name, place);
    else
        fail(error, code, "`%s` has no value in %s, first in %s", plan->name, count, place);
    return source_file_locate(file, reader->place, *error);
}

bool relation_require(const Relation *relation, const char *column, ProblemCode code, GError **error)
{
    if (relation_nulls(relation, column) == 0)
        return true;
    const GPtrArray *plans = source_scan_plans(relation->scan);
    const ColumnPlan *plan = column_plans_find(plans, column);
    if (plan && plan->fields->len > 0)
        return fail_null(relation, plan, code, error);

    enum {
        NAMES_SHOWN = 20
    };
    g_auto(GStrv) fed = column_plans_arriving(plans);
    g_autoptr(GString) names = g_string_new(NULL);
    for (int i = 0; fed[i] && i <= NAMES_SHOWN; i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", i < NAMES_SHOWN ? fed[i] : "…");
    fail(error, code, "no row has a field `%s`", column);
    problem_hint(*error, "The rows have %s.", fed[0] ? names->str : "no fields");
    return problem_suggest(*error, column, STRINGS(fed));
}

TableWrite relation_write(const Relation *relation, Transaction *tx)
{
    json_decref(tx->state->fields);
    tx->state->fields = json_deep_copy(relation->fields);
    problems_copy(tx->warnings, relation->warnings);
    return (TableWrite){
        .source = relation->source,
        .columns = relation->columns,
        .evolve = relation->evolve,
        .conversions = relation->conversions,
        .label = are_labelled(source_scan_files(relation->scan)) ? FILE_COLUMN : NULL,
        .json_unordered = true,
    };
}
