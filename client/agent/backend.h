/* What the agent asks of whatever runs its jobs. A back end keeps nothing in memory that it cannot
 * find again: it knows work by the attempt's id, so the agent may be killed between any two calls.
 *
 * All that a tenant wrote (command, environment, name, image) is data. It must reach the job's own
 * process unchanged, and have no effect on anything outside the job. */
#pragma once

#include <jansson.h>

#include "common/arena.h"
#include "common/buf.h"
#include "common/options/option.h"

struct agent_config {
    const char *provider, *cluster;
    const char *state; /* an absolute path, which no job may see */
    const char *key_path;
    const char *pool; /* its id. Put the start of it in the names of work, beside the attempt's */
    json_t *options;  /* by name, as "--url": an array of each value given */
    int64_t limit_grace_s; /* from SIGTERM to SIGKILL at a time limit */
    int64_t stop_grace_s;  /* the same, when told to stop */
};

/* The last value given, or `otherwise`. */
const char *agent_option(const struct agent_config *config, const char *name,
                         const char *otherwise);

/* An attempt to run. */
struct order {
    /* These three are ids, and so safe in names and paths. `id` is the attempt's, with a suffix
     * if a restored pool has given it out twice. */
    const char *id, *job, *tenant;
    const char *name;          /* may be NULL */
    const char *model, *image; /* the image may be NULL */
    int64_t gpus, time_limit_s;
    json_t *nodes;   /* [{name, gpus}], as the pool chose them */
    json_t *command; /* an array of strings */
    json_t *env;     /* the tenant's, with GPUPOOL_JOB and the like */
    json_t
        *secrets; /* more of the environment, only in `launch`; never for a log or a command line */
};

enum phase {
    PHASE_UNKNOWN = -1, /* it may have this work, but cannot say more just now */
    PHASE_ABSENT,       /* the back end is sure that it has no such work */
    PHASE_PENDING,
    PHASE_RUNNING,
    PHASE_ENDED,
};

/* Times are the back end's own record, by the real clock. */
struct observation {
    enum phase phase;
    int64_t started_at_s; /* NONE if it has not run */
    int64_t through_s;    /* its end, or while it runs, now */
    int64_t paused_s;
    const char *outcome; /* once ended: a literal, one of those that a usage report takes */
    int64_t exit_code;   /* or NONE */
    char reason[400];    /* for the tenant: why it ended so, or while pending, why it waits */
};

/* One moment of an attempt's GPUs. What is not known is NONE. */
struct sample {
    int64_t busy_percent; /* the mean over its GPUs */
    int64_t memory_mib;   /* the most on any one */
    int64_t watts;        /* of all together */
};

/* What `gpupool-agent --check` prints, a line at a time. */
struct preflight {
    int problems;
};

void preflight_found(struct preflight *preflight, const char *format, ...) PRINTF_LIKE(2, 3);
/* Says what is wrong and what to do about it. */
void preflight_problem(struct preflight *preflight, const char *format, ...) PRINTF_LIKE(2, 3);

/* `self` is what `open` returned. A call that fails is made again later, unless it says otherwise.
 */
struct backend {
    const char *name;
    const struct option_spec *options; /* those that only this back end takes */
    int64_t pace_s;                    /* how often to look at running work */

    void *(*open)(const struct agent_config *config, struct error *err);
    void (*close)(void *self);
    /* Tries whatever a job will need, and starts no tenant's. */
    void (*check)(void *self, struct preflight *preflight);

    /* The body of PUT /v1/providers/{p}/clusters/{c} but for `region`, the same while nothing has
     * changed. The agent leaves out the nodes whose model has no rate. */
    json_t *(*inventory)(void *self, struct error *err);

    /* Called at most once for an attempt. The work must keep to its time limit with no agent there.
     * Failing with ERROR_REFUSED says that this job can never run as it is, and ERROR_BUSY that it
     * cannot start here now: in both cases nothing was started, and the tenant reads the sentence.
     * After any other failure, `observe` tells what happened. */
    int (*launch)(void *self, const struct order *order, struct error *err);
    /* One observation for each order. Never PHASE_ABSENT for want of an answer: fail instead. */
    int (*observe)(void *self, const struct order *const *orders, struct observation *observations,
                   size_t count, struct error *err);
    /* SIGTERM, then after `grace_s` SIGKILL, for every process. It does not wait. It is called
     * again at each look until the work has ended; `since_s` is when it was first asked for. */
    int (*stop)(void *self, const struct order *order, int64_t since_s, int64_t grace_s,
                struct error *err);
    /* Raises the time limit to the order's. */
    int (*extend)(void *self, const struct order *order, struct error *err);

    /* Appends the output that follows `*offset`, and moves that on. Of more than `max_bytes`, only
     * the last are wanted. */
    int (*output)(void *self, const struct order *order, int64_t *offset, size_t max_bytes,
                  struct buf *out, struct error *err);
    /* May be NULL. False if there is nothing to tell. */
    bool (*sample)(void *self, const struct order *order, struct sample *sample);

    /* The pool has the final report. Removes what is left of the work, but never its workspace. */
    int (*forget)(void *self, const struct order *order, struct error *err);
    /* May be NULL. Stops this agent's work that is none of these orders, such as a submission that
     * landed after the agent had given it up. */
    int (*sweep)(void *self, const struct order *const *orders, size_t count, struct error *err);
};
