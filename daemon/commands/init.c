/* `gpupoold init`. It overwrites nothing, and takes back what it made if it cannot finish. The
 * database gets its name last, so a pool.db is always a whole pool with its keys beside it. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/crypto/checkpoint.h"
#include "api/programme/programme_json.h"
#include "api/signing/signature.h"
#include "books/core/books.h"
#include "common/file.h"
#include "common/timestamp.h"
#include "daemon/clock.h"
#include "daemon/commands/commands.h"
#include "daemon/directory.h"

struct init {
    const struct init_options *options;
    struct arena *arena;
    struct directory directory;
    json_t *policy;
    const char *draft; /* the database, until it is whole */
    const char *ledger_key, *pool_id;
};

static bool makes_admin_key(const struct init *init)
{
    return init->options->admin_key_count == 0;
}

static int check_vacant(const struct init *init, struct error *err)
{
    const struct directory *directory = &init->directory;
    const char *paths[] = {
        directory->database, arena_printf(init->arena, "%s-wal", directory->database),
        directory->ledger_key, makes_admin_key(init) ? directory->admin_key : NULL};
    struct stat status;

    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (paths[i] && lstat(paths[i], &status) == 0)
            return fail_system(err,
                               "%s exists already, and init never overwrites a pool. Name another "
                               "directory, or run gpupoold serve on this one.",
                               paths[i]);
    return 0;
}

static int make_key(const char *path, struct public_key *public_key, struct error *err)
{
    private_key_auto key;

    key_generate(&key);
    *public_key = key_public(&key);
    return key_create_file(path, &key, err);
}

/* The name comes from the key, so that no other pool has it. */
static const char *ledger_key_text(struct arena *arena, const struct public_key *key)
{
    struct hash hash = hash_of(key->bytes, sizeof key->bytes);

    return verifier_key_text(arena, arena_printf(arena, "gpupool/%.24s", hash_hex(&hash).s), key);
}

static int read_pool_id(struct init *init, struct books *books, struct error *err)
{
    struct tx tx;

    if (tx_begin(&tx, books, init->arena, clock_real_s(), err) < 0)
        return -1;
    init->pool_id = arena_strdup(init->arena, tx.pool->id);
    return 0;
}

static int write_draft(struct init *init, const char *const *admin_keys, size_t admin_count,
                       struct error *err)
{
    bool rehearsal = init->options->rehearsal_s != NONE;
    const struct text salt_seed = signature_new_nonce();
    const struct founding founding = {
        .at_s = rehearsal ? init->options->rehearsal_s : clock_real_s(),
        .rehearsal = rehearsal,
        .ledger_key = init->ledger_key,
        .salt_seed = salt_seed.s,
        .policy = init->policy,
        .admin_keys = admin_keys,
        .admin_count = admin_count,
    };
    struct books *books = books_open(init->draft, DB_CREATE, err);

    if (!books)
        return -1;
    int result = books_found(books, &founding, err) < 0 ? -1 : read_pool_id(init, books, err);
    books_close(books);
    /* Closing moves the log into the database, and says nothing if the disk is too full for it. */
    if (result == 0 && access(arena_printf(init->arena, "%s-wal", init->draft), F_OK) == 0)
        return fail_system(err, "Cannot finish %s. Make room on its disk.", init->draft);
    return result;
}

static int make_pool(struct init *init, struct error *err)
{
    const struct directory *directory = &init->directory;
    const char *const *admin_keys = init->options->admin_keys;
    const char *own_admin_key;
    struct public_key key;

    if (make_key(directory->ledger_key, &key, err) < 0)
        return -1;
    init->ledger_key = ledger_key_text(init->arena, &key);
    if (makes_admin_key(init)) {
        if (make_key(directory->admin_key, &key, err) < 0)
            return -1;
        own_admin_key = arena_strdup(init->arena, public_key_text(&key).s);
        admin_keys = &own_admin_key;
    }
    size_t admin_count = makes_admin_key(init) ? 1 : init->options->admin_key_count;
    if (write_draft(init, admin_keys, admin_count, err) < 0 ||
        directory_hand_over(directory->path, directory->ledger_key, err) < 0 ||
        directory_hand_over(directory->path, init->draft, err) < 0)
        return -1;
    if (rename(init->draft, directory->database) < 0 || fsync(directory->fd) < 0)
        return fail_system(err, "Cannot write %s: %s.", directory->database, strerror(errno));
    return 0;
}

static void remove_draft(const struct init *init)
{
    const char *const suffixes[] = {"", "-wal", "-shm", "-journal"};

    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        unlink(arena_printf(init->arena, "%s%s", init->draft, suffixes[i]));
}

static int make_pool_or_nothing(struct init *init, struct error *err)
{
    if (check_vacant(init, err) < 0)
        return -1;
    remove_draft(init);
    if (make_pool(init, err) == 0)
        return 0;
    remove_draft(init);
    unlink(init->directory.database);
    unlink(init->directory.ledger_key);
    if (makes_admin_key(init))
        unlink(init->directory.admin_key);
    return -1;
}

static void describe(const struct init *init)
{
    const struct init_options *options = init->options;

    if (options->rehearsal_s == NONE)
        printf("Made a pool in %s.\n", options->data);
    else
        printf("Made a rehearsal pool in %s. Its clock stands at %s.\n", options->data,
               timestamp_text(options->rehearsal_s).s);
    printf("Pool:        %s\nLedger key:  %s\n", init->pool_id, init->ledger_key);
    if (makes_admin_key(init))
        printf("Admin's key: %s\n", init->directory.admin_key);
    printf("\nGive the ledger key to the auditors, who check the books with it.\n"
           "Keep a second administrator's key offline: no backup holds one, and a pool that\n"
           "loses its last one cannot be administered again.\n"
           "Next: gpupoold serve --data %s\n",
           options->data);
}

int command_init(const struct init_options *options, struct error *err)
{
    arena_auto arena = {0};
    json_auto_t *policy = programme_load(options->policy_file, options->encoding, err);
    struct init init = {.options = options, .arena = &arena, .policy = policy};
    bool is_new = access(options->data, F_OK) < 0;

    umask(S_IRWXG | S_IRWXO); /* the books hold every tenant's commands */
    if (!policy || file_make_directory(options->data, S_IRWXU, err) < 0 ||
        directory_lock(&init.directory, options->data, &arena, err) < 0)
        return -1;
    init.draft = arena_printf(&arena, "%s.draft", init.directory.database);
    int result = make_pool_or_nothing(&init, err);
    if (result == 0)
        describe(&init);
    else if (is_new)
        rmdir(options->data);
    directory_unlock(&init.directory);
    return result;
}
