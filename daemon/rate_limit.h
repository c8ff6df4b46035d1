/* Limits each key's requests with a token bucket, in bounded memory. Any thread may call it. */
#pragma once

#include "common/error.h"

#define RATE_LIMIT_BURST_S 30 /* a full bucket holds this many seconds' worth */

struct rate_limit *rate_limit_create(int64_t requests_per_s);
void rate_limit_destroy(struct rate_limit *limit);

/* Counts a request. Ask only once the signature holds, or anyone could spend another's share. */
int rate_limit_take(struct rate_limit *limit, const char *key, struct error *err);
