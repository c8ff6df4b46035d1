/* Reservations: a tenant's own, and those on a provider's clusters. */
#include "books/reservations/standing.h"
#include "daemon/reads/query.h"

static int list_reservations(struct request *req)
{
    struct page page = {0};
    const char *tenant = NULL, *provider = NULL;
    if (READ_QUERY(req, BROWSE_FIELDS(&page), optional(field_id("tenant", &tenant)),
                   optional(field_id("provider", &provider))) < 0)
        return -1;
    struct selection reservations = select_from(req->tx, &reservation_view);
    select_of_party(req, &reservations, tenant);
    select_along(&reservations, "provider", db_text(provider));
    return reply_completed_page(req, &reservations, &page, reservation_add_standing);
}

static int get_reservation(struct request *req)
{
    struct selection reservations = select_from(req->tx, &reservation_view);
    select_of_party(req, &reservations, NULL);
    return reply_one(req, &reservations, "reservation") < 0
               ? -1
               : reservation_reply(req, 200, req->params[0]);
}

#define READERS (ROLES_OVERSIGHT | ROLES_TENANT | ROLE_PROVIDER)

const struct route reservation_reads[] = {
    {"GET", "/v1/reservations", READERS, list_reservations},
    {"GET", "/v1/reservations/{reservation}", READERS, get_reservation},
    {0},
};
