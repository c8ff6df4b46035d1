/* What the parts of a simulated agent share. */
#pragma once

#include "tests/sim/world.h"

/* An agent's record of an attempt. No restore of the pool changes it. */
struct run {
    struct sim_attempt *attempt;
    int64_t started_at_s, through_s, paused_s;
    int64_t needs_s;     /* to finish by itself */
    bool is_doomed;      /* by its node */
    const char *outcome; /* NULL while it runs */
    json_t *order;       /* as it was first listed */

    const struct sent *recall; /* the last since the last restore, or NULL */
    int64_t recall_again_step;
    struct run *next;
};

/* agents.c */
json_t *agents_report_of(const struct run *run);
/* agents_recall.c: tells the pool of the retired runs that it may have forgotten. */
void agents_recall(struct world *world, struct agent *agent, const char *user);
