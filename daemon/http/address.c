#include "daemon/http/address.h"

#include <arpa/inet.h>

#define V4_AT 12 /* where a mapped IPv4 address begins */
#define V6_BLOCK_BYTES 8

static struct address mapped(struct in_addr v4)
{
    struct address address = {.ip.s6_addr = {[10] = 0xff, [11] = 0xff}};

    memcpy(&address.ip.s6_addr[V4_AT], &v4, sizeof v4);
    return address;
}

bool address_parse(const char *text, struct address *address)
{
    struct in_addr v4;

    if (inet_pton(AF_INET, text, &v4) != 1)
        return inet_pton(AF_INET6, text, &address->ip) == 1;
    *address = mapped(v4);
    return true;
}

struct address address_of_socket(const struct sockaddr *socket)
{
    const void *any = socket;

    if (socket->sa_family == AF_INET)
        return mapped(((const struct sockaddr_in *)any)->sin_addr);
    return (struct address){((const struct sockaddr_in6 *)any)->sin6_addr};
}

bool address_is_loopback(struct address address)
{
    return IN6_IS_ADDR_V4MAPPED(&address.ip) ? address.ip.s6_addr[V4_AT] == IN_LOOPBACKNET
                                             : IN6_IS_ADDR_LOOPBACK(&address.ip);
}

struct address_names address_names(struct address address)
{
    struct address_names names = {0};

    if (IN6_IS_ADDR_V4MAPPED(&address.ip)) {
        inet_ntop(AF_INET, &address.ip.s6_addr[V4_AT], names.exact, sizeof names.exact);
        memcpy(names.block, names.exact, sizeof names.block);
        return names;
    }
    inet_ntop(AF_INET6, &address.ip, names.exact, sizeof names.exact);
    memset(&address.ip.s6_addr[V6_BLOCK_BYTES], 0, sizeof address.ip - V6_BLOCK_BYTES);
    inet_ntop(AF_INET6, &address.ip, names.block, sizeof names.block);
    return names;
}
