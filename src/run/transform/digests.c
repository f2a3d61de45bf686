#include "run/transform/digests.h"

#include "duck/quote.h"
#include "duck/type.h"

static bool is_fraction(const Column *column)
{
    return type_is_float(column->type) ||
           (g_str_has_prefix(column->type, "DECIMAL") && g_str_has_suffix(column->type, ")"));
}

static char *stable_text(const Column *column, const char *value)
{
    if (is_fraction(column))
        return sql_format("regexp_replace(%s::VARCHAR, '\\.0*$|(\\.\\d*[1-9])0+$', '\\1')", value);
    if (g_str_equal(column->type, "TIMESTAMP WITH TIME ZONE"))
        return sql_format("coalesce(epoch_us(%s)::VARCHAR, %s::VARCHAR)", value, value);
    return sql_format("%s::VARCHAR", value);
}

/* NULL for a column that is not there. DuckDB's hash mixes the parts of a nested value too little,
 * and takes 30 days for a month. */
static char *digest_of(const Digests *digests, const char *name)
{
    const Column *column = columns_find(digests->columns, name);
    guint index = 0;
    if (!column || !g_ptr_array_find((GPtrArray *)digests->columns, column, &index))
        return NULL;
    g_autofree char *value = digests->relation ? sql_format("%I.%I", digests->relation, column->name)
                                               : sql_format("c%d", (int)index);
    if (g_str_equal(digests->digest, DIGEST_STABLE)) {
        g_autofree char *text = stable_text(column, value);
        return sql_format("coalesce(md5_number_lower(%s), 0::UBIGINT)", text);
    }
    bool plain =
        is_fraction(column) || (!strpbrk(column->type, "([") && !g_str_equal(column->type, "INTERVAL"));
    return sql_format(plain ? "hash(%s)" : "hash(%s::VARCHAR)", value);
}

char *digests_list(const Digests *digests)
{
    g_autoptr(GString) items = g_string_new(NULL);
    FOR_EACH_STRING (name, digests->recorded) {
        g_autofree char *digest = digest_of(digests, name);
        sql_item(items, ", ", "%s", digest ? digest : "0::UBIGINT");
    }
    return sql_format("[%s]", items->str);
}

char *digests_match(const Digests *digests, Strings compared, const char *seen)
{
    g_autoptr(GString) now = g_string_new(NULL);
    g_autoptr(GString) then = g_string_new(NULL);
    for (int i = 0; digests->recorded[i]; i++) {
        bool wanted = false;
        FOR_EACH_STRING (name, compared)
            wanted |= g_ascii_strcasecmp(name, digests->recorded[i]) == 0;
        g_autofree char *digest = wanted ? digest_of(digests, digests->recorded[i]) : NULL;
        if (wanted) {
            sql_item(now, ", ", "%s", digest ? digest : "0::UBIGINT");
            sql_item(then, ", ", "coalesce(digests[%d], 0::UBIGINT)", i + 1);
        }
    }
    return sql_format("((%s) IN (SELECT %s FROM %s))", now->str, then->str, seen);
}
