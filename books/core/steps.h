/* Work that is too long for one input. The input that begins it takes its first step, and each
 * further step is an input of its own, so that other writes can come between. A step's entries name
 * the first input as their cause.
 *
 * The size of a step decides which entries a ledger has, so a replay depends on it. */
#pragma once

#include "books/core/request.h"

enum step_outcome {
    STEP_FAILED = -1,
    STEP_DONE,
    STEP_MORE
};

struct step_kind {
    const char *name;
    /* Does a short part of the work, and leaves in `state` where to go on. Of the first request,
     * `req` has only the actor. A reply made in it is that request's. */
    enum step_outcome (*take)(struct request *req, json_t *state);
    /* Only for work whose steps can be refused: drops what is left, and adds to req->err how much
     * was done. */
    void (*give_up)(struct request *req, const json_t *state);
    bool holds_placement; /* no job is placed until it is done */
};

/* Ends with NULL. */
extern const struct step_kind *const step_kinds[];

/* False where all steps follow at once, in the one input: under rules 1, in a trial, and in a
 * rehearsal, which must come out the same however its writes happen to be batched. */
bool steps_are_inputs(const struct tx *tx);

/* Takes over `state`. */
int steps_begin(struct request *req, const struct step_kind *kind, json_t *state);

/* The same for work that answers no request. */
int steps_begin_unasked(struct tx *tx, const struct step_kind *kind, json_t *state,
                        struct error *err);

/* Whether any are left of work that the entries from `first` to `last` began. */
bool steps_are_left(struct tx *tx, int64_t first, int64_t last);

bool steps_hold_placement(struct tx *tx);

/* The input that takes a step of the work that has waited longest. The caller has set req->tx, and
 * on a failure rolls back. */
int books_step(struct request *req);

/* The input that follows such a failure, which is still in req->err. Fails unless that work can be
 * given up. */
int books_give_up(struct request *req);
