/* What is done for an import, or a long inventory, before it goes to the writer, on a reader's
 * thread: its body is parsed, and an import is tried whole. A dry run ends there. A refusal goes on
 * to the writer, since this may be the retry of a request that was accepted. */
#include "books/imports/parts.h"
#include "daemon/dispatch/call.h"
#include "daemon/writer/context.h"

#define LONG_ROUTE_MIN_BYTES ((size_t)1 << 22)
#define LONG_BODY_MIN_BYTES 4096

bool call_needs_trial(const struct call *call)
{
    return call->route->body_max_bytes >= LONG_ROUTE_MIN_BYTES &&
           (call->route->has_dry_run || call->write.request.body_length >= LONG_BODY_MIN_BYTES);
}

static bool is_dry_run(const struct call *call)
{
    return call->write.kind == ROUTE_WRITER_READ;
}

static int try_import(struct call *call, struct request *req)
{
    struct signed_request request = call->write.request;
    if (is_dry_run(call))
        request.query = NULL;
    import_begin_trial(req->tx);
    return request_apply(req, &request);
}

/* An import changes its rows as it reads them, so the writer's are parsed afresh. */
static int prepare(struct tx *tx, void *context)
{
    struct call *call = context;
    struct request req = {&daemon_admission_hooks, .tx = tx, .route = call->route};
    int result = request_admit(&req, call->key);
    if (result == 0 && call->route->has_dry_run)
        result = try_import(call, &req);
    if (result == 0 && is_dry_run(call))
        write_answer(&call->write, req.status, NONE, buf_take(&req.reply));
    request_release(&req);
    if (result == 0 && !is_dry_run(call))
        result = request_read_body(&req, &call->write.request);
    call->write.parsed_body = req.body;
    call->err = req.err;
    return result;
}

void call_run_trial(void *context)
{
    struct call *call = context;
    arena_auto arena = {0};
    if (readers_run(call->dispatcher->readers, &arena, prepare, call, &call->err) == 0)
        return;
    if (is_dry_run(call))
        write_refuse(&call->write, &call->err);
    call->trial_refusal = call->err;
    call->write.trial_refusal = &call->trial_refusal;
}
