/* Everything that changes a pool while it is served: writes, timers and placements, a batch at a
 * time. A batch commits whole, with its stored replies, or changes nothing. There is no thread,
 * socket or clock here: the caller brings the writes and the time. */
#pragma once

#include "api/crypto/hash.h"
#include "api/signing/signature.h"
#include "books/core/request.h"
#include "daemon/writer/trusted_clock.h"
#include "policy/scheduler.h"

enum route_kind {
    ROUTE_READ,
    ROUTE_WRITE,
    ROUTE_PRIVATE_WRITE,
    ROUTE_WRITER_READ,
};

/* A write or a writer read whose signature holds, and its answer. */
struct write {
    const struct route *route;
    const char *params[ROUTE_PARAMS_MAX];
    struct signed_request request;
    enum route_kind kind;
    struct hash hash;                  /* a write's replies_request_hash */
    json_t *parsed_body;               /* borrowed; may be NULL */
    const struct error *trial_refusal; /* the same: see dispatch_trial.c */

    int status;
    int64_t entry; /* NONE unless it was accepted */
    bool erases;   /* its answer waits for the write-ahead log to be emptied */
    char *reply;   /* JSON, for the owner to free */

    int64_t last_entry; /* that it gave rise to, with any timers that it made due */

    void *owner;
    struct write *prev, *next;
};

/* Each replaces any earlier answer. write_answer takes over `reply`. */
void write_answer(struct write *write, int status, int64_t entry, char *reply);
void write_refuse(struct write *write, const struct error *err);

/* A list of clusters, on the heap. */
struct cluster_note {
    char provider[ID_MAX_BYTES + 1], cluster[ID_MAX_BYTES + 1];
    struct cluster_note *prev, *next;
};

void cluster_notes_add(struct cluster_note **notes, const char *provider, const char *cluster);
void cluster_notes_clear(struct cluster_note **notes);

/* Whether this is a provider's request about its cluster, which the route's two params name. */
bool request_is_about_own_cluster(const struct request *req);

struct batch {
    struct clock_reading clock;
    /* May be empty. Afterwards it has those that are answered: a write whose work has steps left
     * comes out of a later batch. */
    struct write *writes;
    struct cluster_note *heard; /* clusters that their providers have read about */
    /* May be NULL. Called when the last write has run, and may append another. */
    void (*top_up)(struct batch *batch);
    /* May be NULL. Whether to take another step of long work before committing. */
    bool (*has_time)(struct batch *batch);

    struct cluster_note *changed; /* clusters whose agents have something new to do */
    int64_t wake_s;               /* when to run a batch even without writes, or NEVER */
};

enum batch_outcome {
    BATCH_COMMITTED,
    BATCH_FAILED,  /* nothing changed, and every write has a 503 */
    BATCH_UNKNOWN, /* only a restart can tell what is on disk: send no answer */
};

/* Runs batches on `books`, which it borrows with the key, and owns the scheduler's memory. */
struct batcher *batcher_create(struct books *books, const struct private_key *ledger_key,
                               struct clock_reading reading, struct error *err);
void batcher_destroy(struct batcher *batcher);
/* Call at a clean stop, so that a prompt restart is not taken for a jump of the clock. */
void batcher_note_stop(struct batcher *batcher, struct clock_reading reading);
/* The real time that the last batch went by. */
int64_t batcher_now_s(const struct batcher *batcher);
/* Whether timers and placements wait, as of the last batch: see trusted_clock.h. */
bool batcher_doubts_time(const struct batcher *batcher);

/* The most jobs that a tenant may have queued, and MiB that a tree of them may add in a day. At
 * first both are NONE. */
void batcher_limit_tenants(struct batcher *batcher, int64_t queued_jobs, int64_t daily_mib);
/* What the scheduler holds between two batches. */
struct scheduler_counts batcher_counts(struct batcher *batcher, int64_t real_s);

enum batch_outcome batch_run(struct batcher *batcher, struct batch *batch, struct error *err);

/* Answers a writer read as of the last batch, or with a 503 if that failed. */
void batcher_read(struct batcher *batcher, struct write *read);

/* Which the batches save. It lasts as long as the batcher. */
struct key_uses *batcher_key_uses(const struct batcher *batcher);

/* Grows while a batch gets on. Any thread may ask. */
uint64_t batcher_progress(const struct batcher *batcher);
