/* The tree of tenants. A tenant never moves in it, and what binds a tenant binds those below. */
#pragma once

#include "books/core/books.h"

#define TENANT_DEPTH_MAX 8

/* Makes a tenant at the top of a tree, whose users can do nothing until it is admitted. */
int tenant_create_pending(struct tx *tx, const char *id, const char *name, const char *category,
                          struct error *err);
/* Ends that wait, and gives the category to it and to those below it that shared its old one. */
int tenant_admit(struct tx *tx, const char *id, const char *category, struct error *err);

/* Fails with `tenant_suspended` if the tenant, or one above it, is suspended. */
int tenant_require_active(struct tx *tx, const char *tenant, struct error *err);

/* Fails with `unsatisfiable` if `max_gpus`, here or above, forbids this many parts of GPUs: on
 * their own, or with `beside_open`, added to those of the open attempts. */
int tenant_require_room(struct tx *tx, const char *tenant, int64_t parts, bool beside_open,
                        struct error *err);

/* The top of a tenant's tree. */
struct organisation {
    const char *id, *category; /* NULL if there is no such tenant */
};

struct organisation tenant_organisation(struct tx *tx, const char *tenant);
