/* When each key last signed a request. The ledger has no reads, so only the daemon knows. A use is
 * noted in memory, and saved with a batch that writes anyway, or at a clean stop: it never costs a
 * commit of its own, and a crash may lose the latest. Any thread may call these. */
#pragma once

#include "books/core/books.h"

struct key_uses *key_uses_create(void);
void key_uses_destroy(struct key_uses *uses);

/* Only of a key that is enrolled, so that strangers take up no room. */
void key_uses_note(struct key_uses *uses, const char *key, int64_t at_s);
/* NONE if no use is on record. */
int64_t key_uses_last_s(struct key_uses *uses, struct tx *tx, const char *key);

/* Saves a few of those that have waited longest, each at most once an hour. */
void key_uses_save_some(struct key_uses *uses, struct tx *tx);
/* In a transaction of its own. */
void key_uses_save_all(struct key_uses *uses, struct tx *tx);
