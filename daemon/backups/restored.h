/* How a restore reaches the ledger. `gpupoold restore` leaves a mark beside the database, and the
 * daemon takes it in. The input is made only just before any other, so that a copy which is served
 * for a drill keeps the backup's checkpoint. */
#pragma once

#include "books/core/books.h"
#include "daemon/directory.h"

int restored_mark(const struct directory *directory, struct error *err);
/* At a start. Moves any mark into the database. */
int restored_take_mark(const struct directory *directory, struct books *books, struct error *err);

bool restored_is_pending(struct tx *tx);
/* Makes the input, if one is pending. */
int restored_enter(struct tx *tx, struct error *err);

/* The size of the ledger that was kept, while the restore is pending or in force. Else NONE. */
int64_t restored_size(struct tx *tx);
/* The lowest number that a forgotten attempt can have, in that time. Else NONE. */
int64_t restored_recall_from(struct tx *tx);
