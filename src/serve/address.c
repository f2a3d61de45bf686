#include "serve/address.h"

#include "base/file.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

typedef struct addrinfo AddressInfo;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AddressInfo, freeaddrinfo)

static bool fail_listening(const char *host, int port, const char *reason, GError **error)
{
    bool taken = g_str_equal(reason, g_strerror(EADDRINUSE));
    fail(error, taken ? PROBLEM_SERVE_UNAVAILABLE : PROBLEM_USAGE_ERROR, "cannot listen on %s, port %d: %s",
         host, port, reason);
    return problem_hint(*error,
                        taken ? "Choose another port with --port; 0 takes a free one."
                              : "Give --host one of this machine's addresses, and --port one from 1024.");
}

static bool describe(Address *address, int fd)
{
    struct sockaddr_storage bound;
    socklen_t length = sizeof bound;
    char host[NI_MAXHOST], port[NI_MAXSERV];
    if (getsockname(fd, (struct sockaddr *)&bound, &length) != 0 ||
        getnameinfo((struct sockaddr *)&bound, length, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return false;
    address->is_loopback = g_str_has_prefix(host, "127.") || g_str_equal(host, "::1");
    const char *own = g_str_equal(host, "0.0.0.0") ? "127.0.0.1" : g_str_equal(host, "::") ? "::1" : host;
    address->url = g_strdup_printf(strchr(own, ':') ? "http://[%s]:%s" : "http://%s:%s", own, port);
    return true;
}

int address_listen(Address *address, const char *host, int port, GError **error)
{
    address->host = g_ascii_strdown(host, -1);
    g_autofree char *service = g_strdup_printf("%d", port);
    g_autoptr(AddressInfo) found = NULL;
    int failure = getaddrinfo(host, service, &(AddressInfo){.ai_socktype = SOCK_STREAM}, &found);
    if (failure) {
        fail_listening(host, port, gai_strerror(failure), error);
        return -1;
    }
    /* Connections inherit TCP_NODELAY. */
    int on = 1;
    g_auto(Fd) fd = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
        bind(fd, found->ai_addr, found->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0 &&
        describe(address, fd))
        return g_steal_fd(&fd);
    fail_listening(host, port, g_strerror(errno), error);
    return -1;
}

void address_clear(Address *address)
{
    g_free(address->host);
    g_free(address->url);
}
