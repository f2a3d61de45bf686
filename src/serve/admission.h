/* Who is let in. The token keeps strangers out. The checks of Host and Origin keep out a web page that runs
 * in the browser of someone who can reach the server, also one that points its own name at this address. */
#pragma once

#include "project/serve_config.h"
#include "serve/address.h"

/* Each takes a header's value, which is NULL when it is missing, and fails with SERVE_UNAUTHORIZED. */
bool admit_host(const char *host, const Address *address, const ServeConfig *config, GError **error);
bool admit_origin(const char *origin, const char *host, const ServeConfig *config, GError **error);
bool admit_token(const char *authorization, const char *token, GError **error);
