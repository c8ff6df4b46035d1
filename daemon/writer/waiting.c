#include "daemon/writer/waiting.h"

#include "api/json/problem.h"
#include "books/core/steps.h"
#include "books/jobs/bulk.h"
#include "common/memory.h"
#include "daemon/writer/replies.h"

#include <utlist.h>

#define PUT_OFF_MAX_S 2

static int step_or_give_up(struct request *req, struct error *err)
{
    struct tx *tx = req->tx, before = *tx;
    db_control(tx->db, "SAVEPOINT step");
    if (books_step(req) < 0) {
        if (db_failure(tx->db, err) < 0)
            return -1;
        db_roll_back(tx->db, "ROLLBACK TO step");
        *tx = before;
        if (books_give_up(req) < 0) {
            *err = req->err;
            return -1;
        }
        reply(req, (int)req->err.kind, problem_to_json(&req->err));
    }
    db_control(tx->db, "RELEASE step");
    return 0;
}

static void answer(struct write *writes, struct request *req)
{
    for (struct write *write = writes; write; write = write->next)
        if (write->entry == req->tx->cause)
            write_answer(write, req->status, write->entry, xstrdup(buf_text(&req->reply)));
}

int waiting_take_step(struct tx *tx, struct write *waiting, struct write *fresh, struct error *err)
{
    struct request req = {.tx = tx};
    int result = step_or_give_up(&req, err);
    if (result == 0 && req.status) {
        replies_replace(tx, tx->cause, req.status, buf_text(&req.reply));
        answer(waiting, &req);
        answer(fresh, &req);
    }
    request_release(&req);
    return result;
}

/* A job that is about to be cancelled is better not placed. But a tenant can cancel without end, so
 * the others wait for that only briefly. */
bool waiting_puts_off_placing(struct tx *tx, int64_t *since_s)
{
    int64_t from_s = *since_s ? *since_s : tx->now_s;
    bool puts_off =
        steps_hold_placement(tx) || (bulk_is_cancelling(tx) && tx->now_s < from_s + PUT_OFF_MAX_S);
    *since_s = puts_off ? from_s : 0;
    return puts_off;
}

/* If the books cannot be read, it is not known to be done. */
static bool must_wait(struct tx *tx, const struct write *write)
{
    return write->entry != NONE &&
           (steps_are_left(tx, write->entry, write->last_entry) || db_failure_code(tx->db));
}

bool waiting_are_all(struct tx *tx, const struct write *writes)
{
    while (writes && must_wait(tx, writes))
        writes = writes->next;
    return !writes;
}

void waiting_exchange(struct tx *tx, struct write **waiting, struct write **answered)
{
    struct write *write, *next;
    DL_CONCAT(*answered, *waiting);
    *waiting = NULL;
    DL_FOREACH_SAFE(*answered, write, next)
    {
        if (!must_wait(tx, write))
            continue;
        DL_DELETE(*answered, write);
        DL_APPEND(*waiting, write);
    }
}

void waiting_turn_away(struct write **waiting, struct write **answered)
{
    struct error refusal;
    error_set(&refusal, ERROR_UNAVAILABLE, "unfinished", "",
              "The pool has accepted this, but cannot finish it just now. It will as soon as it "
              "can. To learn the outcome, send it again with the same nonce.");
    for (struct write *write = *waiting; write; write = write->next)
        write_refuse(write, &refusal);
    DL_CONCAT(*answered, *waiting);
    *waiting = NULL;
}
