#include "store/comments.h"

#include "duck/quote.h"

bool comments_write(Transaction *tx, json_t *wanted, GError **error)
{
    json_t *present = tx->state->comments;
    if (json_equal(present, wanted))
        return true;
    g_autoptr(json_t) written = json_object();
    FOR_EACH (const Column, column, tx->state->columns) {
        const char *text = json_get_text(wanted, column->name);
        if (text)
            json_object_set_new(written, column->name, json_text(text));
        g_autofree char *value = text ? sql_format("%L", text) : g_strdup("NULL");
        if (g_strcmp0(text, json_get_text(present, column->name)) != 0 &&
            !db_run(tx->db, error, "COMMENT ON COLUMN %s.%I IS %s", tx->table, column->name, value))
            return false;
    }
    json_object_clear(present);
    json_object_update(present, written);
    return true;
}
