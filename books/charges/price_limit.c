#include "books/charges/price_limit.h"

int price_limit_require(const struct price_limit *limit, const struct totals *most,
                        struct error *err)
{
    int64_t payable = most->gross - most->subsidy;
    if (limit->gross != NONE && most->gross > limit->gross)
        return fail_changed(err, "max_gross",
                            "Nothing was done, since this could cost %s before subsidy, and "
                            "`max_gross` is %s.",
                            money_text(most->gross).s, money_text(limit->gross).s);
    if (limit->payable != NONE && payable > limit->payable)
        return fail_changed(err, "max_payable",
                            "Nothing was done, since this could cost %s after subsidy, and "
                            "`max_payable` is %s.",
                            money_text(payable).s, money_text(limit->payable).s);
    return 0;
}
