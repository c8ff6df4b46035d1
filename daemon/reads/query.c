#include "daemon/reads/query.h"

#include "common/money.h"

// clang-format off
route_table read_routes = {
    activity_report_reads,
    application_reads,
    award_reads,
    capacity_reads,
    document_reads,
    correction_reads,
    estimate_reads,
    export_reads,
    idle_report_reads,
    job_reads,
    ledger_reads,
    ledger_search_reads,
    notice_reads,
    output_reads,
    people_reads,
    pool_reads,
    proof_reads,
    provider_reads,
    quota_reads,
    registration_reads,
    reservation_reads,
    secret_reads,
    subsidy_report_reads,
    telemetry_reads,
    uptake_report_reads,
    NULL,
};
// clang-format on

const char *const page_orders[] = {"oldest", "newest", NULL};

int read_run(struct read *read, const char *key)
{
    struct request *req = &read->req;
    if (req->route->roles & ROLE_PUBLIC)
        req->actor = (struct actor){.role = ROLE_PUBLIC};
    else if (request_admit(req, key) < 0)
        return -1;
    req->status = 200;
    return req->route->handler(req);
}

void select_of_tenant(struct selection *selection, const struct actor *actor, const char *tenant)
{
    if (!tenant || !actor_reaches_tenant(selection->tx, actor, tenant))
        select_reached_tenants(selection, actor, "tenant");
    select_along(selection, "tenant", db_text(tenant));
}

void select_of_party(struct selection *selection, const struct actor *actor, const char *tenant)
{
    if (actor->role == ROLE_PROVIDER) {
        select_along(selection, "provider", db_text(actor->provider));
        select_along(selection, "tenant", db_text(tenant));
    } else {
        select_of_tenant(selection, actor, tenant);
    }
}

int reply_items(struct request *req, json_t *items, const char *next)
{
    return reply(req, 200, json_pack("{so ss?}", "items", items, "next", next));
}

int reply_page(struct request *req, struct selection *selection, const struct page *page)
{
    if (page->order && !selection->view->key_is_number)
        return fail_field(&req->err, "order", "This list is in order of id. Leave `order` out.");
    selection->descending = text_equal(page->order, "newest");
    select_search(selection, page->search);

    struct db_value after = db_text(page->after);
    if (page->after && selection->view->key_is_number) {
        after = db_int(0);
        if (!integer_parse(page->after, &after.number))
            return fail_field(&req->err, "after", "`after` must be the `next` of an earlier page.");
    }
    return reply(req, 200, select_page(selection, after, page_limit(page)));
}

int reply_list(struct request *req, struct selection *selection)
{
    struct page page = {0};
    int read = selection->view->searched[0] ? READ_QUERY(req, BROWSE_FIELDS(&page))
                                            : READ_QUERY(req, PAGE_FIELDS(&page));
    return read < 0 ? -1 : reply_page(req, selection, &page);
}

int reply_one(struct request *req, struct selection *selection, const char *noun)
{
    if (READ_QUERY(req) < 0)
        return -1;
    select_where(selection, arena_printf(req->tx->arena, "%s = ?", selection->view->key),
                 db_text(req->params[0]));
    json_t *json = select_one(selection);
    return json ? reply(req, 200, json) : not_found(&req->err, "", noun, req->params[0]);
}

int reply_text(struct request *req, const char *content_type, const char *text)
{
    read_of(req)->content_type = content_type;
    read_of(req)->text = text;
    return 0;
}

int reply_stream(struct request *req, const char *content_type, struct stream stream)
{
    read_of(req)->content_type = content_type;
    read_of(req)->stream = stream;
    return 0;
}
