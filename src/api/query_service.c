#include "api/query_service.h"

#include "api/copies.h"
#include "api/query/explain.h"
#include "api/query/parameters.h"
#include "api/query/shape_cache.h"
#include "base/units.h"
#include "base/words.h"
#include "export/row_writer.h"
#include "project/assets.h"
#include "project/edits.h"
#include "run/attempt.h"

enum {
    DEFAULT_LIMIT = 10000,
    ASSETS_FRESH_US = G_USEC_PER_SEC, /* unless a table has changed */
};

struct QueryService {
    const ProjectAddress *address;
    Project *project; /* NULL until it has opened */
    GTimeZone *zone;  /* held, as in Operation */
    char *settings;   /* their identity when it did; NULL to open it again */

    GPtrArray *assets; /* for the secrets that they declare, and for hints */
    char *sources;
    int64_t sources_seen_us;

    Session *session;
    bool has_outdated_copies;
    ShapeCache *shapes;
};

QueryService *query_service_new(const ProjectAddress *address)
{
    QueryService *service = g_new(QueryService, 1);
    *service = (QueryService){.address = address, .shapes = shape_cache_new()};
    return service;
}

static void close_project(QueryService *service)
{
    g_clear_pointer(&service->session, session_close);
    g_clear_pointer(&service->assets, g_ptr_array_unref);
    g_clear_pointer(&service->project, project_close);
    g_clear_pointer(&service->zone, g_time_zone_unref);
    g_clear_pointer(&service->settings, g_free);
    g_clear_pointer(&service->sources, g_free);
}

void query_service_free(QueryService *service)
{
    close_project(service);
    shape_cache_free(service->shapes);
    g_free(service);
}

/* Settings that do not load, as in the middle of an edit, leave those from before in force. */
static bool follow_settings(QueryService *service, GError **error)
{
    g_autofree char *settings = service->project ? project_settings_identity(service->project) : NULL;
    if (settings && g_strcmp0(settings, service->settings) == 0)
        return true;
    Project *project = project_open(service->address, PROJECT_TO_SERVE, &(WaitPolicy){0}, error);
    if (!project && !service->settings)
        return false;
    g_clear_error(error);
    if (project) {
        close_project(service);
        service->project = project;
        service->zone = g_time_zone_new_identifier(project->config->timezone);
        project_tidy_scratch(project);
    }
    g_free(service->settings);
    service->settings = settings ? g_steal_pointer(&settings) : project_settings_identity(project);
    return true;
}

static bool has_unloaded(const GPtrArray *assets)
{
    FOR_EACH (const Asset, asset, assets)
        if (asset->unloaded)
            return true;
    return false;
}

/* A file that no person has run is not loaded, so it can neither act nor hold up a query. */
static GPtrArray *load_assets(Project *project, States *states, GError **error)
{
    g_autoptr(json_t) attempts = ledger_get_all(project->ledger, NOTE_ATTEMPTS);
    g_autoptr(json_t) loadable = attempts_loadable(attempts, states);
    project->loadable = loadable;
    GPtrArray *assets = assets_load(project, error);
    project->loadable = NULL;
    return assets;
}

/* What was learnt and defined with the macros from before goes with them. */
static bool start_afresh(QueryService *service, GError **error)
{
    shape_cache_free(service->shapes);
    service->shapes = shape_cache_new();
    session_close(service->session);
    service->session = session_open(service->project->warehouse, ACCESS_READ, error);
    return service->session != NULL;
}

/* After a write, a file that was passed over may have been run. */
static bool follow_assets(QueryService *service, bool written, GError **error)
{
    int64_t now_us = g_get_monotonic_time();
    if (!written && now_us - service->sources_seen_us < ASSETS_FRESH_US)
        return true;
    g_autoptr(States) states = warehouse_states(service->project->warehouse, error);
    if (!states)
        return false;
    if (written) {
        project_spare_names(service->project, states);
        service->has_outdated_copies = copies_any_outdated(states);
    }
    g_autofree char *sources = project_sources_identity(service->project);
    if (!service->assets || g_strcmp0(sources, service->sources) != 0 ||
        (written && has_unloaded(service->assets))) {
        if (service->assets && g_strcmp0(sources, service->sources) != 0 && !start_afresh(service, error))
            return false;
        GPtrArray *assets = load_assets(service->project, states, error);
        if (!assets)
            return false;
        g_clear_pointer(&service->assets, g_ptr_array_unref);
        service->assets = assets;
        string_set(&service->sources, sources);
    }
    service->sources_seen_us = now_us;
    return true;
}

void query_service_rest(QueryService *service)
{
    if (service->session && !warehouse_replica_is_current(service->project->warehouse))
        g_clear_pointer(&service->session, session_close);
}

static bool catch_up(QueryService *service, GError **error)
{
    query_service_rest(service);
    if (!follow_settings(service, error))
        return false;
    bool written = !service->session;
    if (written) {
        shape_cache_forget_columns(service->shapes);
        service->session = session_open(service->project->warehouse, ACCESS_READ, error);
    }
    if (service->session && follow_assets(service, written, error))
        return true;
    g_clear_pointer(&service->session, session_close);
    return false;
}

/* Where no replica could be made the session is on the database itself, which a writer will want. */
static void end_use(QueryService *service)
{
    if (service->session && !warehouse_reads_replica(service->project->warehouse))
        g_clear_pointer(&service->session, session_close);
}

void query_service_warm_up(QueryService *service)
{
    g_autoptr(GError) met_again = NULL;
    catch_up(service, &met_again);
    end_use(service);
}

static bool fail_too_many(int64_t limit, const ServeConfig *config, GError **error)
{
    g_autofree char *rows = count_of(limit, "row");
    fail(error, PROBLEM_QUERY_TOO_MANY_ROWS, "the query has more than %s", rows);
    if (limit == config->max_rows)
        problem_hint(*error, "Narrow it with WHERE or LIMIT, or raise `serve.maxRows` in croft.json.");
    return problem_detail(*error, "limit", json_integer(limit));
}

static bool write_rows(Operation *op, QueryService *service, const Query *query, OutputBuffer *rows,
                       GError **error)
{
    g_autoptr(Columns) columns = shape_cache_columns(service->shapes, query, error);
    if (!columns)
        return false;
    secrets_spare_columns(service->project->secrets, columns);
    RowWriter writer = JSON_WRITER;
    bool more = false;
    if (!rows_write(query, columns, &writer, rows, &more, error))
        return false;
    if (more)
        return fail_too_many(query->limit, &service->project->config->serve, error);
    operation_set(op, "columns", columns_to_json(columns));
    operation_set(op, "rowCount", json_integer(writer.written));
    operation_set(op, "truncatedRows", json_integer(0));
    operation_set(op, "countsExact", json_true());
    return true;
}

/* The shape cache does not know which tables a query reads, so the SQL is parsed again. */
static bool warn_of_copies(Operation *op, QueryService *service, const char *sql, const SqlContext *context,
                           GError **error)
{
    if (!service->has_outdated_copies)
        return true;
    g_autoptr(States) states = warehouse_states(service->project->warehouse, error);
    g_autoptr(Select) select = states ? select_parse(service->session->db, sql, context, error) : NULL;
    if (select)
        copies_warn_of_outdated(op->problems, states, STRINGS(select->tables));
    return select != NULL;
}

static OutputBuffer *execute(Operation *op, QueryService *service, const ServedQueryRequest *request,
                             GError **error)
{
    const Project *project = service->project;
    const ServeConfig *config = &project->config->serve;
    Db *db = service->session->db;
    int64_t limit = request->limit < 0 ? DEFAULT_LIMIT : request->limit ? request->limit : config->max_rows;
    OutputBuffer *rows =
        OPERATION_OWN(op, output_buffer_new_bounded((size_t)config->max_bytes), output_buffer_free);
    SqlContext context = {SQL_IN_QUERY, project->library, project->root};
    g_autofree char *judged = shape_cache_judge(service->shapes, db, request->sql, &context, error);
    g_autofree char *text = judged ? parameters_cast_numbers(db, judged, request->params) : NULL;
    Query query = {
        db, text, request->params, MIN(limit, config->max_rows), project->secrets, .read_at_once = true};
    if (text && write_rows(op, service, &query, rows, error) &&
        warn_of_copies(op, service, request->sql, &context, error))
        return rows;

    query_explain(&(QueryContext){text ? text : request->sql, json_array_size(request->params) > 0,
                                  service->assets, project->warehouse, .served = true},
                  *error);
    /* After some errors DuckDB refuses all further work. */
    g_autoptr(GError) invalidated = NULL;
    if (!db_run(db, &invalidated, "SELECT 1"))
        g_clear_pointer(&service->settings, g_free);
    return NULL;
}

const GString *api_served_query(Operation *op, QueryService *service, const ServedQueryRequest *request,
                                GError **error)
{
    bool ready = parameters_check(request->params, error) && catch_up(service, error);
    op->project = service->project;
    op->borrowed = true;
    OutputBuffer *rows = ready ? execute(op, service, request, error) : NULL;
    if (rows) {
        int64_t written_us = warehouse_written_us(op->project->warehouse);
        operation_set(
            op, "asOf",
            time_to_json(written_us ? written_us : g_get_real_time(), op->project->config->timezone));
        operation_set(op, "tookMs", json_integer((g_get_monotonic_time() - op->started_us) / 1000));
    }
    end_use(service);
    return rows ? output_buffer_text(rows) : NULL;
}
