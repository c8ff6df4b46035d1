/* Runs a read and sends what it made: JSON, text, a stream, or nothing yet. A long poll that wakes
 * is run again from its admission on, so a key revoked meanwhile learns nothing. */
#include <sodium.h>
#include <stdlib.h>

#include "api/json/json_text.h"
#include "daemon/dispatch/call.h"
#include "daemon/dispatch/polls.h"
#include "daemon/reads/readers.h"

#define STREAM_HELD_BYTES ((size_t)1 << 20) /* what a stream counts as: about one part */

void call_release_read(struct call *call)
{
    request_release(&call->read.req);
    call->read = (struct read){0};
    arena_free(&call->read_arena);
    if (call->read_reply) /* an agent's holds its jobs' secrets */
        sodium_memzero(call->read_reply, strlen(call->read_reply));
    free(call->read_reply);
    call->read_reply = NULL;
}

static int run_route(struct tx *tx, void *context)
{
    struct call *call = context;
    struct request *req = &call->read.req;
    const char *query = strchr(call->http->target, '?');

    call->read.ledger_key = call->dispatcher->ledger_key;
    call->read.capacity = call->dispatcher->capacity;
    call->read.key_uses = call->dispatcher->key_uses;
    call->read.sent = &call->write.request;
    req->tx = tx;
    req->route = call->route;
    req->query = query ? query + 1 : NULL;
    memcpy(req->params, call->params, sizeof req->params);
    int result = read_run(&call->read, call->key);
    req->tx = NULL;
    call->err = req->err;
    return result;
}

static void run_read(void *context)
{
    struct call *call = context;

    call->failed =
        readers_run(call->dispatcher->readers, &call->read_arena, run_route, call, &call->err) < 0;
    if (call->failed && call->err.kind >= ERROR_INTERNAL)
        call_log_failure(call, &call->err);
    if (!call->failed && !call->read.content_type) {
        call->read_reply = buf_take(&call->read.req.reply);
        request_release(&call->read.req); /* a slow client is to hold the text alone */
    }
}

static void read_in_turn(struct call *call, void (*run)(void *call), void (*done)(void *call))
{
    call->queued_read = (struct queued_read){run, done, call};
    read_queue_add(call->dispatcher->reads, &call->caller.party, &call->queued_read);
}

static int fill_part(struct tx *tx, void *context)
{
    const struct call *call = context;

    return call->read.stream.fill(call->read.stream.state, tx, call->stream_part);
}

static void run_fill(void *context)
{
    struct call *call = context;
    arena_auto arena = {0};
    struct error *err = &call->read.req.err;

    call->stream_more = readers_run(call->dispatcher->readers, &arena, fill_part, call, err);
    if (call->stream_more < 0)
        call_log_failure(call, err);
}

static void on_filled(void *context)
{
    const struct call *call = context;

    http_filled(call->exchange, call->stream_more);
}

/* Each part takes a turn of its own, so a long export holds nobody up. */
static void fill_stream(void *state, struct buf *out)
{
    struct call *call = state;

    call->stream_part = out;
    read_in_turn(call, run_fill, on_filled);
}

static void send_reply(struct call *call)
{
    const struct read *read = &call->read;
    const char *text = read->content_type ? read->text : call->read_reply;
    size_t length = read->stream.fill ? STREAM_HELD_BYTES : strlen(text);

    if (http_hold_bytes(call->exchange, length, &call->err) < 0) {
        http_refuse(call->exchange, &call->err);
        return;
    }
    if (read->security_policy)
        http_add_header(call->exchange, "Content-Security-Policy", read->security_policy);
    if (read->stream.filename)
        http_add_header(
            call->exchange, "Content-Disposition",
            arena_printf(&call->arena, "attachment; filename=\"%s\"", read->stream.filename));
    if (read->stream.fill)
        http_stream(call->exchange, read->content_type, fill_stream);
    else
        http_reply(call->exchange, 200, read->content_type ? read->content_type : JSON_CONTENT_TYPE,
                   text, length);
}

static void read_again(void *context)
{
    struct call *call = context;

    call->was_held = true;
    call_release_read(call);
    call_read(call);
}

static void hold_or_reply(struct call *call)
{
    const struct dispatcher *dispatcher = call->dispatcher;
    const struct poll_order order = {
        .provider = call->read.hold_provider,
        .cluster = call->read.hold_cluster,
        .mark = call->poll_mark,
        .until_ms = call->arrived_ms + (uint64_t)call->read.hold_s * 1000,
        .wake = read_again,
        .context = call,
    };

    if (dispatcher->stopping || uv_now(dispatcher->loop) >= order.until_ms)
        send_reply(call);
    else if (polls_hold(dispatcher->polls, &order, &call->err) < 0)
        http_refuse(call->exchange, &call->err);
}

static void on_read_done(void *context)
{
    struct call *call = context;
    const struct dispatcher *dispatcher = call->dispatcher;

    if (call->failed) {
        http_refuse(call->exchange, &call->err);
        return;
    }
    /* A poll that wakes is no sign of life: its agent may have died while it was held. */
    if (!dispatcher->pool->rehearsal && !call->was_held &&
        request_is_about_own_cluster(&call->read.req))
        writer_hear(dispatcher->writer, call->params[0], call->params[1]);
    hold_or_reply(call);
}

void call_read(struct call *call)
{
    call->poll_mark = polls_mark(call->dispatcher->polls);
    read_in_turn(call, run_read, on_read_done);
}
