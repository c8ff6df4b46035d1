/* The charges, one by one. Each sum in a document or a report has filters that find its own. */
#include "books/charges/months.h"
#include "common/money.h"
#include "daemon/reads/query.h"

/* NULL, NONE and false let every charge pass. */
struct filters {
    int64_t entry, from, to, used_in, job, price, subsidy_bp;
    const char *tenant, *organisation, *category, *quota, *award, *fund, *reservation;
    const char *provider, *region, *model, *item, *kind;
    bool unfunded;
};

struct listing {
    struct request *req;
    struct filters filters;
};

/* One statement serves every choice of filters, since each statement is kept for good. A provider
 * is told neither who ran a job nor its name. */
static bool charge_at(void *context, const char *entry, struct buf *item)
{
    const struct listing *listing = context;
    const struct filters *f = &listing->filters;
    return DB_GET(
        listing->req->tx,
        "SELECT json_object('entry', c.entry, 'period', period(c.period), 'mends', period(mends),"
        " 'kind', kind, 'tenant', c.tenant, 'user', j.user, 'job', 'j' || c.job,"
        " 'job_name', j.name, 'attempt', 'a' || attempt, 'reservation', c.reservation,"
        " 'provider', c.provider, 'cluster', c.cluster, 'quota', c.quota, 'fund', fund,"
        " 'model', c.model, 'instance_type', item, 'instances', c.instances,"
        " 'from', timestamp(from_at), 'to', timestamp(to_at), 'rate', money(price),"
        " 'subsidy_percent', json(percent(c.subsidy_bp)), 'gpu_seconds', c.gpu_s,"
        " 'gross', money(c.gross), 'subsidy', money(c.subsidy),"
        " 'payable', money(c.gross - c.subsidy), 'dispute', 'd' || coalesce("
        "  (SELECT d.id FROM disputes d WHERE d.job IS c.job AND d.charge = c.entry"
        "   AND d.state != 'rejected'),"
        "  (SELECT d.id FROM disputes d WHERE d.job = c.job AND d.charge IS NULL"
        "   AND +d.state = 'open' AND EXISTS (SELECT 1 FROM disputed_providers dp"
        "    WHERE dp.provider = c.provider AND dp.id = d.id))))"
        " FROM charges c LEFT JOIN jobs j ON j.id = c.job AND NOT ?2"
        " WHERE c.entry = ?1 AND c.period BETWEEN ?3 AND ?4"
        " AND (?5 IS NULL OR coalesce(mends, c.period) = ?5) AND (?6 IS NULL OR c.job = ?6)"
        " AND (?7 IS NULL OR price = ?7) AND (?8 IS NULL OR c.subsidy_bp = ?8)"
        " AND (?9 IS NULL OR c.tenant = ?9) AND (?10 IS NULL OR c.quota = ?10)"
        " AND (?11 IS NULL OR fund = ?11) AND (NOT ?12 OR fund IS NULL)"
        " AND (?13 IS NULL OR c.reservation = ?13) AND (?14 IS NULL OR c.provider = ?14)"
        " AND (?15 IS NULL OR c.model = ?15) AND (?16 IS NULL OR item = ?16)"
        " AND (?17 IS NULL OR kind = ?17)"
        " AND (?18 IS NULL OR ?18 = (SELECT award FROM quotas WHERE id = c.quota))"
        " AND (?19 IS NULL OR ?19 ="
        "  (SELECT region FROM clusters WHERE provider = c.provider AND id = c.cluster))"
        " AND (?20 IS NULL OR"
        "  EXISTS (SELECT 1 FROM lineage WHERE tenant = c.tenant AND ancestor = ?20))"
        " AND (?21 IS NULL OR ?21 = (SELECT top.category FROM lineage l CROSS JOIN tenants top"
        "  ON top.id = l.ancestor WHERE l.tenant = c.tenant AND +top.parent IS NULL))",
        db_text(entry), db_int(listing->req->actor.role == ROLE_PROVIDER), db_int(f->from),
        db_int(f->to), db_int(f->used_in), db_int(f->job), db_int(f->price), db_int(f->subsidy_bp),
        db_text(f->tenant), db_text(f->quota), db_text(f->fund), db_int(f->unfunded),
        db_text(f->reservation), db_text(f->provider), db_text(f->model), db_text(f->item),
        db_text(f->kind), db_text(f->award), db_text(f->region), db_text(f->organisation),
        db_text(f->category), into_buf(item));
}

static int read_filters(struct request *req, struct page *page, struct filters *f)
{
    static const char *const kinds[] = {"usage",  "reserved",  "idle", "accepted",
                                        "refund", "retracted", NULL};
    const char *job = NULL;
    int64_t period = NONE;
    *f = (struct filters){.entry = NONE,
                          .to = month_current(req->tx),
                          .used_in = NONE,
                          .price = NONE,
                          .subsidy_bp = NONE};
    if (READ_QUERY(
            req, PAGE_FIELDS(page), optional(field_choice("order", &page->order, page_orders)),
            optional(field_int("entry", &f->entry, 1, INT64_MAX - 1)),
            optional(field_period("period", &period)), optional(field_period("from", &f->from)),
            optional(field_period("to", &f->to)), optional(field_period("used_in", &f->used_in)),
            optional(field_id("tenant", &f->tenant)),
            optional(field_id("organisation", &f->organisation)),
            optional(field_id("category", &f->category)), optional(field_id("quota", &f->quota)),
            optional(field_id("award", &f->award)), optional(field_id("fund", &f->fund)),
            optional(field_bool("unfunded", &f->unfunded)), optional(field_id("job", &job)),
            optional(field_id("reservation", &f->reservation)),
            optional(field_id("provider", &f->provider)), optional(field_id("region", &f->region)),
            optional(field_id("model", &f->model)), optional(field_name("instance_type", &f->item)),
            optional(field_choice("kind", &f->kind, kinds)),
            optional(field_money("rate", &f->price, MONEY_MAX)),
            optional(field_percent("subsidy_percent", &f->subsidy_bp))) < 0)
        return -1;
    if (period != NONE) {
        f->from = max64(f->from, period);
        f->to = min64(f->to, period);
    }
    return read_job_filter(req, job, &f->job);
}

/* The tenant that has the narrowest thing named, or "" if there is no such thing. NULL if the
 * filters name nothing of any one tenant. */
static const char *tenant_named(struct tx *tx, const struct filters *f)
{
    const char *tenant = "";
    if (f->job != NONE)
        DB_GET(tx, "SELECT tenant FROM jobs WHERE id = ?1", db_int(f->job), into_text(&tenant));
    else if (f->reservation)
        DB_GET(tx, "SELECT tenant FROM reservations WHERE id = ?1", db_text(f->reservation),
               into_text(&tenant));
    else if (f->quota)
        DB_GET(tx, "SELECT tenant FROM quotas WHERE id = ?1", db_text(f->quota),
               into_text(&tenant));
    else
        return f->tenant;
    return tenant;
}

/* The same, for the tenant at or below which all the charges lie. */
static const char *ancestor_named(struct tx *tx, const struct filters *f)
{
    const char *tenant = "";
    if (!f->award)
        return f->organisation;
    DB_GET(tx, "SELECT tenant FROM quotas WHERE id = ?1", db_text(f->award), into_text(&tenant));
    return tenant;
}

/* The narrowest lanes within the caller's reach. False if the filters name what lies beyond it. */
static bool choose_lanes(struct request *req, const struct filters *f, struct lanes *lanes)
{
    struct tx *tx = req->tx;
    struct actor below = req->actor;
    const char *tenant = tenant_named(tx, f), *ancestor = ancestor_named(tx, f);
    if (ancestor && !actor_reaches_tenant(tx, &req->actor, ancestor))
        return false;
    if (ancestor && below.role != ROLE_MEMBER)
        below = (struct actor){.role = ROLE_MANAGER, .tenant = ancestor};

    struct selection narrowed = select_from(tx, NULL);
    if (req->actor.role == ROLE_PROVIDER)
        select_along(&narrowed, "provider", db_text(req->actor.provider));
    else if (!tenant)
        select_reached_tenants(&narrowed, &below, "tenant");
    else if (!actor_reaches_tenant(tx, &req->actor, tenant))
        return false;
    select_along(&narrowed, "job", db_int(f->job));
    select_along(&narrowed, "tenant", db_text(tenant));
    select_along(&narrowed, "provider", db_text(f->provider));
    *lanes = narrowed.lanes;
    return true;
}

/* Entries between which the charges lie. A month has none before its first statement, nor after its
 * closing. */
static void bound_entries(struct tx *tx, const struct filters *f, int64_t *below, int64_t *above)
{
    struct closing closing = {.size = tx->size};
    month_closing(tx, f->to, &closing);
    int64_t first = closing.size, last_period = min64(f->to, month_current(tx));
    for (int64_t period = max64(f->from, month_first(tx)), entry; period <= last_period; period++)
        if (DB_GET(tx, "SELECT entry FROM statements WHERE period = ?1 ORDER BY entry LIMIT 1",
                   db_int(period), into_int(&entry)))
            first = min64(first, entry);
    *below = max64(1, max64(first, f->entry) - 1);
    *above = f->entry == NONE ? closing.size : min64(closing.size, f->entry + 1);
}

static int list_charges(struct request *req)
{
    struct page page = {0};
    struct listing listing = {req};
    struct walk walk = {"charges", "entry", .item_at = charge_at, .context = &listing};
    int64_t below, above, after = NONE;
    if (read_filters(req, &page, &listing.filters) < 0)
        return -1;
    if (page.after && !integer_parse(page.after, &after))
        return fail_field(&req->err, "after", "`after` must be the `next` of an earlier page.");
    if (!choose_lanes(req, &listing.filters, &walk.lanes))
        return reply_items(req, json_array(), NULL);

    bound_entries(req->tx, &listing.filters, &below, &above);
    walk.descending = text_equal(page.order, "newest");
    walk.after = db_int(!walk.descending ? max64(below, after)
                        : page.after     ? min64(above, after)
                                         : above);
    walk.until = walk.descending ? below : above;
    walk_page(req->tx->db, req->tx->arena, &walk, page_limit(&page), &req->reply);
    return 0;
}

const struct route charge_reads[] = {
    {"GET", "/v1/charges", ROLES_OVERSIGHT | ROLES_TENANT | ROLE_PROVIDER, list_charges},
    {0},
};
