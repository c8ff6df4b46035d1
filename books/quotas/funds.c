#include "books/quotas/funds.h"

#include "books/core/ids.h"
#include "books/core/ledger.h"
#include "books/core/subjects.h"
#include "common/money.h"

struct fund {
    const char *id;
    int64_t budget, committed;
};

const struct view fund_view = {
    .key = "f.id",
    .searched = {"f.id"},
    .row = "json_object('id', f.id, 'budget', money(budget), 'committed', money(committed),"
           " 'available', money(budget - committed), 'subsidy_used', money((SELECT"
           " coalesce(sum(subsidy_used), 0) FROM quotas WHERE fund = f.id)),"
           " 'created_at', timestamp(created_at))",
    .from = "funds f",
};

static bool fund_load(struct tx *tx, const char *id, struct fund *fund)
{
    return DB_GET(tx, "SELECT id, budget, committed FROM funds WHERE id = ?1", db_text(id),
                  into_text(&fund->id), into_int(&fund->budget), into_int(&fund->committed));
}

static void fund_store(struct tx *tx, const struct fund *fund)
{
    DB_CHANGE_ONE(tx,
                  "INSERT INTO funds (id, budget, created_at) VALUES (?1, ?2, ?3)"
                  " ON CONFLICT DO UPDATE SET budget = ?2",
                  db_text(fund->id), db_int(fund->budget), db_int(tx->now_s));
    LEDGER_APPEND(tx, "fund", entry_text("fund", fund->id), entry_money("budget", fund->budget));
}

int fund_commit(struct tx *tx, const char *id, int64_t amount, struct error *err)
{
    struct fund fund;
    if (!fund_load(tx, id, &fund))
        return not_found(err, "fund", "fund", id);
    if (amount > fund.budget - fund.committed)
        return fail_on(err, ERROR_REFUSED, "fund_exceeded", "subsidy_cap",
                       "This needs %s more from the fund `%s`, which has %s uncommitted. Lower the "
                       "cap, or raise the fund's budget.",
                       money_text(amount).s, id, money_text(fund.budget - fund.committed).s);
    DB_CHANGE_ONE(tx, "UPDATE funds SET committed = ?2 WHERE id = ?1", db_text(id),
                  db_int(fund.committed + amount));
    return 0;
}

int64_t fund_uncommitted(struct tx *tx, const char *id)
{
    struct fund fund;
    return fund_load(tx, id, &fund) ? fund.budget - fund.committed : 0;
}

static int post_fund(struct request *req)
{
    struct fund fund, other;
    if (READ_BODY(req, field_id("id", &fund.id), field_money("budget", &fund.budget, MONEY_MAX)) <
        0)
        return -1;
    if (fund_load(req->tx, fund.id, &other))
        return fail_id_taken(req->tx, NULL, ID_OF_FUND, fund.id, &req->err);
    fund_store(req->tx, &fund);
    return reply_view(req, 201, &fund_view, db_text(fund.id));
}

static int patch_fund(struct request *req)
{
    struct fund fund;
    if (!fund_load(req->tx, req->params[0], &fund))
        return not_found(&req->err, "", "fund", req->params[0]);
    if (READ_BODY(req, field_money("budget", &fund.budget, MONEY_MAX)) < 0)
        return -1;
    if (fund.budget < fund.committed)
        return fail_on(&req->err, ERROR_REFUSED, "budget_too_low", "budget",
                       "The lowest `budget` possible is %s, which its quotas have committed. To go "
                       "lower, lower their caps first.",
                       money_text(fund.committed).s);
    fund_store(req->tx, &fund);
    return reply_view(req, 200, &fund_view, db_text(fund.id));
}

const struct route fund_writes[] = {
    {"POST", "/v1/funds", ROLE_ADMIN, post_fund},
    {"PATCH", "/v1/funds/{fund}", ROLE_ADMIN, patch_fund},
    {0},
};
