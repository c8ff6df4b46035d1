/* Slurm's accounting as a trace. Each run of a job that had GPUs is one job of the trace, so an
 * array's tasks, a heterogeneous job's parts and a requeued job's runs all count, and steps do not.
 * Slices of a GPU are left out. No job is cut short: the trace has the GPU-seconds that the site
 * gave. */
#include "client/cli/trace/readers.h"
#include "client/cli/trace/sacct_table.h"
#include "client/lib/slurm_values.h"
#include "common/buf.h"
#include "policy/shape.h"

struct reader {
    struct trace *trace;
    json_t *job_indexes; /* by what names a run */
};

/* The first of two cells that is filled, or NULL. */
static const char *either(const struct csv_row *row, enum sacct_column a, enum sacct_column b)
{
    return row->cells[a] ? row->cells[a] : row->cells[b];
}

/* Elapsed leaves out suspension, and no change of the clocks disturbs it. */
static int64_t run_seconds(const int64_t *values)
{
    int64_t elapsed_s = max64(values[SACCT_ELAPSED_RAW], values[SACCT_ELAPSED]);

    if (elapsed_s != NONE || values[SACCT_START] == NONE || values[SACCT_END] == NONE)
        return elapsed_s;
    return values[SACCT_END] - values[SACCT_START] - max64(values[SACCT_SUSPENDED], 0);
}

/* Slurm stops a job some while after its limit. */
static int64_t time_limit(struct trace *trace, const int64_t *values, const struct trace_job *job)
{
    int64_t limit_s = max64(values[SACCT_TIMELIMIT_RAW], values[SACCT_TIMELIMIT]);

    if (limit_s <= 0) {
        trace_note(trace, NOTE_NO_LIMIT, job->line);
        return NONE;
    }
    if (job->run_s > limit_s)
        trace_note(trace, NOTE_OVERRAN, job->line);
    return max64(job->run_s, min64(limit_s, JOB_LIMIT_MAX_S));
}

/* The same run in an earlier row, as where monthly outputs overlap, or else NULL. An id alone does
 * not name a run: a requeued job keeps its id, and ids come round again. */
static struct trace_job *earlier_row(struct reader *reader, const struct csv_row *row,
                                     const int64_t *values)
{
    const char *cluster = row->cells[SACCT_CLUSTER];
    buf_auto run = {0};

    buf_printf(&run, "%s %" PRId64 " %" PRId64 " %s", either(row, SACCT_JOB_ID, SACCT_JOB_ID_RAW),
               values[SACCT_SUBMIT], values[SACCT_START], cluster ? cluster : "");

    const json_t *index = json_object_get(reader->job_indexes, run.data);
    if (index)
        return &reader->trace->jobs[json_integer_value(index)];
    json_object_set_new(reader->job_indexes, run.data,
                        json_integer((json_int_t)reader->trace->job_count));
    return NULL;
}

/* A job that waits for another, or for its owner's word, is not yet waiting for GPUs. */
static int64_t arrival(struct trace *trace, const int64_t *values, const struct trace_job *job)
{
    int64_t eligible_s = values[SACCT_ELIGIBLE];

    if (values[SACCT_START] != NONE)
        eligible_s = min64(eligible_s, values[SACCT_START]);
    if (eligible_s <= job->submit_s)
        return job->submit_s;
    trace_note(trace, NOTE_HELD, job->line);
    return eligible_s;
}

static int leave_out(struct reader *reader, enum trace_note note, const struct csv_row *row)
{
    trace_note(reader->trace, note, row->line);
    return 0;
}

static int add_run(struct reader *reader, const struct csv_row *row, const int64_t *values,
                   struct trace_job job, struct error *err)
{
    const char *tenant = either(row, SACCT_ACCOUNT, SACCT_USER);

    if (!tenant || job.submit_s == NONE)
        return fail_trace(err, "this job has no %s. Fill it in, or remove the row.",
                          tenant ? "Submit" : "Account or User");
    if (job.run_s < 0 || job.run_s > JOB_LIMIT_MAX_S || job.gpus > JOB_GPUS_MAX)
        return fail_trace(err,
                          "no job runs for %" PRId64 " seconds on %" PRId64 " GPUs. Mend the "
                          "row, or remove it.",
                          job.run_s, job.gpus);

    struct trace_job *earlier = earlier_row(reader, row, values);
    if (earlier) {
        /* One of the two may have been saved while it was running. */
        earlier->run_s = max64(earlier->run_s, job.run_s);
        earlier->time_limit_s = max64(earlier->time_limit_s, job.run_s);
        return leave_out(reader, NOTE_REPEATED, row);
    }
    if (values[SACCT_STATE] == SLURM_RUNNING || values[SACCT_STATE] == SLURM_SUSPENDED)
        trace_note(reader->trace, NOTE_STILL_RUNNING, row->line);
    job.time_limit_s = time_limit(reader->trace, values, &job);
    job.submit_s = arrival(reader->trace, values, &job);
    return trace_add(reader->trace, tenant, job, err);
}

static int read_row(void *context, const struct csv_row *row, struct error *err)
{
    struct reader *reader = context;
    const char *id = either(row, SACCT_JOB_ID, SACCT_JOB_ID_RAW);
    int64_t values[SACCT_COLUMN_COUNT];

    if (!id)
        return fail_trace(err, "this row has no JobID. Fill it in, or remove the row.");
    if (strchr(id, '.'))
        return leave_out(reader, NOTE_STEP, row);
    for (int column = 0; column < SACCT_COLUMN_COUNT; column++)
        if (sacct_value(row, column, &values[column], err) < 0)
            return -1;

    bool has_tres = values[SACCT_ALLOC_TRES] > 0 || !row->cells[SACCT_ALLOC_GRES];
    enum sacct_column given = has_tres ? SACCT_ALLOC_TRES : SACCT_ALLOC_GRES;
    int64_t slices = row->cells[given] ? slurm_count_slices(row->cells[given]) : 0;
    const struct trace_job job = {
        .submit_s = values[SACCT_SUBMIT],
        .run_s = run_seconds(values),
        .gpus = values[given] - slices,
        .line = row->line,
    };
    /* A job cancelled while it waited may have a Start, but has run for no time. */
    bool never_started = row->cells[SACCT_START] && values[SACCT_START] == NONE;
    if (never_started || job.run_s == 0 || values[SACCT_STATE] == SLURM_PENDING)
        return leave_out(reader, NOTE_NEVER_RAN, row);
    if (job.gpus <= 0)
        return leave_out(reader, slices > 0 ? NOTE_SLICES : NOTE_NO_GPUS, row);
    if (job.run_s == NONE)
        return leave_out(reader, NOTE_NO_RUN_TIME, row);
    if (slices > 0)
        trace_note(reader->trace, NOTE_SOME_SLICES, row->line);
    return add_run(reader, row, values, job, err);
}

int trace_read_sacct(const char *path, const char *text, struct trace *trace, struct error *err)
{
    json_auto_t *job_indexes = json_object();
    int64_t first_s = INT64_MAX;

    if (sacct_read_table(path, text, read_row, &(struct reader){trace, job_indexes}, err) < 0)
        return -1;
    if (trace->job_count == 0) {
        trace_show_notes(trace);
        return fail_trace(err,
                          "%s has no job that ran on whole GPUs. Slurm records them only if "
                          "AccountingStorageTRES has gres/gpu. Save the jobs with `" SACCT_COMMAND
                          "`.",
                          path);
    }
    for (size_t i = 0; i < trace->job_count; i++)
        first_s = min64(first_s, trace->jobs[i].submit_s);
    for (size_t i = 0; i < trace->job_count; i++)
        trace->jobs[i].submit_s -= first_s;
    return 0;
}
