/* Orders that have a price. With --ask, the price is shown first, and the order is limited to it.
 */
#pragma once

#include <stdio.h>

#include "client/cli/command.h"

// clang-format off
#define PRICE_OPTIONS \
    {"--max-gross", VALUE_MONEY, "max_gross", "refuse it if it could cost more, before subsidy"}, \
    {"--max-payable", VALUE_MONEY, "max_payable", "refuse it if it could cost more, after subsidy"}, \
    {"--ask", VALUE_FLAG, NULL, "show the price and ask first, and again if it rises meanwhile"}
// clang-format on

struct priced_order {
    const char *dry_run;         /* what turns the order's target into its dry run's */
    const char *gross, *payable; /* the members of that reply which hold its price */
    const char *const *terms;    /* others that must stay as they were shown; may be NULL */
    void (*show)(FILE *stream, const struct cli *cli, const json_t *quote);
};

/* Sends the call, or with --dry-run its dry run. */
int price_order(struct cli *cli, const struct priced_order *order, struct call call,
                json_t **result, struct error *err);
