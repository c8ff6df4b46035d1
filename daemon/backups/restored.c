#include "daemon/backups/restored.h"

#include <errno.h>
#include <unistd.h>

#include "books/core/last_restore.h"
#include "books/restores/restore.h"
#include "common/file.h"

int restored_mark(const struct directory *directory, struct error *err)
{
    if (file_replace(directory->restored, 0600, "", 0, err) < 0)
        return -1;
    return directory_hand_over(directory->path, directory->restored, err);
}

int restored_take_mark(const struct directory *directory, struct books *books, struct error *err)
{
    if (access(directory->restored, F_OK) < 0)
        return 0;
    db_run(books_db(books), "INSERT OR IGNORE INTO pending_restore (one) VALUES (1)", DB_VALUES());
    if (db_failure(books_db(books), err) < 0)
        return -1;
    if (unlink(directory->restored) < 0)
        return fail_system(err, "Cannot remove %s: %s.", directory->restored, strerror(errno));
    return file_sync(directory->path, err);
}

bool restored_is_pending(struct tx *tx)
{
    return DB_GET(tx, "SELECT 1 FROM pending_restore");
}

int restored_enter(struct tx *tx, struct error *err)
{
    if (!DB_RUN(tx, "DELETE FROM pending_restore"))
        return 0;

    return books_restore(tx, tx->now_s + tx->policy->timers.restore_hold_s, err);
}

int64_t restored_size(struct tx *tx)
{
    struct restore restore;
    if (restored_is_pending(tx))
        return tx->size;
    return restore_in_force(tx, &restore) ? restore.entry : NONE;
}

int64_t restored_recall_from(struct tx *tx)
{
    struct restore restore = {tx->size, tx->last_at_s};
    if (!restored_is_pending(tx) && !restore_in_force(tx, &restore))
        return NONE;
    while (restore_step_back(tx, &restore))
        continue;
    return restore.entry;
}
