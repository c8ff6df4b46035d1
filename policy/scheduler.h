/* The scheduler: it is told of tenants, users, clusters and jobs, and a pass says where to start
 * what, and what to preempt. docs/concepts/scheduling.md gives its rules.
 *
 * Its decisions depend only on what it was told. Telling it what it already knows changes nothing,
 * and a pass does nothing until something has changed or a time that it named has come. So a
 * daemon that calls it every second and a simulator that calls it at events get the same starts.
 * Only pacing departs from that. It copies whatever it keeps. */
#pragma once

#include "policy/allowed.h"
#include "policy/packing.h"
#include "policy/programme.h"

struct scheduler;

enum scheduler_order {
    ORDER_FAIR_SHARE,
    ORDER_FIFO, /* for comparison: by age alone, whatever the usage and the priorities */
};

struct scheduler_rules {
    struct scheduling_policy policy;
    int64_t stop_grace_s; /* how long an attempt has to checkpoint and stop */
    int64_t silence_s;    /* how long a cluster may go unheard and still get attempts, or NEVER */
    enum scheduler_order order;
    bool no_backfill; /* for comparison: no job passes one that has a promise */
    bool is_paced;    /* others wait while a pass runs, so passes keep short and may be put off */
};

struct scheduler_tenant {
    const char *id, *parent; /* the parent is told first, and never changes */
    int64_t shares;
    int64_t max_gpus; /* or NONE */
    bool suspended;
    const char *region; /* its jobs and those of the tenants below stay there; NULL is any */
};

struct scheduler_user {
    const char *id, *tenant;
    int64_t shares;
    bool suspended;
};

struct scheduler_cluster {
    const char *provider, *id, *region;
    bool suspended;
    const struct node_facts *nodes;
    size_t node_count;
    const char *const *features;
    size_t feature_count;
    int64_t max_time_limit_s; /* NONE or 0 if it has none */
    bool chooses_nodes;       /* so the pool cannot tell which node failed an attempt */
};

/* A reservation. Only its end ever changes. */
struct scheduler_reservation {
    const char *id, *provider, *cluster, *model;
    struct shape shape;
    int64_t starts_at_s, ends_at_s;
};

/* One way to run a job. */
struct scheduler_offer {
    const char *model;
    struct shape shape;
    int64_t parts;             /* of each GPU */
    int64_t cost;              /* of the whole job for an hour */
    int64_t weight;            /* of the whole job, at least 1: its usage is weight × time */
    const char *instance_type; /* that providers bid for; may be NULL */
};

/* A provider's own price for an hour of one instance. */
struct scheduler_bid {
    const char *instance_type;
    int64_t rate;
};

/* The limits that the jobs of one award share. */
struct scheduler_quota {
    const char *id; /* of the award; NULL if the job has none */
    struct allowed models, providers;
    int64_t max_gpus; /* or NONE */
};

/* An attempt that is over. */
struct scheduler_history {
    const char *user, *provider, *cluster, *model;
    struct shape shape;
    int64_t weight;                             /* of the offer that it ran on */
    int64_t started_at_s, seconds, closed_at_s; /* the start is ignored if it never ran */
    const char *outcome;                        /* NULL if it says nothing of the cluster */
    int64_t job;
    const struct node_share *nodes; /* may be left out unless scheduler_minds_nodes */
    size_t node_count;
    const char *left_tenant; /* that it ran in, if its user has moved since */
};

#define JOB_TRIES_MAX 32

struct scheduler_job {
    int64_t number; /* older jobs have lower numbers */
    const char *user;
    const struct scheduler_offer *offers; /* each of another model */
    size_t offer_count;
    int64_t time_left_s; /* of its time limit */
    int64_t queued_at_s; /* when it joined the queue: the same each time, until it is placed */
    int64_t priority;    /* among its user's jobs, higher first */
    bool preemptible;
    const char *const *features; /* that its cluster must have */
    size_t feature_count;
    const char *region, *provider, *cluster;  /* what it asked for; NULL is any */
    const char *home_provider, *home_cluster; /* where its checkpoints are, if anywhere */
    struct scheduler_quota quota; /* its limits count only if the award is new to the scheduler */
    const char *reservation;      /* that it is bound to, or NULL; it then has one offer */
    const struct scheduler_history *tries; /* its latest closed attempts, the newest first */
    size_t try_count;
};

#define STANDING_WHOLE 1000000

/* What earned a placement. The parts are among the tenant and its siblings, just before it. */
struct scheduler_standing {
    const char *why; /* "turn", "backfill", "long_wait" or "reservation" */
    int64_t shares_ppm, usage_ppm;
};

/* A job has at most one open attempt, so the job's number names it. */
struct scheduler_placement {
    int64_t job;
    const char *provider, *cluster, *model;
    const struct node_share *nodes;
    size_t node_count;
    int64_t assigned_at_s;
    struct scheduler_standing standing; /* scheduler_adopt ignores it */
};

/* What has become of an open attempt. */
struct scheduler_progress {
    int64_t job;
    int64_t started_at_s; /* or NONE */
    int64_t time_limit_s; /* of this attempt, from its start, with any pauses and extensions */
    int64_t gone_by_s;    /* NONE unless it was ordered to stop */
};

struct scheduler *scheduler_create(const struct scheduler_rules *rules);
void scheduler_destroy(struct scheduler *scheduler);

/* Each adds or replaces. */
void scheduler_set_tenant(struct scheduler *scheduler, const struct scheduler_tenant *facts);
/* A user that has no jobs may move. Its tenants keep its usage, and it starts with none. */
void scheduler_set_user(struct scheduler *scheduler, const struct scheduler_user *facts);
void scheduler_set_quota(struct scheduler *scheduler, const struct scheduler_quota *facts);
void scheduler_set_cluster(struct scheduler *scheduler, const struct scheduler_cluster *facts);
void scheduler_set_reservation(struct scheduler *scheduler,
                               const struct scheduler_reservation *facts);
void scheduler_set_bids(struct scheduler *scheduler, const char *provider,
                        const struct scheduler_bid *bids, size_t count);

/* Does nothing for a cluster that it has not been told of. */
void scheduler_heard(struct scheduler *scheduler, const char *provider, const char *cluster,
                     int64_t now_s);
/* Takes over when the clusters were last heard from, which no database holds. */
void scheduler_heard_as(struct scheduler *scheduler, const struct scheduler *earlier);

/* Queues a job. Of one that is queued already it takes the priority and the time left, and of one
 * that is placed, nothing. */
void scheduler_queue(struct scheduler *scheduler, const struct scheduler_job *facts);
/* Tells of an open attempt that an earlier scheduler made, for a job just queued. */
void scheduler_adopt(struct scheduler *scheduler, const struct scheduler_placement *placement);
/* Does nothing unless the job is placed. Until it is told, the scheduler expects an attempt to run
 * from its assignment for the time that its job had left. */
void scheduler_set_progress(struct scheduler *scheduler, const struct scheduler_progress *facts);
bool scheduler_is_placed(const struct scheduler *scheduler, int64_t job);
/* Forgets a job, if known, and frees the GPUs of its open attempt. When an attempt closes: remove
 * the job, remember the attempt, and queue the job again if it goes on. */
void scheduler_remove(struct scheduler *scheduler, int64_t job);
/* Counts a closed attempt's usage, and the rests that it leads to. Call it once for each attempt,
 * in the order they closed. Within one second, any order gives the same result. */
void scheduler_remember(struct scheduler *scheduler, const struct scheduler_history *attempt);
bool scheduler_minds_nodes(const struct scheduler *scheduler,
                           const struct scheduler_history *attempt);

/* How many jobs of the tenant's own users are queued. */
int64_t scheduler_queued_jobs(const struct scheduler *scheduler, const char *tenant);

struct scheduler_counts {
    int64_t queued_jobs, placed_jobs;
    int64_t up_gpus, assigned_gpus;    /* on the nodes that are up */
    int64_t clusters, silent_clusters; /* leaving out those of suspended providers */
};

struct scheduler_counts scheduler_counts(const struct scheduler *scheduler, int64_t now_s);
/* In place of remembering them all again, takes over what an earlier scheduler made of them. It
 * must know the same accounts and clusters. False, with nothing done, if it counts them
 * differently. */
bool scheduler_remember_as(struct scheduler *scheduler, const struct scheduler *earlier);

/* The time from which a pass has work: 0 after a change, NEVER if only a change can help. */
int64_t scheduler_wake_s(const struct scheduler *scheduler);

/* Each records a decision, and must not call the scheduler. Returning false leaves things as they
 * were. */
struct scheduler_actions {
    /* The placement lasts only for the call. */
    bool (*place)(void *context, const struct scheduler_placement *placement);
    /* Orders the attempt of `job` to stop within stop_grace_s. NULL if nothing may be preempted. */
    bool (*preempt)(void *context, int64_t job, int64_t for_job, int64_t now_s);
    void *context;
};

/* Offers every placement and preemption that the rules allow now, in order, and returns how many
 * were taken. A paced pass may leave some for later, and scheduler_wake_s then says when. */
int64_t scheduler_pass(struct scheduler *scheduler, int64_t now_s,
                       const struct scheduler_actions *actions);

/* Whether a promised start, or booked GPUs, would come later if this placed job ran `more_s`
 * longer. It changes no later decision. */
bool scheduler_extension_delays(struct scheduler *scheduler, int64_t job, int64_t more_s,
                                int64_t now_s);
