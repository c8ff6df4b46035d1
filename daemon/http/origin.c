/* Where a request comes from, and its id. Only the trusted proxy is believed about either. */
#include <stdio.h>
#include <strings.h>

#include "daemon/http/internal.h"

#define ID_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."

void origin_of_connection(struct connection *connection)
{
    const struct in6_addr *proxy = &connection->server->settings.trusted_proxy.ip;
    struct address peer = address_of_socket(
        MHD_get_connection_info(connection->mhd, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr);

    connection->peer = address_names(peer);
    connection->is_proxy = IN6_IS_ADDR_UNSPECIFIED(proxy) ? address_is_loopback(peer)
                                                          : IN6_ARE_ADDR_EQUAL(proxy, &peer.ip);
}

/* A proxy appends its word, so whatever comes before that is the client's own. */
static const char *proxy_says(const struct http_exchange *exchange, const char *name)
{
    if (!exchange->connection->is_proxy)
        return NULL;
    for (size_t i = exchange->request.header_count; i-- > 0;) {
        if (strcasecmp(exchange->headers[i].name, name) != 0)
            continue;
        const char *value = exchange->headers[i].value, *comma = strrchr(value, ',');
        return comma ? comma + 1 + strspn(comma + 1, " \t") : value;
    }
    return NULL;
}

/* A keyed hash, since a plain count would tell each tenant how busy the others are. */
static void make_id(struct http_server *server, struct text *id)
{
    unsigned char hash[crypto_shorthash_BYTES];

    server->exchanges_begun++;
    crypto_shorthash(hash, (const unsigned char *)&server->exchanges_begun,
                     sizeof server->exchanges_begun, server->id_key);
    sodium_bin2hex(id->s, sizeof id->s, hash, sizeof hash);
}

void origin_of_exchange(struct http_exchange *exchange)
{
    struct http_facts *facts = &exchange->facts;
    const char *forwarded = proxy_says(exchange, "X-Forwarded-For");
    const char *id = proxy_says(exchange, "X-Request-Id");
    struct address client;

    facts->client = forwarded && address_parse(forwarded, &client) ? address_names(client)
                                                                   : exchange->connection->peer;
    if (id && *id && strlen(id) < sizeof facts->id.s && !id[strspn(id, ID_CHARACTERS)])
        snprintf(facts->id.s, sizeof facts->id.s, "%s", id);
    else
        make_id(exchange->connection->server, &facts->id);
}
