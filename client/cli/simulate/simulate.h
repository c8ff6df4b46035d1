/* Plays a trace through the scheduler twice, under the chosen rules and first come, first served,
 * and compares the two. It needs no pool. */
#pragma once

#include "client/cli/command.h"
#include "client/cli/trace/trace.h"
#include "policy/simulation.h"

enum side {
    CHOSEN,
    FIFO,
    SIDE_COUNT,
};

struct study {
    struct arena *arena;
    struct trace *trace;
    struct programme programme;
    struct simulation simulation; /* of the chosen rules; its first tenants are the trace's */
    int64_t price;                /* of a GPU-hour, or NONE */
    int64_t subsidy_bp;
    int64_t *starts_s[SIDE_COUNT]; /* for each job of the trace; NONE if it could never run */
};

/* Sets the simulation's tenants from a table of shares, or with one share each if `path` is NULL.
 */
int study_read_shares(struct study *study, const char *path, const char *encoding,
                      struct error *err);
/* Adds up the starts: in all, by tenant and by size of job. */
int study_summarise(const struct study *study, json_t **summary, struct error *err);
/* Prints a summary for people. */
void study_show(const struct cli *cli, const json_t *summary);
/* Writes each job's start as CSV, in order of arrival. */
int study_write_starts(const struct study *study, const char *path, struct error *err);
