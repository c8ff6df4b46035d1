/* A job's environment, which is the same on every back end. It is made from the order and the place
 * alone, so nothing of the agent's own environment is in it. */
#pragma once

#include "client/agent/backend.h"

#define JOB_UMASK 022 /* a login's, and what container runtimes give */

/* Where one node's part of a job runs. What only the node can know is NULL or NONE. */
struct job_place {
    const char *user; /* NULL if the job has no account there: it then takes the tenant's id */
    const char *workspace, *first_node;
    int64_t rank, nodes;
    int64_t gpus; /* on this node */
};

/* A new object of strings: a login's defaults, then the tenant's variables and secrets, then the
 * pool's own. PATH is the image's or the back end's to give. */
json_t *job_environment(const struct order *order, const struct job_place *place);

/* Whether this variable's value, in that object, is one of the order's secrets. */
bool job_variable_is_secret(const struct order *order, const char *name);
