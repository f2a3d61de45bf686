#include "store/write_rows.h"

#include "store/change_log.h"

void write_rows_clear(WriteRows *rows)
{
    g_free(rows->before);
    g_free(rows->after);
}

/* A row keeps its stamp for as long as it stays, so those that went are the ones that no longer have it. */
static char *gone_from(const TableVersion *trashed, const TableState *state, const char *after,
                       int64_t began_us)
{
    g_auto(GStrv) identity = strings_copy(STRINGS(state->key));
    if (!identity[0]) {
        FOR_EACH (const Column, column, state->columns)
            strings_add(&identity, column->name);
    }
    g_autoptr(GString) same = g_string_new("_was." STAMP_COLUMN " = _is." STAMP_COLUMN);
    FOR_EACH_STRING (name, identity)
        if (columns_find(trashed->state->columns, name) && !g_str_equal(name, FILE_COLUMN))
            sql_append(same, " AND _was.%I::VARCHAR IS NOT DISTINCT FROM _is.%I::VARCHAR", name, name);
    return sql_format("(FROM %s AS _was ANTI JOIN (FROM (%s) WHERE " STAMP_COLUMN
                      " < make_timestamptz(%D::BIGINT)) AS _is ON %s)",
                      trashed->rows, after, began_us, same->str);
}

WriteRows write_rows_of(Session *session, const TableState *state, const GPtrArray *records, guint index,
                        const TableVersion *trashed)
{
    const WriteRecord *record = records->pdata[index];
    WriteRows rows = {.before_columns = state->columns, .after_columns = state->columns};
    if (state->tamper != TAMPER_NONE || record->began_us < state->log.since_us)
        return rows;

    int64_t until_us =
        index ? ((const WriteRecord *)records->pdata[index - 1])->began_us : state->stamp_us + 1;
    g_autofree char *kept = version_kept_rows(session, state, state->columns, until_us);
    g_autofree char *lost = version_lost_rows(session, state, state->columns, until_us);
    g_autofree char *after = sql_format("%s UNION ALL %s", kept, lost);
    rows.after = sql_format("(FROM (%s) WHERE " STAMP_COLUMN " >= make_timestamptz(%D::BIGINT))", after,
                            record->began_us);
    if (record->logged || record->counts.updated + record->counts.deleted == 0) {
        g_autofree char *removed =
            sql_format(LOG_EVENT " = " EVENT_REMOVED " AND " LOG_AT " >= %D AND " LOG_AT
                                 " < %D AND " STAMP_COLUMN " < make_timestamptz(%D::BIGINT)",
                       record->began_us, until_us, record->began_us);
        g_autofree char *select = change_log_select(session, state, state->columns, removed);
        rows.before = sql_format("(%s)", select);
    } else if (trashed && trashed->state->built && trashed->state->tamper <= TAMPER_ROWS) {
        rows.before = gone_from(trashed, state, after, record->began_us);
        rows.before_columns = trashed->state->columns;
    }
    return rows;
}
