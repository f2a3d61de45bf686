/* Queries for a server: one after another, on a project that stays open and a replica that stays attached.
 * Each sees the project's files and the database as they are when it starts. */
#pragma once

#include "api/operation.h"

typedef struct QueryService QueryService;

/* Touches nothing until it is used. One thread uses it, and `address` outlives it. */
QueryService *query_service_new(const ProjectAddress *address);
void query_service_free(QueryService *service);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QueryService, query_service_free)

/* Does what the first query would have to. If that fails, the query will say why. */
void query_service_warm_up(QueryService *service);

/* Call now and then while there are no queries: it lets go of a replica that is out of date. */
void query_service_rest(QueryService *service);

typedef struct {
    const char *sql;      /* valid UTF-8. It reads tables, and no files */
    const json_t *params; /* as in QueryRequest */
    int64_t limit;        /* more rows are QUERY_TOO_MANY_ROWS. 0 for `serve.maxRows`; negative for 10,000 */
} ServedQueryRequest;

/* Returns `data.rows` as JSON, and puts the rest in `data`. Free the operation before the service is used
 * again. */
const GString *api_served_query(Operation *op, QueryService *service, const ServedQueryRequest *request,
                                GError **error);
