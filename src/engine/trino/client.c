#include "engine/trino/client.h"

#include "base/duration.h"
#include "base/file.h"
#include "base/hash.h"
#include "engine/trino/tokens.h"
#include "worker/worker.h"

enum {
    CANCEL_PATIENCE_US = 6 * G_USEC_PER_SEC, /* a little more than the worker has with the cluster */
    PARTING_PATIENCE_MS = 5000,
    LOGGED_CHARACTERS = 120,
};

struct Engine {
    EngineSettings settings;
    char *source;
    Worker *worker; /* NULL until the first statement */
    bool unreachable;
};

Engine *engine_open(const EngineSettings *settings)
{
    Engine *engine = g_memdup2(&(Engine){.settings = *settings}, sizeof(Engine));
    g_autofree char *schema = sql_format("%I.%I", settings->config->catalog, settings->config->schema);
    g_autofree char *hash = hash_text(schema);
    engine->source =
        settings->asset ? g_strdup_printf("croft-%s-%.12s", settings->asset, hash) : g_strdup("croft");
    return engine;
}

void engine_close(Engine *engine)
{
    g_clear_pointer(&engine->worker, worker_free);
    g_free(engine->source);
    g_free(engine);
}

const EngineConfig *trino_config(const Engine *engine)
{
    return engine->settings.config;
}

const char *trino_source(const Engine *engine)
{
    return engine->source;
}

char *trino_table(const Engine *engine, const char *table)
{
    return sql_format("%I.%I.%I", trino_config(engine)->catalog, trino_config(engine)->schema, table);
}

char *engine_table_text(const EngineConfig *config, const char *table)
{
    return trino_spell_name(WORDS(config->catalog, config->schema, table));
}

char *trino_instant(int64_t us)
{
    g_autoptr(GDateTime) second = g_date_time_new_from_unix_utc(us / G_USEC_PER_SEC);
    g_autofree char *text = g_date_time_format(second, "%F %T");
    return g_strdup_printf("TIMESTAMP '%s.%06d UTC'", text, (int)(us % G_USEC_PER_SEC));
}

/* EngineJob in runtime/engine/job.ts. */
static bool start_worker(Engine *engine, GError **error)
{
    const EngineSettings *settings = &engine->settings;
    if (!(engine->worker = worker_start_trusted(settings->root, error)))
        return false;
    worker_send(engine->worker, json_pack("{s:s, s:s, s:s, s:o, s:o, s:s, s:s, s:s}", //
                                          "type", "start", "job", "engine",           //
                                          "name", settings->config->name,             //
                                          "url", json_text(settings->url),            //
                                          "token", json_text(settings->token),        //
                                          "catalog", settings->config->catalog,       //
                                          "schema", settings->config->schema,         //
                                          "timezone", settings->timezone));
    return true;
}

/* The names are those of Trino's StandardErrorCode. */
static ProblemCode code_of(const char *name, const char *type)
{
    if (g_str_equal(type, "USER_ERROR")) {
        if (g_str_equal(name, "SYNTAX_ERROR"))
            return PROBLEM_SQL_SYNTAX;
        if (g_str_equal(name, "COLUMN_NOT_FOUND"))
            return PROBLEM_UNKNOWN_COLUMN;
        bool missing =
            strings_contain(WORDS("TABLE_NOT_FOUND", "SCHEMA_NOT_FOUND", "CATALOG_NOT_FOUND"), name);
        return missing ? PROBLEM_UNKNOWN_TABLE : PROBLEM_QUERY_FAILED;
    }
    bool cluster_at_fault = g_regex_match_simple(
        "^(REMOTE_|PAGE_TRANSPORT_|SERVER_S|TOO_MANY_REQUESTS_FAILED|NO_NODES_AVAILABLE|ABANDONED_|QUERY_QUEUE_FULL|"
        "CLUSTER_OUT_OF_MEMORY|GENERIC_INSUFFICIENT_RESOURCES)",
        name, 0, 0);
    return cluster_at_fault ? PROBLEM_ENGINE_UNAVAILABLE : PROBLEM_QUERY_FAILED;
}

/* `failure` is a QueryFailure of runtime/engine/trino.ts. */
static bool fail_with(const Engine *engine, const json_t *failure, GError **error)
{
    const char *name = json_get_text(failure, "name"), *type = json_get_text(failure, "kind");
    ProblemCode code = code_of(name, type);
    g_autoptr(json_t) json = json_pack("{s:s, s:O}", "code", problem_code_name(code), "message",
                                       json_object_get(failure, "message"));
    *error = worker_problem(json);
    problem_at(*error, NULL, (int)json_get_int(failure, "line"), (int)json_get_int(failure, "column"));
    problem_detail(*error, "trino", json_string(name));
    problem_detail(*error, "queryId", json_text(json_get_text(failure, "queryId")));
    if (code == PROBLEM_ENGINE_UNAVAILABLE || g_str_equal(type, "EXTERNAL"))
        problem_detail(*error, "transient", json_true());
    if (code == PROBLEM_UNKNOWN_TABLE)
        return problem_hint(*error, "Name an asset plainly, and any other table as catalog.schema.table.");
    if (g_str_equal(name, "PERMISSION_DENIED"))
        return problem_hint(*error, "Have the cluster's owner grant this to the user in the engine's `url`.");
    if (engine_found_too_wide(*error))
        return problem_hint(*error, "Split the SELECT, or give it fewer columns.");
    if (g_str_equal(type, "USER_ERROR"))
        return false;
    problem_reword(*error, "the engine `%s` could not finish a query: %s", trino_config(engine)->name,
                   (*error)->message);
    return problem_hint(*error, "The cluster's own page has more on the query %s. Run again once it is well.",
                        json_get_text(failure, "queryId"));
}

bool engine_found_too_wide(const Problem *problem)
{
    const char *name = json_get_text(problem_fields(problem)->details, "trino");
    return name && strstr(name, "COMPILER_");
}

bool trino_refused(const Problem *problem)
{
    const json_t *details = problem ? problem_fields(problem)->details : NULL;
    return json_get_text(details, "trino") && !json_get_bool(details, "transient");
}

static void log_start(const Engine *engine, const TrinoRequest *request, const json_t *message)
{
    g_autofree char *opening = g_utf8_substring(
        request->sql, 0,
        MIN(LOGGED_CHARACTERS, g_utf8_strlen(request->sql, (gssize)strcspn(request->sql, "\n"))));
    g_autofree char *line = g_strdup_printf("query %s: %s", json_get_text(message, "queryId"), opening);
    if (engine->settings.log)
        engine->settings.log(engine->settings.data, line);
}

static void show_progress(const Engine *engine, const json_t *message)
{
    EngineProgress progress = {json_get_bool(message, "queued"), json_get_int(message, "rows"),
                               json_get_int(message, "splitsDone"), json_get_int(message, "splits")};
    if (engine->settings.progress)
        engine->settings.progress(engine->settings.data, &progress);
}

static bool check_patience(const Engine *engine, const TrinoRequest *request, int64_t started_us,
                           GError **error)
{
    int64_t timeout_ms = request->parting ? PARTING_PATIENCE_MS : engine->settings.timeout_ms;
    if (!request->parting && !cancel_check(engine->settings.cancel, error))
        return false;
    if (g_get_monotonic_time() - started_us < timeout_ms * 1000)
        return true;
    g_autofree char *timeout = duration_spell(timeout_ms);
    fail(error, PROBLEM_TIMEOUT, "a query on the engine `%s` took more than %s, and was cancelled",
         trino_config(engine)->name, timeout);
    return problem_hint(*error, "See what it waits for at the cluster, or raise `timeout`: in the asset's "
                                "header, or for the engine in croft.json.");
}

/* Returns the message that ends the statement, or NULL if none came. Sets `error` if it was cancelled. */
static json_t *await_ending(Engine *engine, const TrinoRequest *request, GError **error)
{
    g_autoptr(GString) output = g_string_new(NULL);
    int64_t started_us = g_get_monotonic_time(), give_up_us = G_MAXINT64;
    while (!worker_ending(engine->worker) && g_get_monotonic_time() < give_up_us) {
        g_autoptr(json_t) message = worker_wait(engine->worker, g_string_truncate(output, 0));
        const char *type = json_get_text(message, "type");
        if (g_strcmp0(type, "started") == 0)
            log_start(engine, request, message);
        else if (g_strcmp0(type, "progress") == 0)
            show_progress(engine, message);
        else if (message)
            return g_steal_pointer(&message);
        if (!*error && !check_patience(engine, request, started_us, error)) {
            worker_send(engine->worker, json_pack("{s:s}", "type", "cancel"));
            give_up_us = g_get_monotonic_time() + CANCEL_PATIENCE_US;
        }
    }
    if (!*error)
        fail(error, PROBLEM_ENGINE_UNAVAILABLE, "the process that speaks to the engine `%s` %s",
             trino_config(engine)->name, worker_ending(engine->worker));
    g_clear_pointer(&engine->worker, worker_free);
    return NULL;
}

json_t *trino_request(Engine *engine, const TrinoRequest *request, GError **error)
{
    const EngineSettings *settings = &engine->settings;
    if (request->parting && engine->unreachable) {
        fail(error, PROBLEM_ENGINE_UNAVAILABLE, "the engine `%s` is out of reach", settings->config->name);
        return NULL;
    }
    if ((!request->parting && !cancel_check(settings->cancel, error)) ||
        (request->to_file && !folder_make(settings->scratch, error)) ||
        (!engine->worker && !start_worker(engine, error)))
        return NULL;
    g_autofree char *file = g_uuid_string_random();
    g_autofree char *path = request->to_file ? g_build_filename(settings->scratch, file, NULL) : NULL;
    worker_send(engine->worker, json_pack("{s:s, s:o, s:s, s:o, s:I}",                            //
                                          "type", "statement",                                    //
                                          "sql", json_text(request->sql),                         //
                                          "source", request->nameless ? "croft" : engine->source, //
                                          "path", json_text(path),                                //
                                          "limit", (json_int_t)request->limit));
    g_autoptr(json_t) ending = await_ending(engine, request, error);
    show_progress(engine, NULL);
    engine->unreachable = !ending || json_get_bool(ending, "unreachable");
    if (!*error && json_object_get(ending, "failure"))
        fail_with(engine, json_object_get(ending, "failure"), error);
    else if (!*error && json_object_get(ending, "problem"))
        *error = worker_problem(json_object_get(ending, "problem"));
    return *error ? NULL : g_steal_pointer(&ending);
}

static json_t *rows_va(Engine *engine, GError **error, const char *format, va_list args)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    sql_append_va(sql, format, args);
    g_autoptr(json_t) result = trino_request(engine, &(TrinoRequest){.sql = sql->str}, error);
    return json_incref(json_object_get(result, "rows"));
}

json_t *trino_rows(Engine *engine, GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    json_t *rows = rows_va(engine, error, format, args);
    va_end(args);
    return rows;
}

bool trino_run(Engine *engine, GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autoptr(json_t) rows = rows_va(engine, error, format, args);
    va_end(args);
    return rows != NULL;
}

bool trino_count(Engine *engine, int64_t *count, GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autoptr(json_t) rows = rows_va(engine, error, format, args);
    va_end(args);
    *count = trino_int(json_array_get(rows, 0), 0);
    return rows != NULL;
}

const char *trino_text(const json_t *row, size_t column)
{
    return json_string_value(json_array_get(row, column));
}

int64_t trino_int(const json_t *row, size_t column)
{
    const char *digits = trino_text(row, column);
    return digits ? g_ascii_strtoll(digits, NULL, 10) : 0;
}
