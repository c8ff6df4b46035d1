/* Every command, in the order of `gpupool help`. */
#include "client/cli/command.h"

#define NOUNS(NOUN)                                                                                \
    NOUN(estimate, "What it will cost")                                                            \
    NOUN(submit, "Submitting")                                                                     \
    NOUN(job, "Jobs")                                                                              \
    NOUN(running, "Running jobs")                                                                  \
    NOUN(secret, "Secrets")                                                                        \
    NOUN(waiting, "Why a job waits")                                                               \
    NOUN(group, "Groups of jobs")                                                                  \
    NOUN(quota, "Quotas")                                                                          \
    NOUN(application, "Applying for a quota")                                                      \
    NOUN(vote, "Reviewing applications")                                                           \
    NOUN(notice, "Notices")                                                                        \
    NOUN(reservation, "Reservations")                                                              \
    NOUN(invitation, "Joining a pool")                                                             \
    NOUN(registration, "Registering")                                                              \
    NOUN(profile, "Profiles")                                                                      \
    NOUN(key, "Keys")                                                                              \
    NOUN(user, "Users")                                                                            \
    NOUN(tenant, "Tenants")                                                                        \
    NOUN(fund, "Funds")                                                                            \
    NOUN(rate, "Rates")                                                                            \
    NOUN(accelerator, "Accelerators")                                                              \
    NOUN(provider, "Providers")                                                                    \
    NOUN(bid, "Providers' bids")                                                                   \
    NOUN(cluster, "Clusters")                                                                      \
    NOUN(attempt, "Attempts, and running them without the agent")                                  \
    NOUN(import, "Spreadsheets")                                                                   \
    NOUN(usage, "Usage")                                                                           \
    NOUN(oversight, "Oversight")                                                                   \
    NOUN(charge, "Charges")                                                                        \
    NOUN(document, "Statements and claims")                                                        \
    NOUN(correction, "Flags, disputes and refunds")                                                \
    NOUN(month, "Months")                                                                          \
    NOUN(ledger, "The ledger")                                                                     \
    NOUN(receipt, "Receipts")                                                                      \
    NOUN(audit, "Auditing")                                                                        \
    NOUN(policy, "The policy")                                                                     \
    NOUN(pool, "The pool")                                                                         \
    NOUN(clock, "A rehearsal's clock")                                                             \
    NOUN(simulate, "Trying a policy")                                                              \
    NOUN(replay, "Replaying a trace")

#define DECLARE(name, heading) extern const struct command name##_commands[];
#define LIST(name, heading) {heading, name##_commands},

NOUNS(DECLARE)
const struct noun nouns[] = {NOUNS(LIST){0}};
