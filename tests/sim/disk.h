/* A disk that can fail, fill up and lose power: SQLite's default VFS, laid over the real one. It
 * keeps what each file held at its last sync, and every change since. Making, renaming and
 * deleting a file last at once. */
#pragma once

#include "common/base.h"

enum disk_fault {
    DISK_FAILS_ONCE,
    DISK_KEEPS_FAILING,
    DISK_FILLS, /* no file can grow */
    DISK_STOPS, /* nothing more reaches it, as when the daemon is killed or the power goes */
};

/* What a power cut does to the changes that were not synced. */
enum disk_loss {
    DISK_LOSES_ALL,
    DISK_LOSES_NONE,
    DISK_LOSES_SOME,
    DISK_TEARS, /* each sector of a write lasts or not by itself */
};

/* Starts afresh with a sound disk, on which the files that exist count as synced. */
void disk_reset(void);

/* An operation is a write, a truncation or a sync. The fault strikes after this many more. */
void disk_plan(enum disk_fault fault, int64_t operations);
bool disk_has_struck(void);
bool disk_has_stopped(void);
void disk_mend(void);

/* A letter for each operation since the reset: w, t or s, in upper case for the database itself
 * and in lower case for its log. */
const char *disk_history(void);

/* Leaves in each file what a power cut would. No connection may be used afterwards. */
void disk_lose_power(enum disk_loss loss);
