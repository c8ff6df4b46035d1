/* Registering, and sending new evidence to mend or renew a registration. Since anyone may register,
 * policy bounds how often, how many may wait, and how much each may add to the ledger. */
#include "api/crypto/hash.h"
#include "books/core/ids.h"
#include "books/core/subjects.h"
#include "books/people/keys.h"
#include "books/people/tenants.h"
#include "books/people/users.h"
#include "books/registrations/registration.h"
#include "common/timestamp.h"

#define MANAGER_SUFFIX "-manager"
#define CLAIM_MAX_BYTES 4096

#define SIGNUP_FIELDS(registration)                                                                \
    field_id("category", &(registration)->category),                                               \
        field_id("grounds", &(registration)->grounds),                                             \
        field_name("evidence", &(registration)->evidence)

int registration_require_open(struct tx *tx, struct error *err)
{
    if (tx->policy->registration.open)
        return 0;
    return fail_with(err, ERROR_REFUSED, "registration_closed",
                     "This pool takes no registrations. Ask an administrator for an invitation.");
}

const struct test *registration_test(struct tx *tx, const char *id, struct error *err)
{
    const struct category *category = programme_category(tx->policy, id);
    if (category && category->test.grounds_count > 0)
        return &category->test;
    error_set(err, ERROR_REFUSED, "unknown_category", "category",
              "Nobody can register in a `category` named %s. `gpupool categories` lists those "
              "that are open.",
              id);
    return NULL;
}

static int open_registration(struct tx *tx, struct registration *registration, struct error *err)
{
    const struct registration_policy *policy = &tx->policy->registration;
    if (registration_require_open(tx, err) < 0)
        return -1;
    if (DB_GET(tx, "SELECT 1 FROM registrations WHERE opened_at > ?1 LIMIT 1 OFFSET ?2",
               db_int(tx->now_s - HOUR_S), db_int(policy->max_per_hour - 1)))
        return fail_with(err, ERROR_REFUSED, "too_many_registrations",
                         "This pool takes %" PRId64 " registrations an hour. Try again later.",
                         policy->max_per_hour);
    registration->opened_at_s = tx->now_s;
    registration->expires_at_s = tx->now_s + policy->pending_s;
    registration->submissions = 0;
    return 0;
}

/* A renewal is not turned away because strangers have filled the queue. */
static int require_room(struct tx *tx, const struct registration *registration, struct error *err)
{
    const struct registration_policy *policy = &tx->policy->registration;
    bool is_renewal = registration->eligible_until_s != NONE;
    if (!is_renewal && DB_GET(tx,
                              "SELECT 1 FROM registrations WHERE state = 'pending'"
                              " AND eligible_until IS NULL AND tenant != ?1 LIMIT 1 OFFSET ?2",
                              db_text(registration->tenant), db_int(policy->max_pending - 1)))
        return fail_with(err, ERROR_REFUSED, "too_many_pending",
                         "%" PRId64 " registrations are waiting for a reviewer, which is the most "
                         "that may. Try again in a few days.",
                         policy->max_pending);
    if (!is_renewal && registration->submissions >= policy->max_submissions)
        return fail_with(err, ERROR_REFUSED, "too_many_submissions",
                         "A registration may send evidence %" PRId64 " times. Wait for a reviewer, "
                         "or start again after %s.",
                         policy->max_submissions, timestamp_text(registration->expires_at_s).s);
    return 0;
}

static int check_signup(struct tx *tx, const struct registration *registration, struct error *err)
{
    struct hash digest;
    if (!hash_parse_hex(registration->evidence, &digest))
        return fail_field(err, "evidence",
                          "`evidence` must be the digest that POST /v1/evidence gave.");
    const struct test *test = registration_test(tx, registration->category, err);
    if (!test)
        return -1;
    if (!grounds_named(test, registration->grounds))
        return fail_field(err, "grounds", "The category `%s` has no `grounds` named %s.",
                          registration->category, registration->grounds);
    return 0;
}

static int submit(struct request *req, struct registration *registration, int status)
{
    struct tx *tx = req->tx;

    if (require_room(tx, registration, &req->err) < 0 ||
        (req->hooks && req->hooks->attach_evidence(req, registration) < 0))
        return -1;
    registration->state = "pending";
    registration->submitted_at_s = tx->now_s;
    registration->submissions++;
    registration->decided_by = registration->reason = NULL;
    registration_store(tx, registration);
    return reply_view(req, status, &registration_view, db_text(registration->tenant));
}

/* The manager is named after the tenant, so a stranger takes no other id, and no person's name
 * enters the ledger. One that a vacated registration left is taken over with its tenant. */
static int make_manager(struct request *req, const char *tenant)
{
    struct tx *tx = req->tx;
    struct user user = NEW_USER;
    user.id = arena_printf(tx->arena, "%s" MANAGER_SUFFIX, tenant);
    user.name = "Manager";
    user.role = "manager";
    user.tenant = tenant;
    if (!id_is_valid(user.id))
        return fail_field(&req->err, "id", "`id` must have at most %zu characters.",
                          ID_MAX_BYTES - strlen(MANAGER_SUFFIX));
    if (DB_GET(tx, "SELECT 1 FROM users WHERE id = ?1 AND tenant IS NOT ?2", db_text(user.id),
               db_text(tenant)))
        return fail_id_taken(tx, NULL, ID_OF_TENANT, tenant, &req->err);
    user_store(tx, &user);
    const struct enrolment key = {
        .public_key = req->actor.key, .user = user.id, .expires_at_s = NONE};
    return key_enrol(tx, &key, &req->err);
}

static int post_registration(struct request *req)
{
    struct tx *tx = req->tx;
    struct registration registration = {.eligible_until_s = NONE};
    const char *name;
    if (READ_BODY(req, field_id("id", &registration.tenant), field_name("name", &name),
                  SIGNUP_FIELDS(&registration)) < 0 ||
        check_signup(tx, &registration, &req->err) < 0 ||
        open_registration(tx, &registration, &req->err) < 0 ||
        tenant_create_pending(tx, registration.tenant, name, registration.category, &req->err) <
            0 ||
        make_manager(req, registration.tenant) < 0)
        return -1;
    return submit(req, &registration, 201);
}

/* New evidence does not put off the expiry, or a squatter could hold its ids for ever. */
static int post_amendment(struct request *req)
{
    struct registration renewal, registration;
    if (READ_BODY(req, SIGNUP_FIELDS(&renewal)) < 0 || registration_find(req, &registration) < 0 ||
        check_signup(req->tx, &renewal, &req->err) < 0)
        return -1;
    if (text_equal(registration.state, "expired") &&
        open_registration(req->tx, &registration, &req->err) < 0)
        return -1;
    registration.category = renewal.category;
    registration.grounds = renewal.grounds;
    registration.evidence = renewal.evidence;
    return submit(req, &registration, 200);
}

const struct route registration_writes[] = {
    {"POST", "/v1/registrations", ROLE_STRANGER, post_registration, CLAIM_MAX_BYTES},
    {"POST", "/v1/registrations/{tenant}/amend", ROLES_REGISTRANT, post_amendment, CLAIM_MAX_BYTES},
    {0},
};
