/* What the machine itself can do: the two costs that no signed and durable pool escapes. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/arena.h"
#include "tests/bench/commands.h"
#include "tests/bench/samples.h"

#define ROUNDS 21
#define VERIFICATIONS 1000
#define SYNCS 300

static double verifications_per_s(const struct private_key *key)
{
    const struct public_key public_key = key_public(key);
    uint8_t message[300] = {0}, signature[KEY_SIGNATURE_BYTES];
    struct samples rounds = {0};

    for (int round = 0; round < ROUNDS; round++) {
        message[0]++;
        key_sign(key, message, sizeof message, signature);
        double start_ms = now_ms();
        for (int i = 0; i < VERIFICATIONS; i++)
            if (!key_verify(&public_key, message, sizeof message, signature))
                die("A good signature did not verify.");
        samples_add(&rounds, now_ms() - start_ms);
    }
    json_auto_t *summary = samples_summary(&rounds);
    return VERIFICATIONS * 1e3 / json_real_value(json_object_get(summary, "p50_ms"));
}

static json_t *time_syncs(const char *directory)
{
    arena_auto arena = {0};
    const char *path = arena_printf(&arena, "%s/synced", directory), page[4096] = {1};
    int fd = open(path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
    struct samples syncs = {0};

    for (int i = 0; i < SYNCS; i++) {
        double start_ms = now_ms();
        if (pwrite(fd, page, sizeof page, 0) != sizeof page || fdatasync(fd) < 0)
            die("Cannot write %s: %s.", path, strerror(errno));
        samples_add(&syncs, now_ms() - start_ms);
    }
    close(fd);
    unlink(path);
    return samples_summary(&syncs);
}

json_t *time_machine(struct world *world, const json_t *options)
{
    return json_pack("{sf so}", "verifications_per_s", verifications_per_s(&world->admin), "sync",
                     time_syncs(option_text(options, "data")));
}
