/* The routes that change nothing. A read runs on a read-only connection, off the loop, in one short
 * transaction. */
#pragma once

#include "books/core/request.h"
#include "common/buf.h"

struct view_cache;
struct private_key;

/* A reply that is made piece by piece, each piece in a transaction of its own. */
struct stream {
    /* Appends the next piece, which may be empty. Returns 1 if more follows, else 0. The tx has an
     * arena for this piece alone. A db_failure, or -1 with the request's `err`, cuts the
     * connection. */
    int (*fill)(void *state, struct tx *tx, struct buf *out);
    void *state; /* in the request's arena */
    const char *filename;
};

struct read {
    struct request req;
    const struct private_key *ledger_key; /* set by the daemon */
    struct view_cache *capacity;          /* the same */
    struct key_uses *key_uses;            /* the same */
    const struct signed_request *sent;    /* the same, for a read that has a body */

    /* The reply is req.reply, or if `content_type` is set, the stream or else the text. */
    const char *content_type;
    const char *text;
    struct stream stream;
    const char *security_policy; /* of a page: its Content-Security-Policy */

    /* A long poll that found nothing new. It has a reply all the same, but the daemon holds it for
     * up to this long, and runs the read again once this cluster's version has risen. */
    int64_t hold_s;
    const char *hold_provider, *hold_cluster;
};

extern route_table read_routes;

/* Admits the key, which is NULL on a public route, and runs the handler. The caller has set req's
 * tx, route, params and query. */
int read_run(struct read *read, const char *key);
