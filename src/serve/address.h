/* Where the server listens. */
#pragma once

#include "base/problem.h"

typedef struct {
    char *host; /* as it was asked for */
    char *url;  /* by which this machine reaches it */
    bool is_loopback;
} Address;

/* Returns a socket that listens and does not block, or -1. Port 0 takes a free one. */
int address_listen(Address *address, const char *host, int port, GError **error);
void address_clear(Address *address);
