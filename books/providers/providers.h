/* Providers: their standing, their bids and their record. Only an empanelled one gets new attempts;
 * the others still report on those they have. */
#pragma once

#include "books/providers/prices.h"

struct bid bid_load(struct tx *tx, const char *provider, const char *instance_type);

/* A tenant pays the lower of its locked rate and the provider's own. */
static inline int64_t bid_lower(int64_t rate, int64_t bid)
{
    return bid == NONE ? rate : min64(rate, bid);
}

/* Adds an attempt's start, or how it closed, to the provider's record. */
void provider_record_start(struct tx *tx, const char *provider, int64_t delay_s);
void provider_record_outcome(struct tx *tx, const char *provider, const char *outcome);
