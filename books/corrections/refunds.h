/* Refunds. Each is new charges, negative ones, that return GPU time and subsidy in proportion.
 * However often they are repeated, they never pass what stands charged, and the last leaves exactly
 * nothing. */
#pragma once

#include "books/core/request.h"
#include "books/corrections/net.h"

/* How much to refund: GPU time, or an amount of gross, or with both NONE, the whole. */
struct refund_order {
    int64_t gpu_s, gross;
    int64_t attempt; /* or NONE */
    const char *reason;
};

int refund_order_read(struct request *req, struct refund_order *order);

/* Refunds from the scope, spread over its parts by their size. With `most`, the whole is no more
 * than that. The totals are positive. */
int refund_apply(struct tx *tx, struct scope scope, const struct refund_order *order,
                 const struct totals *most, struct totals *refunded, struct error *err);

/* What a refund of the whole would give back, of one provider's charges or with NULL of all. */
struct totals refund_of_whole(struct tx *tx, const struct scope *scope, const struct totals *most,
                              const char *provider);

/* What was refunded, for a notice. */
const char *refund_sentence(struct tx *tx, const struct totals *refunded);
