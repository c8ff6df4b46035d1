#include "store/connection.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/memory.h"
#include "schema/schema.h"
#include "store/db_file.h"
#include "store/internal.h"
#include "store/sql_functions.h"
#include "store/wal_checkpointer.h"

#define PAGES_FOR_EACH_CACHED 32
#define CACHE_MIN_PAGES 2000
#define CACHE_MAX_PAGES 12000
#define READERS_WAIT_MS 50 /* every write waits as long */

/* Counting its memory takes SQLite a lock that all threads share, at each allocation. */
__attribute__((constructor)) static void configure_sqlite(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

static void run_script(struct db *db, const char *sql)
{
    if (!db->failure_code)
        db_check(db, sqlite3_exec(db->handle, sql, NULL, NULL, NULL), sql);
}

/* One transaction, which closing rolls back if it failed. Foreign keys are checked only at its end,
 * so that a migration can rebuild a table. */
static int migrate(struct db *db, int64_t version, struct error *err)
{
    if (version == schema_version || db->failure_code)
        return 0;
    run_script(db, "PRAGMA foreign_keys = OFF; BEGIN IMMEDIATE");
    for (int64_t next = version; next < schema_version; next++)
        run_script(db, schema_migrations[next]);
    if (db_get(db, NULL, "PRAGMA foreign_key_check", DB_VALUES()))
        db_note_failure(db, SQLITE_CONSTRAINT, "a row refers to none", "PRAGMA foreign_key_check");
    run_script(db, arena_printf(&db->arena, "PRAGMA user_version = %d; COMMIT", schema_version));
    if (db->failure_code)
        return fail_system(err, "migrating from format %" PRId64 " to %d failed (%s).", version,
                           schema_version, db->failure);
    return 0;
}

/* A daemon that was killed between writing a commit and syncing it leaves one that can be read, and
 * that a power cut would still take away. A retry would get its stored reply with no further sync.
 */
static void sync_log(struct db *db)
{
    sqlite3_file *log = NULL;
    sqlite3_file_control(db->handle, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    int code = log && log->pMethods ? log->pMethods->xSync(log, SQLITE_SYNC_NORMAL) : SQLITE_OK;
    if (code != SQLITE_OK)
        db_note_failure(db, code, sqlite3_errstr(code), "syncing the log");
}

/* In a database of under a gigabyte, SQLite looks at the whole cache after most commits. */
static void size_cache(struct db *db)
{
    int64_t pages = 0;
    db_get(db, NULL, "PRAGMA page_count", DB_VALUES(into_int(&pages)));
    pages = min64(max64(pages / PAGES_FOR_EACH_CACHED, CACHE_MIN_PAGES), CACHE_MAX_PAGES);
    run_script(db, arena_printf(&db->arena, "PRAGMA cache_size = %" PRId64, pages));
}

static int set_up(struct db *db, const char *path, enum db_access access, struct error *err)
{
    sqlite3_busy_timeout(db->handle, BUSY_TIMEOUT_MS);
    db_check(db, sql_functions_register(db->handle), "adding functions");
    if (access == DB_SNAPSHOT && db_file_copy_into(path, db->handle, err) < 0)
        return -1;
    int64_t version = 0;
    db_get(db, NULL, "PRAGMA user_version", DB_VALUES(into_int(&version)));
    bool is_blank = version == 0 && (access == DB_CREATE || access == DB_SCRATCH);
    if (!db->failure_code && !is_blank && db_file_require_known(version, err) < 0)
        return -1;

    if (access == DB_SCRATCH || access == DB_SNAPSHOT)
        run_script(db, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
    else if (access != DB_READ_ONLY)
        run_script(db, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                       "PRAGMA wal_autocheckpoint = 16000; PRAGMA temp_store = MEMORY;"
                       "PRAGMA secure_delete = ON");
    if (access != DB_READ_ONLY) {
        if (migrate(db, version, err) < 0)
            return -1;
        run_script(db, "PRAGMA foreign_keys = ON");
    }
    if (access == DB_READ_WRITE) {
        size_cache(db);
        sync_log(db);
    } else if (access != DB_READ_ONLY) {
        run_script(db, "PRAGMA cache_size = -32768");
    }
    return db->failure_code ? fail_system(err, "%s.", db->failure) : 0;
}

struct db *db_open(const char *path, enum db_access access, struct error *err)
{
    static const int flags[] = {
        [DB_READ_ONLY] = SQLITE_OPEN_READONLY,
        [DB_READ_WRITE] = SQLITE_OPEN_READWRITE,
        [DB_CREATE] = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE,
        [DB_SCRATCH] = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE,
        [DB_SNAPSHOT] = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE,
    };
    struct db *db = xcalloc(1, sizeof *db);
    int code =
        sqlite3_open_v2(access == DB_SCRATCH || access == DB_SNAPSHOT ? "" : path, &db->handle,
                        flags[access] | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE, NULL);
    if ((code == SQLITE_OK ? set_up(db, path, access, err)
                           : fail_system(err, "%s.", sqlite3_errstr(code))) == 0)
        return db;
    error_prefix(err, "Cannot open %s: ", path ? path : "a scratch database");
    db_close(db);
    return NULL;
}

void db_close(struct db *db)
{
    if (!db)
        return;
    wal_checkpointer_stop(db->checkpointer);
    for (struct prepared *prepared = db->by_address; prepared; prepared = prepared->hh.next)
        sqlite3_finalize(prepared->statement);
    HASH_CLEAR(hh, db->by_address);
    HASH_CLEAR(hh, db->interned);
    sqlite3_close(db->handle);
    arena_free(&db->arena);
    free(db);
}

int db_checkpoint_in_background(struct db *db, void (*give_up)(void), struct error *err)
{
    db->checkpointer = wal_checkpointer_start(db->handle, give_up, err);
    return db->checkpointer ? 0 : -1;
}

/* Litestream reads without a pause, so waiting for it would only hold up every write. */
bool db_truncate_log(struct db *db)
{
    bool is_replicated =
        db_get(db, NULL, "SELECT 1 FROM sqlite_schema WHERE name = '_litestream_seq'", DB_VALUES());
    wal_checkpointer_wait(db->checkpointer);
    sqlite3_busy_timeout(db->handle, is_replicated ? 0 : READERS_WAIT_MS);
    int code = sqlite3_wal_checkpoint_v2(db->handle, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(db->handle, BUSY_TIMEOUT_MS);
    if (code != SQLITE_OK)
        wal_checkpointer_sync(db->checkpointer);
    return code == SQLITE_OK || (is_replicated && (code & 0xFF) == SQLITE_BUSY);
}

/* A name is looked for among the temporary tables first, and an index goes where its table is. */
void db_shadow_table(struct db *db, const char *table, bool is_copy)
{
    arena_auto arena = {0};
    const char *script = NULL;
    db_get(db, &arena,
           "SELECT group_concat(replace(sql, 'CREATE TABLE', 'CREATE TEMP TABLE'), ';') FROM"
           " (SELECT sql FROM main.sqlite_schema WHERE tbl_name = ?1 AND type IN ('table', 'index')"
           "  ORDER BY type DESC)",
           DB_VALUES(db_text(table), into_text(&script)));
    run_script(db, script);
    if (is_copy)
        run_script(db,
                   arena_printf(&arena, "INSERT INTO temp.%s SELECT * FROM main.%s", table, table));
}
