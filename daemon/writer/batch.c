#include "daemon/writer/batch.h"

#include <sqlite3.h>
#include <stdlib.h>

#include "api/json/json_text.h"
#include "books/core/steps.h"
#include "books/core/timers.h"
#include "common/memory.h"
#include "common/timestamp.h"
#include "daemon/backups/restored.h"
#include "daemon/key_uses.h"
#include "daemon/monitoring/log.h"
#include "daemon/private/evidence.h"
#include "daemon/private/output.h"
#include "daemon/private/private.h"
#include "daemon/writer/daily_bytes.h"
#include "daemon/writer/reads/writer_reads.h"
#include "daemon/writer/replies.h"
#include "daemon/writer/scheduling.h"
#include "daemon/writer/trusted_clock.h"
#include "daemon/writer/waiting.h"

#define RETRY_AFTER_FAILURE_S 1
#define LATE_WAKE_S 60          /* later than this, the daemon has been frozen */
#define LOOK_AT_CLOCK_S 60      /* while it is in doubt */
#define PURGED_FOR_EACH_WRITE 4 /* more than the one that it adds, so that a backlog drains */

/* Anyone can be a stranger or an applicant, and an applicant can make an invitation. */
#define ROLES_UNVOUCHED (ROLE_STRANGER | ROLE_APPLICANT | ROLE_INVITED)

struct batcher {
    struct books *books;
    struct db *db;
    const struct private_key *ledger_key;
    struct scheduling *scheduling;
    bool scheduling_is_stale; /* it has followed entries that were then rolled back */
    int64_t queued_jobs_max;
    struct daily_bytes daily_bytes;
    struct key_uses *key_uses;
    struct trusted_clock clock;
    int64_t wake_s;       /* that the last batch asked for */
    bool may_be_restored; /* until it is known that no restore is pending */
    bool had_outage;      /* agents may have been unable to report since then */
    int64_t in_reach_s;   /* the pool time from which they could */
    int64_t put_off_s;    /* since when placing has been, or 0 */
    bool has_steps_left;
    struct write *waiting; /* for those */
    struct arena arena;    /* these two belong to the current input */
    struct tx tx;
};

static int begin_input(struct batcher *batcher, struct error *err)
{
    arena_free(&batcher->arena);
    return tx_begin(&batcher->tx, batcher->books, &batcher->arena, batcher->clock.now_s, err);
}

static bool next_timer(struct batcher *batcher, struct timer *timer)
{
    struct tx *tx = &batcher->tx;

    return books_next_timer(tx, batcher->in_reach_s + tx->policy->timers.startup_grace_s, timer);
}

/* A rehearsal has a clock of its own, and needs the real one only for the age of nonces. */
static void read_clock(struct batcher *batcher, struct clock_reading reading)
{
    bool was_in_doubt = batcher->clock.is_in_doubt;
    if (batcher->tx.pool->rehearsal)
        batcher->clock = trusted_clock_start(reading.real_s, reading);
    trusted_clock_read(&batcher->clock, reading);
    if (batcher->clock.is_in_doubt && !was_in_doubt)
        LOG(LOG_WARNING,
            "the clock has jumped; timers and placements wait for a signed write that agrees",
            log_int("by_seconds", reading.real_s - batcher->clock.now_s));
    batcher->had_outage |= was_in_doubt || reading.real_s - LATE_WAKE_S > batcher->wake_s;
}

/* After any outage, agents get the grace of a start before an attempt is given up. While the ledger
 * is ahead of the clock, their reports are refused. */
static void start_grace_if_due(struct batcher *batcher)
{
    const struct tx *tx = &batcher->tx;
    if (batcher->had_outage ||
        (!tx->pool->rehearsal && tx->last_at_s - SIGNATURE_SKEW_MAX_S > batcher->clock.now_s))
        batcher->in_reach_s = tx->now_s;
    batcher->had_outage = false;
}

/* Leaves a fresh tx at the pool's time. A timer needs no savepoint: if it fails, so must the batch,
 * or later inputs would overtake it. */
static int fire_due_timers(struct batcher *batcher, struct error *err)
{
    struct timer timer;

    while (begin_input(batcher, err) == 0) {
        if (batcher->clock.is_in_doubt || !next_timer(batcher, &timer) ||
            timer.due_s > batcher->tx.now_s)
            return db_failure(batcher->db, err);
        if (books_fire_timer(&batcher->tx, &timer, err) < 0 ||
            scheduling_follow(batcher->scheduling, &batcher->tx, err) < 0)
            return -1;
    }
    return -1;
}

/* Leaves a fresh tx too. */
static int place(struct batcher *batcher, struct error *err)
{
    if (scheduling_pass(batcher->scheduling, batcher->clock.now_s, err) < 0)
        return -1;
    return fire_due_timers(batcher, err);
}

static bool has_time_for_step(struct tx *tx, struct batch *batch)
{
    return batch->has_time && steps_are_left(tx, 0, tx->size) &&
           waiting_are_all(tx, batch->writes) && batch->has_time(batch);
}

/* Older work gets a step in each batch, and any work gets more while nobody waits for the commit.
 * Takes a fresh tx, and leaves one. */
static int step_and_place(struct batcher *batcher, struct batch *batch, int64_t first_entry,
                          struct error *err)
{
    struct tx *tx = &batcher->tx;
    for (bool is_owed = steps_are_left(tx, 0, first_entry - 1);
         is_owed || has_time_for_step(tx, batch); is_owed = false)
        if (waiting_take_step(tx, batcher->waiting, batch->writes, err) < 0 ||
            scheduling_follow(batcher->scheduling, tx, err) < 0 ||
            fire_due_timers(batcher, err) < 0)
            return -1;
    return waiting_puts_off_placing(tx, &batcher->put_off_s) ? 0 : place(batcher, err);
}

static void hear_provider(struct batcher *batcher, const struct request *req)
{
    if (req->tx->pool->rehearsal || req->actor.role != ROLE_PROVIDER)
        return;
    if (request_is_about_own_cluster(req))
        scheduling_heard(batcher->scheduling, req->params[0], req->params[1], req->tx->now_s);
    for (const struct named_cluster *named = req->clusters; named; named = named->next)
        scheduling_heard(batcher->scheduling, req->actor.provider, named->id, req->tx->now_s);
}

/* A refusal, or a mistake of ours, undoes this request alone. A failing disk fails the batch. */
static int apply_request(struct batcher *batcher, struct write *write, struct request *req,
                         struct error *err)
{
    db_control(batcher->db, "SAVEPOINT request");
    if (db_failure(batcher->db, err) < 0)
        return -1;
    if (write->trial_refusal)
        req->err = *write->trial_refusal;
    bool accepted =
        !write->trial_refusal &&
        (write->kind == ROUTE_WRITE ? request_apply : private_apply)(req, &write->request) == 0 &&
        daily_bytes_count(&batcher->daily_bytes, req, write->request.body_length) == 0;
    if (db_failure(batcher->db, err) < 0) {
        if (err->kind != ERROR_INTERNAL || !db_in_transaction(batcher->db))
            return -1;
        accepted = false;
        req->err = *err;
    }
    if (!accepted) {
        if (req->err.kind >= ERROR_INTERNAL)
            log_failure(req->route->pattern, &req->err);
        db_roll_back(batcher->db, "ROLLBACK TO request");
        db_control(batcher->db, "RELEASE request");
        write_refuse(write, &req->err);
        return 0;
    }
    db_control(batcher->db, "RELEASE request");
    write->erases = req->writer->erases;

    write_answer(write, req->status, req->tx->cause, buf_take(&req->reply));
    books_take_idleness(req->tx, req->writer->idleness);
    if (scheduling_follow(batcher->scheduling, &batcher->tx, err) < 0)
        return -1;
    hear_provider(batcher, req);
    return 0;
}

/* The refusals of those whom nobody vouches for must not take up room. */
static bool keeps_reply(const struct write *write, const struct actor *actor)
{
    return write->kind == ROUTE_WRITE && (write->entry != NONE || !(actor->role & ROLES_UNVOUCHED));
}

/* Before any other input, and so never while the time is in doubt. Takes a fresh tx, and leaves
 * one. */
static int enter_restore(struct batcher *batcher, bool has_write, struct error *err)
{
    struct tx *tx = &batcher->tx;
    struct timer timer;
    if (batcher->clock.is_in_doubt || !batcher->may_be_restored ||
        !(batcher->may_be_restored = restored_is_pending(tx)))
        return 0;
    if (!has_write && !(next_timer(batcher, &timer) && timer.due_s <= tx->now_s) &&
        batcher_counts(batcher, tx->now_s).queued_jobs == 0 && !steps_are_left(tx, 0, tx->size))
        return 0;
    if (restored_enter(tx, err) < 0 || scheduling_follow(batcher->scheduling, tx, err) < 0)
        return -1;
    return begin_input(batcher, err);
}

/* While the time is in doubt, a user's write that was signed at the clock's time confirms it.
 * One whom nobody vouches for cannot. Takes a fresh tx, and leaves one. */
static int confirm_time(struct batcher *batcher, const struct write *write, struct error *err)
{
    struct actor actor;
    int64_t before_s = batcher->clock.now_s;
    if (actor_identify(&batcher->tx, write->request.key, &actor, &(struct error){0}) < 0 ||
        (actor.role & ROLES_UNVOUCHED) ||
        !trusted_clock_confirm(&batcher->clock, write->request.created_s))
        return 0;
    LOG(LOG_WARNING, "a signed write agrees with the clock", log_text("user", actor.user));
    if ((batcher->clock.now_s < before_s && scheduling_reload(batcher->scheduling, err) < 0) ||
        begin_input(batcher, err) < 0 || enter_restore(batcher, true, err) < 0)
        return -1;
    batcher->in_reach_s = batcher->tx.now_s;
    return fire_due_timers(batcher, err);
}

/* An unknown key is told so whatever the time, unless the route is for strangers. */
static void refuse_in_doubt(struct batcher *batcher, struct write *write)
{
    struct error refusal;
    if ((write->route->roles & ROLE_STRANGER) ||
        actor_identify(&batcher->tx, write->request.key, &(struct actor){0}, &refusal) == 0)
        error_set(&refusal, ERROR_UNAVAILABLE, "clock_in_doubt", "",
                  "The pool's clock has jumped, or the pool was stopped for a while, and no user's "
                  "write has confirmed the time yet. Try again later.");
    write_refuse(write, &refusal);
}

static struct writer_context context_of(const struct batcher *batcher)
{
    return (struct writer_context){batcher->scheduling, batcher->ledger_key,
                                   batcher->queued_jobs_max, batcher->clock.is_in_doubt};
}

/* Takes a fresh tx, and leaves one. */
static int run_write(struct batcher *batcher, struct write *write, struct error *err)
{
    struct writer_context context = context_of(batcher);
    struct request *req =
        &(struct request){&daemon_admission_hooks, &context, .tx = &batcher->tx,
                          .route = write->route, .parsed_body = write->parsed_body};
    if (batcher->clock.is_in_doubt && confirm_time(batcher, write, err) < 0)
        return -1;
    if (replies_recall(req->tx, write, batcher->clock.now_s)) {
        write->last_entry = write->entry;
        return 0;
    }
    if (batcher->clock.is_in_doubt) {
        refuse_in_doubt(batcher, write);
        return 0;
    }

    memcpy(req->params, write->params, sizeof req->params);
    int result = apply_request(batcher, write, req, err);
    request_release(req);
    if (result < 0)
        return -1;
    if (keeps_reply(write, &req->actor))
        replies_store(req->tx, write, batcher->clock.now_s);

    /* The write may have moved a rehearsal's clock, or a quota's end. */
    if (fire_due_timers(batcher, err) < 0)
        return -1;
    write->last_entry = req->tx->size - 1;
    /* A rehearsal must come out the same however its writes happen to be batched. */
    return req->tx->pool->rehearsal ? place(batcher, err) : 0;
}

static void find_changed_clusters(struct tx *tx, int64_t first_entry, struct cluster_note **changed)
{
    const char *provider, *cluster;
    db_rows_auto rows =
        DB_QUERY(tx, "SELECT provider, id FROM clusters WHERE version >= ?1", db_int(first_entry));

    while (DB_NEXT(&rows, into_text(&provider), into_text(&cluster)))
        cluster_notes_add(changed, provider, cluster);
}

static int64_t next_wake_s(struct batcher *batcher)
{
    struct timer timer;

    if (batcher->tx.pool->rehearsal)
        return NEVER;
    if (batcher->clock.is_in_doubt)
        return batcher->clock.last.real_s + LOOK_AT_CLOCK_S;
    if (batcher->has_steps_left)
        return 0;
    int64_t expiry_s =
        min64(evidence_next_expiry_s(&batcher->tx), output_next_expiry_s(&batcher->tx));
    return min64(next_timer(batcher, &timer) ? timer.due_s : NEVER,
                 min64(scheduling_wake_s(batcher->scheduling), expiry_s));
}

static int run_inputs(struct batcher *batcher, struct batch *batch, struct error *err)
{
    struct tx *tx = &batcher->tx;
    int64_t write_count = 0;

    if (batcher->scheduling_is_stale && scheduling_load(batcher->scheduling, err) < 0)
        return -1;
    batcher->scheduling_is_stale = false;
    db_control(batcher->db, "BEGIN IMMEDIATE");
    if (begin_input(batcher, err) < 0)
        return -1;
    int64_t first_entry = tx->size;
    if (enter_restore(batcher, batch->writes, err) < 0)
        return -1;
    start_grace_if_due(batcher);

    for (const struct cluster_note *note = batch->heard; note; note = note->next)
        scheduling_heard(batcher->scheduling, note->provider, note->cluster, tx->now_s);
    if (fire_due_timers(batcher, err) < 0)
        return -1;
    for (struct write *write = batch->writes; write; write = write->next, write_count++) {
        if (run_write(batcher, write, err) < 0)
            return -1;
        if (!write->next && batch->top_up)
            batch->top_up(batch);
    }
    if (!tx->pool->rehearsal && !batcher->clock.is_in_doubt &&
        step_and_place(batcher, batch, first_entry, err) < 0)
        return -1;

    replies_purge(tx, write_count * PURGED_FOR_EACH_WRITE, batcher->clock.now_s);
    evidence_expire(tx);
    output_expire(tx);
    if (tx->size > first_entry) {
        find_changed_clusters(tx, first_entry, &batch->changed);
        key_uses_save_some(batcher->key_uses, tx);
    }
    batcher->has_steps_left = steps_are_left(tx, 0, tx->size);
    batch->wake_s = next_wake_s(batcher);
    batcher->wake_s = max64(batch->wake_s, batcher->clock.now_s);
    return db_failure(batcher->db, err);
}

/* These come before the commit's record is whole. After any other failure, a failed sync above all,
 * the commit may yet be there at the next start. */
static bool commit_surely_failed(const struct db *db)
{
    int code = db_failure_code(db);

    return code == SQLITE_FULL || code == SQLITE_IOERR_WRITE;
}

static void refuse_for_now(struct write *write)
{
    struct error refusal;

    error_set(&refusal, ERROR_UNAVAILABLE, "unavailable", "",
              "The pool could not write its books, and nothing has changed. Try again shortly, "
              "and tell the operator if this goes on.");
    write_refuse(write, &refusal);
}

static enum batch_outcome abandon(struct batcher *batcher, struct batch *batch)
{
    db_roll_back(batcher->db, "ROLLBACK");
    batcher->scheduling_is_stale = true;
    for (struct write *write = batch->writes; write; write = write->next)
        if (!steps_are_left(&batcher->tx, write->entry, write->entry))
            refuse_for_now(write);
    waiting_exchange(&batcher->tx, &batcher->waiting, &batch->writes);
    waiting_turn_away(&batcher->waiting, &batch->writes);
    cluster_notes_clear(&batch->changed);
    batcher->had_outage = true;
    batch->wake_s = batcher->clock.last.real_s + RETRY_AFTER_FAILURE_S;
    return BATCH_FAILED;
}

static void finish_erasing(struct batcher *batcher, struct batch *batch)
{
    struct error refusal;
    bool erases = false;

    for (const struct write *write = batch->writes; write; write = write->next)
        erases |= write->erases;
    if (!erases || db_truncate_log(batcher->db))
        return;
    error_set(
        &refusal, ERROR_UNAVAILABLE, "unavailable", "",
        "It is deleted, but a copy may remain in the database's log. Erase it again shortly.");
    for (struct write *write = batch->writes; write; write = write->next)
        if (write->erases)
            write_refuse(write, &refusal);
}

enum batch_outcome batch_run(struct batcher *batcher, struct batch *batch, struct error *err)
{
    read_clock(batcher, batch->clock);
    if (run_inputs(batcher, batch, err) < 0)
        return abandon(batcher, batch);
    db_control(batcher->db, "COMMIT");
    if (db_failure(batcher->db, err) < 0)
        return commit_surely_failed(batcher->db) ? abandon(batcher, batch) : BATCH_UNKNOWN;
    finish_erasing(batcher, batch);
    if (batcher->has_steps_left || batcher->waiting)
        waiting_exchange(&batcher->tx, &batcher->waiting, &batch->writes);
    if (batcher->clock.is_in_doubt)
        waiting_turn_away(&batcher->waiting, &batch->writes);
    return BATCH_COMMITTED;
}

void batcher_read(struct batcher *batcher, struct write *read)
{
    if (batcher->scheduling_is_stale)
        refuse_for_now(read);
    else
        writer_read_answer(read, batcher->books, context_of(batcher),
                           read->route->has_dry_run ? batcher->clock.last.real_s
                                                    : batcher->clock.now_s);
}

void batcher_limit_tenants(struct batcher *batcher, int64_t queued_jobs, int64_t daily_mib)
{
    batcher->queued_jobs_max = queued_jobs;
    batcher->daily_bytes.most = daily_mib == NONE ? NONE : daily_mib << 20;
}

struct scheduler_counts batcher_counts(struct batcher *batcher, int64_t real_s)
{
    return scheduler_counts(scheduling_scheduler(batcher->scheduling), real_s);
}

struct key_uses *batcher_key_uses(const struct batcher *batcher)
{
    return batcher->key_uses;
}

uint64_t batcher_progress(const struct batcher *batcher)
{
    return db_statements_run(batcher->db);
}

int64_t batcher_now_s(const struct batcher *batcher)
{
    return batcher->clock.now_s;
}

bool batcher_doubts_time(const struct batcher *batcher)
{
    return batcher->clock.is_in_doubt;
}

void batcher_note_stop(struct batcher *batcher, struct clock_reading reading)
{
    trusted_clock_read(&batcher->clock, reading);
    if (!batcher->tx.pool->rehearsal)
        DB_RUN(&batcher->tx, "INSERT OR REPLACE INTO last_stop (one, at) VALUES (1, ?1)",
               db_int(batcher->clock.now_s));
    key_uses_save_all(batcher->key_uses, &batcher->tx);
}

static int64_t last_known_s(struct tx *tx)
{
    int64_t stopped_at_s = NONE;
    DB_GET(tx, "SELECT at FROM last_stop", into_int(&stopped_at_s));
    return max64(stopped_at_s, tx->last_at_s);
}

struct batcher *batcher_create(struct books *books, const struct private_key *ledger_key,
                               struct clock_reading reading, struct error *err)
{
    struct batcher *batcher = xcalloc(1, sizeof *batcher);

    batcher->books = books;
    batcher->ledger_key = ledger_key;
    batcher->db = books_db(books);
    batcher->scheduling = scheduling_create(books);
    batcher->key_uses = key_uses_create();
    batcher->clock.now_s = reading.real_s;
    batcher->wake_s = NEVER;
    batcher_limit_tenants(batcher, NONE, NONE);
    if (begin_input(batcher, err) < 0 || scheduling_load(batcher->scheduling, err) < 0) {
        batcher_destroy(batcher);
        return NULL;
    }
    batcher->had_outage = batcher->may_be_restored = true;
    batcher->clock = trusted_clock_start(last_known_s(&batcher->tx), reading);
    batcher->clock.is_in_doubt = false; /* so that the first batch tells of it */
    return batcher;
}

void batcher_destroy(struct batcher *batcher)
{
    scheduling_destroy(batcher->scheduling);
    daily_bytes_free(&batcher->daily_bytes);
    key_uses_destroy(batcher->key_uses);
    arena_free(&batcher->arena);
    free(batcher);
}
