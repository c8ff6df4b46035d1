/* A dispute as it stands, and as each of its sides may see it. */
#pragma once

#include "books/core/request.h"
#include "books/corrections/net.h"

struct dispute {
    int64_t id;
    const char *tenant, *state;
    int64_t charge; /* its entry, or NONE for all of the job's */
    struct scope scope;
    struct totals charged; /* by that one charge */
};

bool dispute_load(struct tx *tx, int64_t id, struct dispute *d);
/* Fills in all that follows from d->charge. False if there is no such charge. */
bool dispute_load_charge(struct tx *tx, struct dispute *d);

/* What bounds its refund besides its scope, or NULL. */
static inline const struct totals *dispute_most(const struct dispute *d)
{
    return d->charge == NONE ? NULL : &d->charged;
}

extern const struct view provider_dispute_view;

/* Adds to a row of either view what upholding all of it would refund, or a provider's share. */
int dispute_complete_row(struct request *req, json_t *row);
/* Replies with the whole row. */
int dispute_reply(struct request *req, int status, int64_t id);
