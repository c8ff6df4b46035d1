/* Accepting a job, or an array of them: all or none. */
#pragma once

#include "books/jobs/holds.h"

#define JOB_MAX_BYTES 262144

struct submission {
    struct job_spec spec;
    bool is_array;
    int64_t count;
    struct job_run *runs;
    struct totals most; /* of all its jobs */
};

/* Reads the body, and takes the holds. */
int submission_admit(struct request *req, bool is_array, struct submission *submission);
/* What its signer may not expect of the way that it will run: a list of sentences, or NULL. */
json_t *submission_warnings(const struct submission *submission);
/* Enters its first job, and returns the id. */
int64_t submission_enter_first(struct tx *tx, const struct submission *submission);

/* The parts of a spec that are stored as JSON. */
struct spec_json {
    struct db_value secrets, command, env;
};

/* Enters one job of the run, whose holds are taken. `array_index` may be NONE. */
void submission_enter_job(struct tx *tx, const struct job_run *run, const struct spec_json *json,
                          int64_t array_index);

/* About what each job of the request takes up. */
size_t submission_job_bytes(const struct request *req);
