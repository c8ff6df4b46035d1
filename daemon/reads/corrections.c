/* Flags, disputes and months. A provider sees its own flags, and a tenant its own disputes. */
#include "books/charges/months.h"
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
    return reply_page(req, &flags, &page) < 0 ? -1 : reply_edit_items(req, flag_add_cost);
}

static int list_disputes(struct request *req)
{
    static const char *const states[] = {"open", "upheld", "rejected", NULL};
    struct page page = {0};
    const char *state = NULL, *tenant = NULL, *job = NULL, *reservation = NULL;
    if (READ_QUERY(req, BROWSE_FIELDS(&page), optional(field_choice("state", &state, states)),
                   optional(field_id("tenant", &tenant)), optional(field_id("job", &job)),
                   optional(field_id("reservation", &reservation))) < 0)
        return -1;
    int64_t job_number = job ? numbered_id_parse('j', job) : NONE;
    if (job && job_number == NONE)
        return fail_field(&req->err, "job", "`job` must be the id of a job, such as j17.");

    struct selection disputes = select_from(req->tx, &dispute_view);
    select_of_tenant(req, &disputes, tenant);
    select_along(&disputes, "job", db_int(job_number));
    select_along(&disputes, "reservation", db_text(reservation));
    select_along(&disputes, "state", db_text(state));
    return reply_page(req, &disputes, &page);
}

static int get_dispute(struct request *req)
{
    if (READ_QUERY(req) < 0)
        return -1;
    int64_t id = numbered_id_parse('d', req->params[0]);
    struct selection disputes = select_from(req->tx, &dispute_view);
    select_reached_tenants(&disputes, &req->actor, "tenant");
    select_where(&disputes, "id = ?", db_int(id));
    if (id == NONE || !select_text(&disputes, &req->reply))
        return not_found(&req->err, "", "dispute", req->params[0]);
    return 0;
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
    {"GET", "/v1/disputes", ROLES_OVERSIGHT | ROLES_TENANT, list_disputes},
    {"GET", "/v1/disputes/{dispute}", ROLES_OVERSIGHT | ROLES_TENANT, get_dispute},
    {"GET", "/v1/months", ROLES_USERS, list_months},
    {0},
};
