#include "store/side_table.h"

char *side_table_name(const char *table, const char *part)
{
    return g_strconcat(table, ":", part, NULL);
}

char *side_table_sql(Session *session, const char *table, const char *part)
{
    g_autofree char *name = side_table_name(table, part);
    return sql_format("%I._croft.%I", session->catalog, name);
}

GStrv side_table_parts(Session *session, const char *table, GError **error)
{
    g_autoptr(Rows) rows = db_query(session->db, error,
                                    "SELECT table_name[length(%L) + 2:] FROM duckdb_tables()"
                                    " WHERE database_name = %L AND schema_name = '_croft'"
                                    " AND starts_with(table_name, %L || ':') ORDER BY 1",
                                    table, session->catalog, table);
    if (!rows)
        return NULL;
    GStrv parts = strings_copy(NULL);
    while (rows_next(rows)) {
        g_autofree char *part = rows_text(rows, 0);
        strings_add(&parts, part);
    }
    return parts;
}

bool side_table_exists(Session *session, const char *table, const char *part)
{
    g_autofree char *name = side_table_name(table, part);
    return db_has_table(session->db, session->catalog, "_croft", name);
}
