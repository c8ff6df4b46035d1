#include "daemon/reads/query.h"

#include "common/money.h"

// clang-format off
route_table read_routes = {
    application_reads,
    award_reads,
    capacity_reads,
    cluster_reads,
    charge_reads,
    document_reads,
    correction_reads,
    estimate_reads,
    export_reads,
    oversight_reads,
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
    sheet_reads,
    secret_reads,
    telemetry_reads,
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
    req->read = read;
    req->status = 200;
    return req->route->handler(req);
}

int read_job_filter(struct request *req, const char *id, int64_t *job)
{
    *job = id ? numbered_id_parse('j', id) : NONE;
    if (id && *job == NONE)
        return fail_field(&req->err, "job", "`job` must be the id of a job, such as j17.");
    return 0;
}

void select_of_tenant(struct request *req, struct selection *selection, const char *tenant)
{
    if (!tenant || !actor_reaches_tenant(req->tx, &req->actor, tenant))
        select_reached_tenants(selection, &req->actor, "tenant");
    select_along(selection, "tenant", db_text(tenant));
}

void select_of_party(struct request *req, struct selection *selection, const char *tenant)
{
    if (req->actor.role == ROLE_PROVIDER) {
        select_along(selection, "provider", db_text(req->actor.provider));
        select_along(selection, "tenant", db_text(tenant));
    } else {
        select_of_tenant(req, selection, tenant);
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
    select_page(selection, after, page_limit(page), &req->reply);
    return 0;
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
    return select_text(selection, &req->reply) ? 0 : not_found(&req->err, "", noun, req->params[0]);
}

int reply_text(struct request *req, const char *content_type, const char *text)
{
    req->read->content_type = content_type;
    req->read->text = text;
    return 0;
}

int reply_stream(struct request *req, const char *content_type, struct stream stream)
{
    req->read->content_type = content_type;
    req->read->stream = stream;
    return 0;
}

int reply_edit_items(struct request *req, int (*edit)(struct request *req, json_t *item))
{
    json_auto_t *page = json_loads(req->reply.data, 0, NULL);
    const json_t *items = json_object_get(page, "items");
    for (size_t i = 0; i < json_array_size(items); i++)
        if (edit(req, json_array_get(items, i)) < 0)
            return -1;
    return reply(req, 200, json_incref(page));
}

/* As select_search does, but in any of an item's texts. */
static bool shows_amount(json_t *item, const char *piece, const char *amount)
{
    const char *name;
    json_t *value;
    json_object_foreach (item, name, value) {
        const char *text = json_string_value(value);
        if (text && (strstr(text, piece) || text_starts_with(text + (*text == '-'), amount)))
            return true;
    }
    return false;
}

int reply_completed_page(struct request *req, struct selection *selection, const struct page *page,
                         int (*complete)(struct request *req, json_t *item))
{
    const char *amount = page->search ? search_as_amount(req->tx->arena, page->search) : NULL;
    struct page read = *page;
    read.search = amount ? NULL : page->search;
    if (reply_page(req, selection, &read) < 0 || reply_edit_items(req, complete) < 0)
        return -1;
    if (!amount)
        return 0;

    json_auto_t *found = json_loads(req->reply.data, 0, NULL);
    json_t *items = json_object_get(found, "items");
    for (size_t i = json_array_size(items); i-- > 0;)
        if (!shows_amount(json_array_get(items, i), page->search, amount))
            json_array_remove(items, i);
    return reply(req, 200, json_incref(found));
}
