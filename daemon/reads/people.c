/* Tenants, users and keys, each within the caller's reach. */
#include "api/json/get.h"
#include "books/people/keys.h"
#include "common/timestamp.h"
#include "daemon/key_uses.h"
#include "daemon/reads/query.h"

static struct selection select_tenants(struct request *req)
{
    struct selection tenants = select_from(req->tx, &tenant_view);
    if (req->actor.role == ROLE_REVIEWER)
        select_among(
            &tenants, "t.id",
            "SELECT DISTINCT ancestor AS lane FROM lineage JOIN applications USING (tenant)"
            " WHERE state = ?",
            db_text("under_review"));
    else
        select_reached_tenants(&tenants, &req->actor, "t.id");
    return tenants;
}

static int list_tenants(struct request *req)
{
    struct page page = {0};
    const char *parent = NULL;
    if (READ_QUERY(req, BROWSE_FIELDS(&page), optional(field_id("parent", &parent))) < 0)
        return -1;
    struct selection tenants = select_tenants(req);
    select_along(&tenants, "parent", db_text(parent));
    return reply_page(req, &tenants, &page);
}

static int get_tenant(struct request *req)
{
    struct selection tenants = select_tenants(req);
    return reply_one(req, &tenants, "tenant");
}

static void select_reached_users(struct selection *selection, const struct actor *actor,
                                 const char *column)
{
    if (actor->role == ROLE_MANAGER)
        select_among(selection, column,
                     "SELECT u.id AS lane FROM lineage l JOIN users u ON u.tenant = l.tenant"
                     " WHERE l.ancestor = ?",
                     db_text(actor->tenant));
    else if (!(actor->role & ROLES_OVERSIGHT))
        select_along(selection, column, db_text(actor->user));
}

static int list_users(struct request *req)
{
    struct page page = {0};
    const char *tenant = NULL, *provider = NULL, *role = NULL;
    if (READ_QUERY(req, BROWSE_FIELDS(&page), optional(field_id("tenant", &tenant)),
                   optional(field_id("provider", &provider)),
                   optional(field_choice("role", &role, role_names))) < 0)
        return -1;
    struct selection users = select_from(req->tx, &user_view);
    select_reached_users(&users, &req->actor, "id");
    select_along(&users, "tenant", db_text(tenant));
    select_along(&users, "provider", db_text(provider));
    select_along(&users, "role", db_text(role));
    return reply_page(req, &users, &page);
}

static int get_user(struct request *req)
{
    struct selection users = select_from(req->tx, &user_view);
    select_reached_users(&users, &req->actor, "id");
    return reply_one(req, &users, "user");
}

static int get_me(struct request *req)
{
    req->params[0] = req->actor.user;
    if (get_user(req) < 0 || invitation_require_backing(req) < 0)
        return -1;
    return reply_add(req, "acts_as", json_string(role_name(req->actor.role)));
}

static int add_last_use(struct request *req, json_t *key)
{
    int64_t at_s = key_uses_last_s(req->read->key_uses, req->tx, json_get_text(key, "public_key"));
    return json_object_set_new(key, "last_used_at",
                               at_s == NONE ? json_null() : json_string(timestamp_text(at_s).s));
}

static int list_keys(struct request *req)
{
    struct page page = {0};
    const char *user = NULL;
    bool active = false, with_last_use = false;
    if (READ_QUERY(req, PAGE_FIELDS(&page), optional(field_id("user", &user)),
                   optional(field_bool("active", &active)),
                   optional(field_bool("with_last_use", &with_last_use))) < 0)
        return -1;
    struct selection keys = select_from(req->tx, &key_view);
    select_reached_users(&keys, &req->actor, "user");
    select_along(&keys, "user", db_text(user));
    if (active)
        select_only(&keys, "state = 'active' AND coalesce(expires_at > ?1, 1)");
    if (reply_page(req, &keys, &page) < 0)
        return -1;
    return with_last_use ? reply_edit_items(req, add_last_use) : 0;
}

const struct route people_reads[] = {
    {"GET", "/v1/tenants", ROLES_OVERSIGHT | ROLES_TENANT | ROLE_REVIEWER, list_tenants},
    {"GET", "/v1/tenants/{tenant}", ROLES_OVERSIGHT | ROLES_TENANT | ROLE_REVIEWER, get_tenant},
    {"GET", "/v1/users", ROLES_USERS, list_users},
    {"GET", "/v1/users/{user}", ROLES_USERS, get_user},
    {"GET", "/v1/me", ROLES_KEY_HOLDERS | ROLE_INVITED, get_me},
    {"GET", "/v1/keys", ROLES_KEY_HOLDERS, list_keys},
    {0},
};
