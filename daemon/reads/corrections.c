/* Flags, disputes and months. A provider sees its own flags, and each side its own disputes. */
#include "books/charges/months.h"
#include "books/corrections/dispute.h"
#include "books/corrections/flags.h"
#include "common/timestamp.h"
#include "daemon/reads/query.h"

static int list_flags(struct request *req)
{
    static const char *const states[] = {"open", "accepted", "dismissed", "withdrawn", "all", NULL};
    struct page page = {0};
    const char *state = "open", *provider = NULL;
    if (READ_QUERY(req, BROWSE_FIELDS(&page), optional(field_choice("state", &state, states)),
                   optional(field_id("provider", &provider))) < 0)
        return -1;

    struct selection flags = select_from(req->tx, &flag_view);
    select_along(&flags, "f.provider", db_text(req->actor.provider));
    select_along(&flags, "f.state", db_text(text_equal(state, "all") ? NULL : state));
    select_along(&flags, "f.provider", db_text(provider));
    return reply_completed_page(req, &flags, &page, flag_add_cost);
}

static int get_flag(struct request *req)
{
    if (READ_QUERY(req) < 0)
        return -1;
    struct selection flag =
        select_key(req->tx, &flag_view, db_int(numbered_id_parse('f', req->params[0])));
    select_where(&flag, "f.provider = ?", db_text(req->actor.provider));
    json_auto_t *row = select_one(&flag);
    if (!row)
        return not_found(&req->err, "", "flag", req->params[0]);
    return flag_add_cost(req, row) < 0 ? -1 : reply(req, 200, json_incref(row));
}

static const struct view *disputes_for(const struct actor *actor)
{
    return actor->provider ? &provider_dispute_view : &dispute_view;
}

static void select_against(struct selection *disputes, const char *provider)
{
    select_where(
        disputes,
        "EXISTS (SELECT 1 FROM disputed_providers dp WHERE dp.id = disputes.id AND provider = ?)",
        db_text(provider));
}

static int list_disputes(struct request *req)
{
    static const char *const states[] = {"open", "upheld", "rejected", NULL};
    struct page page = {0};
    const char *state = NULL, *tenant = NULL, *job_id = NULL, *reservation = NULL, *provider = NULL;
    int64_t job;
    if (READ_QUERY(req, BROWSE_FIELDS(&page), optional(field_choice("state", &state, states)),
                   optional(field_id("tenant", &tenant)), optional(field_id("job", &job_id)),
                   optional(field_id("reservation", &reservation)),
                   optional(field_id("provider", &provider))) < 0 ||
        read_job_filter(req, job_id, &job) < 0)
        return -1;
    /* That one of its disputes is against another too is nothing for a provider to learn. */
    if (req->actor.provider && provider && !text_equal(provider, req->actor.provider))
        return reply_items(req, json_array(), NULL);

    struct selection disputes = select_from(req->tx, disputes_for(&req->actor));
    select_of_party(req, &disputes, tenant);
    select_along(&disputes, "job", db_int(job));
    select_along(&disputes, "reservation", db_text(reservation));
    select_along(&disputes, "state", db_text(state));
    select_against(&disputes, provider);
    return reply_completed_page(req, &disputes, &page, dispute_complete_row);
}

static int get_dispute(struct request *req)
{
    if (READ_QUERY(req) < 0)
        return -1;
    int64_t id = numbered_id_parse('d', req->params[0]);
    struct selection dispute = select_key(req->tx, disputes_for(&req->actor), db_int(id));
    if (req->actor.provider)
        select_against(&dispute, req->actor.provider);
    else
        select_reached_tenants(&dispute, &req->actor, "tenant");
    json_auto_t *row = select_one(&dispute);
    if (!row)
        return not_found(&req->err, "", "dispute", req->params[0]);
    return dispute_complete_row(req, row) < 0 ? -1 : reply(req, 200, json_incref(row));
}

static int list_months(struct request *req)
{
    int64_t limit = PAGE_LIMIT, after = -1;
    if (READ_QUERY(req, optional(field_int("limit", &limit, 1, PAGE_LIMIT_MAX)),
                   optional(field_period("after", &after))) < 0)
        return -1;
    int64_t first = max64(month_first(req->tx), after + 1), current = month_current(req->tx);
    int64_t last = min64(current, first + limit - 1);
    json_t *items = json_array();
    for (int64_t period = first; period <= last; period++)
        json_array_append_new(items, month_to_json(req->tx, period));
    return reply_items(req, items, last < current ? period_text(last).s : NULL);
}

const struct route correction_reads[] = {
    {"GET", "/v1/flags", ROLES_OVERSIGHT | ROLE_PROVIDER, list_flags},
    {"GET", "/v1/flags/{flag}", ROLES_OVERSIGHT | ROLE_PROVIDER, get_flag},
    {"GET", "/v1/disputes", ROLES_OVERSIGHT | ROLES_TENANT | ROLE_PROVIDER, list_disputes},
    {"GET", "/v1/disputes/{dispute}", ROLES_OVERSIGHT | ROLES_TENANT | ROLE_PROVIDER, get_dispute},
    {"GET", "/v1/months", ROLES_USERS, list_months},
    {0},
};
