#include "tests/bench/builder.h"

#include <stdlib.h>
#include <utlist.h>

#define BATCH_WRITES 2000

void builder_found(struct builder *b, const char *directory)
{
    const char *database = arena_printf(b->arena, "%s/pool.db", directory);
    struct error err;

    if (rig_found(&b->rig, database, false, &err) < 0 || rig_start(&b->rig, database, &err) < 0 ||
        key_create_file(arena_printf(b->arena, "%s/ledger.key", directory), &b->rig.ledger_key,
                        &err) ||
        key_create_file(arena_printf(b->arena, "%s/admin.pem", directory), &b->world->admin, &err))
        die("%s", err.detail);
    b->db = books_db(b->rig.books);
    db_control(b->db, "PRAGMA synchronous = OFF");
    db_control(b->db, "PRAGMA cache_size = -1000000");
}

void builder_send(struct builder *b, const char *user, const char *method, const char *path,
                  const char *body)
{
    const struct text nonce = signature_new_nonce();
    const struct message message = {user, method, arena_strdup(b->arena, path),
                                    arena_strdup(b->arena, body), nonce.s};
    struct error err;
    struct write *write = rig_receive(&b->rig, &message, b->arena, &err);

    if (!write)
        die("%s", err.detail);
    DL_APPEND(b->waiting, write);
    if (++b->waiting_count == BATCH_WRITES)
        builder_commit(b);
}

/* Runs batches until the pool is at rest: a long write takes several, as do many placements. */
void builder_commit(struct builder *b)
{
    struct error err;
    struct batch batch;

    do {
        batch = (struct batch){.writes = b->waiting};
        for (int64_t i = 0; i < b->world->providers; i++)
            cluster_notes_add(&batch.heard, provider_id(i).s, CLUSTER);
        if (rig_run(&b->rig, &batch, &err) != BATCH_COMMITTED)
            die("%s", err.detail);
        for (const struct write *write = batch.writes; write; write = write->next) {
            if (write->entry == NONE || strstr(write->reply, "\"rejected\""))
                die("%s was answered %.500s", write->request.path, write->reply);
            free(write->reply);
            b->waiting_count--;
        }
        b->waiting = NULL;
    } while (b->waiting_count > 0 || batch.wake_s <= b->rig.real_s);
    arena_free(b->arena);
}
