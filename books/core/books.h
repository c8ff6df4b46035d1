/* The books: a deterministic state machine over SQLite. An input and its time go in; tables change
 * and entries come out. Nothing in books/ reads a clock or a random source.
 *
 * The inputs are the founding (here), signed requests (request.h), placements (placement.h),
 * preemptions (preemption.h), idleness (idleness.h), timers (timers.h), steps (steps.h) and
 * upgrades (upgrade.h). The caller opens a savepoint, begins a tx, applies one input, and rolls
 * back if that or db_failure says so. */
#pragma once

#include <jansson.h>

#include "policy/life_cycles.h"
#include "policy/programme.h"
#include "store/connection.h"

struct books;

struct books *books_open(const char *path, enum db_access access, struct error *err);
void books_close(struct books *books);
struct db *books_db(struct books *books);

/* What never changes. The strings last as long as the books are open. */
struct pool_identity {
    const char *id;         /* the hex leaf hash of the first entry */
    const char *ledger_key; /* a C2SP verifier key, whose name is the checkpoints' origin */
    const char *salt_seed;
    bool rehearsal;
};

/* One input, or one read: the books as they stand, and the time. */
struct tx {
    struct db *db;
    struct arena *arena;
    const struct pool_identity *pool;
    const struct programme *policy; /* lasts until the next tx_begin on these books */
    int64_t policy_entry;           /* changes when the policy does */
    int64_t rules;                  /* see rules.h */
    int64_t now_s;
    int64_t last_at_s;           /* of the newest entry */
    int64_t size;                /* of the ledger, and so the number of the next entry */
    int64_t cause;               /* the input's own entry, once it is appended; else NONE */
    struct entry *first, *last;  /* what this tx has appended */
    struct gathering *gathering; /* see sums.h */
    int64_t bulk_work;           /* done so far: see bulk.c */
    bool is_trial;               /* it will be rolled back, so its entries are not stored */
};

/* Call inside a transaction. The time is a rehearsal's clock, or else `real_s`, but never before
 * the newest entry. */
int tx_begin(struct tx *tx, struct books *books, struct arena *arena, int64_t real_s,
             struct error *err);

/* The day of pool time, counted from 1970. */
int64_t tx_today(const struct tx *tx);

/* The name of the state `to`, for storing. A change that the life cycle does not allow is our
 * mistake, and fails the tx as a broken constraint would. */
const char *tx_change_state(struct tx *tx, const struct life_cycle *cycle, int from, int to);

/* The first entry. */
struct founding {
    int64_t at_s;
    bool rehearsal;
    const char *ledger_key; /* a verifier key, under a name that no other pool has */
    const char *salt_seed;  /* random, and from then on known only to those who read the ledger */
    json_t *policy;         /* whole, as programme_load gives it */
    const char *const *admin_keys;
    size_t admin_count;
    int64_t rules; /* 0 for the latest. Only a replay founds a pool under older ones */
};

/* Founds a pool in empty books, in a transaction of its own. */
int books_found(struct books *books, const struct founding *founding, struct error *err);
