#include "api/query/shape_cache.h"

#include "sql/token.h"

enum {
    MOST_ENTRIES = 2000, /* past which a table starts anew */
    LONGEST_KEY_BYTES = 8 << 10,
};

struct ShapeCache {
    GHashTable *passed;  /* a set of gate_key */
    GHashTable *columns; /* columns_key: Columns */
};

ShapeCache *shape_cache_new(void)
{
    ShapeCache *cache = g_new(ShapeCache, 1);
    cache->passed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    cache->columns =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    return cache;
}

void shape_cache_free(ShapeCache *cache)
{
    g_hash_table_unref(cache->passed);
    g_hash_table_unref(cache->columns);
    g_free(cache);
}

static bool make_room(GHashTable *table, const char *key)
{
    if (g_hash_table_size(table) >= MOST_ENTRIES)
        g_hash_table_remove_all(table);
    return strlen(key) <= LONGEST_KEY_BYTES;
}

/* The SQL with each whole number as 0: nothing that the gate looks at is spelt with one. */
static char *gate_key(const char *sql)
{
    GString *key = g_string_new(NULL);
    const char *rest = sql;
    FOR_EACH_TOKEN (token, sql) {
        if (token.kind != TOKEN_WORD || token.start + strspn(token.start, "0123456789") != token.end)
            continue;
        g_string_append_c(g_string_append_len(key, rest, token.start - rest), '0');
        rest = token.end;
    }
    return g_string_free(g_string_append(key, rest), FALSE);
}

char *shape_cache_judge(ShapeCache *cache, Db *db, const char *sql, const SqlContext *context, GError **error)
{
    g_autofree char *key = gate_key(sql);
    if (g_hash_table_contains(cache->passed, key))
        return select_text(sql);
    g_autoptr(Select) select = select_parse(db, sql, context, error);
    if (!select)
        return NULL;
    if (select->paths) {
        fail(error, PROBLEM_QUERY_PATH_DENIED, "the SQL reads a file");
        problem_fields(*error)->offset = g_array_index(select->paths, int, 0);
        return NULL;
    }
    if (!prelude_run(&select->prelude, db, error))
        return NULL;
    if (prelude_is_empty(&select->prelude) && make_room(cache->passed, key))
        g_hash_table_add(cache->passed, g_steal_pointer(&key));
    return g_steal_pointer(&select->text);
}

/* What decides the columns: the text before the outermost WHERE, ORDER BY or LIMIT. It is the whole text if
 * another query follows those, and the parameters too if one may stand in that part. */
static char *columns_key(const Query *query)
{
    const char *select = query->select, *end = NULL;
    bool has_parameter = false, goes_on = false, is_name = false;
    int depth = 0;
    FOR_EACH_TOKEN (token, select) {
        depth += token_is(token, "( [ {") - token_is(token, ") ] }");
        bool is_clause = depth == 0 && !is_name;
        if (!end && is_clause && token_is(token, "where order limit"))
            end = token.start;
        has_parameter |= !end && token_is(token, "$ ?");
        goes_on |= end && is_clause && token_is(token, "union except intersect select from window");
        is_name = token_is(token, "as .");
    }
    if (end && !goes_on && !has_parameter)
        return g_strdup_printf("<%.*s", (int)(end - select), select);
    g_autofree char *values = query->params ? json_print(query->params) : g_strdup("[]");
    return g_strconcat(values, select, NULL);
}

Columns *shape_cache_columns(ShapeCache *cache, const Query *query, GError **error)
{
    g_autofree char *key = columns_key(query);
    Columns *columns = g_hash_table_lookup(cache->columns, key);
    if (columns)
        return g_ptr_array_ref(columns);
    columns = query_columns(query, error);
    if (columns && make_room(cache->columns, key))
        g_hash_table_insert(cache->columns, g_steal_pointer(&key), g_ptr_array_ref(columns));
    return columns;
}

void shape_cache_forget_columns(ShapeCache *cache)
{
    g_hash_table_remove_all(cache->columns);
}
