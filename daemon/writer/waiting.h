/* Writes whose work has steps left (books/core/steps.h). Each is answered after its last, so its
 * sender may count on all of it being done. */
#pragma once

#include "daemon/writer/batch.h"

/* Enters the next step, in a fresh tx. Any reply that it makes is stored, and given to the writes
 * of that request in both lists. */
int waiting_take_step(struct tx *tx, struct write *waiting, struct write *fresh, struct error *err);

/* Whether no pass should be made in this batch. `since_s` starts as 0, and is kept between calls.
 */
bool waiting_puts_off_placing(struct tx *tx, int64_t *since_s);

/* Whether none of them could be answered yet. */
bool waiting_are_all(struct tx *tx, const struct write *writes);

/* After a commit or a rollback: moves each write to the list that it now belongs in. */
void waiting_exchange(struct tx *tx, struct write **waiting, struct write **answered);

/* When no step can be taken: tells them all to ask again. */
void waiting_turn_away(struct write **waiting, struct write **answered);
