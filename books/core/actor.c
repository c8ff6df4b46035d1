#include "books/core/actor.h"

const char *const role_names[] = {"admin",  "reviewer", "auditor", "manager",
                                  "member", "provider", NULL};

const char *role_name(enum role role)
{
    static const char *const others[] = {"invited", "applicant", "stranger", "public"};
    return role & ROLES_USERS ? role_names[__builtin_ctz(role)]
                              : others[__builtin_ctz(role / ROLE_INVITED)];
}

enum role role_from_name(const char *name)
{
    for (int i = 0; role_names[i]; i++)
        if (text_equal(role_names[i], name))
            return 1 << i;
    return 0;
}

static int fail_key(struct error *err, const char *detail)
{
    return fail_with(err, ERROR_UNAUTHENTICATED, "unknown_key", "%s", detail);
}

int actor_identify(struct tx *tx, const char *key, struct actor *actor, struct error *err)
{
    *actor = (struct actor){.key = key};
    const char *role, *state;
    bool is_invitation, is_suspended, is_applicant;
    int64_t expires_at_s;
    if (!DB_GET(tx,
                "SELECT u.id, u.role, u.tenant, u.provider, u.state != 'active', k.state,"
                " k.kind = 'invitation', k.expires_at, t.state IS 'pending'"
                " FROM keys k JOIN users u ON u.id = k.user LEFT JOIN tenants t ON t.id = u.tenant"
                " WHERE k.public_key = ?1",
                db_text(key), into_text(&actor->user), into_text(&role), into_text(&actor->tenant),
                into_text(&actor->provider), into_bool(&is_suspended), into_text(&state),
                into_bool(&is_invitation), into_int(&expires_at_s), into_bool(&is_applicant)))
        return fail_key(err, "This pool does not know the key. Check the pool's address, or ask "
                             "your manager or an administrator for an invitation.");
    if (text_equal(state, "used"))
        return fail_key(err, "This invitation has been used. If not by you, tell whoever sent it.");
    if (text_equal(state, "revoked"))
        return fail_key(err, "This key has been revoked. Use another, or ask for an invitation.");
    if (expires_at_s != NONE && tx->now_s >= expires_at_s)
        return fail_key(err, "This invitation has expired. Ask for a new one.");
    if (is_suspended)
        return fail_key(err, "This key's user is suspended. Ask your manager or an administrator.");
    actor->role = is_invitation  ? ROLE_INVITED
                  : is_applicant ? ROLE_APPLICANT
                                 : role_from_name(role);
    return 0;
}

bool key_was_ever_enrolled(struct tx *tx, const char *key)
{
    return DB_GET(tx, "SELECT 1 FROM keys WHERE public_key = ?1", db_text(key));
}

bool actor_reaches_tenant(struct tx *tx, const struct actor *actor, const char *tenant)
{
    if (actor->role & ROLES_OVERSIGHT)
        return DB_GET(tx, "SELECT 1 FROM tenants WHERE id = ?1", db_text(tenant));
    if (actor->role == ROLE_MANAGER)
        return DB_GET(tx, "SELECT 1 FROM lineage WHERE tenant = ?1 AND ancestor = ?2",
                      db_text(tenant), db_text(actor->tenant));
    return actor->role == ROLE_MEMBER && text_equal(tenant, actor->tenant);
}

bool actor_reaches_provider(struct tx *tx, const struct actor *actor, const char *provider)
{
    if (actor->role & ROLES_OVERSIGHT)
        return DB_GET(tx, "SELECT 1 FROM providers WHERE id = ?1", db_text(provider));
    return actor->role == ROLE_PROVIDER && text_equal(provider, actor->provider);
}

bool actor_reaches_user(struct tx *tx, const struct actor *actor, const char *user)
{
    const char *tenant;
    if (!DB_GET(tx, "SELECT tenant FROM users WHERE id = ?1", db_text(user), into_text(&tenant)))
        return false;
    return text_equal(user, actor->user) || (actor->role & ROLES_OVERSIGHT) ||
           (actor->role == ROLE_MANAGER && actor_reaches_tenant(tx, actor, tenant));
}

void select_reached_tenants(struct selection *selection, const struct actor *actor,
                            const char *column)
{
    if (actor->role & ROLES_OVERSIGHT)
        return;
    assert(actor->tenant);
    if (actor->role == ROLE_MANAGER)
        select_among(selection, column, "SELECT tenant AS lane FROM lineage WHERE ancestor = ?",
                     db_text(actor->tenant));
    else
        select_along(selection, column, db_text(actor->tenant));
}

int not_found(struct error *err, const char *field, const char *noun, const char *id)
{
    return fail_on(err, ERROR_NOT_FOUND, "not_found", field,
                   "There is no %s `%.100s` that you may see. Check the id against the list.", noun,
                   id);
}
