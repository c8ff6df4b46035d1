/* Reads a trace: jobs, with when each was submitted and how long it ran, from our own CSV or from
 * the output of Slurm's sacct. Every row becomes a job or is left out for a reason that is kept, or
 * else the error names its line. */
#pragma once

#include <jansson.h>

#include "common/arena.h"
#include "common/error.h"

struct trace_job {
    size_t tenant; /* an index into the trace's tenants */
    int64_t submit_s, run_s, time_limit_s, gpus;
    int64_t line;
};

/* What a reader should be told of a row. */
enum trace_note {
    /* These rows are left out. */
    NOTE_STEP,
    NOTE_NEVER_RAN,
    NOTE_NO_GPUS,
    NOTE_SLICES,
    NOTE_NO_RUN_TIME,
    NOTE_REPEATED,
    NOTE_TOO_LARGE,
    NOTE_OVER_CAP,
    /* These are kept. */
    NOTE_STILL_RUNNING,
    NOTE_OVERRAN,
    NOTE_NO_LIMIT,
    NOTE_HELD,
    NOTE_SOME_SLICES,
    NOTE_COUNT,
};

struct trace_lines {
    int64_t *lines;
    size_t count, capacity;
};

/* A zeroed struct is empty. */
struct trace {
    struct trace_job *jobs; /* by time of submission, then in the file's order; at least one */
    size_t job_count, job_capacity;
    const char **tenants; /* as the file spells them, in order of first mention */
    size_t tenant_count, tenant_capacity;
    json_t *tenant_indexes; /* by name */
    struct trace_lines notes[NOTE_COUNT];
    struct arena arena;
};

int trace_read(const char *path, const char *encoding, struct trace *trace, struct error *err);
void trace_free(struct trace *trace);
#define trace_auto __attribute__((cleanup(trace_free))) struct trace

void trace_note(struct trace *trace, enum trace_note note, int64_t line);
/* Tells the notes on standard error. */
void trace_show_notes(const struct trace *trace);
/* Sets `left_out` and `adjusted` in `result`: each a list of {reason, rows, lines}. */
void trace_notes_to_json(const struct trace *trace, json_t *result);

/* How long the job keeps its GPUs: one that would run past its limit is stopped there. */
static inline int64_t trace_job_seconds(const struct trace_job *job)
{
    return min64(job->run_s, job->time_limit_s);
}
