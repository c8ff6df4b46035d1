/* Keeps a copy of the database, and of what the model then knew, and goes back to both. The time,
 * the agents and what is on its way to the daemon do not go back. */
#include <unistd.h>

#include "common/file.h"
#include "daemon/backups/restored.h"
#include "store/db_file.h"
#include "tests/sim/disk.h"
#include "tests/sim/world.h"

/* A part of the model, and what it held. It is put back in place, so pointers to it stay good. */
struct saved {
    void *place;
    const void *bytes;
    size_t size;
    struct saved *next;
};

struct backup {
    struct arena arena;
    struct model model;
    struct saved *parts;
};

static const char *copy_path(struct arena *arena)
{
    return arena_printf(arena, "%s/backup.db", trial_folder());
}

static void save(struct backup *backup, void *place, size_t size)
{
    struct saved *part = ARENA_NEW(&backup->arena, struct saved, 1);

    *part = (struct saved){place, arena_copy(&backup->arena, place, size), size, backup->parts};
    backup->parts = part;
}

void backups_free(struct world *world)
{
    if (world->backup)
        arena_free(&world->backup->arena);
}

void backups_make(struct world *world)
{
    struct model *model = &world->model;
    arena_auto arena = {0};
    struct error err;

    disk_mend();
    unlink(copy_path(&arena));
    REQUIRE(db_file_copy(pool_database(&arena), copy_path(&arena), &err) == 0, "serves", "%s",
            err.detail);

    backups_free(world);
    struct backup *backup = world->backup = ARENA_NEW(&model->arena, struct backup, 1);
    backup->model = *model;
    for (struct sim_job *job = model->jobs; job; job = job->next)
        save(backup, job, sizeof *job);
    for (struct sim_attempt *attempt = model->attempts; attempt; attempt = attempt->older)
        save(backup, attempt, offsetof(struct sim_attempt, truly_ran_s));
    for (size_t i = 0; i < model->sent_count; i++)
        save(backup, model->sent[i], offsetof(struct sent, first_sent_s));
}

static void rewind_model(struct model *model, const struct backup *backup)
{
    struct model now = *model;

    *model = backup->model;
    model->arena = now.arena;
    model->numbered = now.numbered;
    model->numbered_capacity = now.numbered_capacity;
    model->sent = now.sent;
    model->sent_capacity = now.sent_capacity;
    model->sent_count = now.sent_count;
    model->attempts = now.attempts;
    model->cause = NULL;
    model->cause_body = now.cause_body;

    for (const struct saved *part = backup->parts; part; part = part->next)
        memcpy(part->place, part->bytes, part->size);
    for (size_t i = backup->model.sent_count; i < model->sent_count; i++) {
        struct sent *sent = model->sent[i];
        *sent = (struct sent){sent->message, .entry = NONE, .first_sent_s = sent->first_sent_s};
    }
    restores_begin(model, backup->model.attempts);
}

/* As `gpupoold restore` does, and then `gpupoold serve`. */
static void rewind_pool(struct world *world)
{
    arena_auto arena = {0};
    struct directory directory = directory_at(&arena, trial_folder());
    struct error err;

    pool_kill(&world->pool);
    disk_reset();
    unlink(directory.database);
    unlink(arena_printf(&arena, "%s-wal", directory.database));
    unlink(arena_printf(&arena, "%s-shm", directory.database));
    REQUIRE(file_copy(copy_path(&arena), directory.database, &err) == 0 &&
                restored_mark(&directory, &err) == 0 && pool_start(&world->pool) &&
                restored_take_mark(&directory, world->pool.rig.books, &err) == 0,
            "serves", "%s", err.detail);
    world_restart(world, true);
}

void backups_restore(struct world *world)
{
    if (world->model.ledger.size > world->backup->model.ledger.size)
        count_event("restore loses entries");
    world->clock_reached_s = max64(world->clock_reached_s, world->model.clock_s);
    rewind_model(&world->model, world->backup);
    rewind_pool(world);
    memset(&world->last_shares, 0, sizeof world->last_shares);
    agents_meet_restore(world);
}
