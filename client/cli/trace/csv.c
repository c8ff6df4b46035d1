/* Our own kind of trace, in which every row is a job. */
#include "client/cli/trace/readers.h"
#include "common/csv_reader.h"
#include "common/text_file.h"
#include "common/timestamp.h"
#include "policy/shape.h"

#define SUBMIT_MAX_S (DAY_S * 366 * 100)

enum {
    TENANT,
    SUBMIT,
    RUN,
    GPUS,
    TIME_LIMIT,
};

static const struct csv_column columns[] = {
    [TENANT] = {"tenant", .required = true},   [SUBMIT] = {"submit_seconds", .required = true},
    [RUN] = {"run_seconds", .required = true}, [GPUS] = {"gpus", .required = true},
    [TIME_LIMIT] = {"time_limit_seconds"},
};

static const struct csv_format format = {columns, COUNT_OF(columns), .other_columns = true,
                                         .encoding = TEXT_UTF8};

struct reader {
    struct trace *trace;
    int64_t gpus; /* of the jobs so far */
};

/* A spreadsheet's sums would otherwise pass for one very large job. */
static bool is_row_of_totals(const struct reader *reader, const char *tenant, int64_t gpus)
{
    return reader->trace->job_count > 1 && gpus == reader->gpus && csv_says_total(tenant);
}

static int read_job(void *context, const struct csv_row *row, struct error *err)
{
    struct reader *reader = context;
    struct trace_job job = {.time_limit_s = NONE, .line = row->line};

    if (csv_integer(row, SUBMIT, 0, SUBMIT_MAX_S, &job.submit_s, err) < 0 ||
        csv_integer(row, RUN, 0, JOB_LIMIT_MAX_S, &job.run_s, err) < 0 ||
        csv_integer(row, GPUS, 1, JOB_GPUS_MAX, &job.gpus, err) < 0 ||
        csv_integer(row, TIME_LIMIT, 1, JOB_LIMIT_MAX_S, &job.time_limit_s, err) < 0)
        return -1;
    if (is_row_of_totals(reader, row->cells[TENANT], job.gpus))
        return fail_trace(err, CSV_ROW_OF_TOTALS);
    reader->gpus += job.gpus;
    return trace_add(reader->trace, row->cells[TENANT], job, err);
}

/* One name alone may be that of an account or a partition. */
bool trace_csv_has_header(const char *text)
{
    return csv_count_headings(text, &format) > 1;
}

int trace_read_csv(const char *path, const char *text, struct trace *trace, struct error *err)
{
    return csv_read_text(path, text, &format, read_job, &(struct reader){trace}, err);
}
