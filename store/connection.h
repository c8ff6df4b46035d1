/* Opening a database, bringing its tables up to date, and checkpointing its write-ahead log. */
#pragma once

#include "store/db.h"

enum db_access {
    DB_READ_ONLY,
    DB_READ_WRITE, /* WAL, synchronous=FULL */
    DB_CREATE,     /* the same, and makes the file */
    DB_SCRATCH,    /* a temporary file, gone when closed, that cannot roll back; takes no path */
    DB_SNAPSHOT,   /* the same, but it starts as a copy of the database at the path */
};

/* A connection that writes brings the schema up to date. A connection belongs to one thread. */
struct db *db_open(const char *path, enum db_access access, struct error *err);
void db_close(struct db *db);

/* From now on a thread of its own moves most of the write-ahead log into the database. If the
 * database cannot be synced, only the log is sure to have those commits: `give_up` is then called,
 * on either thread, and must end the process without closing anything. */
int db_checkpoint_in_background(struct db *db, void (*give_up)(void), struct error *err);
/* Between transactions: moves the write-ahead log into the database and cuts it to nothing, so that
 * no file keeps what was deleted. False if a reader stays in the way, or the disk fails. Under
 * Litestream, whose replica keeps what was deleted in any case, it does only what it can at once.
 */
bool db_truncate_log(struct db *db);

/* In a transaction, on a connection that may be read-only: hides the table behind a temporary one,
 * which can be written and is gone with the transaction. It starts as a copy, or else empty. */
void db_shadow_table(struct db *db, const char *table, bool is_copy);
