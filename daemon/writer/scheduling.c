#include "daemon/writer/scheduling.h"

#include <stdlib.h>

#include "books/jobs/placement.h"
#include "books/jobs/preemption.h"
#include "common/memory.h"
#include "common/timestamp.h"
#include "daemon/monitoring/log.h"
#include "daemon/writer/scheduling_rows.h"

#define JOBS_LOADED_AT_ONCE 2000

struct scheduling {
    struct books *books;
    struct scheduler *scheduler;
    int64_t loaded_to; /* the last job of a queue that is being loaded, or NONE */
};

struct scheduling *scheduling_create(struct books *books)
{
    struct scheduling *scheduling = xcalloc(1, sizeof(*scheduling));

    scheduling->books = books;

    return scheduling;
}

void scheduling_destroy(struct scheduling *scheduling)
{
    if (!scheduling)
        return;
    scheduler_destroy(scheduling->scheduler);
    free(scheduling);
}

static int rebuild(struct scheduling *scheduling, bool is_in_step, struct error *err)
{
    arena_auto arena = {0};
    struct tx tx;

    if (tx_begin(&tx, scheduling->books, &arena, 0, err) < 0)
        return -1;

    struct scheduler *fresh = scheduler_create(&(struct scheduler_rules){
        .policy = tx.policy->scheduling,
        .stop_grace_s = tx.policy->metering.stop_grace_s,
        .silence_s = tx.pool->rehearsal ? NEVER : tx.policy->timers.silence_s,
        .is_paced = !tx.pool->rehearsal,
    });
    scheduling_rows_load(fresh, is_in_step ? scheduling->scheduler : NULL, &tx);
    int64_t loaded_to = scheduling_rows_load_queue(
        fresh, &tx, 0, is_in_step && !tx.pool->rehearsal ? JOBS_LOADED_AT_ONCE : INT64_MAX);
    if (db_failure(tx.db, err) < 0) {
        scheduler_destroy(fresh);
        return -1;
    }
    if (scheduling->scheduler)
        scheduler_heard_as(fresh, scheduling->scheduler);
    scheduler_destroy(scheduling->scheduler);
    scheduling->scheduler = fresh;
    scheduling->loaded_to = loaded_to;
    return 0;
}

int scheduling_reload(struct scheduling *scheduling, struct error *err)
{
    return rebuild(scheduling, false, err);
}

int scheduling_load(struct scheduling *scheduling, struct error *err)
{
    struct db *db = books_db(scheduling->books);

    db_control(db, "BEGIN");
    int result = rebuild(scheduling, false, err);
    db_roll_back(db, "ROLLBACK");
    return result;
}

/* A new policy may weigh all past usage differently. */
static bool needs_rebuild(const struct tx *tx)
{
    for (const struct entry *entry = tx->first; entry; entry = entry->next)
        if (text_equal(entry->type, "policy") || text_equal(entry->type, "restore"))
            return true;
    return false;
}

int scheduling_follow(struct scheduling *scheduling, struct tx *tx, struct error *err)
{
    if (needs_rebuild(tx))
        return rebuild(scheduling, true, err);
    scheduling_rows_follow(scheduling->scheduler, tx);
    return db_failure(tx->db, err);
}

void scheduling_heard(struct scheduling *scheduling, const char *provider, const char *cluster,
                      int64_t now_s)
{
    scheduler_heard(scheduling->scheduler, provider, cluster, now_s);
}

struct scheduler *scheduling_scheduler(struct scheduling *scheduling)
{
    return scheduling->scheduler;
}

int64_t scheduling_wake_s(const struct scheduling *scheduling)
{
    return scheduling->loaded_to == NONE ? scheduler_wake_s(scheduling->scheduler) : 0;
}

static int begin_decision(struct books *books, struct arena *arena, int64_t now_s, struct tx *tx,
                          struct error *err)
{
    db_control(books_db(books), "SAVEPOINT decision");
    return tx_begin(tx, books, arena, now_s, err);
}

/* The books refuse only if they and the scheduler disagree, which is our mistake. That one job
 * waits, and the pool goes on. A failure of the database is left for the pass to find. */
static bool end_decision(struct db *db, bool accepted, const struct error *refusal)
{
    if (db_failure_code(db))
        return false;
    if (!accepted) {
        log_failure("recording a decision of the scheduler", refusal);
        db_roll_back(db, "ROLLBACK TO decision");
    }
    db_control(db, "RELEASE decision");
    return accepted;
}

static bool place(void *books, const struct scheduler_placement *chosen)
{
    arena_auto arena = {0};
    struct placed_node *nodes = ARENA_NEW(&arena, struct placed_node, chosen->node_count);
    const struct scheduler_standing *standing = &chosen->standing;
    struct placement placement = {
        chosen->job,
        chosen->provider,
        chosen->cluster,
        chosen->model,
        nodes,
        chosen->node_count,
        {standing->why, standing->shares_ppm, standing->usage_ppm},
    };
    struct tx tx;
    struct error err;

    for (size_t i = 0; i < chosen->node_count; i++)
        nodes[i] = (struct placed_node){chosen->nodes[i].name, chosen->nodes[i].gpus};
    bool accepted = begin_decision(books, &arena, chosen->assigned_at_s, &tx, &err) == 0 &&
                    books_place(&tx, &placement, &err) == 0;
    return end_decision(tx.db, accepted, &err);
}

static bool preempt(void *books, int64_t job, int64_t for_job, int64_t now_s)
{
    arena_auto arena = {0};
    struct tx tx;
    struct error err;

    bool accepted = begin_decision(books, &arena, now_s, &tx, &err) == 0 &&
                    books_preempt(&tx, job, for_job, &err) == 0;
    return end_decision(tx.db, accepted, &err);
}

int64_t scheduling_pass(struct scheduling *scheduling, int64_t real_s, struct error *err)
{
    arena_auto arena = {0};
    struct tx tx;

    if (scheduling_wake_s(scheduling) == NEVER)
        return 0;
    if (tx_begin(&tx, scheduling->books, &arena, real_s, err) < 0)
        return -1;

    if (scheduling->loaded_to != NONE) {
        scheduling->loaded_to = scheduling_rows_load_queue(
            scheduling->scheduler, &tx, scheduling->loaded_to, JOBS_LOADED_AT_ONCE);
        return db_failure(tx.db, err);
    }
    int64_t placed = scheduler_pass(scheduling->scheduler, tx.now_s,
                                    &(struct scheduler_actions){place, preempt, scheduling->books});
    return db_failure(tx.db, err) < 0 ? -1 : placed;
}
