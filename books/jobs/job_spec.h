/* What a tenant asks for when it submits a job, read and checked for form. */
#pragma once

#include "books/charges/price_limit.h"
#include "books/jobs/jobs.h"
#include "policy/shape.h"

/* Borrows from the body. What was not given is NULL. */
struct job_spec {
    const char *user;
    const char *models[JOB_MODELS_MAX];
    size_t model_count;
    const char *instance_type, *quota, *reservation;
    int64_t gpus, time_limit_s, priority;
    const char *name, *group, *image;
    json_t *command, *env, *secrets;
    struct placement_constraints where;
    bool preemptible, allow_unsubsidised, on_demand;
    struct price_limit limit; /* for all the jobs of the submission together */
};

#define VARIABLE_RULE "letters, digits and '_', not starting with a digit"
bool is_variable_name(const char *name);

/* Also asks the daemon whether the secrets that it names exist. */
int job_spec_read(struct request *req, struct job_spec *spec);
