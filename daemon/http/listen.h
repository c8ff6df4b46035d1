/* The socket on which the server listens. */
#pragma once

#include <netdb.h>

#include "common/error.h"

struct listen_address {
    char host[NI_MAXHOST]; /* an IPv6 address has no brackets here */
    int64_t port;
};

/* Reads "HOST:PORT" or "[IPV6]:PORT". */
bool listen_parse(const char *text, struct listen_address *address);

/* Returns the socket, or -1 with a sentence that names `option`. A port of 0 is replaced by the one
 * that the system picked. */
int listen_open(struct listen_address *address, const char *option, bool beyond_loopback,
                struct error *err);
