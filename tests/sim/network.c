/* Carries writes to the daemon in batches of any size and order, and their answers back. Whoever
 * gets no answer, or a 503, tries again under the same nonce. */
#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

#include "common/timestamp.h"
#include "tests/sim/disk.h"
#include "tests/sim/world.h"

#define RETRIES_FOR_S (23 * HOUR_S)

struct parcel {
    struct sent *sent;
    int64_t due_step;
    bool is_altered; /* another body, under a nonce that is used up */
    struct parcel *prev, *next;
};

static struct parcel *post(struct world *world, struct sent *sent, int64_t delay_steps)
{
    struct parcel *parcel = ARENA_NEW(&world->model.arena, struct parcel, 1);

    *parcel = (struct parcel){sent, world->step + delay_steps};
    DL_APPEND(world->parcels, parcel);
    return parcel;
}

static struct sent *write_out(struct world *world, struct message message, const json_t *body)
{
    char *text = body ? json_dumps(body, JSON_COMPACT | JSON_REAL_PRECISION(6)) : NULL;

    message.body = arena_strdup(&world->model.arena, text);
    free(text);
    return model_note_sent(&world->model, message);
}

const struct sent *network_send(struct world *world, const char *user, const char *method,
                                const char *path, json_t *body)
{
    struct sent *sent = write_out(world, (struct message){user, method, path}, body);

    post(world, sent, 0);
    if (!world->is_calm && random_percent(4))
        post(world, sent, random_between(0, 2));
    json_decref(body);
    return sent;
}

const struct sent *network_send_badly(struct world *world, const char *user, const char *path,
                                      json_t *body)
{
    static const struct fate {
        const char *name;
        int copies, delay_steps;
    } fates[] = {{"lost", 0}, {"late", 1, 30}, {"doubled", 2, 4}};

    if (world->is_calm || random_percent(70))
        return network_send(world, user, "POST", path, body);
    struct sent *sent = NULL;
    struct fate fate = RANDOM_OF(fates);
    count_event("reports %s", fate.name);
    for (int copy = 0; copy < fate.copies; copy++) {
        sent = write_out(world, (struct message){user, "POST", path}, body);
        post(world, sent, random_between(0, fate.delay_steps));
    }
    json_decref(body);
    return sent;
}

static void add_write(struct world *world, struct batch *batch, struct parcel *parcel,
                      struct arena *arena)
{
    struct message message = parcel->sent->message;

    if (parcel->is_altered)
        message.body = "{\"altered\":true}";
    struct write *write = pool_receive(&world->pool, &message, arena);
    write->owner = parcel;
    if (world->is_calm || random_percent(80))
        DL_APPEND(batch->writes, write);
    else
        DL_PREPEND(batch->writes, write);
}

static void gather(struct world *world, struct batch *batch, struct arena *arena)
{
    int64_t room = world->is_calm || random_percent(70) ? 256 : random_between(0, 3);
    struct parcel *parcel, *next;

    DL_FOREACH_SAFE(world->parcels, parcel, next)
    {
        if (parcel->due_step > world->step || room-- <= 0)
            continue;
        DL_DELETE(world->parcels, parcel);
        if (parcel->is_altered && !parcel->sent->first_answer.status)
            continue; /* a restore has freed its nonce */
        if (parcel->sent->first_sent_s == NONE)
            parcel->sent->first_sent_s = world->pool.rig.real_s;
        if (world->true_s - parcel->sent->first_sent_s < RETRIES_FOR_S)
            add_write(world, batch, parcel, arena);
    }
}

static void check_statuses(const struct sent *sent, const json_t *reply)
{
    const json_t *result;
    size_t i;

    json_array_foreach (json_object_get(reply, "results"), i, result) {
        const char *status = text_in(result, "status"), *code = text_in(result, "code");
        bool counts = text_equal(status, "accepted") || text_equal(status, "flagged");

        REQUIRE(text_equal(counts ? NULL : status, sent->statuses[i]), "charged once",
                "Report %zu of entry %" PRId64 " is %s.", i, sent->entry, status);
        count_event("report %s", code ? code : status);
    }
}

static void check_refund(const struct sent *sent)
{
    json_auto_t *order = json_loads(sent->message.body, 0, NULL);
    int64_t asked = max64(money_in(order, "amount"), int_in(order, "gpu_seconds"));

    if (asked != NONE)
        REQUIRE_EQUAL(sent->refunded, asked, "refund", sent->message.path);
}

static void check_first_answer(struct world *world, struct sent *sent, const struct write *write)
{
    json_auto_t *reply = json_loads(write->reply, 0, NULL);

    REQUIRE(write->status < ERROR_INTERNAL, "no mistakes", "%s %s: %s", sent->message.path,
            write->request.body, write->reply);
    if (text_equal(sent->message.path, RECALL_PATH))
        restores_check_answer(&world->model, sent, reply);
    if (write->status >= ERROR_MALFORMED)
        count_event("refused: %s", text_in(reply, "code"));
    else if (sent->statuses)
        check_statuses(sent, reply);
    else if (strstr(sent->message.path, "/refund"))
        check_refund(sent);
    /* A key that is not known yet uses up no nonce. */
    if (write->status != ERROR_UNAUTHENTICATED)
        sent->first_answer =
            (struct answer){write->status, arena_strdup(&world->model.arena, write->reply)};
}

static void take_answer(struct world *world, const struct write *write)
{
    const struct parcel *parcel = write->owner;
    struct sent *sent = parcel->sent;

    if (world->model.is_traced)
        printf("%s %s: %d %.200s\n", sent->message.user, sent->message.path, write->status,
               write->reply);
    if (parcel->is_altered) {
        REQUIRE_EQUAL(write->status, ERROR_CONFLICT, "applied once", "a nonce used again");
        count_event("nonce used for another request");
        return;
    }
    if (write->status == ERROR_UNAVAILABLE && world->pool.rig.real_s < world->true_s) {
        count_event("refused while the clock is behind");
        post(world, sent, 1);
        return;
    }
    if (write->status == ERROR_UNAUTHENTICATED && sent->entry != NONE)
        return; /* its twin came later in the batch, after the key */
    REQUIRE_EQUAL(write->entry, sent->entry, "all or nothing", sent->message.path);
    if (sent->first_answer.status) {
        REQUIRE(write->status == sent->first_answer.status &&
                    text_equal(write->reply, sent->first_answer.text),
                "applied once", "A retry got %s after %s.", write->reply, sent->first_answer.text);
        count_event("retry got the first answer");
    } else {
        check_first_answer(world, sent, write);
    }
    if (!world->is_calm && sent->first_answer.status && random_percent(8)) {
        struct parcel *again = post(world, sent, random_between(1, 10));
        again->is_altered = random_percent(15);
    }
}

static int64_t clock_time_s(const struct world *world)
{
    return world->is_rehearsal ? world->model.clock_s
                               : min64(world->true_s, world->pool.rig.real_s);
}

/* A grace runs by the pool's clock, so it begins again if that steps back to before its start. */
static void note_batch(struct world *world)
{
    struct model *model = &world->model;

    model->batch_entry = model->ledger.size;
    model->batch_s = clock_time_s(world);
    model->in_reach_s = min64(model->in_reach_s, max64(model->at_s, model->batch_s));
}

void world_restart(struct world *world, bool is_gentle)
{
    if (is_gentle) {
        pool_stop(&world->pool);
        disk_mend();
        count_event("restart: after a stop");
    } else if (random_percent(50)) {
        pool_kill(&world->pool);
        count_event("restart: after a kill");
    } else {
        pool_kill(&world->pool);
        disk_lose_power(random_between(DISK_LOSES_ALL, DISK_TEARS));
        count_event("restart: after a power cut");
    }
    pool_start(&world->pool);
    world->scheduler_is_stale = false;
    for (int i = 0; i < TENANTS; i++) {
        struct tenant *tenant = &world->model.tenants[i];
        tenant->has_run |= tenant->usage_lags;
        tenant->usage_lags = false;
    }
}

void network_deliver(struct world *world)
{
    arena_auto arena = {0};
    struct batch batch = {.heard = world->heard};

    note_batch(world);
    world->heard = NULL;
    gather(world, &batch, &arena);
    enum batch_outcome outcome = pool_run(&world->pool, &batch);
    bool has_died = outcome == BATCH_UNKNOWN || disk_has_stopped();
    world->scheduler_is_stale = outcome == BATCH_FAILED;
    count_event("batch %s", has_died                  ? "cut short"
                            : outcome == BATCH_FAILED ? "failed"
                                                      : "committed");
    if (has_died)
        world_restart(world, false);

    model_follow(&world->model, &world->pool);
    if (has_died || outcome == BATCH_FAILED)
        world->model.in_reach_s = max64(world->model.at_s, clock_time_s(world));
    if (world->scheduler_is_stale)
        REQUIRE_EQUAL(world->model.ledger.size, world->model.batch_entry, "all or nothing",
                      "a failed batch");
    for (struct write *write = batch.writes; write; write = write->next) {
        struct parcel *parcel = write->owner;

        if (world->scheduler_is_stale)
            REQUIRE_EQUAL(write->status, ERROR_UNAVAILABLE, "all or nothing", "a failed batch");
        if (has_died || outcome == BATCH_FAILED)
            DL_APPEND(world->parcels, parcel);
        else
            take_answer(world, write);
        free(write->reply);
    }
}
