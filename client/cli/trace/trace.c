#include <stdlib.h>

#include "client/cli/trace/readers.h"
#include "client/cli/trace/sacct_table.h"
#include "common/memory.h"
#include "common/text_file.h"
#include "policy/shape.h"

#define TRACE_JOBS_MAX 10000000

static size_t tenant_index(struct trace *trace, const char *name)
{
    const json_t *known = json_object_get(trace->tenant_indexes, name);

    if (known)
        return (size_t)json_integer_value(known);
    trace->tenants = (const char **)xgrow((void *)trace->tenants, &trace->tenant_capacity,
                                          trace->tenant_count + 1, sizeof(const char *));
    trace->tenants[trace->tenant_count] = arena_strdup(&trace->arena, name);
    json_object_set_new(trace->tenant_indexes, name, json_integer((json_int_t)trace->tenant_count));
    return trace->tenant_count++;
}

int trace_add(struct trace *trace, const char *tenant, struct trace_job job, struct error *err)
{
    if (trace->job_count == TRACE_JOBS_MAX)
        return fail_with(err, ERROR_TOO_LARGE, "too_large",
                         "A trace may have at most %d jobs. Split it.", TRACE_JOBS_MAX);
    if (job.time_limit_s == NONE)
        job.time_limit_s = max64(1, min64(2 * job.run_s, JOB_LIMIT_MAX_S));
    job.tenant = tenant_index(trace, tenant);
    trace->jobs = xgrow(trace->jobs, &trace->job_capacity, trace->job_count + 1, sizeof(job));
    trace->jobs[trace->job_count++] = job;
    return 0;
}

static int by_arrival(const void *a, const void *b)
{
    const struct trace_job *left = a, *right = b;

    if (left->submit_s != right->submit_s)
        return left->submit_s < right->submit_s ? -1 : 1;
    return (left->line > right->line) - (left->line < right->line);
}

static int read_text(const char *path, const char *text, struct trace *trace, struct error *err)
{
    bool is_json = text[strspn(text, " \t\r\n")] == '{';

    if (is_json)
        return fail_trace(
            err, "%s is JSON, which is not read. Save the jobs with `" SACCT_COMMAND "`.", path);
    if (sacct_has_header(text))
        return trace_read_sacct(path, text, trace, err);
    if (trace_csv_has_header(text))
        return trace_read_csv(path, text, trace, err);
    return fail_trace(err,
                      "%s has no header. Save Slurm's jobs with `" SACCT_COMMAND "`, or give a CSV "
                      "file the columns tenant, submit_seconds, run_seconds and gpus.",
                      path);
}

int trace_read(const char *path, const char *encoding, struct trace *trace, struct error *err)
{
    buf_auto text = {0};
    text_file_auto file = {path, encoding, .is_table = true};

    trace->tenant_indexes = json_object();
    if (text_file_whole(&file, CSV_MAX_BYTES, &text, err) < 0 ||
        read_text(path, buf_text(&text), trace, err) < 0)
        return -1;
    qsort(trace->jobs, trace->job_count, sizeof(*trace->jobs), by_arrival);
    return 0;
}

void trace_free(struct trace *trace)
{
    free(trace->jobs);
    free((void *)trace->tenants);
    json_decref(trace->tenant_indexes);
    for (size_t i = 0; i < NOTE_COUNT; i++)
        free(trace->notes[i].lines);
    arena_free(&trace->arena);
    *trace = (struct trace){0};
}
