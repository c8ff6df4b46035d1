/* Quotas. Used + held never passes the limit, in GPU-seconds or in subsidy, and a quota's fund
 * always carries exactly its commitment. */
#pragma once

#include "books/core/books.h"
#include "policy/admission.h"

struct price;

/* From an array of ids, which may be NULL. The result lives in the tx's arena. */
struct allowed allowed_from_json(struct tx *tx, const json_t *ids);
/* NULL if any is allowed. */
json_t *allowed_to_json(struct allowed allowed);
/* For people: "a, b". */
const char *allowed_text(struct tx *tx, struct allowed allowed);
bool allowed_equal(struct allowed a, struct allowed b);

bool quota_load(struct tx *tx, const char *id, struct quota *quota);

/* What a hold, a charge or a release adds to a quota's balances. */
struct posting {
    struct balance gpu_s, subsidy;
    int64_t gross;
};

static inline struct posting posting_of_hold(struct hold hold)
{
    return (struct posting){.gpu_s.held = hold.gpu_s, .subsidy.held = hold.subsidy};
}

/* `quota` is as the books have it, before and after. */
int quota_post_to(struct tx *tx, struct quota *quota, struct posting posting, struct error *err);
int quota_post(struct tx *tx, const char *id, struct posting posting, struct error *err);

/* Checks and stores a quota's terms, commits its fund to them, and gives them to whatever was
 * passed down from it. `before` is the quota as it was loaded, or zeroed for a new one. A cap of
 * NONE was not given. */
int quota_store(struct tx *tx, const struct quota *before, struct quota *q, struct error *err);

/* Fails with `unsatisfiable` unless the quota's limits allow these GPUs at this provider, which may
 * be NULL for any: beside `open_parts` of GPUs that its award already has in use. */
int quota_require_within(struct tx *tx, const struct quota *quota, const struct price *price,
                         const char *provider, int64_t open_parts, struct error *err);
/* Fails if a job that runs until then would outlast the quota by more than the policy allows. */
int quota_require_time(struct tx *tx, const struct quota *quota, int64_t until_s,
                       struct error *err);

/* Sets the checks of idle hours by a new policy, which tx->policy is not yet. */
int quotas_follow_policy(struct tx *tx, const struct programme *policy, struct error *err);

/* What draws on quotas, and so has a say in their ends. Either function may be NULL. */
struct quota_dependant {
    /* Fails if it needs the award, or a quota passed down from it, after `ends_at_s`. */
    int (*require_done_by)(struct tx *tx, const char *award, int64_t ends_at_s, struct error *err);
    /* The quota has ended, and with it any others of its award and tenant. It must not refuse. */
    int (*quota_ended)(struct tx *tx, const struct quota *quota, struct error *err);
};

/* books/replay/tables.c lists them. */
extern const struct quota_dependant quota_dependants[];
extern const size_t quota_dependant_count;
