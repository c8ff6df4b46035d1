/* An administrator's writes: granting a quota, changing it and ending it. */
#include "books/core/ids.h"
#include "books/core/subjects.h"
#include "books/quotas/awards.h"
#include "books/quotas/internal.h"
#include "common/money.h"
#include "common/timestamp.h"
#include "policy/pricing.h"
#include "policy/shape.h"

static int read_plan(const json_t *percents, struct usage_plan *plan, struct error *err)
{
    *plan = plan_from_json(percents);
    int64_t sum = 0;
    bool are_percents = true;
    for (size_t i = 0; are_percents && i < plan->count; i++) {
        are_percents = json_is_integer(json_array_get(percents, i)) && plan->percents[i] >= 0 &&
                       plan->percents[i] <= 100;
        sum += plan->percents[i];
    }
    if (!are_percents || (plan->count > 0 && sum != 100))
        return fail_field(err, "plan",
                          "`plan` must be whole percents that add up to 100, one for each equal "
                          "part of the term, as in [10, 20, 30, 40].");
    return 0;
}

/* What a body says of a quota beyond what can be read straight into it. */
struct given {
    int64_t gpu_hours;
    json_t *models, *providers, *plan;
};

#define TERM_FIELDS(quota, given)                                                                  \
    optional(field_percent("subsidy_percent", &(quota)->subsidy_bp)),                              \
        optional(field_money("subsidy_cap", &(quota)->subsidy_cap, MONEY_MAX)),                    \
        optional(field_id("fund", &(quota)->fund)),                                                \
        optional(field_ids("models", &(given)->models, ALLOWED_MAX)),                              \
        optional(field_ids("providers", &(given)->providers, ALLOWED_MAX)),                        \
        clearable(field_int("max_gpus", &(quota)->max_gpus, 1, JOB_GPUS_MAX)),                     \
        clearable(field_time("lapses_at", &(quota)->lapses_at_s)),                                 \
        optional(field_bool("loses_idle", &(quota)->loses_idle)),                                  \
        optional(field_array("plan", &(given)->plan, 0, PLAN_PARTS_MAX))

/* quota_store would drop the date. */
static int require_able_to_lapse(struct tx *tx, const struct quota *before,
                                 const struct quota *quota, struct error *err)
{
    if (!before->id || !quota->lapses_at_s || quota->lapses_at_s == before->lapses_at_s)
        return 0;
    bool stays_ended = before->ended && quota->ends_at_s <= tx->now_s;
    if (!stays_ended && !award_is_in_use(tx, quota->award))
        return 0;
    return fail_field(err, "lapses_at", "This quota %s, so it cannot lapse. Leave `lapses_at` out.",
                      stays_ended ? "has ended" : "is in use");
}

static void warn_of_slips(struct request *req, const struct quota *before, const struct quota *q)
{
    if (!before->id && q->ends_at_s <= req->tx->now_s)
        request_warn(req, "`ends_at` is %s, so %s has already ended and can take no job.",
                     timestamp_text(q->ends_at_s).s, q->id);
    if (q->lapses_at_s != before->lapses_at_s && q->lapses_at_s >= q->ends_at_s)
        request_warn(req, "`lapses_at` is not before the end of %s, so it will never lapse.",
                     q->id);
    if (q->subsidy_bp == before->subsidy_bp && q->subsidy_cap == before->subsidy_cap)
        return;
    if (q->subsidy_bp == 0 && q->subsidy_cap > balance_spent(q->subsidy))
        request_warn(
            req, "`subsidy_percent` is 0, so %s ties up %s of its fund and can draw none of it.",
            q->id, money_text(quota_available(q).subsidy).s);
    if (q->subsidy_bp > 0 && q->subsidy_cap == 0)
        request_warn(req, "`subsidy_cap` is 0, so %s can draw no subsidy.", q->id);
}

static int store_given(struct request *req, const struct quota *before, struct quota *quota,
                       const struct given *given)
{
    struct tx *tx = req->tx;
    if (given->gpu_hours != NONE)
        quota->limit_gpu_s = given->gpu_hours * HOUR_S;
    if (given->models)
        quota->models = allowed_from_json(tx, given->models);
    if (given->providers)
        quota->providers = allowed_from_json(tx, given->providers);
    quota->max_gpus = max64(quota->max_gpus, 0);
    quota->lapses_at_s = max64(quota->lapses_at_s, 0);
    if ((given->plan && read_plan(given->plan, &quota->plan, &req->err) < 0) ||
        (req->hooks && require_able_to_lapse(tx, before, quota, &req->err) < 0) ||
        quota_store(tx, before, quota, &req->err) < 0)
        return -1;
    warn_of_slips(req, before, quota);
    award_register_direct(tx, before, quota);
    return reply_view(req, before->id ? 200 : 201, &quota_view, db_text(quota->id));
}

static int post_quota(struct request *req)
{
    struct tx *tx = req->tx;
    struct quota quota = {.starts_at_s = tx->now_s, .subsidy_cap = NONE}, other;
    struct given given = {0};
    if (READ_BODY(req, field_id("id", &quota.id), field_id("tenant", &quota.tenant),
                  field_int("gpu_hours", &given.gpu_hours, 0, QUOTA_HOURS_MAX),
                  field_time("ends_at", &quota.ends_at_s),
                  optional(field_time("starts_at", &quota.starts_at_s)),
                  TERM_FIELDS(&quota, &given)) < 0)
        return -1;
    if (!actor_reaches_tenant(tx, &req->actor, quota.tenant))
        return not_found(&req->err, "tenant", "tenant", quota.tenant);
    if (quota_load(tx, quota.id, &other))
        return fail_id_taken(tx, quota.tenant, ID_OF_QUOTA, quota.id, &req->err);
    return store_given(req, &(struct quota){0}, &quota, &given);
}

static int patch_quota(struct request *req)
{
    static const char *const states[] = {"ended", NULL};
    struct tx *tx = req->tx;
    const char *state = NULL;
    struct quota before;
    if (!quota_load(tx, req->params[0], &before))
        return not_found(&req->err, "", "quota", req->params[0]);

    struct quota quota = before;
    struct given given = {.gpu_hours = NONE};
    if (!before.fund)
        quota.subsidy_cap = NONE;
    if (READ_BODY(req, optional(field_int("gpu_hours", &given.gpu_hours, 0, QUOTA_HOURS_MAX)),
                  optional(field_time("ends_at", &quota.ends_at_s)),
                  optional(field_choice("state", &state, states)), TERM_FIELDS(&quota, &given)) < 0)
        return -1;
    if (state && quota.ends_at_s != before.ends_at_s)
        return fail_field(&req->err, "ends_at", "`state` ends it now. Leave `ends_at` out.");
    if (before.fund && !text_equal(quota.fund, before.fund))
        return fail_field(
            &req->err, "fund",
            "This quota draws on `%s` for good. For another `fund`, make a new quota.",
            before.fund);
    if (quota.ends_at_s != before.ends_at_s && quota.ends_at_s < tx->now_s)
        return fail_field(
            &req->err, "ends_at",
            "`ends_at` cannot be moved to before now, %s. Give a later time, or end the quota now.",
            timestamp_text(tx->now_s).s);
    if (state)
        quota.ends_at_s = min64(quota.ends_at_s, tx->now_s);
    return store_given(req, &before, &quota, &given);
}

const struct route quota_writes[] = {
    {"POST", "/v1/quotas", ROLE_ADMIN, post_quota, .has_dry_run = true},
    {"PATCH", "/v1/quotas/{quota}", ROLE_ADMIN, patch_quota, .has_dry_run = true},
    {0},
};
