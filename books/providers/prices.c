#include "books/providers/prices.h"

#include "common/money.h"

/* A digit too many or too few. */
#define SLIP_FACTOR 10

const char *const price_names[PRICE_COUNT] = {"on_demand", "reserved_1m", "reserved_6m",
                                              "reserved_12m"};

int64_t price_at(const struct bid *prices, size_t index)
{
    const int64_t all[PRICE_COUNT] = {prices->on_demand, prices->reserved_1m, prices->reserved_6m,
                                      prices->reserved_12m};
    return all[index];
}

void prices_warn_of_slips(struct request *req, const char *instance_type, const struct bid *prices,
                          const struct bid *last)
{
    for (size_t i = 0; i < PRICE_COUNT; i++) {
        int64_t price = price_at(prices, i), was = price_at(last, i);
        if (price == 0 && was != 0)
            request_warn(req, "`%s` is 0, so %s would be free.", price_names[i], instance_type);
        else if (price > 0 && was > 0 && max64(price, was) >= SLIP_FACTOR * min64(price, was))
            request_warn(req, "`%s` is %s, %s the last price of %s, which is %s.", price_names[i],
                         money_text(price).s,
                         price > was ? "at least ten times" : "at most a tenth of", instance_type,
                         money_text(was).s);
    }
}
