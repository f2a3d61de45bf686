#include "serve/admission.h"

#include <arpa/inet.h>

#define SCHEME "Bearer "

/* In lower case, without its port. The port is not judged, since a tunnel or a container changes it. */
static char *host_name(const char *host)
{
    char *name = g_ascii_strdown(host, -1);
    char *colon = strrchr(name, ':');
    if (colon && !colon[1 + strspn(colon + 1, "0123456789")])
        *colon = '\0';
    return name;
}

static bool is_own(const char *name, const Address *address)
{
    if (strings_contain(WORDS("localhost", "127.0.0.1", "[::1]", address->host), name))
        return true;
    /* No page can point an address elsewhere, as it can a name. */
    struct in_addr unused;
    bool is_address = inet_pton(AF_INET, name, &unused) == 1 || (*name == '[' && g_str_has_suffix(name, "]"));
    return !address->is_loopback && (is_address || g_ascii_strcasecmp(name, g_get_host_name()) == 0);
}

static bool is_of_allowed_origin(const char *name, const ServeConfig *config)
{
    FOR_EACH_STRING (origin, config->allow_origins) {
        const char *scheme_end = strstr(origin, "://");
        g_autofree char *allowed = scheme_end ? host_name(scheme_end + strlen("://")) : NULL;
        if (g_strcmp0(allowed, name) == 0)
            return true;
    }
    return false;
}

bool admit_host(const char *host, const Address *address, const ServeConfig *config, GError **error)
{
    if (!host) {
        fail(error, PROBLEM_SERVE_UNAUTHORIZED, "the request has no Host header");
        return problem_hint(*error, "Send the server's name or address in one.");
    }
    g_autofree char *name = host_name(host);
    if (is_own(name, address) || strings_contain(STRINGS(config->allow_hosts), name) ||
        is_of_allowed_origin(name, config))
        return true;
    fail(error, PROBLEM_SERVE_UNAUTHORIZED, "the host `%.255s` is not this server's", name);
    return problem_hint(*error,
                        "If the server goes by that name, add it to `serve.allowHosts` in croft.json.");
}

bool admit_origin(const char *origin, const char *host, const ServeConfig *config, GError **error)
{
    if (!origin)
        return true;
    g_autofree char *given = g_ascii_strdown(origin, -1);
    Strings allowed = STRINGS(config->allow_origins);
    bool is_web = g_str_has_prefix(given, "http://") || g_str_has_prefix(given, "https://");
    if ((is_web && host && g_ascii_strcasecmp(strstr(given, "://") + strlen("://"), host) == 0) ||
        strings_contain(allowed, given) || strings_contain(allowed, "*"))
        return true;
    fail(error, PROBLEM_SERVE_UNAUTHORIZED, "pages of `%.255s` may not use this server", given);
    return problem_hint(*error,
                        "If the page is yours, add its origin to `serve.allowOrigins` in croft.json.");
}

/* In a time that tells nothing of where they differ. */
static bool is_token(const char *given, const char *token)
{
    size_t given_length = strlen(given), length = strlen(token);
    volatile size_t difference = given_length ^ length;
    for (size_t i = 0; i < given_length; i++)
        difference |= (guchar)(given[i] ^ token[i % length]);
    return difference == 0;
}

bool admit_token(const char *authorization, const char *token, GError **error)
{
    if (!authorization || g_ascii_strncasecmp(authorization, SCHEME, strlen(SCHEME)) != 0)
        return fail(error, PROBLEM_SERVE_UNAUTHORIZED, "the request has no token");
    const char *given = authorization + strlen(SCHEME);
    return is_token(given + strspn(given, " "), token) ||
           fail(error, PROBLEM_SERVE_UNAUTHORIZED, "the token is not this server's");
}
