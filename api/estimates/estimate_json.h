/* An estimate as both the API and the command give it. It states what it assumes, and a figure that
 * is not known is null, with a note that says why. */
#pragma once

#include <jansson.h>

#include "policy/estimate.h"

/* A model that the run could use. */
struct candidate {
    struct accelerator accelerator;
    struct price price;
    const char *why_unpriced; /* set if the price's rate is NONE */
    const char *why_absent;   /* set if the pool has no cluster that could run it */
};

json_t *estimate_to_json(const struct estimate_policy *policy, const struct training *run,
                         const struct candidate *candidate);

/* Cheapest first; then those without the memory, then those without a price. */
json_t *estimate_comparison_to_json(const struct estimate_policy *policy,
                                    const struct training *run, const struct candidate *candidates,
                                    size_t count);
