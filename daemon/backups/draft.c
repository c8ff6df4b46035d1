#include <errno.h>
#include <ftw.h>
#include <nettle/sha2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "daemon/backups/backup.h"

#define FOLDERS_OPEN_MAX 8

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

void draft_discard(const struct directory *draft)
{
    nftw(draft->path, remove_one, FOLDERS_OPEN_MAX, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

int draft_begin(struct directory *draft, const struct directory *parent, struct arena *arena,
                struct error *err)
{
    *draft = directory_at(arena, arena_printf(arena, "%s/.gpupool-draft", parent->path));
    draft_discard(draft);
    if (mkdir(draft->path, S_IRWXU) < 0)
        return fail_system(err, "Cannot write in %s: %s.", parent->path, strerror(errno));
    return 0;
}

int draft_copy_keys(const struct directory *draft, const struct directory *from, struct error *err)
{
    if (access(from->admin_key, F_OK) == 0 && file_copy(from->admin_key, draft->admin_key, err) < 0)
        return -1;
    return file_copy(from->ledger_key, draft->ledger_key, err);
}

int draft_verify(const struct directory *draft, struct arena *arena, struct checked *checked,
                 const char **checkpoint, struct error *err)
{
    private_key_auto key = {0};

    if (check_file(draft->database, arena, checked, err) < 0)
        return -1;
    if (directory_load_key(draft, checked->ledger_key, &key, err) < 0)
        return fail_system(err, "The key is not this pool's ledger key, which is %s.",
                           checked->ledger_key);
    *checkpoint = checkpoint_sign(arena, &checked->checkpoint, &key);
    return 0;
}

static int hash_file(const char *path, struct hash *hash, struct error *err)
{
    FILE *file = fopen(path, "rbe");
    struct sha256_ctx sha;
    uint8_t chunk[65536];

    if (!file)
        return fail_system(err, "Cannot read %s: %s.", path, strerror(errno));
    sha256_init(&sha);
    while (!feof(file) && !ferror(file))
        sha256_update(&sha, fread(chunk, 1, sizeof chunk, file), chunk);
    sha256_digest(&sha, sizeof hash->bytes, hash->bytes);
    int result = ferror(file) ? fail_system(err, "Cannot read %s: %s.", path, strerror(errno)) : 0;
    fclose(file);
    return result;
}

int draft_sums(const struct directory *draft, struct buf *sums, struct error *err)
{
    const char *const paths[] = {draft->database, draft->ledger_key, draft->admin_key};
    struct hash hash;

    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (paths[i] == draft->admin_key && access(paths[i], F_OK) < 0)
            continue;
        if (hash_file(paths[i], &hash, err) < 0)
            return -1;
        buf_printf(sums, "%s  %s\n", hash_hex(&hash).s, basename(paths[i]));
    }
    return 0;
}
