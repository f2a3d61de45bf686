/* A server's claim on its project. There is one at a time; it keeps the replicas that queries read, and tells
 * apps where to find it, in .croft/serve.json. It holds nothing that is unsafe across a fork. */
#pragma once

#include "api/operation.h"

typedef struct ServeClaim ServeClaim;

/* Fails with SERVE_UNAVAILABLE if the project is being served. Lives as long as the operation. */
ServeClaim *api_serve_claim(Operation *op, GError **error);

/* Whether that failed for a server which is ready. */
bool serve_found_another(const Problem *problem);

/* Its folder is the project's root. */
const ProjectAddress *serve_claim_address(const ServeClaim *claim);

/* The token that only reads: CROFT_SERVE_TOKEN, or else a random one. */
const char *serve_claim_token(const ServeClaim *claim);

/* The token of a person, which may also start runs and confirm. It is always random. */
const char *serve_claim_acting_token(const ServeClaim *claim);

/* As croft.json has them now, or had when it was last valid. Good until the next call. */
const ServeConfig *serve_claim_config(ServeClaim *claim);

/* Writes .croft/acting-token and .croft/open-page.html, and then .croft/serve.json. */
bool serve_claim_announce(ServeClaim *claim, const char *url, GError **error);

/* Removes all three. */
void serve_claim_withdraw(ServeClaim *claim);

/* How a person reaches a server. */
typedef struct {
    const char *url, *acting_token;
    const char *redirect_path; /* a private file that sends a browser on to the page's address */
} ServerLink;

ServerLink serve_claim_link(const ServeClaim *claim, const char *url);

/* The page's address, with the acting token in it. */
char *server_link_address(const ServerLink *link);

/* That of the server which has the claim. */
const ServerLink *api_serve_link(Operation *op, GError **error);
