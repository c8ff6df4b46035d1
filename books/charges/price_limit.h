/* The most that a signer agrees to, which is usually the price that it was shown. */
#pragma once

#include "books/core/request.h"
#include "common/money.h"
#include "policy/pricing.h"

struct price_limit {
    int64_t gross, payable;
};

#define NO_PRICE_LIMIT ((struct price_limit){NONE, NONE})
#define PRICE_LIMIT_FIELDS(limit)                                                                  \
    optional(field_money("max_gross", &(limit)->gross, MONEY_MAX)),                                \
        optional(field_money("max_payable", &(limit)->payable, MONEY_MAX))

/* Fails with `changed` if the order could cost more, before or after its subsidy. */
int price_limit_require(const struct price_limit *limit, const struct totals *most,
                        struct error *err);
