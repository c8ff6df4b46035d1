/* A write's nonce is its idempotency key: for a day, by the real clock, the same request gets its
 * first reply again and any other is refused. A reply is stored in the batch of its change. */
#pragma once

#include "daemon/writer/batch.h"

/* Tells a request from the others that might carry its nonce. */
struct hash replies_request_hash(const struct signed_request *request);

/* Whether the nonce has been used. If so, the write now has its answer. */
bool replies_recall(struct tx *tx, struct write *write, int64_t real_s);

/* Keeps the write's answer, unless it is one that uses up no nonce. */
void replies_store(struct tx *tx, const struct write *write, int64_t real_s);

/* Forgets up to `count` replies that have expired. */
void replies_purge(struct tx *tx, int64_t count, int64_t real_s);

/* Gives the request at that entry the reply that one of its later steps has made. */
void replies_replace(struct tx *tx, int64_t entry, int status, const char *body);
