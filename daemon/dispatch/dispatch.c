#include "daemon/dispatch/dispatch.h"

#include <stdlib.h>

#include "api/json/problem.h"
#include "common/memory.h"
#include "daemon/clock.h"
#include "daemon/dispatch/call.h"
#include "daemon/dispatch/console.h"
#include "daemon/dispatch/polls.h"
#include "daemon/dispatch/request_limits.h"
#include "daemon/private/private.h"
#include "daemon/writer/reads/writer_reads.h"
#include "daemon/writer/replies.h"

struct found_route {
    const struct route *route; /* NULL if there is none */
    enum route_kind kind;
};

static struct found_route find_route(const char *method, const char *target, struct arena *arena,
                                     const char *params[ROUTE_PARAMS_MAX])
{
    static const struct route *const *const tables[] = {
        [ROUTE_READ] = read_routes,
        [ROUTE_WRITE] = write_routes,
        [ROUTE_PRIVATE_WRITE] = private_routes,
        [ROUTE_WRITER_READ] = writer_read_routes,
    };
    const char *path = arena_copy(arena, target, strcspn(target, "?"));

    /* From the last, since a writer read's path may fit the pattern of a read. */
    for (size_t kind = COUNT_OF(tables); kind-- > 0;) {
        const struct route *route = route_find(tables[kind], method, path, arena, params);

        if (!route)
            continue;
        bool dry = route->has_dry_run && text_equal(target + strlen(path), "?" DRY_RUN_QUERY);
        return (struct found_route){route, dry ? ROUTE_WRITER_READ : kind};
    }
    return (struct found_route){0};
}

static void refuse_unrouted(struct call *call)
{
    static const char *const methods[] = {"GET", "POST", "PUT", "PATCH", "DELETE"};
    buf_auto allowed = {0};

    for (size_t i = 0; i < COUNT_OF(methods); i++)
        if (find_route(methods[i], call->http->target, &call->arena, call->params).route)
            buf_printf(&allowed, "%s%s", allowed.length ? ", " : "", methods[i]);
    if (allowed.length) {
        http_add_header(call->exchange, "Allow", allowed.data);
        error_set(&call->err, ERROR_WRONG_METHOD, "wrong_method", "",
                  "Use a method that this path takes: %s.", allowed.data);
    } else {
        error_set(&call->err, ERROR_NOT_FOUND, "not_found", "",
                  "There is no such path. /v1/openapi.json lists them all.");
    }
    http_refuse(call->exchange, &call->err);
}

static void check_signature(void *context)
{
    struct call *call = context;
    const struct dispatcher *dispatcher = call->dispatcher;
    struct signed_request *checked = &call->write.request;
    bool is_write = call->write.kind == ROUTE_WRITE || call->write.kind == ROUTE_PRIVATE_WRITE;

    if (signature_check(&call->arena, call->http, dispatcher->pool->id, clock_real_s(), is_write,
                        checked, &call->err) < 0)
        return;
    call->key = checked->key;
    callers_find(dispatcher->callers, call->key, &call->caller);
    if (is_write)
        call->write.hash = replies_request_hash(checked);
}

static int count_signed(struct call *call)
{
    struct limits *limits = call->dispatcher->limits;
    bool registers = call->route->roles == ROLE_STRANGER;

    if (limits_count_key(limits, call->key, &call->err) < 0)
        return -1;
    return registers ? limits_count_registration(limits, http_facts(call->exchange)->client.block,
                                                 &call->err)
                     : 0;
}

static void on_write_answered(struct write *write)
{
    struct call *call = write->owner;

    if (write->entry != NONE)
        http_add_header(call->exchange, "Ledger-Entry",
                        arena_printf(&call->arena, "%" PRId64, write->entry));
    http_reply(call->exchange, write->status,
               write->status < ERROR_MALFORMED ? JSON_CONTENT_TYPE : PROBLEM_CONTENT_TYPE,
               write->reply, strlen(write->reply));
}

static int submit_write(struct call *call)
{
    call->write.route = call->route;
    memcpy(call->write.params, call->params, sizeof call->params);
    return writer_submit(call->dispatcher->writer, &call->write, &call->caller.party,
                         &call->write_turn, &call->err);
}

static void on_trial_done(void *context)
{
    struct call *call = context;
    if (call->write.reply)
        on_write_answered(&call->write);
    else if (submit_write(call) < 0)
        http_refuse(call->exchange, &call->err);
}

static int await_turn(struct call *call)
{
    struct read_queue *reads = call->dispatcher->reads;
    const struct party *party = &call->caller.party;
    if (call->write.kind != ROUTE_READ && !call_needs_trial(call))
        return submit_write(call);
    if (fair_queue_check_room(read_queue_turns(reads), party, &call->err) < 0)
        return -1;
    if (call->write.kind == ROUTE_READ) {
        call_read(call);
    } else {
        call->queued_read = (struct queued_read){call_run_trial, on_trial_done, call};
        read_queue_add(reads, party, &call->queued_read);
    }
    return 0;
}

static void on_signature_checked(void *context)
{
    struct call *call = context;

    if (!call->key || count_signed(call) < 0 || await_turn(call) < 0)
        http_refuse(call->exchange, &call->err);
}

static void *begin_call(void *context, struct http_exchange *exchange,
                        const struct http_request *request)
{
    static const struct route no_route;
    struct call *call = xcalloc(1, sizeof *call);
    const char *address = http_facts(exchange)->client.block;
    struct found_route found =
        find_route(request->method, request->target, &call->arena, call->params);

    call->dispatcher = context;
    call->exchange = exchange;
    call->http = request;
    call->check.context = call;
    call->route = found.route;
    call->write.owner = call;
    call->write.kind = found.kind;
    call->write.entry = NONE;
    call->caller.party = party_of(address, address);
    http_allow_body(exchange, route_body_max_bytes(call->route ? call->route : &no_route));
    if (limits_count_address(call->dispatcher->limits, address, &call->err) < 0)
        http_turn_away(exchange, &call->err);
    return call;
}

static void accept_call(void *state)
{
    struct call *call = state;

    call->arrived_ms = uv_now(call->dispatcher->loop);
    if (!call->route) {
        if (!console_answer(call->exchange, call->http))
            refuse_unrouted(call);
    } else if (!(call->route->roles & ROLE_PUBLIC)) {
        signature_queue_add(call->dispatcher->checks, &call->check);
    } else {
        assert(call->write.kind == ROUTE_READ);
        if (await_turn(call) < 0)
            http_refuse(call->exchange, &call->err);
    }
}

static void release_call(void *state)
{
    struct call *call = state;

    call_record(call);
    call_release_read(call);
    free(call->write.reply);
    json_decref(call->write.parsed_body);
    arena_free(&call->arena);
    free(call);
}

static void on_cluster_changed(void *context, const char *provider, const char *cluster)
{
    struct dispatcher *dispatcher = context;

    polls_wake(dispatcher->polls, provider, cluster);
}

struct http_handler dispatch_http_handler(struct dispatcher *dispatcher)
{
    return (struct http_handler){dispatcher, begin_call, accept_call, release_call};
}

struct check_handler dispatch_check_handler(void)
{
    return (struct check_handler){check_signature, on_signature_checked};
}

struct writer_handler dispatch_writer_handler(struct dispatcher *dispatcher)
{
    return (struct writer_handler){dispatcher, on_write_answered, on_cluster_changed};
}

void dispatch_stop(struct dispatcher *dispatcher)
{
    dispatcher->stopping = true;
    polls_wake_all(dispatcher->polls);
}
