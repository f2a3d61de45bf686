#include "api/test/fixture.h"

#include "duck/quote.h"
#include "load/loader.h"
#include "load/names.h"
#include "sql/explain.h"

/* SQL may have given a column a name that the loader would change. */
static char *field_of(const Column *column, guint index)
{
    g_autofree char *clean = name_clean(column->name);
    bool passes = g_str_equal(clean, column->name) && g_ascii_isalpha(*clean);
    return passes ? g_steal_pointer(&clean)
                  : g_strdup_printf("column_%u_%s", index + 1, *clean ? clean : "x");
}

json_t *fixture_new(const char *path, const char *table, const Columns *columns, Strings given,
                    GError **error)
{
    g_autofree char *what = g_strdup_printf("a row of `%s`", table);
    if (columns && !columns_require(columns, given, what, error))
        return NULL;
    json_t *fields = columns ? json_object() : json_null();
    for (guint i = 0; columns && i < columns->len; i++) {
        g_autofree char *field = field_of(columns->pdata[i], i);
        json_object_set_new(fields, ((const Column *)columns->pdata[i])->name, json_text(field));
    }
    return json_pack("{s:o, s:o}", "path", json_text(path), "fields", fields);
}

static LoadOptions pins_of(const Columns *columns)
{
    LoadOptions options = {.pins = g_new0(Pin, columns ? columns->len : 0)};
    for (guint i = 0; columns && i < columns->len; i++) {
        const Column *column = columns->pdata[i];
        options.pins[options.pin_count++] = (Pin){field_of(column, i), .type = g_strdup(column->type)};
    }
    return options;
}

static char *under_real_names(const Relation *relation, const Columns *columns, const LoadOptions *options)
{
    g_autoptr(GString) list = g_string_new(NULL);
    FOR_EACH (const Column, column, columns) {
        /* The loader makes no column for a pin that no row has, if its name is close to another's. */
        const char *field = options->pins[column_index].column;
        if (columns_find(relation->columns, field))
            sql_item(list, ", ", "%I AS %I", field, column->name);
        else
            sql_item(list, ", ", "CAST(NULL AS %s) AS %I", column->type, column->name);
    }
    return sql_format("(SELECT %s FROM %s)", list->str, relation->source);
}

static bool load(Sandbox *sandbox, const LoadOptions *options, const char *path, const char *table,
                 const Columns *columns, Strings key, GError **error)
{
    g_autoptr(Loader) loader = loader_new(sandbox->duck, sandbox->scratch, options);
    g_autoptr(Session) session = loader_add(loader, &(Source){.path = path, .format = FORMAT_SPOOL}, error)
                                     ? session_open(sandbox->warehouse, ACCESS_WRITE, error)
                                     : NULL;
    g_autoptr(Relation) relation = NULL;
    g_autoptr(Transaction) tx = session ? transaction_begin(session, table, error) : NULL;
    if (!tx || !(relation = loader_relation(loader, session, tx->state, &(LoadSpec){SHAPE_AFRESH, .key = key},
                                            error)))
        return false;
    g_autofree char *renamed = columns ? under_real_names(relation, columns, options) : NULL;
    TableWrite write = {.source = columns ? renamed : relation->source,
                        .columns = columns ? columns : relation->columns,
                        .key = key,
                        .scope = SCOPE_ALL};
    return table_write(tx, &write, error) && transaction_commit(tx, error);
}

bool fixture_load(Sandbox *sandbox, const json_t *fixture, const char *table, const Columns *columns,
                  Strings key, GError **error)
{
    LoadOptions options = pins_of(columns);
    bool loaded = load(sandbox, &options, json_get_text(fixture, "path"), table, columns, key, error);
    load_options_clear(&options);
    if (loaded || problem_is(*error, PROBLEM_INTERRUPTED))
        return loaded;
    g_autofree char *cause = g_strdup((*error)->message);
    /* A test that expects a check of the asset to fail must not pass for this. */
    if (problem_is(*error, PROBLEM_CHECK_FAILED))
        problem_recode(*error, PROBLEM_USAGE_ERROR);
    problem_reword(*error, "in the rows given for `%s`: %s", table, cause);
    return problem_hint(
        *error, "Give rows that the real table could hold; `croft describe %s` shows its columns and key.",
        table);
}
