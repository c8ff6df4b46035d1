/* Who is asking, and whose affairs they may see. What is out of reach looks absent. */
#pragma once

#include "books/core/books.h"
#include "store/view.h"

enum role {
    ROLE_ADMIN = 1 << 0,
    ROLE_REVIEWER = 1 << 1,
    ROLE_AUDITOR = 1 << 2,
    ROLE_MANAGER = 1 << 3,
    ROLE_MEMBER = 1 << 4,
    ROLE_PROVIDER = 1 << 5,
    ROLE_INVITED = 1 << 6,   /* an invitation's key */
    ROLE_APPLICANT = 1 << 7, /* the manager of a tenant that has yet to be verified */
    ROLE_STRANGER = 1 << 8,  /* a key that was never enrolled */
    ROLE_PUBLIC = 1 << 9,    /* no signature at all */

    ROLES_OVERSIGHT = ROLE_ADMIN | ROLE_AUDITOR,
    ROLES_TENANT = ROLE_MANAGER | ROLE_MEMBER,
    ROLES_USERS = ROLES_OVERSIGHT | ROLES_TENANT | ROLE_REVIEWER | ROLE_PROVIDER,
};

/* The roles that a user can have, in the order of their bits, ending with NULL. */
extern const char *const role_names[];
/* Of one role; even one that no user can have. */
const char *role_name(enum role role);
/* 0 if no user can have it. */
enum role role_from_name(const char *name);

struct actor {
    const char *key, *user;
    enum role role;
    const char *tenant, *provider;
};

/* Fails with `unknown_key` unless the key is enrolled and valid now. */
int actor_identify(struct tx *tx, const char *key, struct actor *actor, struct error *err);

bool key_was_ever_enrolled(struct tx *tx, const char *key);

/* Whether the tenant or provider exists and the actor may see it. A manager reaches its tenant and
 * those below, a member its tenant, a provider itself, and oversight everything. */
bool actor_reaches_tenant(struct tx *tx, const struct actor *actor, const char *tenant);
bool actor_reaches_provider(struct tx *tx, const struct actor *actor, const char *provider);
/* Everyone reaches themselves, and a manager the users of the tenants it reaches. */
bool actor_reaches_user(struct tx *tx, const struct actor *actor, const char *user);

/* Keeps to the rows whose `column` names a tenant that the actor reaches. */
void select_reached_tenants(struct selection *selection, const struct actor *actor,
                            const char *column);

/* Fails with `not_found`, in the same words whether the thing is absent or someone else's. */
int not_found(struct error *err, const char *field, const char *noun, const char *id);
