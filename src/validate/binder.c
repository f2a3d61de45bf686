#include "validate/binder.h"

#include "base/parallel.h"
#include "project/sql_asset.h"
#include "validate/saved_columns.h"

enum {
    FEWEST_PER_THREAD = 16,
    MOST_THREADS = 8,
};

typedef struct {
    Db *db;           /* NULL until it is needed */
    GHashTable *made; /* the names of its tables */
} BindConnection;

struct Binder {
    const Project *project;
    GHashTable *columns;
    BindConnection connections[MOST_THREADS];
};

Binder *binder_new(const Project *project, GHashTable *columns)
{
    return g_memdup2(&(Binder){project, .columns = columns}, sizeof(Binder));
}

void binder_free(Binder *binder)
{
    for (int i = 0; i < MOST_THREADS; i++) {
        g_clear_pointer(&binder->connections[i].db, db_close);
        g_clear_pointer(&binder->connections[i].made, g_hash_table_unref);
    }
    g_free(binder);
}

/* Nothing is run on it, and optimizing would be a quarter of the time that DESCRIBE takes. */
static bool open_connection(BindConnection *connection, Duck *duck, GError **error)
{
    if (!(connection->db = db_connect(duck, error)))
        return false;
    connection->made = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return db_run(connection->db, error, "SET SESSION enable_optimizer = false");
}

/* Every other type has come from DuckDB itself. */
static void blame_type(Problem *problem, const char *table)
{
    if (!problem_is(problem, PROBLEM_SQL_INVALID))
        return;
    g_autofree char *cause = g_strdup(problem->message);
    problem_reword(problem, "a column of `%s` has no valid type: %s", table, cause);
    json_object_del(problem_fields(problem)->details, "duckdb");
    problem_hint(problem, "Correct it in " SAVED_COLUMNS_FILE ", or in the asset's `columns`.");
}

static Db *connect_with(Binder *binder, BindConnection *connection, Strings tables, GError **error)
{
    if (!connection->db && !open_connection(connection, binder->project->duck, error))
        return NULL;
    FOR_EACH_STRING (table, tables) {
        if (g_hash_table_contains(connection->made, table))
            continue;
        g_autofree char *definition = columns_definition(g_hash_table_lookup(binder->columns, table));
        if (!db_run(connection->db, error, "CREATE TEMP TABLE %I (%s, %I TIMESTAMPTZ)", table, definition,
                    STAMP_COLUMN)) {
            blame_type(*error, table);
            return NULL;
        }
        g_hash_table_add(connection->made, g_strdup(table));
    }
    return cancel_check(binder->project->cancel, error) ? connection->db : NULL;
}

Db *binder_connect(Binder *binder, Strings tables, GError **error)
{
    return connect_with(binder, &binder->connections[0], tables, error);
}

typedef struct {
    Binder *binder;
    const GPtrArray *assets;
    Columns **results;
} BindJob;

static void bind_share(int share, guint start, guint end, void *data)
{
    const BindJob *job = data;
    for (guint i = start; i < end; i++) {
        const Asset *asset = job->assets->pdata[i];
        g_autoptr(GError) met_again = NULL;
        Db *db =
            connect_with(job->binder, &job->binder->connections[share], STRINGS(asset->inputs), &met_again);
        g_autoptr(BoundSelect) bound = db ? sql_asset_bind_select(asset, db, &met_again) : NULL;
        job->results[i] = bound ? g_ptr_array_ref(bound->columns) : NULL;
    }
}

void binder_add_all(Binder *binder, const GPtrArray *assets)
{
    g_autofree Columns **results = g_new0(Columns *, assets->len);
    parallel_shares(assets->len, MIN(duck_threads(binder->project->duck), MOST_THREADS), FEWEST_PER_THREAD,
                    bind_share, &(BindJob){binder, assets, results});
    FOR_EACH (const Asset, asset, assets)
        if (results[asset_index])
            g_hash_table_insert(binder->columns, g_strdup(asset->name), results[asset_index]);
}
