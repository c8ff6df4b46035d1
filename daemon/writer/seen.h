/* A write may say what its signer saw, and is refused if that is no longer so. The ledger keeps the
 * words, but a replay cannot judge them, since replies are not state. */
#pragma once

#include "books/core/request.h"

/* `seen` maps targets to parts of what a GET of them gave, and "reply" to a part of what the
 * write's own dry run gave. */
int seen_run_write(struct request *req, json_t *seen);
