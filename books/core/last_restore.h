/* The last time that the pool was put back to an earlier point: see books/restores/restore.h. */
#pragma once

#include "books/core/books.h"

struct restore {
    int64_t entry; /* and so the first number that the lost history used too */
    int64_t at_s;  /* of the last entry that was kept */
    int64_t until_s;
};

/* False if there was none, or its time is over. */
bool restore_in_force(struct tx *tx, struct restore *restore);

/* Moves to the restore before this one, if its time was not over at the point that this one kept.
 * What providers had yet to recall for it, or recalled after that point, is then still forgotten.
 */
bool restore_step_back(struct tx *tx, struct restore *restore);
