/* A submission while its payers are being found. */
#pragma once

#include "books/jobs/offers.h"

/* Consecutive jobs of a submission that have the same payer and the same hold. */
struct job_run {
    struct job_spec spec; /* as they will run */
    struct quote quote;
    struct job job; /* without an id */
    int64_t count;
    const char *passed_over; /* why the first idle reservation that it tried did not suit it */
    struct job_run *next;
};

/* What entering its jobs needs of a run, kept between steps. The second borrows from the JSON. */
json_t *job_run_to_json(const struct job_run *run);
struct job_run job_run_from_json(json_t *json);

/* Reservations or quotas, in the order to try them. Holds only grow within an array, so one that
 * cannot take a job of it can take no later one either. */
struct candidates {
    const char **ids;
    size_t count;
    size_t next; /* those before it have refused */
};
