/* The register of awards: a row for each approval, each quota that an administrator grants, each
 * change that one makes to a quota, and each taking back. Rows are only added, and what is taken
 * back is negative. Passing hours down awards nothing, and so leaves none. */
#pragma once

#include "books/core/books.h"
#include "books/quotas/quotas.h"
#include "store/view.h"

struct award {
    const char *kind; /* application, top_up, grant, change, end, lapse, idle_loss, revival */
    bool is_end;      /* its amounts are not stored */
    struct allowed models;
    int64_t gpus; /* 0 for no limit */
    int64_t gpu_s, subsidy_bp, subsidy;
    int64_t bill, exception_bp; /* or NONE */
};

/* `quota` is the one that it made or changed, as it then stands. */
void award_register(struct tx *tx, const struct quota *quota, const struct award *award);

/* An administrator's own doing. `before` is zeroed for a new quota. A change to nothing that the
 * register shows leaves no row. */
void award_register_direct(struct tx *tx, const struct quota *before, const struct quota *quota);

/* `quota` is the award, in each of these. A revival comes before its new terms are stored. */
void award_register_end(struct tx *tx, const struct quota *quota, bool lapsed);
void award_register_loss(struct tx *tx, const struct quota *quota, struct hold lost);
void award_register_revival(struct tx *tx, const struct quota *quota);

/* Safe for anyone to read: it holds nothing of a person. */
extern const struct view award_view;
