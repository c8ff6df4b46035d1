#include "books/people/tenants.h"

#include "books/core/ids.h"
#include "books/core/ledger.h"
#include "books/core/subjects.h"
#include "books/people/eligibility.h"
#include "books/people/keys.h"
#include "books/people/names.h"
#include "books/people/regions.h"
#include "common/money.h"
#include "policy/shape.h"

struct tenant {
    const char *id, *name, *category, *parent, *region, *state;
    int64_t shares, max_gpus;
};

#define NEAREST_SUSPENDED                                                                          \
    "(SELECT above.id FROM lineage line CROSS JOIN tenants above ON above.id = line.ancestor"      \
    " WHERE line.tenant = t.id AND above.state = 'suspended' ORDER BY line.distance LIMIT 1)"

const struct view tenant_view = {
    .key = "t.id",
    .table = "tenants t",
    .searched = {"t.id", "t.name", "t.category", "replace(t.category, '-', ' ')"},
    .row = "json_object('id', t.id, 'name', name, 'category', category, 'parent', parent,"
           " 'shares', coalesce(t.shares, c.shares), 'max_gpus', max_gpus, 'region', region,"
           " 'state', state, 'effective_state', iif(" NEAREST_SUSPENDED
           " IS NULL, state, 'suspended'),"
           " 'suspended_with', nullif(" NEAREST_SUSPENDED
           ", t.id), 'created_at', timestamp(created_at))",
    .from = "tenants t LEFT JOIN categories c ON c.id = t.category",
};

struct organisation tenant_organisation(struct tx *tx, const char *tenant)
{
    struct organisation top = {0};
    DB_GET(
        tx,
        "SELECT top.id, top.category FROM lineage l CROSS JOIN tenants top ON top.id = l.ancestor"
        " WHERE l.tenant = ?1 AND +top.parent IS NULL",
        db_text(tenant), into_text(&top.id), into_text(&top.category));
    return top;
}

int tenant_require_active(struct tx *tx, const char *tenant, struct error *err)
{
    const char *suspended;
    if (!DB_GET(tx,
                "SELECT t.id FROM lineage l JOIN tenants t ON t.id = l.ancestor"
                " WHERE l.tenant = ?1 AND t.state != 'active'",
                db_text(tenant), into_text(&suspended)))
        return 0;
    return fail_with(err, ERROR_REFUSED, "tenant_suspended",
                     "The tenant `%s` is suspended. Ask an administrator to resume it.", suspended);
}

static int64_t open_parts(struct tx *tx, const char *tenant)
{
    int64_t parts = 0;
    DB_GET(tx,
           "SELECT coalesce(sum(parts), 0) FROM lineage l JOIN open_gpus o ON o.tenant = l.tenant"
           " WHERE l.ancestor = ?1",
           db_text(tenant), into_int(&parts));
    return parts;
}

int tenant_require_room(struct tx *tx, const char *tenant, int64_t parts, bool beside_open,
                        struct error *err)
{
    db_rows_auto rows =
        DB_QUERY(tx,
                 "SELECT t.id, t.max_gpus FROM lineage l JOIN tenants t ON t.id = l.ancestor"
                 " WHERE l.tenant = ?1 AND t.max_gpus IS NOT NULL",
                 db_text(tenant));
    const char *capped;
    int64_t max_gpus;
    while (DB_NEXT(&rows, into_text(&capped), into_int(&max_gpus))) {
        int64_t total = parts + (beside_open ? open_parts(tx, capped) : 0);
        if (!cap_allows(max_gpus, total))
            return fail_on(err, ERROR_REFUSED, "unsatisfiable", "gpus",
                           "The tenant `%s` may use %" PRId64 " GPUs at once, and this takes %s. "
                           "Ask for fewer, or for a higher `max_gpus`.",
                           capped, max_gpus, hundredths_text(money_scale(total, 100, GPU_PARTS)).s);
    }
    return 0;
}

static bool tenant_load(struct tx *tx, const char *id, struct tenant *tenant)
{
    return DB_GET(tx,
                  "SELECT id, name, category, parent, state, shares, max_gpus, region FROM tenants "
                  "WHERE id = ?1",
                  db_text(id), into_text(&tenant->id), into_text(&tenant->name),
                  into_text(&tenant->category), into_text(&tenant->parent),
                  into_text(&tenant->state), into_int(&tenant->shares), into_int(&tenant->max_gpus),
                  into_text(&tenant->region));
}

static int fail_category(const struct programme *policy, const char *category, struct error *err)
{
    buf_auto known = {0};
    for (size_t i = 0; i < policy->category_count; i++)
        buf_printf(&known, "%s%s", i ? ", " : "", policy->categories[i].id);
    return fail_on(err, ERROR_REFUSED, "unknown_category", "category",
                   "The policy has no `category` named %s. Choose from: %s.", category,
                   buf_text(&known));
}

static int tenant_store(struct tx *tx, const struct tenant *tenant, struct error *err)
{
    if (!programme_category(tx->policy, tenant->category))
        return fail_category(tx->policy, tenant->category, err);
    if (!text_equal(tenant->state, "pending") && tenant_require_verified(tx, tenant->id, err) < 0)
        return -1;
    DB_CHANGE_ONE(tx,
                  "INSERT INTO tenants (id, name, category, parent, shares, max_gpus, state,"
                  " created_at, region) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)"
                  " ON CONFLICT DO UPDATE SET name = ?2, category = ?3, shares = ?5, max_gpus = ?6,"
                  " state = ?7, region = ?9",
                  db_text(tenant->id), db_text(tenant->name), db_text(tenant->category),
                  db_text(tenant->parent), db_int(tenant->shares), db_int(tenant->max_gpus),
                  db_text(tenant->state), db_int(tx->now_s), db_text(tenant->region));
    name_record(tx, NAME_OF_TENANT, tenant->id, tenant->name, tx->size);
    LEDGER_APPEND(tx, "tenant", entry_text("tenant", tenant->id), entry_text("name", tenant->name),
                  entry_text("category", tenant->category), entry_text("parent", tenant->parent),
                  entry_int("shares", tenant->shares), entry_int("max_gpus", tenant->max_gpus),
                  entry_text("region", tenant->region), entry_text("state", tenant->state));
    return 0;
}

/* If the tenant is only what an expired registration left, ends its keys, forgets its notices and
 * says true: the id is then free for another tenant at the top of a tree. */
static bool vacate(struct tx *tx, const char *tenant)
{
    if (!DB_RUN(tx,
                "DELETE FROM registrations WHERE tenant = ?1 AND state = 'expired'"
                " AND NOT EXISTS (SELECT 1 FROM quotas WHERE tenant = ?1)",
                db_text(tenant)))
        return false;
    keys_revoke_of_tenant(tx, tenant);
    DB_RUN(tx, "DELETE FROM notices WHERE tenant = ?1", db_text(tenant));
    DB_RUN(tx, "DELETE FROM lineage WHERE tenant = ?1", db_text(tenant));
    return true;
}

static int tenant_create(struct tx *tx, const struct tenant *tenant, struct error *err)
{
    struct tenant other;
    if (tenant_load(tx, tenant->id, &other) && (tenant->parent || !vacate(tx, tenant->id)))
        return fail_id_taken(tx, tenant->parent, ID_OF_TENANT, tenant->id, err);
    if (tenant_require_verified(tx, tenant->parent, err) < 0 || tenant_store(tx, tenant, err) < 0)
        return -1;
    int64_t depth = DB_RUN(tx,
                           "INSERT INTO lineage (tenant, ancestor, distance) SELECT ?1, ?1, 0"
                           " UNION ALL SELECT ?1, ancestor, distance + 1 FROM lineage"
                           " WHERE tenant = ?2",
                           db_text(tenant->id), db_text(tenant->parent));
    if (depth > TENANT_DEPTH_MAX)
        return fail_on(err, ERROR_REFUSED, "tree_too_deep", "parent",
                       "Tenants nest %d deep at most. Choose a `parent` higher up.",
                       TENANT_DEPTH_MAX);
    return 0;
}

int tenant_create_pending(struct tx *tx, const char *id, const char *name, const char *category,
                          struct error *err)
{
    const struct tenant tenant = {
        id, name, category, .state = "pending", .shares = NONE, .max_gpus = NONE};
    return tenant_create(tx, &tenant, err);
}

int tenant_admit(struct tx *tx, const char *id, const char *category, struct error *err)
{
    struct tenant tenant = {0};
    tenant_load(tx, id, &tenant);
    if (text_equal(tenant.state, "pending")) {
        tenant.state = "active";
        tenant.category = category;
        return tenant_store(tx, &tenant, err);
    }
    const char *old_category = tenant.category, *next;
    while (DB_GET(tx,
                  "SELECT t.id FROM lineage l JOIN tenants t ON t.id = l.tenant"
                  " WHERE l.ancestor = ?1 AND t.category = ?2 AND ?2 != ?3 ORDER BY t.id",
                  db_text(id), db_text(old_category), db_text(category), into_text(&next))) {
        tenant_load(tx, next, &tenant);
        tenant.category = category;
        if (tenant_store(tx, &tenant, err) < 0)
            return -1;
    }
    return 0;
}

/* A sub-tenant has the category of the top of its tree, unless an administrator says otherwise. */
static int settle_category(struct request *req, struct tenant *tenant)
{
    const char *inherited = NULL;
    DB_GET(req->tx,
           "SELECT t.category FROM lineage l JOIN tenants t ON t.id = l.ancestor"
           " WHERE l.tenant = ?1 AND t.parent IS NULL",
           db_text(tenant->parent), into_text(&inherited));
    tenant->category = tenant->category ? tenant->category : inherited;
    if (!tenant->category)
        return fail_on(&req->err, ERROR_MALFORMED, "missing_field", "category",
                       "`category` is required of a tenant without a parent.");
    if (req->actor.role != ROLE_ADMIN && !text_equal(tenant->category, inherited))
        return fail_on(&req->err, ERROR_FORBIDDEN, "forbidden", "category",
                       "A sub-tenant has the `category` of the top of its tree, %s. Leave it out.",
                       inherited);
    return 0;
}

static void warn_of_slips(struct request *req, const struct tenant *before,
                          const struct tenant *tenant)
{
    if (!text_equal(tenant->region, before->region))
        region_warn(req, tenant->region);
    if (tenant->max_gpus == 0 && before->max_gpus != 0)
        request_warn(req, "With a `max_gpus` of 0, no job of `%s` can run.", tenant->id);
}

static int post_tenant(struct request *req)
{
    struct tenant tenant = {.state = "active", .shares = NONE, .max_gpus = NONE};
    if (READ_BODY(req, field_id("id", &tenant.id), field_name("name", &tenant.name),
                  optional(field_id("category", &tenant.category)),
                  optional(field_id("parent", &tenant.parent)),
                  optional(field_name("region", &tenant.region)),
                  optional(field_int("shares", &tenant.shares, 0, SHARES_MAX)),
                  optional(field_int("max_gpus", &tenant.max_gpus, 0, JOB_GPUS_MAX))) < 0)
        return -1;
    if (!tenant.parent && req->actor.role != ROLE_ADMIN)
        return fail_on(&req->err, ERROR_FORBIDDEN, "forbidden", "parent",
                       "A manager makes sub-tenants only. Set `parent` to `%s`.",
                       req->actor.tenant);
    if (tenant.parent && !actor_reaches_tenant(req->tx, &req->actor, tenant.parent))
        return not_found(&req->err, "parent", "tenant", tenant.parent);
    if (settle_category(req, &tenant) < 0 || tenant_create(req->tx, &tenant, &req->err) < 0)
        return -1;
    warn_of_slips(req, &(struct tenant){.max_gpus = NONE}, &tenant);
    return reply_view(req, 201, &tenant_view, db_text(tenant.id));
}

static int patch_tenant(struct request *req)
{
    static const char *const states[] = {"active", "suspended", NULL};
    const char *id = req->params[0];
    struct tenant before;
    if (!actor_reaches_tenant(req->tx, &req->actor, id) || !tenant_load(req->tx, id, &before))
        return not_found(&req->err, "", "tenant", id);

    struct tenant tenant = before;
    if (READ_BODY(req, optional(field_name("name", &tenant.name)),
                  optional(field_id("category", &tenant.category)),
                  clearable(field_int("shares", &tenant.shares, 0, SHARES_MAX)),
                  clearable(field_int("max_gpus", &tenant.max_gpus, 0, JOB_GPUS_MAX)),
                  clearable(field_name("region", &tenant.region)),
                  optional(field_choice("state", &tenant.state, states))) < 0)
        return -1;
    if (req->actor.role != ROLE_ADMIN &&
        (text_equal(id, req->actor.tenant) || !text_equal(tenant.state, before.state) ||
         !text_equal(tenant.category, before.category) ||
         !text_equal(tenant.region, before.region)))
        return fail_with(&req->err, ERROR_FORBIDDEN, "forbidden",
                         "A manager may change the name, shares and max_gpus of the tenants below "
                         "its own. For anything else, ask an administrator.");
    if (tenant_store(req->tx, &tenant, &req->err) < 0)
        return -1;
    warn_of_slips(req, &before, &tenant);
    return reply_view(req, 200, &tenant_view, db_text(id));
}

const struct route tenant_writes[] = {
    {"POST", "/v1/tenants", ROLE_ADMIN | ROLE_MANAGER, post_tenant, .has_dry_run = true},
    {"PATCH", "/v1/tenants/{tenant}", ROLE_ADMIN | ROLE_MANAGER, patch_tenant, .has_dry_run = true},
    {0},
};
