#include "books/people/users.h"

#include "books/core/ids.h"
#include "books/core/ledger.h"
#include "books/core/subjects.h"
#include "books/people/eligibility.h"
#include "books/people/keys.h"
#include "books/people/tenants.h"

const struct view user_view = {
    .key = "id",
    .table = "users",
    .searched = {"id", "name", "tenant", "provider"},
    .row = "json_object('id', id, 'name', name, 'role', role, 'tenant', tenant,"
           " 'provider', provider, 'shares', shares, 'state', state,"
           " 'created_at', timestamp(created_at))",
    .from = "users",
};

static bool user_load(struct tx *tx, const char *id, struct user *user)
{
    return DB_GET(tx,
                  "SELECT id, name, role, tenant, provider, state, shares FROM users WHERE id = ?1",
                  db_text(id), into_text(&user->id), into_text(&user->name), into_text(&user->role),
                  into_text(&user->tenant), into_text(&user->provider), into_text(&user->state),
                  into_int(&user->shares));
}

void user_store(struct tx *tx, const struct user *user)
{
    DB_CHANGE_ONE(tx,
                  "INSERT INTO users (id, name, role, tenant, provider, shares, state, created_at)"
                  " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)"
                  " ON CONFLICT DO UPDATE SET name = ?2, role = ?3, shares = ?6, state = ?7",
                  db_text(user->id), db_text(user->name), db_text(user->role),
                  db_text(user->tenant), db_text(user->provider), db_int(user->shares),
                  db_text(user->state), db_int(tx->now_s));
    LEDGER_APPEND(tx, "user", entry_text("user", user->id), entry_text("name", user->name),
                  entry_text("role", user->role), entry_text("tenant", user->tenant),
                  entry_text("provider", user->provider), entry_int("shares", user->shares),
                  entry_text("state", user->state));
}

static int check_belonging(const char *field, const char *value, bool needed, const char *role,
                           struct error *err)
{
    if (needed && !value)
        return fail_on(err, ERROR_MALFORMED, "missing_field", field,
                       "`%s` is required for the role %s.", field, role);
    if (!needed && value)
        return fail_field(err, field, "The role %s has no `%s`. Leave it out.", role, field);
    return 0;
}

int user_create(struct tx *tx, const struct actor *actor, const struct user *user,
                struct error *err)
{
    enum role role = role_from_name(user->role);
    if (actor->role != ROLE_ADMIN && !(actor->role == ROLE_MANAGER && (role & ROLES_TENANT)))
        return fail_on(err, ERROR_FORBIDDEN, "forbidden", "role",
                       "Your role cannot make a user with the role %s. Ask an administrator.",
                       user->role);
    if (check_belonging("tenant", user->tenant, role & ROLES_TENANT, user->role, err) < 0 ||
        check_belonging("provider", user->provider, role == ROLE_PROVIDER, user->role, err) < 0)
        return -1;
    if (user->tenant && !actor_reaches_tenant(tx, actor, user->tenant))
        return not_found(err, "tenant", "tenant", user->tenant);
    if (tenant_require_verified(tx, user->tenant, err) < 0)
        return -1;
    if (user->provider && !actor_reaches_provider(tx, actor, user->provider))
        return not_found(err, "provider", "provider", user->provider);

    struct user other;
    if (user_load(tx, user->id, &other))
        return fail_id_taken(tx, user->tenant, ID_OF_USER, user->id, err);
    user_store(tx, user);
    return 0;
}

static int post_user(struct request *req)
{
    struct user user = NEW_USER;
    struct enrolment key = enrolment_by(&req->actor);
    if (READ_BODY(req, field_id("id", &user.id), field_name("name", &user.name),
                  field_choice("role", &user.role, role_names),
                  field_key("public_key", &key.public_key),
                  optional(field_id("tenant", &user.tenant)),
                  optional(field_id("provider", &user.provider))) < 0)
        return -1;
    key.user = user.id;
    if (user_create(req->tx, &req->actor, &user, &req->err) < 0 ||
        key_enrol(req->tx, &key, &req->err) < 0)
        return -1;
    return reply_view(req, 201, &user_view, db_text(user.id));
}

/* A job stays its tenant's, and runs under that tenant's caps and share. So a user moves only when
 * it has none open, or yet to be entered. */
static int move(struct request *req, const struct user *user, const char *from)
{
    struct tx *tx = req->tx;
    if (!from)
        return check_belonging("tenant", user->tenant, false, user->role, &req->err);
    if (!actor_reaches_tenant(tx, &req->actor, user->tenant))
        return not_found(&req->err, "tenant", "tenant", user->tenant);
    if (!text_equal(tenant_organisation(tx, from).id, tenant_organisation(tx, user->tenant).id))
        return fail_field(
            &req->err, "tenant",
            "A user moves only within its own tree of tenants. For `%s`, make a new user.",
            user->tenant);
    if (DB_GET(tx, "SELECT 1 FROM steps WHERE user = ?1", db_text(user->id)) ||
        DB_GET(tx,
               "SELECT 1 FROM jobs"
               " WHERE state IN ('queued', 'assigned', 'running') AND user = ?1",
               db_text(user->id)))
        return fail_on(&req->err, ERROR_REFUSED, "has_open_jobs", "tenant",
                       "The user `%s` has open jobs in `%s`. Wait for them to end, or cancel them.",
                       user->id, from);
    DB_CHANGE_ONE(tx, "UPDATE users SET tenant = ?2, moved_entry = ?3 WHERE id = ?1",
                  db_text(user->id), db_text(user->tenant), db_int(tx->cause));
    return 0;
}

/* Ask after a manager has changed itself. Whoever else changes a manager can also undo it. */
static int require_a_manager(struct request *req)
{
    if (DB_GET(req->tx,
               "SELECT 1 FROM lineage l CROSS JOIN users u ON u.tenant = l.ancestor"
               " CROSS JOIN keys k ON k.user = u.id WHERE l.tenant = ?1 AND +u.role = 'manager'"
               " AND u.state = 'active' AND k.kind = 'key' AND k.state = 'active'",
               db_text(req->actor.tenant)))
        return 0;
    return fail_with(
        &req->err, ERROR_CONFLICT, "last_manager",
        "This would leave `%s` with no manager who can sign in. Make someone else a manager first.",
        req->actor.tenant);
}

int user_patch(struct request *req)
{
    static const char *const states[] = {"active", "suspended", NULL};
    const char *id = req->params[0];
    struct user before;
    if (!actor_reaches_user(req->tx, &req->actor, id) || !user_load(req->tx, id, &before))
        return not_found(&req->err, "", "user", id);

    struct user user = before;
    if (READ_BODY(req, optional(field_name("name", &user.name)),
                  optional(field_choice("role", &user.role, role_names)),
                  optional(field_id("tenant", &user.tenant)),
                  optional(field_int("shares", &user.shares, 0, SHARES_MAX)),
                  optional(field_choice("state", &user.state, states))) < 0)
        return -1;
    if (!text_equal(user.role, before.role) &&
        ((role_from_name(user.role) | role_from_name(before.role)) != ROLES_TENANT))
        return fail_field(&req->err, "role",
                          "A `role` changes only between member and manager. For any other, make "
                          "a new user.");
    if (!text_equal(user.tenant, before.tenant) && move(req, &user, before.tenant) < 0)
        return -1;
    user_store(req->tx, &user);
    if (key_require_an_admin(req->tx, &req->err) < 0 ||
        (req->hooks && req->actor.role == ROLE_MANAGER && text_equal(id, req->actor.user) &&
         require_a_manager(req) < 0))
        return -1;
    return reply_view(req, 200, &user_view, db_text(id));
}

const struct route user_writes[] = {
    {"POST", "/v1/users", ROLE_ADMIN | ROLE_MANAGER, post_user},
    {0},
};
