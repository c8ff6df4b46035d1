/* A load generator for a daemon on loopback. Requests are signed beforehand and replies are hardly
 * read, since it shares the cores with the daemon. Each connection has one request under way. */
#pragma once

#include "common/arena.h"
#include "tests/bench/samples.h"
#include "tests/bench/world.h"

struct shot {
    struct buf bytes;
    const char *expected; /* its reply's whole body, or NULL for any */
    struct samples *times;
};

struct wire {
    int64_t port;
    const char *pool;
    struct shot *shots;
    size_t count, capacity;
    struct arena arena;
    struct buf last_body;
};

/* Signs a request and adds it to those to be sent: a POST if it has a body, else a GET. Its time
 * will be added to `times`, unless that is NULL. */
struct shot *wire_add(struct wire *wire, const struct private_key *key, const char *target,
                      const char *body, struct samples *times);

/* Sends them all in order, forgets them, and returns the seconds that it took. Every reply must be
 * a success. */
double wire_send(struct wire *wire, int64_t connections);

void wire_free(struct wire *wire);
#define wire_auto __attribute__((cleanup(wire_free))) struct wire
