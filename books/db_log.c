/* SQLite starts the log again only when all of it has been moved, which never happens behind a
 * writer that goes on. So the thread catches up in rounds, and the writer moves the last pages.
 *
 * Before SQLite 3.51.3, a checkpoint that begins just as another connection starts the log again
 * can lose commits. Here a round begins only after a commit that has yet to be moved, and nothing
 * else moves any until it ends, so the log cannot start again under it. */
#include "books/db_log.h"

#include <pthread.h>
#include <sqlite3.h>
#include <stdlib.h>

#include "common/memory.h"

#define BEGIN_PAGES 12000
#define LAST_PAGES 500   /* so few are left to the writer */
#define ROUNDS_MAX 4     /* or however many there are after these */
#define WAIT_PAGES 48000 /* the writer waits, if the disk cannot keep up */

struct log_mover {
    sqlite3 *writer, *own;
    pthread_t thread;

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t changed;
    bool is_moving, stopping;
    int rounds, moved_pages;
};

/* Returns how many of the log's pages are now in the database, or -1. */
static int move(sqlite3 *handle)
{
    int moved_pages;
    int code =
        sqlite3_wal_checkpoint_v2(handle, "main", SQLITE_CHECKPOINT_PASSIVE, NULL, &moved_pages);
    return code == SQLITE_OK ? moved_pages : -1;
}

static void *move_rounds(void *context)
{
    struct log_mover *mover = context;
    pthread_mutex_lock(&mover->mutex);
    while (!mover->stopping) {
        if (!mover->is_moving) {
            pthread_cond_wait(&mover->changed, &mover->mutex);
            continue;
        }
        pthread_mutex_unlock(&mover->mutex);
        int moved_pages = move(mover->own);
        pthread_mutex_lock(&mover->mutex);
        mover->moved_pages = moved_pages;
        mover->is_moving = false;
        pthread_cond_broadcast(&mover->changed);
    }
    pthread_mutex_unlock(&mover->mutex);
    return NULL;
}

/* A round that failed tells nothing of what is left, so the writer makes the next try. */
static bool round_may_begin(const struct log_mover *mover, int pages)
{
    return mover->moved_pages >= 0 && pages - mover->moved_pages > LAST_PAGES &&
           mover->rounds < ROUNDS_MAX;
}

static int after_commit(void *context, sqlite3 *writer, const char *database, int pages)
{
    struct log_mover *mover = context;
    (void)database;
    if (pages >= WAIT_PAGES)
        log_mover_wait(mover);

    pthread_mutex_lock(&mover->mutex);
    bool is_due = !mover->is_moving && pages >= BEGIN_PAGES;
    bool begins_round = is_due && round_may_begin(mover, pages);
    if (pages < BEGIN_PAGES)
        mover->rounds = mover->moved_pages = 0;
    if (begins_round) {
        mover->rounds++;
        mover->is_moving = true;
        pthread_cond_broadcast(&mover->changed);
    }
    pthread_mutex_unlock(&mover->mutex);
    if (is_due && !begins_round)
        move(writer);
    return SQLITE_OK;
}

struct log_mover *log_mover_start(sqlite3 *writer, struct error *err)
{
    sqlite3 *own;
    int code = sqlite3_open_v2(sqlite3_db_filename(writer, "main"), &own,
                               SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    if (code == SQLITE_OK)
        code =
            sqlite3_exec(own, "PRAGMA synchronous = FULL; PRAGMA user_version", NULL, NULL, NULL);
    if (code != SQLITE_OK) {
        sqlite3_close(own);
        (void)fail_system(err, "Cannot open the database again: %s.", sqlite3_errstr(code));
        return NULL;
    }

    struct log_mover *mover = xcalloc(1, sizeof *mover);
    mover->writer = writer;
    mover->own = own;
    pthread_mutex_init(&mover->mutex, NULL);
    pthread_cond_init(&mover->changed, NULL);
    int failure = pthread_create(&mover->thread, NULL, move_rounds, mover);
    assert(!failure);
    sqlite3_wal_hook(writer, after_commit, mover);
    return mover;
}

void log_mover_wait(struct log_mover *mover)
{
    if (!mover)
        return;
    pthread_mutex_lock(&mover->mutex);
    while (mover->is_moving)
        pthread_cond_wait(&mover->changed, &mover->mutex);
    pthread_mutex_unlock(&mover->mutex);
}

void log_mover_stop(struct log_mover *mover)
{
    if (!mover)
        return;
    sqlite3_wal_hook(mover->writer, NULL, NULL);
    pthread_mutex_lock(&mover->mutex);
    mover->stopping = true;
    pthread_cond_broadcast(&mover->changed);
    pthread_mutex_unlock(&mover->mutex);
    pthread_join(mover->thread, NULL);
    sqlite3_close(mover->own);
    pthread_cond_destroy(&mover->changed);
    pthread_mutex_destroy(&mover->mutex);
    free(mover);
}
