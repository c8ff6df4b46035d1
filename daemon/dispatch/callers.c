#include "daemon/dispatch/callers.h"

#include <pthread.h>
#include <stdio.h>
#include <uthash.h>

#include "books/people/tenants.h"
#include "common/memory.h"
#include "common/timestamp.h"
#include "daemon/clock.h"
#include "daemon/key_uses.h"

#define REMEMBERED_MAX 50000

struct known_key {
    const char *key;
    struct caller caller;
    int64_t at_s; /* the pool's time when it was looked up */
    UT_hash_handle hh;
};

struct callers {
    struct readers *readers;
    struct key_uses *uses;
    pthread_mutex_t mutex; /* guards the rest */
    struct arena arena;
    struct known_key *keys;
    int64_t minute; /* in which they were looked up */
};

struct callers *callers_create(struct readers *readers, struct key_uses *uses)
{
    struct callers *callers = xcalloc(1, sizeof *callers);

    callers->readers = readers;
    callers->uses = uses;
    pthread_mutex_init(&callers->mutex, NULL);
    return callers;
}

static void forget_all(struct callers *callers)
{
    HASH_CLEAR(hh, callers->keys);
    arena_free(&callers->arena);
}

void callers_destroy(struct callers *callers)
{
    forget_all(callers);
    pthread_mutex_destroy(&callers->mutex);
    free(callers);
}

static bool recall(struct callers *callers, const char *key, struct caller *caller)
{
    int64_t minute = clock_real_s() / MINUTE_S;
    struct known_key *known;

    pthread_mutex_lock(&callers->mutex);
    if (minute != callers->minute || HASH_COUNT(callers->keys) >= REMEMBERED_MAX)
        forget_all(callers);
    callers->minute = minute;
    HASH_FIND_STR(callers->keys, key, known);
    if (known)
        *caller = known->caller;
    pthread_mutex_unlock(&callers->mutex);
    return known;
}

static void remember(struct callers *callers, const struct known_key *found)
{
    pthread_mutex_lock(&callers->mutex);
    struct known_key *known = ARENA_NEW(&callers->arena, struct known_key, 1);
    known->key = arena_strdup(&callers->arena, found->key);
    known->caller = found->caller;
    HASH_ADD_KEYPTR(hh, callers->keys, known->key, strlen(known->key), known);
    pthread_mutex_unlock(&callers->mutex);
}

static int look_up(struct tx *tx, void *context)
{
    struct known_key *found = context;
    const char *user, *member, *tenant;

    if (!DB_GET(tx,
                "SELECT u.id,"
                " coalesce('tenant ' || u.tenant, 'provider ' || u.provider, 'user ' || u.id),"
                " u.tenant FROM keys k JOIN users u ON u.id = k.user"
                " WHERE k.public_key = ?1 AND k.state = 'active'",
                db_text(found->key), into_text(&user), into_text(&member), into_text(&tenant)))
        return -1;
    snprintf(found->caller.user, sizeof found->caller.user, "%s", user);
    const char *group =
        tenant ? arena_printf(tx->arena, "tenant %s", tenant_organisation(tx, tenant).id) : member;
    found->caller.party = party_of(group, member);
    found->at_s = tx->now_s;
    return 0;
}

/* A failure of the database is left for the request itself to meet. */
void callers_find(struct callers *callers, const char *key, struct caller *caller)
{
    if (recall(callers, key, caller))
        return;

    arena_auto arena = {0};
    struct known_key found = {key};
    struct error err;

    if (readers_run(callers->readers, &arena, look_up, &found, &err) < 0)
        return;
    remember(callers, &found);
    key_uses_note(callers->uses, key, found.at_s);
    *caller = found.caller;
}
