/* Tells a scheduler what the database holds. The same loaders serve a fresh start and each later
 * change, so a scheduler that followed the books knows what a new one would. A failure is left in
 * the database's connection. */
#pragma once

#include "books/core/ledger.h"
#include "policy/explanation.h"

/* Fills a new scheduler, but for its queue. `earlier` is NULL, or has followed every attempt that
 * has closed, which need then not be read. */
void scheduling_rows_load(struct scheduler *scheduler, const struct scheduler *earlier,
                          struct tx *tx);

/* Loads up to `most` queued jobs beyond `after`. Returns the last, or NONE if no others are left.
 */
int64_t scheduling_rows_load_queue(struct scheduler *scheduler, struct tx *tx, int64_t after,
                                   int64_t most);

/* Reads again the rows that the tx's entries name. */
void scheduling_rows_follow(struct scheduler *scheduler, struct tx *tx);

/* Explains a job that only this tx knows of, and tells the scheduler nothing. False if it is not
 * there. */
bool scheduling_rows_explain(struct scheduler *scheduler, struct tx *tx, int64_t job,
                             struct explanation *explanation);
