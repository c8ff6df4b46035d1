#include "daemon/key_uses.h"

#include <pthread.h>
#include <uthash.h>
#include <utlist.h>

#include "common/memory.h"
#include "common/timestamp.h"

#define SAVED_IN_BATCH_MAX 16

struct use {
    const char *key;
    int64_t at_s;
    int64_t due_s;           /* a use from then on is to be saved */
    struct use *prev, *next; /* among those to save; `prev` is NULL if it is not one */
    UT_hash_handle hh;
};

struct key_uses {
    pthread_mutex_t mutex; /* guards the rest */
    struct arena arena;
    struct use *all, *to_save;
};

struct key_uses *key_uses_create(void)
{
    struct key_uses *uses = xcalloc(1, sizeof *uses);

    pthread_mutex_init(&uses->mutex, NULL);
    return uses;
}

void key_uses_destroy(struct key_uses *uses)
{
    HASH_CLEAR(hh, uses->all);
    arena_free(&uses->arena);
    pthread_mutex_destroy(&uses->mutex);
    free(uses);
}

void key_uses_note(struct key_uses *uses, const char *key, int64_t at_s)
{
    struct use *use;

    pthread_mutex_lock(&uses->mutex);
    HASH_FIND_STR(uses->all, key, use);
    if (!use) {
        use = ARENA_NEW(&uses->arena, struct use, 1);
        use->key = arena_strdup(&uses->arena, key);
        HASH_ADD_KEYPTR(hh, uses->all, use->key, strlen(use->key), use);
    }
    use->at_s = at_s;
    if (!use->prev && at_s >= use->due_s)
        DL_APPEND(uses->to_save, use);
    pthread_mutex_unlock(&uses->mutex);
}

int64_t key_uses_last_s(struct key_uses *uses, struct tx *tx, const char *key)
{
    const struct use *use;

    pthread_mutex_lock(&uses->mutex);
    HASH_FIND_STR(uses->all, key, use);
    int64_t at_s = use ? use->at_s : NONE;
    pthread_mutex_unlock(&uses->mutex);
    if (at_s == NONE)
        DB_GET(tx, "SELECT at FROM key_uses WHERE public_key = ?1", db_text(key), into_int(&at_s));
    return at_s;
}

static void save(struct tx *tx, const struct use *use)
{
    DB_RUN(tx,
           "INSERT INTO key_uses (public_key, at) VALUES (?1, ?2)"
           " ON CONFLICT DO UPDATE SET at = ?2 WHERE at != ?2",
           db_text(use->key), db_int(use->at_s));
}

/* Gives a copy, so that the disk is not waited for under the lock. */
static bool take_next(struct key_uses *uses, struct use *copy)
{
    pthread_mutex_lock(&uses->mutex);
    struct use *use = uses->to_save;
    if (use) {
        DL_DELETE(uses->to_save, use);
        use->prev = NULL;
        use->due_s = use->at_s + HOUR_S;
        *copy = *use;
    }
    pthread_mutex_unlock(&uses->mutex);
    return use;
}

void key_uses_save_some(struct key_uses *uses, struct tx *tx)
{
    struct use use;

    for (int count = 0; count < SAVED_IN_BATCH_MAX && take_next(uses, &use); count++)
        save(tx, &use);
}

void key_uses_save_all(struct key_uses *uses, struct tx *tx)
{
    pthread_mutex_lock(&uses->mutex);
    db_control(tx->db, "BEGIN");
    for (const struct use *use = uses->all; use; use = use->hh.next)
        save(tx, use);
    db_control(tx->db, "COMMIT");
    pthread_mutex_unlock(&uses->mutex);
}
