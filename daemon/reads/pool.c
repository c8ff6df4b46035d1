/* What the pool says of itself: its health, identity, policy, prices and API. */
#include "books/providers/rates.h"
#include "common/timestamp.h"
#include "daemon/backups/restored.h"
#include "daemon/ledger_time.h"
#include "daemon/reads/proofs.h"
#include "daemon/reads/query.h"

extern const char openapi_document[];

static int get_health(struct request *req)
{
    if (ledger_time_check(req->tx->pool->rehearsal, req->tx->last_at_s, &req->err) < 0)
        return -1;
    return reply(req, 200, json_pack("{ss}", "status", "ok"));
}

/* Every client starts by asking for the info, so this lets it check history at no further cost. */
static int add_history(struct request *req, int64_t old_size)
{
    const char *note = proofs_checkpoint(req->read, &req->err);
    if (!note)
        return -1;
    reply_add(req, "checkpoint", json_string(note));
    if (old_size > req->tx->size)
        return 0;
    json_t *proof = proofs_consistency(req->tx, old_size, req->tx->size, &req->err);
    return proof ? reply_add(req, "proof", proof) : -1;
}

static int get_info(struct request *req)
{
    const struct tx *tx = req->tx;
    int64_t old_size = NONE;
    if (READ_QUERY(req, optional(field_int("old_size", &old_size, 1, INT64_MAX))) < 0)
        return -1;
    reply(req, 200,
          json_pack("{ss ss sI ss ss sb ss ss ss ss sb}", "pool", tx->pool->id, "version",
                    GPUPOOL_VERSION, "rules", (json_int_t)tx->rules, "now",
                    timestamp_text(tx->now_s).s, "currency", tx->policy->currency, "rehearsal",
                    tx->pool->rehearsal, "ledger_key", tx->pool->ledger_key, "currency_symbol",
                    tx->policy->currency_symbol, "digit_grouping", tx->policy->digit_grouping,
                    "utc_offset", offset_text(tx->policy->utc_offset_s).s, "day_first_dates",
                    tx->policy->day_first_dates));
    int64_t kept_size = restored_size(req->tx), recall_from = restored_recall_from(req->tx);
    reply_add(req, "restored_size", kept_size == NONE ? json_null() : json_integer(kept_size));
    reply_add(req, "recall_from", recall_from == NONE ? json_null() : json_integer(recall_from));
    return old_size == NONE ? 0 : add_history(req, old_size);
}

static int get_openapi(struct request *req)
{
    return reply_text(req, "application/json", openapi_document);
}

static int get_policy(struct request *req)
{
    const char *policy = NULL;
    if (READ_QUERY(req) < 0)
        return -1;
    DB_GET(req->tx, "SELECT policy FROM policies WHERE entry = ?1", db_int(req->tx->policy_entry),
           into_text(&policy));
    return reply_text(req, "application/json", policy);
}

static int list_rates(struct request *req)
{
    struct page page = {0};
    const char *model = NULL, *instance_type = NULL;
    int64_t at_s = req->tx->now_s;
    if (READ_QUERY(req, BROWSE_FIELDS(&page), optional(field_id("model", &model)),
                   optional(field_name("instance_type", &instance_type)),
                   optional(field_time("at", &at_s))) < 0)
        return -1;
    /* One type's rate is looked up, where a walk might stop short of it. */
    struct view view = rate_view;
    if (instance_type)
        view.table = NULL;
    struct selection rates = select_from(req->tx, &view);
    select_where(&rates, "t.id = ?", db_text(instance_type));
    select_where(&rates, "t.model = ?", db_text(model));
    select_where(&rates, "r.entry = " RATE_IN_FORCE("t.id", "?"), db_int(at_s));
    return reply_page(req, &rates, &page);
}

static int list_rate_history(struct request *req)
{
    struct page page = {0};
    const char *instance_type = NULL;
    if (READ_QUERY(req, PAGE_FIELDS(&page),
                   optional(field_choice("order", &page.order, page_orders)),
                   optional(field_name("instance_type", &instance_type))) < 0)
        return -1;
    struct selection rates = select_from(req->tx, &rate_view);
    select_where(&rates, "r.instance_type = ?", db_text(instance_type));
    return reply_page(req, &rates, &page);
}

const struct route pool_reads[] = {
    {"GET", "/healthz", ROLE_PUBLIC, get_health},
    {"GET", "/v1/info", ROLE_PUBLIC, get_info},
    {"GET", "/v1/openapi.json", ROLE_PUBLIC, get_openapi},
    {"GET", "/v1/policy", ROLES_USERS, get_policy},
    {"GET", "/v1/rates", ROLE_PUBLIC, list_rates},
    {"GET", "/v1/rates/history", ROLES_USERS, list_rate_history},
    {0},
};
