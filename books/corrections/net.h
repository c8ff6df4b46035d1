/* What stands charged, once every correction is counted. Whatever is given back is a share of one
 * part of it, so no attempt, month or fund is ever taken below zero. */
#pragma once

#include "books/charges/charges.h"

/* Some of one source's charges. */
struct scope {
    struct source source; /* an attempt of NONE is any of its job's */
    int64_t period;       /* in which they were used, or NONE for any */
};

/* The sum of the charges for one attempt in one month, on one fund or none. */
struct part {
    struct part *next;
    struct charge sum;
};

struct net {
    struct part *parts;   /* by attempt, then by month */
    struct totals totals; /* in GPU time and money alone */
    int64_t quantity;
};

struct net net_load(struct tx *tx, const struct scope *scope);

/* Whether seconds of the attempt have been accepted or refunded. */
bool net_is_corrected(struct tx *tx, int64_t job, int64_t attempt);

/* {"gpu_seconds", "gross", "subsidy", "payable"}, which are null for NULL. */
json_t *net_totals_to_json(const struct totals *totals);
