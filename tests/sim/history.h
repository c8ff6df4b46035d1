/* A short history of a rehearsal pool, and what it comes to on a sound disk. A rehearsal comes out
 * the same however it is batched or retried, so any other run must pass through the same states. */
#pragma once

#include "common/buf.h"
#include "tests/sim/pool.h"

#define HISTORY_STEPS_MAX 8
#define STEP_WRITES_MAX 8

/* One batch, or with no writes a stop and a start. */
struct step {
    const char *name;
    struct message messages[STEP_WRITES_MAX];
    struct answer answers[STEP_WRITES_MAX];
    size_t count;
    struct hash before, after; /* of every table */
};

struct history {
    struct arena arena;
    struct pool pool;   /* stopped */
    struct buf opening; /* its database before the first step */
    struct step steps[HISTORY_STEPS_MAX];
    size_t count;
    const char *operations; /* as disk_history gives them */
};

void history_record(struct history *history);
void history_free(struct history *history);

/* Puts the opening database in the trial's folder, on a sound disk, and starts it. */
void history_open(const struct history *history, struct pool *pool);
/* Sends the step's writes as one batch. The answers are in the arena. */
enum batch_outcome step_run(const struct step *step, struct pool *pool, struct arena *arena,
                            struct answer answers[STEP_WRITES_MAX]);
