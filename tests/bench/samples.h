/* Times that were measured, and how they are told. */
#pragma once

#include <jansson.h>

#include "common/base.h"

struct samples {
    double *ms;
    size_t count, capacity;
};

/* By a clock that never jumps. */
double now_ms(void);

void samples_add(struct samples *samples, double ms);
/* {"count", "mean_ms", "p50_ms", "p99_ms", "max_ms"}. It empties them. */
json_t *samples_summary(struct samples *samples);
