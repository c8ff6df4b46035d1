#include "daemon/writer/reads/writer_reads.h"

#include "api/json/json_text.h"
#include "daemon/monitoring/log.h"

route_table writer_read_routes = {why_reads, share_reads, dry_run_reads, NULL};

/* A dry run goes the very way of the write, so it has the same reply or the same refusal. */
static int try_write(struct request *req, struct signed_request signed_request)
{
    signed_request.query = NULL;
    return request_apply(req, &signed_request);
}

static int run_route(struct request *req, const struct signed_request *signed_request)
{
    if (req->route->has_dry_run)
        return try_write(req, *signed_request);
    if (request_admit(req, signed_request->key) < 0)
        return -1;
    if (text_equal(req->route->method, "GET"))
        req->query = signed_request->query;
    else if (request_read_body(req, signed_request) < 0)
        return -1;
    return req->route->handler(req);
}

/* A failure of the database outranks whatever the handler made of the rows that it did not get. */
static int run_and_undo(struct request *req, const struct write *asked, struct books *books,
                        int64_t real_s)
{
    struct db *db = books_db(books);

    db_control(db, "BEGIN");
    bool answered = tx_begin(req->tx, books, req->tx->arena, real_s, &req->err) == 0 &&
                    run_route(req, &asked->request) == 0;
    bool failed = db_failure(db, &req->err) < 0;
    db_roll_back(db, "ROLLBACK");
    return answered && !failed ? 0 : -1;
}

void writer_read_answer(struct write *asked, struct books *books, struct writer_context context,
                        int64_t real_s)
{
    arena_auto arena = {0};
    struct tx tx = {.arena = &arena};
    struct request *req =
        &(struct request){&daemon_admission_hooks, &context, .tx = &tx, .route = asked->route};

    memcpy(req->params, asked->params, sizeof req->params);
    if (run_and_undo(req, asked, books, real_s) == 0) {
        write_answer(asked, req->status, NONE, buf_take(&req->reply));
    } else {
        if (req->err.kind >= ERROR_INTERNAL)
            log_failure(req->route->pattern, &req->err);
        write_refuse(asked, &req->err);
    }
    request_release(req);
}
