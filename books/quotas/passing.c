/* Passing hours and subsidy down to a sub-tenant, and taking them back. Only what is neither used
 * nor held moves, so a family's hours and its fund's commitment stay as they were. */
#include "books/core/ids.h"
#include "books/core/notices.h"
#include "books/core/subjects.h"
#include "books/people/tenants.h"
#include "books/quotas/internal.h"
#include "common/money.h"
#include "common/timestamp.h"
#include "policy/pricing.h"

static int find_quota(struct request *req, struct quota *quota)
{
    if (!quota_load(req->tx, req->params[0], quota) ||
        !actor_reaches_tenant(req->tx, &req->actor, quota->tenant))
        return not_found(&req->err, "", "quota", req->params[0]);
    return 0;
}

/* What may move out of `from`. Hours of NONE are all the whole ones available, and a subsidy of
 * NONE is the same part of what is available as the hours are. */
static int measure(const struct tx *tx, const struct quota *from, int64_t gpu_hours,
                   int64_t subsidy, struct hold *moved, struct error *err)
{
    struct hold available = quota_available(from);
    if (tx->now_s >= from->ends_at_s)
        return fail_with(err, ERROR_REFUSED, "no_quota",
                         "The quota `%s` ended at %s, so it has nothing left to move.", from->id,
                         timestamp_text(from->ends_at_s).s);
    moved->gpu_s = (gpu_hours == NONE ? available.gpu_s / HOUR_S : gpu_hours) * HOUR_S;
    if (moved->gpu_s > available.gpu_s)
        return fail_on(err, ERROR_REFUSED, "quota_exceeded", "gpu_hours",
                       "At most %" PRId64 " GPU-hours can move: the rest of the quota `%s` "
                       "is used or held.",
                       available.gpu_s / HOUR_S, from->id);
    if (subsidy > available.subsidy)
        return fail_on(err, ERROR_REFUSED, "subsidy_exhausted", "subsidy_cap",
                       "The most `subsidy_cap` possible is %s: the rest of the cap of `%s` is used "
                       "or held.",
                       money_text(available.subsidy).s, from->id);
    if (subsidy != NONE)
        moved->subsidy = subsidy;
    else if (gpu_hours == NONE)
        moved->subsidy = available.subsidy;
    else
        moved->subsidy =
            moved->gpu_s ? money_scale(available.subsidy, moved->gpu_s, available.gpu_s) : 0;
    return 0;
}

/* The giver goes first, so that a fund with nothing to spare can carry the move. */
static int move(struct tx *tx, const struct quota *from, const struct quota *to, struct hold moved,
                struct error *err)
{
    struct quota lowered = *from, raised = *to;
    lowered.limit_gpu_s -= moved.gpu_s;
    lowered.subsidy_cap -= moved.subsidy;
    raised.limit_gpu_s += moved.gpu_s;
    raised.subsidy_cap += moved.subsidy;
    if (raised.limit_gpu_s > QUOTA_HOURS_MAX * HOUR_S)
        return fail_on(err, ERROR_REFUSED, "amount_too_large", "gpu_hours",
                       "A quota can have at most %" PRId64 " GPU-hours. Move fewer.",
                       QUOTA_HOURS_MAX);
    return quota_write(tx, from, &lowered, err) < 0 ? -1 : quota_write(tx, to, &raised, err);
}

/* An earlier child of this id, or else a new and empty one. */
static int find_child(struct tx *tx, const struct quota *parent, const char *id, const char *tenant,
                      struct quota *child, struct error *err)
{
    if (!DB_GET(tx, "SELECT 1 FROM lineage WHERE tenant = ?1 AND ancestor = ?2 AND distance > 0",
                db_text(tenant), db_text(parent->tenant)))
        return fail_on(err, ERROR_NOT_FOUND, "not_found", "tenant",
                       "Hours pass only down the tree, and `%s` has no tenant `%s` below it.",
                       parent->tenant, tenant);
    if (quota_load(tx, id, child))
        return text_equal(child->parent, parent->id) && text_equal(child->tenant, tenant)
                   ? 0
                   : fail_id_taken(tx, tenant, ID_OF_QUOTA, id, err);
    if (DB_GET(tx, "SELECT 1 FROM quotas WHERE award = ?1 LIMIT 1 OFFSET ?2",
               db_text(parent->award), db_int(FAMILY_MAX - 1)))
        return fail_with(err, ERROR_REFUSED, "too_many_quotas",
                         "An award can be split into at most %d quotas. Pass the hours to one "
                         "that exists.",
                         FAMILY_MAX);
    *child =
        (struct quota){.id = id, .tenant = tenant, .parent = parent->id, .award = parent->award};
    quota_take_terms(child, parent);
    return 0;
}

static int post_pass(struct request *req)
{
    struct tx *tx = req->tx;
    struct quota parent, child;
    struct hold moved;
    const char *id, *tenant;
    int64_t gpu_hours, subsidy = NONE;
    if (find_quota(req, &parent) < 0 ||
        READ_BODY(req, field_id("id", &id), field_id("tenant", &tenant),
                  field_int("gpu_hours", &gpu_hours, 0, QUOTA_HOURS_MAX),
                  optional(field_money("subsidy_cap", &subsidy, MONEY_MAX))) < 0 ||
        find_child(tx, &parent, id, tenant, &child, &req->err) < 0 ||
        tenant_require_active(tx, tenant, &req->err) < 0 ||
        measure(tx, &parent, gpu_hours, subsidy, &moved, &req->err) < 0 ||
        move(tx, &parent, &child, moved, &req->err) < 0)
        return -1;
    notice_post(tx, tenant, "quota_passed_down", id,
                "%s has passed %s GPU-hours and %s of subsidy down to the quota %s.", parent.tenant,
                notice_hours(tx, moved.gpu_s).s, notice_money(tx, moved.subsidy).s, id);
    return reply_view(req, 200, &quota_view, db_text(id));
}

static int post_take_back(struct request *req)
{
    struct tx *tx = req->tx;
    struct quota parent, child;
    struct hold moved;
    int64_t gpu_hours = NONE, subsidy = NONE;
    if (find_quota(req, &child) < 0 ||
        READ_BODY(req, optional(field_int("gpu_hours", &gpu_hours, 0, QUOTA_HOURS_MAX)),
                  optional(field_money("subsidy_cap", &subsidy, MONEY_MAX))) < 0)
        return -1;
    if (gpu_hours == NONE && subsidy != NONE)
        gpu_hours = 0;
    if (!quota_load(tx, child.parent, &parent))
        return fail_with(&req->err, ERROR_REFUSED, "not_passed_down",
                         "The quota `%s` was not passed down from another. Name the sub-tenant's "
                         "quota.",
                         child.id);
    if (!actor_reaches_tenant(tx, &req->actor, parent.tenant))
        return fail_with(&req->err, ERROR_FORBIDDEN, "forbidden",
                         "Only a manager of the tenant that passed these hours down can take them "
                         "back. Ask one.");
    if (measure(tx, &child, gpu_hours, subsidy, &moved, &req->err) < 0 ||
        move(tx, &child, &parent, moved, &req->err) < 0)
        return -1;
    notice_post(tx, child.tenant, "quota_taken_back", child.id,
                "%s has taken %s GPU-hours and %s of subsidy back from the quota %s.",
                parent.tenant, notice_hours(tx, moved.gpu_s).s, notice_money(tx, moved.subsidy).s,
                child.id);
    return reply_view(req, 200, &quota_view, db_text(child.id));
}

const struct route passing_writes[] = {
    {"POST", "/v1/quotas/{quota}/pass", ROLE_ADMIN | ROLE_MANAGER, post_pass},
    {"POST", "/v1/quotas/{quota}/take-back", ROLE_ADMIN | ROLE_MANAGER, post_take_back},
    {0},
};
