/* One request on its way through the dispatcher. It is with one thread at a time. */
#pragma once

#include "daemon/dispatch/callers.h"
#include "daemon/dispatch/dispatch.h"
#include "daemon/dispatch/read_queue.h"
#include "daemon/reads/reads.h"

#define JSON_CONTENT_TYPE "application/json"

struct call {
    struct dispatcher *dispatcher;
    struct http_exchange *exchange;
    const struct http_request *http;
    struct arena arena;
    struct queued_check check;

    const struct route *route;
    const char *params[ROUTE_PARAMS_MAX];
    const char *key;      /* NULL until a signature holds */
    struct caller caller; /* its party is its address until its key is known */
    bool failed;
    struct error err;

    struct write write;
    struct turn write_turn;
    struct error trial_refusal;

    struct read read;
    struct queued_read queued_read;
    struct arena read_arena; /* emptied each time that a long poll reads again */
    char *read_reply;
    struct buf *stream_part;
    int stream_more;
    uint64_t arrived_ms;
    int64_t poll_mark;
    bool was_held;
};

/* Runs the route, which is a read, and answers. */
void call_read(struct call *call);
void call_release_read(struct call *call);

bool call_needs_trial(const struct call *call);

/* Takes the call, on a reader's thread. A dry run then has its answer. */
void call_run_trial(void *context);

/* Once it is over. */
void call_record(const struct call *call);
void call_log_failure(const struct call *call, const struct error *err);
