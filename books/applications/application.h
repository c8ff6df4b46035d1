/* An application, and the steps that its files share. It is open while it is under review, waits
 * for its changes or waits for an administrator; every other state is final. */
#pragma once

#include "books/core/ledger.h"
#include "books/core/request.h"
#include "books/core/timers.h"

#define entry_application(number) ((struct member){MEMBER_NUMBERED, "application", number, "p"})

/* Priced at the rates in force when it was submitted or revised. */
struct bill {
    int64_t gpu_s, gpus;
    int64_t gpu_amount, other_amount;
};

struct application {
    int64_t id, revision;
    const char *tenant, *organisation; /* the top of the tenant's tree */
    enum application_state state;
    const char *renews, *tops_up;
    int64_t starts_at_s, ends_at_s; /* a start of NONE is "once approved" */
    struct terms asked, approved;
    int64_t gpu_amount, other_amount;
    const char *route_fund;
    int64_t quorum;
    int64_t publishes_at_s; /* NONE if it is decided as soon as it has its quorum */
    int64_t exception_bp;
};

/* Loads the application that the route's first parameter names, if the actor may see it. */
int application_find(struct request *req, struct application *app);
bool application_load(struct tx *tx, int64_t id, struct application *app);
int application_reply(struct request *req, int status, const struct application *app);

bool application_is_open(const struct application *app);
/* Fails with `wrong_state`, and says what `only` can be done, unless `allowed`. */
int application_require(const struct application *app, bool allowed, const char *only,
                        struct error *err);

/* Fails, and says why, unless the reviewer may vote on it now. */
int application_require_vote(struct tx *tx, const struct application *app, const char *reviewer,
                             struct error *err);

/* Warns of whatever would keep a new or revised one from being granted, or from being used. */
void application_warn(struct request *req, const struct application *app);

/* Records its state and sets its timer. `waits_for` says why it awaits an administrator. */
void application_set_state(struct tx *tx, struct application *app, enum application_state state,
                           const char *waits_for);
/* Tells the tenant: "Application p17 " and then `news`. */
void application_announce(struct tx *tx, const struct application *app, const char *kind,
                          const char *news);
/* Ends one whose dates have passed. */
void application_expire(struct tx *tx, struct application *app);

/* The bill on these terms. Fewer hours shrink the GPU lines in proportion, and the other lines
 * count whole. */
int64_t application_bill(const struct application *app, struct terms terms);
/* The most subsidy that these terms give. */
int64_t application_value(const struct application *app, struct terms terms);

/* Prices the lines, and keeps them as those of the application, in place of any before. */
int bill_store(struct tx *tx, int64_t application, json_t *lines, struct bill *bill,
               struct error *err);

/* Makes or raises the quota on these terms. If that cannot be done, the application awaits an
 * administrator and nothing else changes. */
void award_approve(struct tx *tx, struct application *app, struct terms terms);
