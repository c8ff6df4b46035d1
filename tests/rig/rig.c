#include "tests/rig/rig.h"

#include "api/crypto/checkpoint.h"
#include "api/programme/programme_json.h"
#include "daemon/private/private.h"
#include "daemon/writer/replies.h"

struct private_key user_key(const char *user)
{
    struct private_key key;
    key_from_seed(hash_of(user, strlen(user)).bytes, &key);
    return key;
}

struct text user_public_key(const char *user)
{
    struct private_key key = user_key(user);
    struct public_key public_key = key_public(&key);
    return public_key_text(&public_key);
}

int rig_found(struct rig *rig, const char *database, bool rehearsal, struct error *err)
{
    arena_auto arena = {0};
    struct tx tx;

    rig->ledger_key = user_key("ledger");
    struct public_key public_key = key_public(&rig->ledger_key);
    struct text admin_key = user_public_key(ADMIN);
    json_auto_t *policy = programme_load(NULL, NULL, err);
    const struct founding founding = {
        .at_s = rig->real_s,
        .rehearsal = rehearsal,
        .ledger_key = verifier_key_text(&arena, "gpupool/simulated", &public_key),
        .salt_seed = "simulated-and-so-no-secret",
        .policy = policy,
        .admin_keys = (const char *[]){admin_key.s},
        .admin_count = 1,
    };
    struct books *books = policy ? books_open(database, DB_CREATE, err) : NULL;
    bool is_founded = books && books_found(books, &founding, err) == 0 &&
                      tx_begin(&tx, books, &arena, rig->real_s, err) == 0;
    if (is_founded)
        memcpy(rig->id.s, tx.pool->id, sizeof rig->id.s);
    books_close(books);
    return is_founded ? 0 : -1;
}

static struct clock_reading read_clock(const struct rig *rig)
{
    return (struct clock_reading){rig->real_s, rig->real_s - rig->error_s};
}

int rig_start(struct rig *rig, const char *database, struct error *err)
{
    rig->books = books_open(database, DB_READ_WRITE, err);
    if (!rig->books)
        return -1;
    rig->batcher = batcher_create(rig->books, &rig->ledger_key, read_clock(rig), err);
    return rig->batcher ? 0 : -1;
}

void rig_stop(struct rig *rig)
{
    if (rig->batcher)
        batcher_destroy(rig->batcher);
    books_close(rig->books);
    rig->batcher = NULL;
    rig->books = NULL;
}

struct write *rig_receive(const struct rig *rig, const struct message *message, struct arena *arena,
                          struct error *err)
{
    struct write *write = ARENA_NEW(arena, struct write, 1);
    struct http_request http = {message->method, message->path, .body = message->body,
                                .body_length = message->body ? strlen(message->body) : 0};
    struct private_key key = user_key(message->user);
    struct signature_headers headers;

    if (signature_sign(arena, &http, &key, rig->id.s, message->nonce, rig->real_s, &headers, err) <
        0)
        return NULL;
    http.headers = headers.lines;
    http.header_count = headers.count;
    if (signature_check(arena, &http, rig->id.s, rig->real_s, true, &write->request, err) < 0)
        return NULL;
    write->hash = replies_request_hash(&write->request);

    write->route = route_find(private_routes, http.method, http.target, arena, write->params);
    write->kind = write->route ? ROUTE_PRIVATE_WRITE : ROUTE_WRITE;
    if (!write->route)
        write->route = route_find(write_routes, http.method, http.target, arena, write->params);
    if (write->route)
        return write;
    error_set(err, ERROR_NOT_FOUND, "not_found", "", "There is no %s %s.", http.method,
              http.target);
    return NULL;
}

enum batch_outcome rig_run(struct rig *rig, struct batch *batch, struct error *err)
{
    batch->clock = read_clock(rig);
    enum batch_outcome outcome = batch_run(rig->batcher, batch, err);
    cluster_notes_clear(&batch->heard);
    cluster_notes_clear(&batch->changed);
    return outcome;
}
