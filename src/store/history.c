#include "store/history.h"

#include "store/audit.h"
#include "store/change_log.h"
#include "store/keys.h"
#include "store/writer.h"

#define INSTANT "TIMESTAMP WITH TIME ZONE"

char *history_name(const char *table)
{
    return g_strconcat(table, HISTORY_SUFFIX, NULL);
}

Columns *history_columns(const Columns *columns)
{
    Columns *all = columns_copy(columns);
    columns_add(all, VALID_FROM, INSTANT);
    columns_add(all, VALID_TO, INSTANT);
    return all;
}

bool state_is_history(const TableState *state)
{
    return state && g_strcmp0(state->kind, HISTORY_KIND) == 0;
}

static bool require_place(const TableState *history, const TableState *table, GError **error)
{
    FOR_EACH_STRING (name, WORDS(VALID_FROM, VALID_TO)) {
        if (columns_find(table->columns, name)) {
            fail(error, PROBLEM_NAME_CONFLICT, "`%s` has a column `%s`, and its history needs that name",
                 table->name, name);
            return problem_hint(*error, "Rename the column, or do without `history`.");
        }
    }
    if (history->tamper == TAMPER_COLUMNS || history->tamper == TAMPER_FOREIGN) {
        fail(error, PROBLEM_OUT_OF_BAND_CHANGE, "another program %s the table `%s`",
             tamper_verb(history->tamper), history->name);
        return problem_hint(
            *error, "The history of `%s` goes there. Undo the change, or give that table another name.",
            table->name);
    }
    if (state_has_table(history) && !state_is_history(history)) {
        fail(error, PROBLEM_NAME_CONFLICT, "the history of `%s` needs the name of the table `%s`",
             table->name, history->name);
        return problem_hint(*error, "Remove that one with `croft delete %s`, or rename it.", history->name);
    }
    return true;
}

/* The table's type if all earlier values keep in it, and otherwise text, which holds both. */
static const char *common_type(Transaction *history, const Column *old, const Column *new, GError **error)
{
    int64_t unfit = 0;
    if (!g_str_equal(old->type, new->type) &&
        !db_count(history->db, &unfit, error,
                  "SELECT count(*) FROM (FROM %s WHERE TRY_CAST(TRY_CAST(%I AS %s) AS %s)::VARCHAR"
                  " IS DISTINCT FROM %I::VARCHAR LIMIT 1)",
                  history->table, old->name, new->type, old->type, old->name))
        return NULL;
    return unfit ? "VARCHAR" : new->type;
}

/* A column that the table has lost stays, for the versions that had it. */
static Columns *all_columns(Transaction *history, const Columns *wanted, GError **error)
{
    g_autoptr(Columns) none = columns_new();
    const Columns *stored = state_has_table(history->state) ? history->state->columns : none;
    g_autoptr(Columns) columns = columns_new();
    FOR_EACH (const Column, column, wanted) {
        const Column *old = columns_find(stored, column->name);
        const char *type = old ? common_type(history, old, column, error) : column->type;
        if (!type)
            return NULL;
        columns_add(columns, column->name, type);
    }
    FOR_EACH (const Column, column, stored)
        if (!columns_find(wanted, column->name) &&
            !strings_contain(WORDS(VALID_FROM, VALID_TO), column->name))
            columns_add(columns, column->name, column->type);
    return history_columns(columns);
}

/* Under a key that the table has only now, earlier versions may repeat or lack it. Then the history has none.
 */
static bool choose_key(Transaction *history, const TableState *table, const Columns *columns, GStrv *key,
                       GError **error)
{
    const TableState *state = history->state;
    if (!table->key[0])
        return true;
    *key = strings_copy(STRINGS(table->key));
    strings_add(key, VALID_FROM);
    if (!state_has_table(state) || strings_equal(STRINGS(*key), STRINGS(state->key)))
        return true;
    bool unique = true;
    FOR_EACH_STRING (name, *key)
        unique &= state->rows == 0 || columns_find(state->columns, name);
    if (unique &&
        !keys_are_unique(history->db, history->table, state->rows, columns, STRINGS(*key), &unique, error))
        return false;
    if (!unique)
        g_clear_pointer(key, g_strfreev);
    return true;
}

/* Rows of the table, in the history's columns. */
static char *as_versions(const char *rows, const TableState *table, const Columns *columns)
{
    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH (const Column, column, columns) {
        g_autofree char *value = g_str_equal(column->name, VALID_FROM)        ? g_strdup(STAMP_COLUMN)
                                 : columns_find(table->columns, column->name) ? sql_format("%I", column->name)
                                                                              : g_strdup("NULL");
        sql_item(values, ", ", "CAST(%s AS %s) AS %I", value, column->type, column->name);
    }
    return sql_format("(SELECT %s FROM (%s))", values->str, rows);
}

/* A condition on the history: the versions that are open there, and gone from the table. */
static char *ended_sql(const Transaction *history, const Transaction *table, int64_t since_us)
{
    const TableState *state = table->state;
    if (!state->built)
        return g_strdup(VALID_TO " IS NULL");
    bool logged = table->logged && state->key[0] &&
                  change_log_reaches(state, json_get_int(history->state->inputs, state->name));
    g_autofree char *removed = sql_format(LOG_EVENT " = " EVENT_REMOVED " AND " LOG_AT " > %D", since_us);
    g_autofree char *rows = logged ? change_log_select(table->session, state, state->columns, removed)
                                   : sql_format("FROM %s", table->table);
    g_autofree char *versions = as_versions(rows, state, history->state->columns);
    g_auto(GStrv) identity = strings_copy(STRINGS(state->key));
    strings_add(&identity, VALID_FROM);
    g_autoptr(GString) picked = g_string_new(NULL);
    g_autoptr(GString) matched = g_string_new(NULL);
    for (int i = 0; identity[i]; i++) {
        sql_item(picked, ", ", "%I AS \"#%d\"", identity[i], i);
        sql_item(matched, " AND ", "\"#%d\" = %I", i, identity[i]);
    }
    return sql_format(VALID_TO " IS NULL AND %s EXISTS (FROM (SELECT %s FROM %s) WHERE %s)",
                      logged ? "" : "NOT", picked->str, versions, matched->str);
}

/* When a version ended. The table may have had several writes since the history's last, so that is no later
 * than when the next version of its row began. */
static char *end_of_version(const Transaction *history, const Transaction *table, int64_t since_us)
{
    const TableState *state = table->state;
    g_autofree char *latest = sql_format("make_timestamptz(%D::BIGINT)", state->stamp_us);
    if (!state->built || !state->key[0])
        return g_steal_pointer(&latest);
    g_autoptr(GString) matched = g_string_new(NULL);
    FOR_EACH_STRING (name, state->key)
        sql_append(matched, " AND CAST(_next.%I AS %s) = _version.%I", name,
                   columns_find(history->state->columns, name)->type, name);
    return sql_format("coalesce((SELECT min(_next." STAMP_COLUMN ") FROM %s AS _next"
                      " WHERE _next." STAMP_COLUMN " > make_timestamptz(%D::BIGINT) %s), %s)",
                      table->table, since_us, matched->str, latest);
}

static bool write_versions(Transaction *history, const Transaction *table, Strings key, GError **error)
{
    const TableState *state = table->state;
    int64_t since_us = history->state->rows ? json_get_int(history->state->input_stamps, state->name) : 0;
    g_autofree char *ended = ended_sql(history, table, since_us);
    g_autofree char *end = end_of_version(history, table, since_us);
    g_autoptr(GString) source = g_string_new(NULL);
    sql_append(source,
               "(SELECT * EXCLUDE (" STAMP_COLUMN ") REPLACE (%s AS " VALID_TO ")"
               " FROM (FROM %s WHERE %s) AS _version",
               end, history->table, ended);
    if (state->built) {
        g_autofree char *rows = sql_format("FROM %s WHERE " STAMP_COLUMN " > make_timestamptz(%D::BIGINT)",
                                           table->table, since_us);
        g_autofree char *begun = as_versions(rows, state, history->state->columns);
        sql_append(source, " UNION ALL FROM %s", begun);
    }
    g_string_append_c(source, ')');
    return table_write(
        history,
        &(TableWrite){
            .source = source->str, .key = key, .scope = ended, .confined = true, .scope_by_key = true},
        error);
}

bool history_follow(Transaction *history, const Transaction *table, GError **error)
{
    const TableState *state = table->state;
    bool current = state_is_history(history->state) && history->state->tamper == TAMPER_NONE &&
                   json_get_int(history->state->inputs, state->name) == state->version;
    if (current || (!state->built && !state_is_history(history->state)))
        return true;
    if (!require_place(history->state, state, error))
        return false;
    g_autoptr(Columns) columns =
        state->built ? all_columns(history, state->columns, error) : columns_copy(history->state->columns);
    g_auto(GStrv) key = state->built ? NULL : strings_copy(STRINGS(history->state->key));
    if (!columns || (state->built && !choose_key(history, state, columns, &key, error)) ||
        !table_write(history, &(TableWrite){.columns = columns, .evolve = true, .key = STRINGS(key)},
                     error) ||
        !write_versions(history, table, STRINGS(key), error))
        return false;
    string_set(&history->state->kind, HISTORY_KIND);
    history->state->success_us = g_get_real_time();
    json_object_set_new(history->state->inputs, state->name, json_integer(state->version));
    json_object_set_new(history->state->input_stamps, state->name, json_integer(state->stamp_us));
    return true;
}
