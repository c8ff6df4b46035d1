#include "books/core/last_restore.h"

bool restore_in_force(struct tx *tx, struct restore *restore)
{
    return DB_GET(tx, "SELECT entry, at, until FROM restores ORDER BY entry DESC LIMIT 1",
                  into_int(&restore->entry), into_int(&restore->at_s),
                  into_int(&restore->until_s)) &&
           tx->now_s < restore->until_s;
}

bool restore_step_back(struct tx *tx, struct restore *restore)
{
    struct restore before;
    if (!DB_GET(
            tx,
            "SELECT entry, at, until FROM restores WHERE entry < ?1 ORDER BY entry DESC LIMIT 1",
            db_int(restore->entry), into_int(&before.entry), into_int(&before.at_s),
            into_int(&before.until_s)) ||
        before.until_s <= restore->at_s)
        return false;
    *restore = before;
    return true;
}
