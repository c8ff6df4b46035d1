/* The four hourly prices that a rate and a bid both have, and the slips in typing them. */
#pragma once

#include "books/core/request.h"

/* NONE where there is no such price. */
struct bid {
    int64_t on_demand, reserved_1m, reserved_6m, reserved_12m;
};

#define NO_PRICES ((struct bid){NONE, NONE, NONE, NONE})
#define PRICE_COUNT 4

extern const char *const price_names[PRICE_COUNT];
int64_t price_at(const struct bid *prices, size_t index);

#define PRICE_FIELDS(prices)                                                                       \
    field_money("on_demand", &(prices)->on_demand, RATE_MAX),                                      \
        optional(field_money("reserved_1m", &(prices)->reserved_1m, RATE_MAX)),                    \
        optional(field_money("reserved_6m", &(prices)->reserved_6m, RATE_MAX)),                    \
        optional(field_money("reserved_12m", &(prices)->reserved_12m, RATE_MAX))

#define INTO_PRICES(prices)                                                                        \
    into_int(&(prices)->on_demand), into_int(&(prices)->reserved_1m),                              \
        into_int(&(prices)->reserved_6m), into_int(&(prices)->reserved_12m)

/* Warns of each that is newly 0, or at least ten times or at most a tenth of the `last`. */
void prices_warn_of_slips(struct request *req, const char *instance_type, const struct bid *prices,
                          const struct bid *last);
