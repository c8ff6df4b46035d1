#include "client/cli/connection/pins.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "client/cli/command_line/values.h"
#include "client/cli/connection/profile.h"
#include "common/file.h"

/* URLs and keys hold characters that a file's name cannot. */
static const char *path_for(struct arena *arena, const char *subject, const char *suffix)
{
    struct hash hash = hash_of(subject, strlen(subject));
    return profile_config_path(arena,
                               arena_printf(arena, "pools/%.20s%s", hash_hex(&hash).s, suffix));
}

static int fail_damaged(const char *path, struct error *err)
{
    return fail_system(err,
                       "%s cannot be read as gpupool wrote it, so the pool's history cannot be "
                       "checked. Restore it, or start afresh with `gpupool ledger accept`.",
                       path);
}

int pins_load(struct arena *arena, const char *url, struct pin *pin, struct error *err)
{
    const char *path = path_for(arena, url, ".json"), *pool, *key;
    json_auto_t *saved = NULL;
    *pin = (struct pin){0};
    if (access(path, F_OK) < 0)
        return 0;
    if (values_read_json(path, NULL, &saved, err) < 0 ||
        json_unpack(saved, "{ss ss}", "pool", &pool, "ledger_key", &key) < 0)
        return fail_damaged(path, err);
    *pin = (struct pin){arena_strdup(arena, pool), arena_strdup(arena, key)};
    return 0;
}

int pins_load_checkpoint(struct arena *arena, const char *ledger_key,
                         struct signed_checkpoint *kept, struct error *err)
{
    const char *path = path_for(arena, ledger_key, ".checkpoint");
    struct verifier_key key;
    buf_auto note = {0};
    *kept = (struct signed_checkpoint){0};
    if (access(path, F_OK) < 0)
        return 0;
    if (verifier_key_parse(ledger_key, &key, err) < 0 ||
        file_read(path, NOTE_MAX_BYTES, &note, err) < 0 ||
        checkpoint_verify(arena, buf_text(&note), note.length, &key, &kept->is, err) < 0)
        return fail_damaged(path, err);
    kept->note = arena_strdup(arena, buf_text(&note));
    return 0;
}

int pins_lock(struct arena *arena, struct error *err)
{
    const char *path = profile_config_path(arena, "pools/lock");
    if (file_make_directory(profile_config_path(arena, "pools"), 0700, err) < 0)
        return -1;
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0 && TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) == 0)
        return fd;
    (void)fail_system(err, "Cannot lock %s: %s.", path, strerror(errno));
    if (fd >= 0)
        close(fd);
    return -1;
}

static int save_text(const char *path, const char *text, struct error *err)
{
    return file_replace(path, 0600, text, strlen(text), err);
}

int pins_save(struct arena *arena, const char *url, const struct pin *pin, struct error *err)
{
    json_auto_t *saved = json_pack("{so? ss ss}", "url", json_string(url), "pool", pin->pool,
                                   "ledger_key", pin->ledger_key);
    char *dumped = json_dumps(saved, JSON_INDENT(2));
    const char *text = arena_printf(arena, "%s\n", dumped);
    free(dumped);
    return save_text(path_for(arena, url, ".json"), text, err);
}

int pins_save_checkpoint(struct arena *arena, const char *ledger_key, const char *note,
                         struct error *err)
{
    return save_text(path_for(arena, ledger_key, ".checkpoint"), note, err);
}

static int save_side(struct arena *arena, const char *directory, const char *name,
                     struct conflict_side side, struct error *err)
{
    if (save_text(arena_printf(arena, "%s/%s.ledger-key", directory, name),
                  arena_printf(arena, "%s\n", side.ledger_key), err) < 0)
        return -1;
    const char *path = arena_printf(arena, "%s/%s.checkpoint", directory, name);
    return side.note ? save_text(path, side.note, err) : 0;
}

int pins_save_evidence(struct arena *arena, struct conflict_side kept, struct conflict_side shown,
                       const char **directory, struct error *err)
{
    const char *both = arena_printf(arena, "%s %s %s %s", kept.ledger_key, shown.ledger_key,
                                    kept.note ? kept.note : "", shown.note ? shown.note : "");
    *directory = path_for(arena, both, ".evidence");
    if (file_make_directory(*directory, 0700, err) < 0 ||
        save_side(arena, *directory, "kept", kept, err) < 0)
        return -1;
    return save_side(arena, *directory, "shown", shown, err);
}
