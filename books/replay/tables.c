/* The tables through which the lower parts of the books reach the higher ones, without knowing
 * them. */
#include "books/charges/statement_lines.h"
#include "books/core/policies.h"
#include "books/core/subjects.h"
#include "books/core/timers.h"
#include "books/jobs/bulk.h"
#include "books/people/keys.h"
#include "books/quotas/quotas.h"
#include "books/reservations/reservation.h"

/* The busiest come first. */
// clang-format off
route_table write_routes = {
    submission_writes,
    usage_writes,
    accelerator_writes,
    application_writes,
    array_writes,
    award_writes,
    bid_writes,
    clock_writes,
    cluster_writes,
    dispute_writes,
    extension_writes,
    flag_writes,
    fund_writes,
    group_writes,
    inventory_import_writes,
    quota_import_writes,
    rate_import_writes,
    tenant_import_writes,
    job_writes,
    key_writes, invitation_writes, revocation_writes,
    month_writes,
    passing_writes,
    payment_writes,
    policy_writes,
    provider_writes,
    quota_writes,
    rate_writes,
    recall_writes,
    refund_writes,
    registration_writes,
    reservation_writes,
    tenant_writes,
    user_job_writes,
    user_writes,
    verification_writes,
    vote_writes,
    NULL,
};
// clang-format on

extern const struct timer_kind application_timer, attempt_timer, eligibility_timer,
    provider_end_timer, quota_end_timer, quota_idle_timer, quota_idle_warning_timer,
    quota_lapse_timer, quota_lapse_warning_timer, registration_end_timer, reservation_timer,
    restore_end_timer;

const struct timer_kind *const timer_kinds[] = {
    &application_timer,
    &attempt_timer,
    &eligibility_timer,
    &provider_end_timer,
    &quota_end_timer,
    &quota_idle_timer,
    &quota_idle_warning_timer,
    &quota_lapse_timer,
    &quota_lapse_warning_timer,
    &registration_end_timer,
    &reservation_timer,
    &restore_end_timer,
    NULL,
};

extern const struct step_kind array_steps, group_cancel_steps, inventory_import_steps,
    quota_expiry_steps, quota_import_steps, rate_import_steps, release_steps,
    reservation_expiry_steps, tenant_import_steps, usage_steps, user_cancel_steps,
    user_confirm_steps, user_count_steps;

const struct step_kind *const step_kinds[] = {
    &array_steps,
    &group_cancel_steps,
    &inventory_import_steps,
    &quota_expiry_steps,
    &quota_import_steps,
    &rate_import_steps,
    &release_steps,
    &reservation_expiry_steps,
    &tenant_import_steps,
    &usage_steps,
    &user_cancel_steps,
    &user_confirm_steps,
    &user_count_steps,
    NULL,
};

policy_follower *const policy_followers[] = {claims_require_same_quarters, quotas_follow_policy,
                                             NULL};

const struct quota_dependant quota_dependants[] = {
    {.quota_ended = bulk_expire_queued},
    {.require_done_by = reservations_require_ended},
};
const size_t quota_dependant_count = COUNT_OF(quota_dependants);
