#include "store/version.h"

#include "store/change_log.h"
#include "store/exact.h"
#include "store/side_table.h"
#include "store/side_write.h"

TableVersion *version_new(const TableState *state, char *rows)
{
    TableVersion *version = g_new(TableVersion, 1);
    version->state = state_ref(state);
    version->rows = rows;
    version->parts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return version;
}

void version_free(TableVersion *version)
{
    state_unref(version->state);
    g_free(version->rows);
    g_hash_table_unref(version->parts);
    g_free(version);
}

/* Takes the version. */
static TableVersion *with_parts(TableVersion *taken, Session *session, const TableState *state, int64_t at_us,
                                GError **error)
{
    g_autoptr(TableVersion) version = taken;
    g_auto(GStrv) parts = side_table_parts(session, state->name, error);
    FOR_EACH_STRING (part, parts) {
        char *select = part_is_log(part) ? NULL : side_select_before(session, state, part, at_us, error);
        if (*error)
            return NULL;
        if (select)
            g_hash_table_insert(version->parts, g_strdup(part), select);
    }
    return parts ? g_steal_pointer(&version) : NULL;
}

TableVersion *version_current(Session *session, const TableState *state, GError **error)
{
    g_autoptr(TableState) unlogged = state_without_log(state);
    TableVersion *version = version_new(unlogged, sql_format("%I.main.%I", session->catalog, state->name));
    return with_parts(version, session, unlogged, 0, error);
}

bool version_is_logged(const TableState *state, const WriteRecord *record)
{
    return record->logged && state->tamper == TAMPER_NONE && record->began_us >= state->log.since_us;
}

char *version_lost_rows(Session *session, const TableState *state, const Columns *columns, int64_t at_us)
{
    g_autofree char *condition =
        sql_format(LOG_EVENT " = " EVENT_REMOVED " AND " LOG_AT " >= %D AND " STAMP_COLUMN
                             " < make_timestamptz(%D::BIGINT)",
                   at_us, at_us);
    return change_log_select(session, state, columns, condition);
}

char *version_kept_rows(Session *session, const TableState *state, const Columns *columns, int64_t at_us)
{
    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH (const Column, column, columns) {
        g_autofree char *value =
            columns_find(state->columns, column->name) ? sql_format("%I", column->name) : g_strdup("NULL");
        sql_append(values, "CAST(%s AS %s) AS %I, ", value, column->type, column->name);
    }
    return sql_format("SELECT %s" STAMP_COLUMN " FROM %I.main.%I WHERE " STAMP_COLUMN
                      " < make_timestamptz(%D::BIGINT)",
                      values->str, session->catalog, state->name, at_us);
}

char *version_relabel(Session *session, const TableState *state, Strings key, const char *select,
                      int64_t at_us, bool only)
{
    g_autofree char *log = change_log_table(session, state, NULL);
    if (!log || !strings_count(key) || !columns_find(state->columns, FILE_COLUMN))
        return sql_format(only ? "(FROM (%s) WHERE false)" : "(%s)", select);
    g_auto(GStrv) row = strings_copy(key);
    strings_add(&row, STAMP_COLUMN);
    g_autofree char *matched = same_key(STRINGS(row), "_row", "_label");
    return sql_format(
        "(SELECT _row.* REPLACE (coalesce(_label.\"#file\", _row." FILE_COLUMN ") AS " FILE_COLUMN ")"
        " FROM (%s) AS _row %s JOIN (SELECT %N, arg_min(" FILE_COLUMN ", " LOG_AT ") AS \"#file\""
        " FROM %s WHERE " LOG_EVENT " = " EVENT_RELABELLED " AND " LOG_AT " >= %D GROUP BY ALL)"
        " AS _label ON %s)",
        select, only ? "INNER" : "LEFT", row, log, at_us, matched);
}

TableVersion *version_before(Session *session, const TableState *state, WriteRecord *const *records,
                             guint count, GError **error)
{
    int64_t at_us = records[count - 1]->began_us;
    g_autoptr(TableState) before = state_before(state, records, count);
    g_autofree char *kept = version_kept_rows(session, state, before->columns, at_us);
    g_autofree char *lost = version_lost_rows(session, state, before->columns, at_us);
    g_autofree char *both = sql_format("%s UNION ALL %s", kept, lost);
    char *rows = version_relabel(session, state, STRINGS(before->key), both, at_us, false);
    return with_parts(version_new(before, rows), session, state, at_us, error);
}
