/* Which clusters a job may run on. Acceptance, placement and extension all ask here. */
#pragma once

#include "books/core/books.h"
#include "policy/pricing.h"

/* NULL allows any. */
struct placement_constraints {
    const char *tenant; /* whose region, and that of each tenant above, binds the job */
    const char *region, *provider, *cluster;
    const char *features; /* a JSON array */
    bool not_suspended;   /* for advice; a job may wait for a suspension to end */
};

/* Whether an attempt of this length may run there, whatever is up or free now. */
bool cluster_allows(struct tx *tx, const char *provider, const char *cluster,
                    const struct placement_constraints *where, int64_t time_s);

/* The most GPUs that one fabric of one allowed cluster could give to a job of this shape. Nodes
 * that are down count, since they may come back. */
int64_t cluster_largest_room(struct tx *tx, const struct price *price,
                             const struct placement_constraints *where, int64_t time_s);
