/* session_extend: a temp view takes the table's name, and so stands in front of it for the user's SQL too. */
#include "store/session.h"

/* The columns by which a row takes the place of those beneath it. Without any, it only adds to them. */
static Strings identity_of(const TableState *own)
{
    static const char *const file[] = {FILE_COLUMN, NULL};
    if (strings_count(STRINGS(own->key)))
        return STRINGS(own->key);
    return columns_find(own->columns, FILE_COLUMN) ? file : NULL;
}

bool session_extend(Session *session, const TableState *own, GError **error)
{
    g_autoptr(TableState) beneath = session_base_state(session, own->name);
    g_autofree char *beneath_table = session_base_table(session, own->name);
    g_autofree char *own_table = sql_format("%I.main.%I", session->catalog, own->name);
    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH (const Column, column, own->columns) {
        g_autofree char *value =
            columns_find(beneath->columns, column->name) ? sql_format("%I", column->name) : g_strdup("NULL");
        sql_append(values, "TRY_CAST(%s AS %s) AS %I, ", value, column->type, column->name);
    }
    Strings identity = identity_of(own);
    g_autofree char *unreplaced =
        identity ? sql_format("ANTI JOIN %s USING (%N)", own_table, identity) : g_strdup("");
    strings_add(&session->extended, own->name);
    return db_run(session->db, error,
                  "CREATE OR REPLACE TEMP VIEW %I AS"
                  " FROM (SELECT %s" STAMP_COLUMN " FROM %s) %s UNION ALL FROM %s",
                  own->name, values->str, beneath_table, unreplaced, own_table);
}
