#include "tests/bench/samples.h"

#include <stdlib.h>
#include <time.h>

#include "common/memory.h"
#include "tests/bench/world.h"

double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

void samples_add(struct samples *samples, double ms)
{
    samples->ms = xgrow(samples->ms, &samples->capacity, samples->count + 1, sizeof ms);
    samples->ms[samples->count++] = ms;
}

static int by_time(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

json_t *samples_summary(struct samples *samples)
{
    size_t count = samples->count;
    double *ms = samples->ms, total_ms = 0;
    if (count == 0)
        die("Nothing was measured.");
    qsort(ms, count, sizeof *ms, by_time);
    for (size_t i = 0; i < count; i++)
        total_ms += ms[i];
    json_t *summary = json_pack("{sI sf sf sf sf}", "count", (json_int_t)count, "mean_ms",
                                total_ms / (double)count, "p50_ms", ms[count / 2], "p99_ms",
                                ms[count * 99 / 100], "max_ms", ms[count - 1]);
    free(ms);
    *samples = (struct samples){0};
    return summary;
}
