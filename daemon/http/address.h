/* An IP address. One of IPv4 is the same address however it was written. */
#pragma once

#include <netinet/in.h>

#include "common/base.h"

struct address {
    struct in6_addr ip; /* IPv4 is mapped into it */
};

struct address_names {
    char exact[INET6_ADDRSTRLEN];
    /* What limits count by: for IPv6 the /64, since one subscriber has all of that. */
    char block[INET6_ADDRSTRLEN];
};

bool address_parse(const char *text, struct address *address);
struct address address_of_socket(const struct sockaddr *socket);
bool address_is_loopback(struct address address);
struct address_names address_names(struct address address);
