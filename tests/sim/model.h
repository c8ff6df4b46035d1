/* What the books ought to say. Terms, prices, inventories and seconds come from the requests that
 * were sent, by the model's own arithmetic. From the ledger it takes only their order, and what
 * is the daemon's to choose: ids, quotas, placements, timers and the spread of corrections. */
#pragma once

#include "api/crypto/merkle.h"
#include "tests/sim/pool.h"
#include "tests/sim/trial.h"

#define TENANTS 8
#define FUNDS 2
#define QUOTAS 24
#define RESERVATIONS 64
#define PROVIDERS 3
#define CLUSTERS 2 /* of each provider */
#define NODES 3    /* in each cluster, at most */
#define TYPES 4

#define RECALL_PATH "/v1/usage/forgotten"

/* By rising size within a model. A GPU has seven slices. */
extern const struct type {
    const char *name, *model;
    int64_t gpus, slices;
} types[TYPES];

struct amounts {
    int64_t gpu_s, gross, subsidy;
};

struct tenant {
    bool exists, has_manager, has_member;
    int64_t parent;  /* or NONE */
    bool has_run;    /* since its fair-share usage was last looked at */
    bool usage_lags; /* a lost attempt was lowered, which usage follows only by the next restart */
};

struct sim_quota {
    bool exists, has_ended;
    int64_t tenant, parent;   /* the parent is the quota that it was passed from, or NONE */
    int64_t fund, subsidy_bp; /* see model_award */
    int64_t limit_gpu_s, cap;
    struct amounts used, reserved;
};

struct sim_reservation {
    bool exists;
    int64_t quota, ends_at_s, rate, subsidy_bp, type;
};

struct sim_job {
    struct text id;
    int64_t tenant, quota, reservation;
    const char *user, *group, *model;
    int64_t gpus, slices, time_limit_s, hourly_price, subsidy_bp, max_subsidy;
    bool preemptible, cancelled, ended, was_given_up;
    bool is_held;              /* by a restore */
    bool is_recalled;          /* it stands for an attempt that a restore lost */
    bool providers[PROVIDERS]; /* those that have had an attempt of it */
    struct sim_attempt *open;

    struct job_rest {
        int64_t tries, until_s;
    } rests[PROVIDERS][CLUSTERS];
    int64_t false_starts; /* in a row */
    const struct sim_attempt *last_false_start;
    bool is_pinned; /* it asked for a provider */
    bool may_have_home;

    int64_t metered_s;
    struct amounts metered;            /* worked out here */
    struct amounts charged, corrected; /* summed from the ledger */
    bool has_corrections;
    bool is_retracted; /* a report has lowered it after a correction, so sums only bound it */
    bool is_unchecked; /* it has changed since it was last held against the books */
    struct sim_job *next;
};

struct sim_attempt {
    struct text id;
    struct sim_job *job;
    const struct sim_attempt *false_start_before;
    int64_t provider, cluster, node_gpus[NODES];
    int64_t assigned_at_s, time_limit_s, stop_by_s;
    int64_t started_at_s, through_s, run_s, claimed_s, metered_s, accepted_s;
    bool closed, answered;
    bool lost_a_node;                     /* so the pool stopped it */
    const struct sim_attempt *stands_for; /* one that a restore lost, or NULL */
    bool is_flagged;                      /* as forgotten */

    /* A restore changes nothing from here on. */
    int64_t truly_ran_s; /* kept by its agent; NONE once that has lied about it */
    const char *seal;    /* NULL until its agent has seen it */
    int64_t serial;      /* unlike its id, never given out again */
    struct sim_attempt *older;
};

struct node {
    const char *model; /* NULL if it is absent */
    int64_t gpus;
    bool is_up, is_down;
    int64_t assigned[TYPES]; /* by the model's first type */

    enum {
        NODE_SOUND,
        NODE_FAILED_ONE,
        NODE_IN_DOUBT
    } health;
    int64_t failed_tenant, failed_at_s, completed_at_s, rests_until_s;
};

/* A write that has been sent, perhaps many times. */
struct sent {
    struct message message;
    int64_t entry;    /* NONE until it is seen in the ledger */
    int64_t refunded; /* what its refunds have come to, in the unit that it asked in */
    struct answer first_answer;
    const char **statuses; /* that its reports should get */
    int64_t first_sent_s;  /* which alone no restore changes */
};

/* What has an id made of an entry's number. */
struct numbered {
    struct sim_job *job;
    struct sim_attempt *attempt;
};

struct model {
    struct arena arena;
    bool is_traced; /* prints each entry */
    struct merkle_frontier ledger;
    int64_t at_s, clock_s; /* of the last entry, and of a rehearsal */
    int64_t in_reach_s;    /* no earlier than this could agents report again after an outage */
    int64_t batch_entry, batch_s; /* the ledger's size, and the clock, as the last batch began */
    bool awaits_restore;          /* there was one, of which the ledger has yet to tell */
    int64_t restored_until_s;
    int64_t recallable_from; /* the serial of the first attempt that the pool must take back */
    struct numbered *numbered;
    struct sent **sent; /* by the number in the nonce */
    size_t numbered_capacity, sent_capacity, sent_count;

    int64_t stop_grace_s, clock_skew_s, discount_bp, half_life_s, restore_hold_s, closed_period;
    int64_t rates[TYPES], reserved_rates[TYPES], budgets[FUNDS];
    struct tenant tenants[TENANTS];
    struct sim_quota quotas[QUOTAS];
    struct sim_reservation reservations[RESERVATIONS];
    struct node nodes[PROVIDERS][CLUSTERS][NODES];
    int64_t published_entry[PROVIDERS][CLUSTERS];
    int64_t refused_at_s[TENANTS][PROVIDERS][CLUSTERS];
    struct sim_job *jobs;         /* the newest first */
    struct sim_attempt *attempts; /* likewise, with those that restores have lost */

    struct sent *cause; /* the request whose effects are being followed, or NULL */
    json_t *cause_body;
};

/* Members of JSON objects. One that is absent is NULL or NONE. */
const char *text_in(const json_t *object, const char *name);
int64_t int_in(const json_t *object, const char *name);
int64_t money_in(const json_t *object, const char *name);
int64_t percent_in(const json_t *object, const char *name);
int64_t time_in(const json_t *object, const char *name);
int64_t id_in(const json_t *object, const char *name);
/* Every id here ends in a number: 3 for "manager-3" or "j3". */
int64_t id_number(const char *id);

void model_init(struct model *model, bool is_traced);
void model_free(struct model *model);
/* Gives the message a nonce, and keeps it. Its strings must be in the model's arena. */
struct sent *model_note_sent(struct model *model, struct message message);

/* NULL if the number is not that of one. */
struct sim_job *model_job(const struct model *model, int64_t number);
struct sim_attempt *model_attempt(const struct model *model, int64_t number);
/* The one that `entry` makes. */
struct sim_attempt *model_add_attempt(struct model *model, struct sim_job *job,
                                      const json_t *entry);
/* False if a restore has lost it. */
bool model_knows(const struct model *model, const struct sim_attempt *attempt);
/* The quota at the top of those passed down, whose fund and percent they all have. */
struct sim_quota *model_award(struct model *model, int64_t quota);
bool model_is_within(const struct model *model, int64_t tenant, int64_t ancestor);
int64_t model_first_type(const char *gpu_model);

/* model_entries.c: reads what the ledger has gained, and fails on any entry that cannot be right.
 */
void model_follow(struct model *model, struct pool *pool);
/* model_requests.c: the request in `cause` has been accepted. */
void model_apply_request(struct model *model);
/* rests.c */
void rests_follow_close(struct model *model, struct sim_attempt *attempt, const char *outcome);
void rests_check_placement(const struct model *model, const struct sim_attempt *attempt);
/* restores.c. The model has just gone back to when `last_kept` was the newest attempt. */
void restores_begin(struct model *model, const struct sim_attempt *last_kept);
void restores_follow_restore(struct model *model, const json_t *entry);
void restores_follow_job(struct model *model, const json_t *entry);
void restores_follow_recall(struct model *model, const json_t *entry);
void restores_follow_flag(struct model *model, const json_t *entry);
void restores_check_placement(const struct model *model, const struct sim_job *job);
void restores_check_loss(const struct model *model, const json_t *entry);
void restores_check_acceptance(const struct model *model, const struct sim_attempt *attempt);
void restores_check_answer(const struct model *model, const struct sent *sent, const json_t *reply);
/* Whether the pool has forgotten it, and must still take its record. */
bool restores_is_owed(const struct model *model, const struct sim_attempt *attempt, int64_t at_s);
/* model_metering.c */
struct amounts model_price(const struct sim_job *job, int64_t seconds, int64_t max_subsidy);
/* Returns "rejected", "duplicate", or NULL for a report that counts. */
const char *model_meter(struct model *model, int64_t provider, const json_t *report);
