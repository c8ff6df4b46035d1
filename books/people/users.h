/* Users. Each is of one tenant, of one provider or of the pool itself. */
#pragma once

#include "books/core/actor.h"
#include "books/core/request.h"

struct user {
    const char *id, *name, *role, *tenant, *provider, *state;
    int64_t shares;
};

#define NEW_USER ((struct user){.state = "active", .shares = 1})

/* Checks that the actor may make this user, and makes it, as yet without a key. */
int user_create(struct tx *tx, const struct actor *actor, const struct user *user,
                struct error *err);
void user_store(struct tx *tx, const struct user *user);

/* Changes the user whom the route names, and replies with it. */
int user_patch(struct request *req);
