#include "daemon/writer/writer.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
#include <utlist.h>

#include "common/memory.h"
#include "common/timestamp.h"
#include "daemon/clock.h"
#include "daemon/monitoring/log.h"
#include "daemon/monitoring/metrics.h"

#define BATCH_WRITES_MAX 256
#define BATCH_OPEN_NS 50000000 /* after which it takes no more writes */
#define STEPS_OPEN_NS 30000000 /* or further steps */

struct writer {
    struct batcher *batcher;
    uint64_t progress_at_pulse; /* the loop's own */

    struct metrics *metrics;
    struct writer_handler handler;
    pthread_t thread;

    uv_async_t has_answers;

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t has_work;
    struct fair_queue *writes, *reads;
    struct write *answered;
    struct cluster_note *heard, *changed;
    uint64_t pulse_asked_ns; /* 0 once it is answered */
    struct scheduler_counts counts;
    bool doubts_time;
    bool stopping;
};

struct open_batch {
    struct batch batch; /* first, so that top_up finds the rest */
    struct writer *writer;
    uint64_t began_ns;
    int64_t write_count, write_count_max;
};

static bool has_work(const struct writer *writer, int64_t wake_s)
{
    return fair_queue_waiting(writer->writes) > 0 || fair_queue_waiting(writer->reads) > 0 ||
           writer->heard || writer->stopping || clock_real_s() >= wake_s;
}

static void wait_for_work(struct writer *writer, int64_t wake_s)
{
    for (;;) {
        if (writer->pulse_asked_ns)
            writer->counts = batcher_counts(writer->batcher, clock_real_s());
        writer->pulse_asked_ns = 0;
        if (has_work(writer, wake_s))
            return;
        if (wake_s == NEVER)
            pthread_cond_wait(&writer->has_work, &writer->mutex);
        else
            pthread_cond_timedwait(&writer->has_work, &writer->mutex, &(struct timespec){wake_s});
    }
}

static struct write *take_next(struct fair_queue *queue)
{
    struct turn *turn = fair_queue_take(queue);

    if (!turn)
        return NULL;
    fair_queue_finish(queue, turn);
    return turn->owner;
}

static void add_next_write(struct open_batch *open)
{
    struct write *write = take_next(open->writer->writes);

    if (!write)
        return;
    DL_APPEND(open->batch.writes, write);
    open->write_count++;
}

/* One at a time, since a write's cost is known only once it has run. */
static void top_up(struct batch *batch)
{
    struct open_batch *open = (struct open_batch *)batch;

    if (open->write_count >= open->write_count_max || uv_hrtime() - open->began_ns > BATCH_OPEN_NS)
        return;
    pthread_mutex_lock(&open->writer->mutex);
    add_next_write(open);
    pthread_mutex_unlock(&open->writer->mutex);
}

/* Fewer commits make long work quicker, but nobody should wait for that. */
static bool has_time(struct batch *batch)
{
    const struct open_batch *open = (struct open_batch *)batch;
    struct writer *writer = open->writer;
    if (uv_hrtime() - open->began_ns > STEPS_OPEN_NS)
        return false;
    pthread_mutex_lock(&writer->mutex);
    bool is_awaited =
        fair_queue_waiting(writer->writes) > 0 || fair_queue_waiting(writer->reads) > 0;
    pthread_mutex_unlock(&writer->mutex);
    return !is_awaited;
}

/* False when it is time to stop. */
static bool open_next(struct writer *writer, struct open_batch *open, struct write **read)
{
    pthread_mutex_lock(&writer->mutex);
    wait_for_work(writer, open->batch.wake_s);
    *open = (struct open_batch){
        .batch = {.clock = clock_read(),
                  .heard = writer->heard,
                  .top_up = top_up,
                  .has_time = has_time},
        .writer = writer,
        .began_ns = uv_hrtime(),
        .write_count_max = min64(fair_queue_waiting(writer->writes), BATCH_WRITES_MAX),
    };
    writer->heard = NULL;
    add_next_write(open);
    *read = take_next(writer->reads);
    bool stopping = writer->stopping;
    pthread_mutex_unlock(&writer->mutex);
    return !stopping;
}

static void hand_back(struct writer *writer, struct batch *batch)
{

    pthread_mutex_lock(&writer->mutex);
    DL_CONCAT(writer->answered, batch->writes);
    DL_CONCAT(writer->changed, batch->changed);
    writer->doubts_time = batcher_doubts_time(writer->batcher);
    pthread_mutex_unlock(&writer->mutex);
    uv_async_send(&writer->has_answers);
}

static void answer(struct writer *writer, struct write *read)
{
    batcher_read(writer->batcher, read);
    pthread_mutex_lock(&writer->mutex);
    DL_APPEND(writer->answered, read);
    pthread_mutex_unlock(&writer->mutex);
    uv_async_send(&writer->has_answers);
}

static void run_batch(struct writer *writer, struct open_batch *open)
{
    struct error err;
    enum batch_outcome outcome = batch_run(writer->batcher, &open->batch, &err);

    if (outcome == BATCH_UNKNOWN) {
        /* Any answer could be a lie. The clients' retries will learn the truth. */
        log_failure("stopping, since a commit may or may not be on disk", &err);
        log_stop();
        _exit(EXIT_FAILURE);
    }
    if (outcome == BATCH_FAILED)
        log_failure("a batch was rolled back", &err);
    metrics_count_batch(writer->metrics, outcome == BATCH_COMMITTED, open->write_count,
                        (int64_t)(uv_hrtime() - open->began_ns) / 1000);
}

static void *write_batches(void *context)
{
    struct writer *writer = context;
    struct open_batch open = {.batch.wake_s = 0};
    struct write *read;

    while (open_next(writer, &open, &read)) {
        run_batch(writer, &open);
        cluster_notes_clear(&open.batch.heard);
        hand_back(writer, &open.batch);
        if (read)
            answer(writer, read);
    }
    assert(!open.batch.writes && !read);
    cluster_notes_clear(&open.batch.heard);
    return NULL;
}

static void deliver(uv_async_t *async)
{
    struct writer *writer = async->data;

    pthread_mutex_lock(&writer->mutex);
    struct write *answered = writer->answered;
    struct cluster_note *changed = writer->changed;
    writer->answered = NULL;
    writer->changed = NULL;
    pthread_mutex_unlock(&writer->mutex);

    for (const struct cluster_note *note = changed; note; note = note->next)
        writer->handler.cluster_changed(writer->handler.context, note->provider, note->cluster);
    cluster_notes_clear(&changed);
    while (answered) {
        struct write *write = answered;
        answered = write->next;
        writer->handler.answered(write);
    }
}

struct writer *writer_start(uv_loop_t *loop, struct batcher *batcher, struct metrics *metrics,
                            const struct writer_handler *handler)
{
    struct writer *writer = xcalloc(1, sizeof *writer);

    writer->batcher = batcher;
    writer->metrics = metrics;
    writer->handler = *handler;
    writer->writes = fair_queue_create(1);
    writer->reads = fair_queue_create(1);
    writer->counts = batcher_counts(batcher, clock_real_s());
    pthread_mutex_init(&writer->mutex, NULL);
    pthread_cond_init(&writer->has_work, NULL);
    uv_async_init(loop, &writer->has_answers, deliver);
    writer->has_answers.data = writer;
    int failure = pthread_create(&writer->thread, NULL, write_batches, writer);
    assert(!failure);
    return writer;
}

static void on_closed(uv_handle_t *handle)
{
    struct writer *writer = handle->data;

    cluster_notes_clear(&writer->changed);
    fair_queue_destroy(writer->writes);
    fair_queue_destroy(writer->reads);
    pthread_cond_destroy(&writer->has_work);
    pthread_mutex_destroy(&writer->mutex);
    free(writer);
}

static void unlock_and_wake(struct writer *writer)
{
    pthread_mutex_unlock(&writer->mutex);
    pthread_cond_signal(&writer->has_work);
}

void writer_stop(struct writer *writer)
{
    pthread_mutex_lock(&writer->mutex);
    writer->stopping = true;
    unlock_and_wake(writer);
    pthread_join(writer->thread, NULL);
    uv_close((uv_handle_t *)&writer->has_answers, on_closed);
}

int writer_submit(struct writer *writer, struct write *write, const struct party *party,
                  struct turn *turn, struct error *err)
{
    struct fair_queue *queue = write->kind == ROUTE_WRITER_READ ? writer->reads : writer->writes;

    pthread_mutex_lock(&writer->mutex);
    int result = fair_queue_check_room(queue, party, err);
    if (result == 0)
        fair_queue_add(queue, party, turn, write);
    unlock_and_wake(writer);
    return result;
}

void writer_hear(struct writer *writer, const char *provider, const char *cluster)
{
    pthread_mutex_lock(&writer->mutex);
    cluster_notes_add(&writer->heard, provider, cluster);
    unlock_and_wake(writer);
}

bool writer_take_pulse(struct writer *writer)
{
    pthread_mutex_lock(&writer->mutex);
    bool answered = !writer->pulse_asked_ns;
    if (answered)
        writer->pulse_asked_ns = uv_hrtime();
    unlock_and_wake(writer);

    uint64_t before = writer->progress_at_pulse;
    writer->progress_at_pulse = batcher_progress(writer->batcher);
    return answered || writer->progress_at_pulse != before;
}

struct writer_status writer_status(struct writer *writer)
{
    pthread_mutex_lock(&writer->mutex);
    uint64_t stalled_ns = writer->pulse_asked_ns ? uv_hrtime() - writer->pulse_asked_ns : 0;
    struct writer_status status = {
        fair_queue_waiting(writer->writes), fair_queue_waiting(writer->reads),
        (int64_t)(stalled_ns / 1000000000), writer->counts, writer->doubts_time};
    pthread_mutex_unlock(&writer->mutex);
    return status;
}
